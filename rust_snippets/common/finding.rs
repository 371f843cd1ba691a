//! Measures the slopes of a loss, and judges a gradient by them.

use std::fmt;

/// How far an element is moved, in units of its own size once that exceeds 1.
const STEP: f32 = 1.0 / 256.0;
/// How many elements of a parameter are tried, besides the one with the largest gradient.
const SAMPLES: usize = 32;
/// The share of a parameter's steepest slope by which its gradient may be off.
const SLACK: f64 = 0.01;

// ANCHOR: verdict
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The gradient matches the measured slopes.
    Agrees,
    /// The loss depends on the parameter, yet there is no gradient.
    Missing,
    /// There is a gradient, and it is not the slope of the loss.
    Wrong,
    /// No slope could be measured: the loss is flat in f32, or not finite nearby.
    Unclear,
}
// ANCHOR_END: verdict

/// What the audit found for one parameter.
#[derive(Clone, Debug)]
pub struct Finding {
    pub name: String,
    pub verdict: Verdict,
    /// The whole gradient from the backward pass, flattened.
    pub gradient: Option<Vec<f32>>,
    /// The gradient and the measured slope of the element where they are furthest apart.
    pub worst: (f64, f64),
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (verdict, (gradient, slope)) = (format!("{:?}", self.verdict), self.worst);
        write!(f, "{:<12}{verdict:<9}", self.name.clone() + " ")?;
        write!(f, "backward {gradient:+.4}, measured {slope:+.4}")
    }
}

/// How much rounding alone may change a loss of this size.
pub(super) fn noise(loss: f64) -> f64 {
    4.0 * f64::from(f32::EPSILON) * loss.abs().max(1.0)
}

fn sample(len: usize, gradient: Option<&[f32]>) -> Vec<usize> {
    if len <= SAMPLES {
        return (0..len).collect();
    }
    // An embedding's gradient is sparse, and evenly spaced elements could miss all of it.
    let largest = gradient
        .and_then(|g| (0..len).max_by(|&a, &b| g[a].abs().total_cmp(&g[b].abs())));
    (0..SAMPLES).map(|i| i * (len - 1) / (SAMPLES - 1)).chain(largest).collect()
}

/// `loss` is the loss at `values`, and `loss_at` computes it for other values.
pub(super) fn examine<E>(
    name: String,
    values: &[f32],
    gradient: Option<Vec<f32>>,
    loss: f64,
    mut loss_at: impl FnMut(Vec<f32>) -> Result<f64, E>,
) -> Result<Finding, E> {
    let (mut steepest, mut excess, mut moves) = (0f64, 0f64, false);
    let mut pairs = Vec::new();
    for i in sample(values.len(), gradient.as_deref()) {
        let step = STEP * values[i].abs().max(1.0);
        // ANCHOR: slopes
        let mut slope = |step: f32| {
            let mut moved = values.to_vec();
            moved[i] += step;
            let distance = f64::from(moved[i] - values[i]);
            Ok((loss_at(moved)? - loss) / distance)
        };
        let (left, right) = (slope(-step)?, slope(step)?);
        // ANCHOR_END: slopes
        let claimed = gradient.as_ref().map_or(0.0, |g| f64::from(g[i]));
        let (middle, floor) = ((left + right) / 2.0, noise(loss) / f64::from(step));
        if middle.is_finite() {
            // Anything between the two slopes is right: a curve or a kink parts them.
            let allowed = (left - right).abs() / 2.0 + floor;
            excess = excess.max((claimed - middle).abs() - allowed);
            steepest = steepest.max(middle.abs());
            moves |= middle.abs() > floor;
            pairs.push((claimed, middle));
        }
    }

    let verdict = match (&gradient, moves) {
        (Some(all), _) if all.iter().any(|g| !g.is_finite()) => Verdict::Wrong,
        (Some(_), _) if excess > SLACK * steepest => Verdict::Wrong,
        (Some(_), true) => Verdict::Agrees,
        (None, true) => Verdict::Missing,
        (_, false) => Verdict::Unclear,
    };
    let gap = |(claimed, slope): &(f64, f64)| (claimed - slope).abs();
    let worst = pairs.into_iter().max_by(|a, b| gap(a).total_cmp(&gap(b)));
    Ok(Finding { name, verdict, gradient, worst: worst.unwrap_or_default() })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judge(at: &[f32], gradient: Option<&[f32]>, f: fn(&[f32]) -> f32) -> Verdict {
        let loss_at = |values: Vec<f32>| Ok::<_, ()>(f64::from(f(&values)));
        let gradient = gradient.map(<[f32]>::to_vec);
        examine("w".into(), at, gradient, f(at).into(), loss_at).unwrap().verdict
    }

    #[test]
    fn a_gradient_is_judged_by_its_value() {
        let square = |v: &[f32]| v[0] * v[0];
        assert_eq!(judge(&[1.5], Some(&[3.0]), square), Verdict::Agrees);
        assert_eq!(judge(&[1.5], Some(&[3.1]), square), Verdict::Wrong);
        assert_eq!(judge(&[1.5], Some(&[f32::NAN]), square), Verdict::Wrong);
        assert_eq!(judge(&[1.5], None, square), Verdict::Missing);
        assert_eq!(judge(&[1e6], Some(&[2e6]), square), Verdict::Agrees);
    }

    #[test]
    fn either_side_of_a_kink_is_accepted() {
        let relu = |v: &[f32]| v[0].max(0.0);
        assert_eq!(judge(&[0.0], Some(&[0.0]), relu), Verdict::Agrees);
        assert_eq!(judge(&[0.0], Some(&[1.0]), relu), Verdict::Agrees);
        assert_eq!(judge(&[0.0], Some(&[2.0]), relu), Verdict::Wrong);
    }

    #[test]
    fn a_flat_loss_proves_nothing_unless_a_slope_is_claimed() {
        assert_eq!(judge(&[1.0], None, |_| 1.0), Verdict::Unclear);
        assert_eq!(judge(&[1.0], Some(&[0.0]), |_| 1.0), Verdict::Unclear);
        assert_eq!(judge(&[1.0], Some(&[0.5]), |_| 1.0), Verdict::Wrong);
    }

    #[test]
    fn a_step_out_of_the_domain_proves_nothing() {
        assert_eq!(judge(&[1e-4], Some(&[50.0]), |v| v[0].sqrt()), Verdict::Unclear);
    }

    #[test]
    fn a_sparse_gradient_is_found() {
        let mut gradient = [0.0; 1000];
        gradient[7] = 1.0;
        assert_eq!(judge(&[0.0; 1000], Some(&gradient), |v| v[7]), Verdict::Agrees);
    }
}
