//! Runs an operation on half-precision data in f32.

use candle_core::{DType, Result, Tensor};

/// Widens f16 and bf16 to f32 for `op`, and rounds its result back once. Any other dtype
/// reaches `op` unchanged.
// ANCHOR: widened
pub fn widened<F>(x: &Tensor, op: F) -> Result<Tensor>
where
    F: FnOnce(&Tensor) -> Result<Tensor>,
{
    let dtype = x.dtype();
    match dtype {
        DType::F16 | DType::BF16 => {
            let wide = x.to_dtype(DType::F32)?;
            op(&wide)?.to_dtype(dtype)
        }
        _ => op(x),
    }
}
// ANCHOR_END: widened

#[cfg(test)]
mod tests {
    use candle_core::Device;

    use super::*;

    #[test]
    fn a_long_sum_is_exact_and_keeps_its_dtype() -> Result<()> {
        for dtype in [DType::F16, DType::BF16] {
            let sum =
                widened(&Tensor::ones(4096, dtype, &Device::Cpu)?, Tensor::sum_all)?;
            assert_eq!(sum.dtype(), dtype);
            assert_eq!(sum.to_dtype(DType::F32)?.to_scalar::<f32>()?, 4096.0);
        }
        Ok(())
    }

    #[test]
    fn f64_is_not_narrowed() -> Result<()> {
        let x = Tensor::new(&[1.0, 1e-10], &Device::Cpu)?;
        assert_eq!(widened(&x, Tensor::sum_all)?.to_scalar::<f64>()?, 1.0 + 1e-10);
        Ok(())
    }
}
