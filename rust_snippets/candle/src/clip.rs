//! `clip_grad_norm_` for candle.

use candle_core::backprop::GradStore;
use candle_core::{DType, Result};
use candle_nn::VarMap;

use crate::optim::named_vars;

/// Scales all gradients alike, so that their joint norm is at most `max`. Returns the norm
/// that they had.
// ANCHOR: clip
pub fn clip_grad_norm(vars: &VarMap, grads: &mut GradStore, max: f64) -> Result<f64> {
    let vars = named_vars(vars);
    let mut squares = 0.0;
    for grad in vars.values().filter_map(|var| grads.get(var)) {
        let sum = grad.to_dtype(DType::F32)?.sqr()?.sum_all()?;
        squares += f64::from(sum.to_scalar::<f32>()?);
    }
    let norm = squares.sqrt();
    let scale = (max / (norm + 1e-6)).clamp(0.0, 1.0);
    for var in vars.values() {
        if let Some(grad) = grads.remove(var) {
            grads.insert(var, (grad * scale)?);
        }
    }
    Ok(norm)
}
// ANCHOR_END: clip

#[cfg(test)]
mod tests {
    use super::*;
    use candle_core::Device;
    use candle_nn::Init;

    /// The norm and the two clipped gradients. A third variable has no gradient.
    fn clipped(gradients: [f64; 2], dtype: DType, max: f64) -> Result<(f64, [f32; 2])> {
        let vars = VarMap::new();
        let var = |name| vars.get((), name, Init::Const(1.0), dtype, &Device::Cpu);
        let (a, b, idle) = (var("a")?, var("b")?, var("idle")?);
        let mut grads = GradStore::default();
        for (var, gradient) in [&a, &b].into_iter().zip(gradients) {
            grads.insert(var, (var * gradient)?);
        }
        let norm = clip_grad_norm(&vars, &mut grads, max)?;
        assert!(grads.get(&idle).is_none());
        let read = |var| grads.get(var).unwrap().to_dtype(DType::F32)?.to_scalar();
        Ok((norm, [read(&a)?, read(&b)?]))
    }

    #[test]
    fn one_norm_covers_all_variables() -> Result<()> {
        let (norm, [a, b]) = clipped([3.0, -4.0], DType::F32, 1.0)?;
        assert_eq!(norm, 5.0);
        assert!((a - 0.6).abs() < 1e-6 && (b + 0.8).abs() < 1e-6);
        Ok(())
    }

    #[test]
    fn small_and_zero_gradients_are_left_alone() -> Result<()> {
        assert_eq!(clipped([3.0, 4.0], DType::F32, 6.0)?, (5.0, [3.0, 4.0]));
        assert_eq!(clipped([0.0, 0.0], DType::F32, 1.0)?, (0.0, [0.0, 0.0]));
        Ok(())
    }

    #[test]
    fn squares_do_not_overflow_f16() -> Result<()> {
        assert_eq!(clipped([300.0, 400.0], DType::F16, 1.0)?.0, 500.0);
        Ok(())
    }

    #[test]
    fn nan_spreads_as_in_pytorch() -> Result<()> {
        let (norm, [_, b]) = clipped([f64::NAN, 4.0], DType::F32, 1.0)?;
        assert!(norm.is_nan() && b.is_nan());
        Ok(())
    }
}
