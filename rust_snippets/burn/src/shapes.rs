//! PyTorch's shape operations that burn lacks.

use burn::prelude::*;
use burn::tensor::kind::Basic;

/// `torch.repeat_interleave(x, times, dim)`.
// ANCHOR: repeat_interleave
pub fn repeat_interleave<const D: usize, K: Basic>(
    x: Tensor<D, K>,
    times: usize,
    dim: usize,
) -> Tensor<D, K> {
    let indices = Tensor::arange(0..x.dims()[dim] as i64, &x.device());
    let indices = indices.unsqueeze_dim::<2>(1).repeat_dim(1, times);
    x.select(dim, indices.flatten(0, 1))
}
// ANCHOR_END: repeat_interleave

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_column_is_repeated_in_place() {
        let x = Tensor::<2, Int>::from_data([[1, 2], [3, 4]], &Device::flex());
        let repeated = repeat_interleave(x, 2, 1).into_data();
        assert_eq!(repeated, TensorData::from([[1, 1, 2, 2], [3, 3, 4, 4]]));
    }
}
