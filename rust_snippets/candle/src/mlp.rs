//! The main line's model.

use std::collections::HashMap;

use candle_core::{Device, Result, Tensor};
use candle_nn::{Linear, Module, VarBuilder, linear};

use crate::inputs::formula;

// ANCHOR: model
pub struct Mlp {
    fc1: Linear,
    fc2: Linear,
}

impl Mlp {
    pub fn load(vb: VarBuilder) -> Result<Self> {
        let fc1 = linear(4, 8, vb.pp("fc1"))?;
        let fc2 = linear(8, 3, vb.pp("fc2"))?;
        Ok(Self { fc1, fc2 })
    }
}

impl Module for Mlp {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        self.fc2.forward(&self.fc1.forward(x)?.relu()?)
    }
}
// ANCHOR_END: model

/// The main line's fixed weights, under PyTorch's names.
pub fn fixed_weights(device: &Device) -> Result<HashMap<String, Tensor>> {
    Ok(HashMap::from([
        ("fc1.weight".into(), formula((8, 4), 1, device)?),
        ("fc1.bias".into(), formula(8, 2, device)?),
        ("fc2.weight".into(), formula((3, 8), 3, device)?),
        ("fc2.bias".into(), formula(3, 4, device)?),
    ]))
}

/// The main line's four samples.
pub fn samples(device: &Device) -> Result<Tensor> {
    formula((4, 4), 5, device)
}
