//! `copy.deepcopy` for burn.

use burn::module::{ModuleMapper, Param, ParamId};
use burn::prelude::*;

// ANCHOR: trainable_copy
struct NewIds;

impl ModuleMapper for NewIds {
    fn map_float<const D: usize>(
        &mut self,
        mut param: Param<Tensor<D>>,
    ) -> Param<Tensor<D>> {
        param.id = ParamId::new();
        param
    }
}

/// A copy in training mode, whose parameters and statistics go their own way.
pub fn trainable_copy<M: Module>(module: &M) -> M {
    module.valid().map(&mut NewIds).train()
}
// ANCHOR_END: trainable_copy

#[cfg(test)]
mod tests {
    use super::*;
    use burn::nn::{BatchNormConfig, LinearConfig};

    #[test]
    fn a_copy_has_the_same_values_and_its_own_id_and_gradient() {
        let layer = LinearConfig::new(2, 2).init(&Device::flex().autodiff());
        let copy = trainable_copy(&layer);
        assert_eq!(copy.weight.to_data(), layer.weight.to_data());
        assert_ne!(copy.weight.id, layer.weight.id);
        let grads = copy.weight.val().sum().backward();
        assert!(copy.weight.grad(&grads).is_some());
        assert!(layer.weight.grad(&grads).is_none());
    }

    #[test]
    fn what_is_frozen_stays_frozen() {
        let layer = LinearConfig::new(2, 2).init(&Device::flex().autodiff());
        assert!(!trainable_copy(&layer.no_grad()).weight.is_require_grad());
    }

    #[test]
    fn running_statistics_are_not_shared() {
        let device = Device::flex().autodiff();
        let norm = BatchNormConfig::new(1).init(&device);
        let copy = trainable_copy(&norm);
        norm.forward(Tensor::<2>::from_data([[1.0], [3.0]], &device));
        assert_eq!(copy.running_mean.value_sync().into_scalar::<f32>(), 0.0);
        assert!(norm.running_mean.value_sync().into_scalar::<f32>() > 0.0);
    }
}
