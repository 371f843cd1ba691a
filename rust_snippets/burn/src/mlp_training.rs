//! What the training chapters measure on the main line's model.

use burn::nn::Linear;
use burn::nn::loss::CrossEntropyLossConfig;
use burn::prelude::*;

use crate::mlp::{Mlp, labels, samples};

/// The cross-entropy on the four samples.
pub fn loss_of(model: &Mlp, device: &Device) -> Tensor<1> {
    let criterion = CrossEntropyLossConfig::new().init(device);
    criterion.forward(model.forward(samples(device)), labels(device))
}

/// Every parameter in one row, in the order and layout of PyTorch's `parameters_to_vector`.
pub fn flat_weights(model: &Mlp) -> Tensor<1> {
    let flat = |layer: &Linear| {
        let bias = layer.bias.as_ref().expect("both layers have a bias");
        Tensor::cat(vec![layer.weight.val().transpose().flatten(0, 1), bias.val()], 0)
    };
    let model = model.valid();
    Tensor::cat(vec![flat(&model.fc1), flat(&model.fc2)], 0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mlp::fixed_mlp;

    #[test]
    fn weights_are_listed_as_pytorch_stores_them() {
        let flat = flat_weights(&fixed_mlp(&Device::flex().autodiff()));
        let parts = [(32, 1), (8, 2), (24, 3), (3, 4)];
        let expected = parts.map(|(len, seed)| probe::formula(len, seed)).concat();
        assert_eq!(flat.to_data().iter::<f32>().collect::<Vec<_>>(), expected);
    }
}
