//! Tensors that hold the same bits as their PyTorch twins.

use burn::prelude::*;

/// The tensor that Python's `formula(*shape, seed=seed)` gives.
pub fn formula<const D: usize>(
    shape: [usize; D],
    seed: u64,
    device: &Device,
) -> Tensor<D> {
    let values = probe::formula(shape.iter().product(), seed);
    Tensor::from_data(TensorData::new(values, shape), device)
}
