//! PyTorch's losses where burn's lack an option or a check.

use burn::prelude::*;
use burn::tensor::activation::{log_sigmoid, log_softmax};

/// How the losses of the samples are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    /// The sum, divided by the total class weight of the samples that are not ignored.
    Mean,
    Sum,
    /// One loss for each sample, 0 where it is ignored.
    None,
}

/// `nn.CrossEntropyLoss` for class indices, with the same defaults.
#[derive(Clone, Debug)]
pub struct CrossEntropy {
    pub ignore_index: i64,
    /// One weight for each class.
    pub weight: Option<Tensor<1>>,
    pub label_smoothing: f64,
    pub reduction: Reduction,
}

impl Default for CrossEntropy {
    fn default() -> Self {
        let reduction = Reduction::Mean;
        Self { ignore_index: -100, weight: None, label_smoothing: 0.0, reduction }
    }
}

impl CrossEntropy {
    /// `logits` is `[samples, classes]`.
    pub fn forward(&self, logits: Tensor<2>, labels: Tensor<1, Int>) -> Tensor<1> {
        let ([samples, classes], alpha) = (logits.dims(), self.label_smoothing);
        assert!(
            (0.0..=1.0).contains(&alpha),
            "label_smoothing must be between 0 and 1"
        );
        assert_eq!(labels.dims(), [samples], "one label for each sample");
        let ones = || Tensor::ones([classes], (&logits.device(), logits.dtype()));
        let weight = self.weight.clone().unwrap_or_else(ones);
        assert_eq!(weight.dims(), [classes], "one weight for each class");
        // ANCHOR: cross_entropy
        let ignored = labels.clone().equal_scalar(self.ignore_index);
        let labels = labels.mask_fill(ignored.clone(), 0);

        let costs = -log_softmax(logits, 1) * weight.clone().unsqueeze();
        let mut losses = costs.clone().gather(1, labels.clone().unsqueeze_dim(1));
        if alpha > 0.0 {
            losses = losses * (1.0 - alpha) + costs.mean_dim(1) * alpha;
        }
        let losses = losses.squeeze_dim(1).mask_fill(ignored.clone(), 0);
        let shares = weight.gather(0, labels).mask_fill(ignored, 0);
        match self.reduction {
            Reduction::Mean => losses.sum() / shares.sum(),
            Reduction::Sum => losses.sum(),
            Reduction::None => losses,
        }
        // ANCHOR_END: cross_entropy
    }
}

/// `F.binary_cross_entropy_with_logits` with `reduction="none"`.
///
/// `targets` are probabilities in the shape of `logits`, to which `pos_weight` is broadcast.
// ANCHOR: bce
pub fn bce_with_logits<const D: usize>(
    logits: Tensor<D>,
    targets: Tensor<D>,
    pos_weight: Option<Tensor<1>>,
) -> Tensor<D> {
    assert_eq!(logits.dims(), targets.dims(), "the shapes must be equal");
    let positive = match pos_weight {
        Some(weight) => targets.clone() * weight.expand(targets.dims()),
        None => targets.clone(),
    };
    let (log_no, log_yes) = (log_sigmoid(-logits.clone()), log_sigmoid(logits));
    (targets - 1.0) * log_no - positive * log_yes
}
// ANCHOR_END: bce

/// `F.mse_loss`, which panics where PyTorch would warn and broadcast.
// ANCHOR: mse
pub fn mse<const D: usize>(predictions: Tensor<D>, targets: Tensor<D>) -> Tensor<1> {
    assert_eq!(predictions.dims(), targets.dims(), "the shapes must be equal");
    (predictions - targets).square().mean()
}
// ANCHOR_END: mse

#[cfg(test)]
mod tests {
    use std::f32::consts::LN_2;

    use super::*;

    fn floats<const D: usize>(values: impl Into<TensorData>) -> Tensor<D> {
        Tensor::from_data(values, &Device::flex().autodiff())
    }

    fn ints<const N: usize>(values: [i64; N]) -> Tensor<1, Int> {
        Tensor::from_data(values, &Device::flex().autodiff())
    }

    fn assert_near<const D: usize>(actual: Tensor<D>, expected: &[f32]) {
        let actual: Vec<f32> = actual.into_data().iter().collect();
        assert_eq!(actual.len(), expected.len());
        let near = actual.iter().zip(expected).all(|(a, e)| (a - e).abs() < 1e-6);
        assert!(near, "{actual:?} is not {expected:?}");
    }

    #[test]
    fn the_mean_divides_by_the_weights_that_are_kept() {
        let loss = |reduction| {
            let weight = Some(floats([1.0, 3.0]));
            CrossEntropy { weight, reduction, ..Default::default() }
                .forward(floats([[0.0; 2]; 3]), ints([0, -100, 1]))
        };
        assert_near(loss(Reduction::None), &[LN_2, 0.0, 3.0 * LN_2]);
        assert_near(loss(Reduction::Sum), &[4.0 * LN_2]);
        assert_near(loss(Reduction::Mean), &[LN_2]);
    }

    #[test]
    fn a_masked_class_leaves_the_loss_and_the_gradient_finite() {
        let logits = floats([[f32::NEG_INFINITY, 0.0, 0.0]; 2]).require_grad();
        let loss = CrossEntropy::default().forward(logits.clone(), ints([1, -100]));
        let expected = [0.0, -0.5, 0.5, 0.0, 0.0, 0.0];
        assert_near(logits.grad(&loss.backward()).unwrap(), &expected);
        assert_near(loss, &[LN_2]);
    }

    #[test]
    fn a_batch_of_one_works() {
        let loss = CrossEntropy::default().forward(floats([[0.0; 2]]), ints([1]));
        assert_near(loss, &[LN_2]);
    }

    #[test]
    #[should_panic(expected = "one weight for each class")]
    fn a_short_weight_is_not_broadcast() {
        CrossEntropy { weight: Some(floats([1.0])), ..Default::default() }
            .forward(floats([[0.0; 2]]), ints([0]));
    }

    #[test]
    fn bce_holds_at_zero_and_far_from_it() {
        let logits = floats::<1>([-200.0, 0.0, 200.0, 200.0]).require_grad();
        let targets = floats([1.0, 1.0, 1.0, 0.0]);
        let losses = bce_with_logits(logits.clone(), targets, Some(floats([2.0])));
        assert_near(logits.grad(&losses.backward()).unwrap(), &[-2.0, -1.0, 0.0, 1.0]);
        assert_near(losses, &[400.0, 2.0 * LN_2, 0.0, 200.0]);
    }

    #[test]
    #[should_panic(expected = "the shapes must be equal")]
    fn mse_does_not_broadcast() {
        mse::<2>(floats([[1.0], [2.0]]), floats([[1.0, 2.0]]));
    }
}
