//! Tensors that hold the same bits as their PyTorch twins.

use candle_core::{Device, Result, Shape, Tensor};

/// The tensor that Python's `formula(*shape, seed=seed)` gives.
pub fn formula(shape: impl Into<Shape>, seed: u64, device: &Device) -> Result<Tensor> {
    let shape = shape.into();
    Tensor::from_vec(probe::formula(shape.elem_count(), seed), shape, device)
}
