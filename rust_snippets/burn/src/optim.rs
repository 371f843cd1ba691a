//! burn's optimizers with PyTorch's defaults. Each returns a config, so `with_*` still works.

use burn::optim::momentum::MomentumConfig;
use burn::optim::{AdamConfig, AdamWConfig, SgdConfig};

// ANCHOR: defaults
pub fn sgd(momentum: f64) -> SgdConfig {
    let momentum = MomentumConfig::new().with_momentum(momentum).with_dampening(0.0);
    SgdConfig::new().with_momentum(Some(momentum))
}

pub fn adam() -> AdamConfig {
    AdamConfig::new().with_epsilon(1e-8)
}

pub fn adamw() -> AdamWConfig {
    AdamWConfig::new().with_epsilon(1e-8).with_weight_decay(0.01)
}
// ANCHOR_END: defaults

#[cfg(test)]
mod tests {
    use super::*;
    use burn::module::Param;
    use burn::optim::{GradientsParams, ModuleOptimizer};
    use burn::prelude::*;

    /// A weight of 1 takes three steps with this gradient, at a learning rate of 0.1.
    #[track_caller]
    fn assert_reaches(mut optimizer: ModuleOptimizer, gradient: f32, expected: f32) {
        let device = Device::flex().autodiff();
        let mut w = Param::from_tensor(Tensor::<1>::ones([1], &device));
        for _ in 0..3 {
            let grads =
                GradientsParams::from_grads((w.val() * gradient).backward(), &w);
            w = optimizer.step(0.1, w, grads);
        }
        let actual: f32 = w.val().into_scalar();
        assert!((actual - expected).abs() < 1e-5, "{actual} against {expected}");
    }

    #[test]
    fn momentum_is_not_dampened() {
        assert_reaches(sgd(0.5).init(), 1.0, 1.0 - 0.1 * (1.0 + 1.5 + 1.75));
    }

    #[test]
    fn a_gradient_of_eps_halves_the_steps() {
        assert_reaches(adam().init(), 1e-8, 0.85);
        assert_reaches(adamw().with_weight_decay(0.0).init(), 1e-8, 0.85);
    }

    #[test]
    fn adamw_decays_by_a_hundredth() {
        assert_reaches(adamw().init(), 0.0, 0.999f32.powi(3));
    }
}
