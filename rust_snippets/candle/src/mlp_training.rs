//! What the training chapters measure on the main line's model.

use candle_core::{Device, Result, Tensor};
use candle_nn::Module;
use candle_nn::loss::cross_entropy;

use crate::mlp::{Mlp, labels, samples};

/// The cross-entropy on the four samples.
pub fn loss_of(model: &Mlp, device: &Device) -> Result<Tensor> {
    cross_entropy(&model.forward(&samples(device)?)?, &labels(device)?)
}

/// A copy of every parameter in one row, like PyTorch's `parameters_to_vector`.
pub fn flat_weights(model: &Mlp) -> Result<Tensor> {
    let mut parts = Vec::new();
    for layer in [&model.fc1, &model.fc2] {
        parts.push(layer.weight().flatten_all()?);
        parts.extend(layer.bias().cloned());
    }
    Ok(Tensor::cat(&parts, 0)?.detach())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mlp::trainable_mlp;

    #[test]
    fn the_row_is_in_order_and_outlasts_an_update() -> Result<()> {
        let (model, mut vars) = trainable_mlp(&Device::Cpu)?;
        let flat = flat_weights(&model)?;
        vars.set_one("fc1.weight", model.fc1.weight().zeros_like()?)?;
        let parts = [(32, 1), (8, 2), (24, 3), (3, 4)];
        let expected = parts.map(|(len, seed)| probe::formula(len, seed)).concat();
        assert_eq!(flat.to_vec1::<f32>()?, expected);
        Ok(())
    }
}
