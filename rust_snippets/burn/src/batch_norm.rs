//! BatchNorm with PyTorch's running statistics.

use burn::module::RunningState;
use burn::nn::BatchNorm;
use burn::prelude::*;
use burn::tensor::module::batch_norm_train;

/// `norm.forward(x)`, except that the running variance is unbiased, and that both
/// statistics are current when this returns.
///
/// # Panics
/// In training, if a channel has only one value.
// ANCHOR: forward
pub fn forward<const D: usize>(norm: &BatchNorm, x: Tensor<D>) -> Tensor<D> {
    if !(x.device().is_autodiff() && norm.training.is_enabled()) {
        return norm.forward(x);
    }
    let n = (x.shape().num_elements() / x.dims()[1]) as f64;
    assert!(n > 1.0, "training needs more than one value per channel");
    let batch = batch_norm_train(x, norm.gamma.val(), norm.beta.val(), norm.epsilon);
    blend(&norm.running_mean, batch.mean, norm.momentum);
    blend(&norm.running_var, batch.variance * (n / (n - 1.0)), norm.momentum);
    batch.output
}
// ANCHOR_END: forward

fn blend(state: &RunningState<Tensor<1>>, new: Tensor<1>, momentum: f64) {
    let old = state.value_sync().to_device(&new.device());
    state.update((old * (1.0 - momentum) + new * momentum).detach());
    // An update stays pending, unseen by inference and by saving, until the next sync.
    state.value_sync();
}

#[cfg(test)]
mod tests {
    use super::*;
    use burn::nn::BatchNormConfig;

    fn statistics(norm: &BatchNorm) -> [f32; 2] {
        [&norm.running_mean, &norm.running_var].map(|state| state.value().into_scalar())
    }

    #[test]
    fn training_stores_the_unbiased_variance_at_once() {
        let device = Device::flex().autodiff();
        let norm = BatchNormConfig::new(1).with_momentum(0.5).init(&device);
        forward(&norm, Tensor::<2>::from_data([[0.0], [2.0]], &device));
        assert_eq!(statistics(&norm), [0.5, 1.5]);
    }

    #[test]
    fn a_frozen_layer_keeps_its_statistics() {
        let device = Device::flex().autodiff();
        let norm = BatchNormConfig::new(1).init(&device).freeze();
        forward(&norm, Tensor::<2>::from_data([[0.0], [2.0]], &device));
        assert_eq!(statistics(&norm), [0.0, 1.0]);
    }

    #[test]
    #[should_panic(expected = "more than one value per channel")]
    fn one_value_is_refused_in_training() {
        let device = Device::flex().autodiff();
        forward(
            &BatchNormConfig::new(1).init(&device),
            Tensor::<2>::ones([1, 1], &device),
        );
    }
}
