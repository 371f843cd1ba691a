//! `clip_grad_norm_` for burn, whose own clipping takes each tensor alone.

use std::collections::HashSet;

use burn::module::{ModuleVisitor, Param, ParamId};
use burn::optim::GradientsParams;
use burn::prelude::*;
use burn::tensor::FloatDType;

/// Scales all gradients alike, so that their joint norm is at most `max`. Returns the norm
/// that they had.
// ANCHOR: clip
pub fn clip_grad_norm(
    model: &impl Module,
    grads: &mut GradientsParams,
    max: f64,
) -> f64 {
    let mut squares = SumSquares { grads, seen: HashSet::new(), sum: 0.0 };
    model.visit(&mut squares);
    let norm = squares.sum.sqrt();
    let scale = (max / (norm + 1e-6)).clamp(0.0, 1.0);
    model.visit(&mut Scale { grads, seen: HashSet::new(), scale });
    norm
}
// ANCHOR_END: clip

struct SumSquares<'a> {
    grads: &'a GradientsParams,
    /// A tied parameter is visited twice, and has one gradient.
    seen: HashSet<ParamId>,
    sum: f64,
}

impl ModuleVisitor for SumSquares<'_> {
    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
        if self.seen.insert(param.id)
            && let Some(grad) = self.grads.get::<D>(param.id)
        {
            let sum: f32 = grad.cast(FloatDType::F32).square().sum().into_scalar();
            self.sum += f64::from(sum);
        }
    }
}

struct Scale<'a> {
    grads: &'a mut GradientsParams,
    seen: HashSet<ParamId>,
    scale: f64,
}

impl ModuleVisitor for Scale<'_> {
    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
        if self.seen.insert(param.id)
            && let Some(grad) = self.grads.remove::<D>(param.id)
        {
            self.grads.register(param.id, grad * self.scale);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The norm and the two clipped gradients. The first parameter is tied, and a third has
    /// no gradient.
    fn clipped(gradients: [f32; 2], max: f64) -> (f64, [f32; 2]) {
        let device = Device::flex().autodiff();
        let [a, b, idle] =
            [(); 3].map(|()| Param::from_tensor(Tensor::<1>::ones([1], &device)));
        let loss = a.val() * gradients[0] + b.val() * gradients[1];
        let model = [a.clone(), b.clone(), a.clone(), idle];
        let mut grads = GradientsParams::from_grads(loss.backward(), &model);
        let norm = clip_grad_norm(&model, &mut grads, max);
        assert_eq!(grads.len(), 2);
        (norm, [a.id, b.id].map(|id| grads.get::<1>(id).unwrap().into_scalar()))
    }

    #[test]
    fn one_norm_covers_each_parameter_once() {
        let (norm, [a, b]) = clipped([3.0, -4.0], 1.0);
        assert_eq!(norm, 5.0);
        assert!((a - 0.6).abs() < 1e-6 && (b + 0.8).abs() < 1e-6);
    }

    #[test]
    fn small_and_zero_gradients_are_left_alone() {
        assert_eq!(clipped([3.0, 4.0], 6.0), (5.0, [3.0, 4.0]));
        assert_eq!(clipped([0.0, 0.0], 1.0), (0.0, [0.0, 0.0]));
    }

    #[test]
    fn nan_spreads_as_in_pytorch() {
        let (norm, [_, b]) = clipped([f32::NAN, 4.0], 1.0);
        assert!(norm.is_nan() && b.is_nan());
    }
}
