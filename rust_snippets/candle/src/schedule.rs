//! PyTorch's learning-rate schedules, as functions of the number of steps taken so far.
//!
//! They hold no state, so a checkpoint needs the step's number alone.

use std::f64::consts::PI;

// ANCHOR: schedules
/// `StepLR`: multiplies by `gamma` after every `size` steps.
pub fn step_decay(lr: f64, size: usize, gamma: f64, step: usize) -> f64 {
    lr * gamma.powf((step / size) as f64)
}

/// `CosineAnnealingLR`: falls to 0 at step `total`, and then rises again.
pub fn cosine(lr: f64, total: usize, step: usize) -> f64 {
    lr * (1.0 + (PI * step as f64 / total as f64).cos()) / 2.0
}

/// `LinearLR` from `start` × `lr` for `warmup` steps, then a cosine to step `total`.
pub fn warmup_cosine(
    lr: f64,
    start: f64,
    warmup: usize,
    total: usize,
    step: usize,
) -> f64 {
    if step < warmup {
        lr * (start + (1.0 - start) * step as f64 / warmup as f64)
    } else {
        cosine(lr, total - warmup, step - warmup)
    }
}
// ANCHOR_END: schedules

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_rates(schedule: impl Fn(usize) -> f64, expected: &[f64]) {
        for (step, rate) in expected.iter().enumerate() {
            assert!((schedule(step) - rate).abs() < 1e-12, "at step {step}");
        }
    }

    #[test]
    fn step_decay_starts_at_the_full_rate() {
        assert_rates(|step| step_decay(2.0, 2, 0.5, step), &[2.0, 2.0, 1.0, 1.0, 0.5]);
    }

    #[test]
    fn cosine_rises_again_past_its_end() {
        assert_rates(|step| cosine(2.0, 2, step), &[2.0, 1.0, 0.0, 1.0, 2.0]);
    }

    #[test]
    fn warm_up_may_start_at_zero_or_be_absent() {
        let from_zero = |step| warmup_cosine(2.0, 0.0, 2, 4, step);
        assert_rates(from_zero, &[0.0, 1.0, 2.0, 1.0, 0.0]);
        assert_rates(|step| warmup_cosine(2.0, 0.1, 0, 2, step), &[2.0, 1.0, 0.0]);
    }
}
