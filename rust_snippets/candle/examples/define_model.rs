//! Snippets of the chapter "Defining a model".

use candle_book::mlp::{Mlp, fixed_weights, samples};
use candle_core::{DType, Device};
use candle_nn::{Module, VarBuilder};

fn logits(device: &Device) -> probe::Result {
    // ANCHOR: logits
    let weights = fixed_weights(device)?;
    let model = Mlp::load(VarBuilder::from_tensors(weights, DType::F32, device))?;
    let logits = model.forward(&samples(device)?)?;
    // ANCHOR_END: logits
    probe::tensor("logits", &logits);
    Ok(())
}

probe::snippets! {
    logits,
}
