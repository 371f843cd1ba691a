//! The main line's model.

use std::collections::HashMap;

use candle_core::{DType, Device, Result, Tensor};
use candle_nn::{Linear, Module, VarBuilder, VarMap, linear};

use crate::inputs::formula;

// ANCHOR: model
pub struct Mlp {
    pub fc1: Linear,
    pub fc2: Linear,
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

/// The model with those weights as variables, and the map that holds them.
// ANCHOR: trainable
pub fn trainable_mlp(device: &Device) -> Result<(Mlp, VarMap)> {
    let mut vars = VarMap::new();
    let model = Mlp::load(VarBuilder::from_varmap(&vars, DType::F32, device))?;
    vars.set(fixed_weights(device)?.into_iter())?;
    Ok((model, vars))
}
// ANCHOR_END: trainable

/// The main line's four samples.
pub fn samples(device: &Device) -> Result<Tensor> {
    formula((4, 4), 5, device)
}

/// The class of each sample.
pub fn labels(device: &Device) -> Result<Tensor> {
    Tensor::new(&[0u32, 2, 1, 2], device)
}
