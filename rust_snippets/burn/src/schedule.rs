//! A warm-up and a cosine in a row, from burn's own schedulers.

use burn::lr_scheduler::cosine::CosineAnnealingLrSchedulerConfig;
use burn::lr_scheduler::linear::LinearLrSchedulerConfig;
use burn::lr_scheduler::module_lr_scheduler::ModuleLrScheduler;
use burn::lr_scheduler::sequential::SequentialLrSchedulerConfig;

/// `LinearLR` from `start` × `lr` for `warmup` steps, then a cosine to 0 at step `total`.
// ANCHOR: warmup_cosine
pub fn warmup_cosine(
    lr: f64,
    start: f64,
    warmup: usize,
    total: usize,
) -> Result<ModuleLrScheduler, String> {
    let up = LinearLrSchedulerConfig::new(start * lr, lr, warmup);
    let down = CosineAnnealingLrSchedulerConfig::new(lr, total.saturating_sub(warmup));
    SequentialLrSchedulerConfig::new(vec![up.into(), down.into()], vec![warmup]).init()
}
// ANCHOR_END: warmup_cosine

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_start_is_a_factor_and_the_peak_comes_once() {
        let mut scheduler = warmup_cosine(0.5, 0.2, 2, 4).unwrap();
        for rate in [0.1, 0.3, 0.5, 0.25, 0.0] {
            assert!((scheduler.step().base() - rate).abs() < 1e-12);
        }
    }

    #[test]
    fn a_warm_up_longer_than_the_run_is_refused() {
        assert!(warmup_cosine(0.5, 0.2, 5, 4).is_err());
    }
}
