//! The main line's model.

use burn::module::Param;
use burn::nn::{Linear, LinearConfig};
use burn::prelude::*;
use burn::tensor::activation::relu;

use crate::inputs::formula;

// ANCHOR: model
#[derive(Module, Debug)]
pub struct Mlp {
    pub fc1: Linear,
    pub fc2: Linear,
}

impl Mlp {
    pub fn forward(&self, x: Tensor<2>) -> Tensor<2> {
        self.fc2.forward(relu(self.fc1.forward(x)))
    }
}
// ANCHOR_END: model

// ANCHOR: config
#[derive(Config, Debug)]
pub struct MlpConfig {
    pub d_in: usize,
    pub d_out: usize,
    #[config(default = 8)]
    pub d_hidden: usize,
}

impl MlpConfig {
    pub fn init(&self, device: &Device) -> Mlp {
        Mlp {
            fc1: LinearConfig::new(self.d_in, self.d_hidden).init(device),
            fc2: LinearConfig::new(self.d_hidden, self.d_out).init(device),
        }
    }
}
// ANCHOR_END: config

// ANCHOR: from_pytorch
pub fn from_pytorch(weight: Tensor<2>, bias: Tensor<1>) -> Linear {
    Linear {
        weight: Param::from_tensor(weight.transpose()),
        bias: Some(Param::from_tensor(bias)),
    }
}
// ANCHOR_END: from_pytorch

/// The model with the main line's fixed weights.
// ANCHOR: fixed
pub fn fixed_mlp(device: &Device) -> Mlp {
    Mlp {
        fc1: from_pytorch(formula([8, 4], 1, device), formula([8], 2, device)),
        fc2: from_pytorch(formula([3, 8], 3, device), formula([3], 4, device)),
    }
}
// ANCHOR_END: fixed

/// The main line's four samples.
pub fn samples(device: &Device) -> Tensor<2> {
    formula([4, 4], 5, device)
}

/// The class of each sample.
pub fn labels(device: &Device) -> Tensor<1, Int> {
    Tensor::from_data([0, 2, 1, 2], device)
}
