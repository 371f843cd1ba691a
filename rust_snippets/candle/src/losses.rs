//! PyTorch's losses where candle's lack an option or overflow.

use candle_core::{D, DType, Result, Tensor};
use candle_nn::ops::log_softmax;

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
    pub weight: Option<Tensor>,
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
    /// `logits` is `[samples, classes]`, and `labels` is `[samples]` of any integer dtype.
    pub fn forward(&self, logits: &Tensor, labels: &Tensor) -> Result<Tensor> {
        let (classes, alpha) = (logits.dims2()?.1, self.label_smoothing);
        if !(0.0..=1.0).contains(&alpha) {
            candle_core::bail!("label_smoothing must be between 0 and 1, not {alpha}")
        }
        if !labels.dtype().is_int() || labels.dims() != [logits.dim(0)?] {
            candle_core::bail!("expected one integer label for each row of {logits:?}")
        }
        let weight = match &self.weight {
            Some(weight) => weight.reshape(classes)?,
            None => Tensor::ones(classes, logits.dtype(), logits.device())?,
        };
        let labels = labels.to_dtype(DType::I64)?;
        // ANCHOR: cross_entropy
        let kept = labels.ne(self.ignore_index)?;
        let or_zero = |t: &Tensor| kept.where_cond(t, &t.zeros_like()?);
        let labels = or_zero(&labels)?;

        let costs = log_softmax(logits, 1)?.neg()?.broadcast_mul(&weight)?;
        let mut losses = costs.gather(&labels.unsqueeze(1)?, 1)?.squeeze(1)?;
        if alpha > 0.0 {
            losses = ((losses * (1.0 - alpha))? + (costs.mean(1)? * alpha)?)?;
        }
        let losses = or_zero(&losses)?;
        let shares = or_zero(&weight.index_select(&labels, 0)?)?;
        match self.reduction {
            Reduction::Mean => losses.sum_all()? / shares.sum_all()?,
            Reduction::Sum => losses.sum_all(),
            Reduction::None => Ok(losses),
        }
        // ANCHOR_END: cross_entropy
    }
}

/// `F.binary_cross_entropy_with_logits` with `reduction="none"`.
///
/// `targets` are probabilities in the shape of `logits`, to which `pos_weight` is broadcast.
// ANCHOR: bce
pub fn bce_with_logits(
    logits: &Tensor,
    targets: &Tensor,
    pos_weight: Option<&Tensor>,
) -> Result<Tensor> {
    let positive = match pos_weight {
        Some(weight) => (targets * weight.broadcast_as(targets.shape())?)?,
        None => targets.clone(),
    };
    let shares = Tensor::stack(&[(1.0 - targets)?, positive], logits.rank())?;
    let pairs = Tensor::stack(&[&logits.zeros_like()?, logits], logits.rank())?;
    (log_softmax(&pairs, D::Minus1)? * shares)?.sum(D::Minus1)?.neg()
}
// ANCHOR_END: bce

#[cfg(test)]
mod tests {
    use std::f32::consts::LN_2;

    use candle_core::Device::Cpu;
    use candle_core::Var;

    use super::*;

    fn assert_near(actual: &Tensor, expected: &[f32]) {
        let actual = actual.flatten_all().unwrap().to_vec1::<f32>().unwrap();
        assert_eq!(actual.len(), expected.len());
        let near = actual.iter().zip(expected).all(|(a, e)| (a - e).abs() < 1e-6);
        assert!(near, "{actual:?} is not {expected:?}");
    }

    #[test]
    fn the_mean_divides_by_the_weights_that_are_kept() -> Result<()> {
        let logits = Tensor::zeros((3, 2), DType::F32, &Cpu)?;
        let labels = Tensor::new(&[0i64, -100, 1], &Cpu)?;
        let weight = Some(Tensor::new(&[1f32, 3.0], &Cpu)?);
        let loss = |reduction| {
            CrossEntropy { weight: weight.clone(), reduction, ..Default::default() }
                .forward(&logits, &labels)
        };
        assert_near(&loss(Reduction::None)?, &[LN_2, 0.0, 3.0 * LN_2]);
        assert_near(&loss(Reduction::Sum)?, &[4.0 * LN_2]);
        assert_near(&loss(Reduction::Mean)?, &[LN_2]);
        Ok(())
    }

    #[test]
    fn a_masked_class_leaves_the_loss_and_the_gradient_finite() -> Result<()> {
        let logits = Var::new(&[[f32::NEG_INFINITY, 0.0, 0.0]; 2], &Cpu)?;
        let labels = Tensor::new(&[1i64, -100], &Cpu)?;
        let loss = CrossEntropy::default().forward(&logits, &labels)?;
        assert_near(&loss, &[LN_2]);
        let expected = [0.0, -0.5, 0.5, 0.0, 0.0, 0.0];
        assert_near(loss.backward()?.get(&logits).unwrap(), &expected);
        Ok(())
    }

    #[test]
    fn bad_labels_and_options_are_errors() -> Result<()> {
        let logits = Tensor::zeros((1, 2), DType::F32, &Cpu)?;
        let plain = CrossEntropy::default();
        assert!(plain.forward(&logits, &Tensor::new(&[1u32], &Cpu)?).is_ok());
        assert!(plain.forward(&logits, &Tensor::new(&[u32::MAX], &Cpu)?).is_err());
        assert!(plain.forward(&logits, &Tensor::new(&[-1i64], &Cpu)?).is_err());
        assert!(plain.forward(&logits, &Tensor::new(&[0.5f32], &Cpu)?).is_err());
        assert!(plain.forward(&logits, &Tensor::new(&[0u32, 1], &Cpu)?).is_err());
        let smoothed = CrossEntropy { label_smoothing: 1.5, ..plain };
        assert!(smoothed.forward(&logits, &Tensor::new(&[1u32], &Cpu)?).is_err());
        Ok(())
    }

    #[test]
    fn bce_holds_at_zero_and_far_from_it() -> Result<()> {
        let logits = Var::new(&[-200f32, 0.0, 200.0, 200.0], &Cpu)?;
        let targets = Tensor::new(&[1f32, 1.0, 1.0, 0.0], &Cpu)?;
        let pos_weight = Tensor::new(2f32, &Cpu)?;
        let losses = bce_with_logits(&logits, &targets, Some(&pos_weight))?;
        assert_near(&losses, &[400.0, 2.0 * LN_2, 0.0, 200.0]);
        assert_near(losses.backward()?.get(&logits).unwrap(), &[-2.0, -1.0, 0.0, 1.0]);
        Ok(())
    }
}
