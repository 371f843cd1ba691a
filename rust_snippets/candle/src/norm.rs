//! LayerNorm and RmsNorm that record their graph.
//!
//! On contiguous input, candle's own layers call fused kernels that have no backward
//! pass. The constructors here take the same arguments and ask for the same weights.

use candle_core::{Module, Result, Tensor};
use candle_nn::{LayerNormConfig, VarBuilder, ops};

#[derive(Clone, Debug)]
pub struct LayerNorm(pub candle_nn::LayerNorm);

#[derive(Clone, Debug)]
pub struct RmsNorm(pub candle_nn::RmsNorm);

pub fn layer_norm(
    size: usize,
    config: impl Into<LayerNormConfig>,
    vb: VarBuilder,
) -> Result<LayerNorm> {
    candle_nn::layer_norm(size, config, vb).map(LayerNorm)
}

pub fn rms_norm(size: usize, eps: f64, vb: VarBuilder) -> Result<RmsNorm> {
    candle_nn::rms_norm(size, eps, vb).map(RmsNorm)
}

// ANCHOR: forward
impl Module for LayerNorm {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        let Self(norm) = self;
        match norm.bias() {
            Some(bias) if norm.remove_mean() => {
                ops::layer_norm_slow(x, norm.weight(), bias, norm.eps() as f32)
            }
            _ => norm.forward(x), // These cases are never fused.
        }
    }
}

impl Module for RmsNorm {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        self.0.forward_diff(x)
    }
}
// ANCHOR_END: forward

#[cfg(test)]
mod tests {
    use super::*;
    use crate::inputs::formula;
    use candle_core::{DType, Device, Var};
    use candle_nn::VarMap;

    fn assert_trains<M: Module>(build: impl Fn(VarBuilder) -> Result<M>) -> Result<()> {
        let vars = VarMap::new();
        let norm = build(VarBuilder::from_varmap(&vars, DType::F32, &Device::Cpu))?;
        let x = Var::from_tensor(&formula((2, 4), 1, &Device::Cpu)?)?;
        let grads = norm.forward(&x)?.backward()?;
        assert!(vars.all_vars().iter().chain([&x]).all(|var| grads.get(var).is_some()));
        Ok(())
    }

    #[test]
    fn the_input_and_every_weight_get_a_gradient() -> Result<()> {
        for (affine, remove_mean) in [(true, true), (true, false), (false, true)] {
            let config = LayerNormConfig { eps: 1e-5, affine, remove_mean };
            assert_trains(|vb| layer_norm(4, config, vb))?;
        }
        assert_trains(|vb| rms_norm(4, 1e-5, vb))
    }

    #[test]
    fn a_large_mean_does_not_swamp_the_variance() -> Result<()> {
        let vb = VarBuilder::from_varmap(&VarMap::new(), DType::F32, &Device::Cpu);
        let x = Tensor::new(&[[10_000f32, 10_002.]], &Device::Cpu)?;
        assert_eq!(layer_norm(2, 0., vb)?.forward(&x)?.to_vec2::<f32>()?, [[-1., 1.]]);
        Ok(())
    }
}
