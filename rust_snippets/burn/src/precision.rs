//! Runs an operation on half-precision data in f32.

use burn::prelude::*;
use burn::tensor::DType;

/// Widens f16 and bf16 to f32 for `op`, and rounds its result back once. Any other dtype
/// reaches `op` unchanged.
// ANCHOR: widened
pub fn widened<const D: usize, const R: usize>(
    x: Tensor<D>,
    op: impl FnOnce(Tensor<D>) -> Tensor<R>,
) -> Tensor<R> {
    let dtype = x.dtype();
    match dtype {
        DType::F16 | DType::BF16 => op(x.cast(DType::F32)).cast(dtype),
        _ => op(x),
    }
}
// ANCHOR_END: widened

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_intermediate_may_exceed_f16() {
        let x = Tensor::<1>::from_data([300.0], (&Device::flex(), DType::F16));
        let y = widened(x, |x| x.square().sqrt());
        assert_eq!(y.dtype(), DType::F16);
        assert_eq!(y.into_scalar::<f32>(), 300.0);
    }

    #[test]
    fn f64_is_not_narrowed() {
        let x = Tensor::<1>::from_data([1.0, 1e-10], (&Device::flex(), DType::F64));
        assert_eq!(widened(x, |x| x.sum()).into_scalar::<f64>(), 1.0 + 1e-10);
    }
}
