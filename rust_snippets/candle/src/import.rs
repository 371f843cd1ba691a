//! A saved `state_dict()` as a model that can be trained.

use std::path::Path;

use candle_core::{DType, Device, Result, Var, safetensors};
use candle_nn::{VarBuilder, VarMap};

use crate::strict;

/// [`strict::load`] from a safetensors file, with each tensor an f32 variable.
///
/// BatchNorm's `num_batches_tracked`, which candle does not keep, is left out.
pub fn trainable<M>(
    file: impl AsRef<Path>,
    device: &Device,
    build: impl FnOnce(VarBuilder) -> Result<M>,
) -> Result<(M, VarMap)> {
    let mut tensors = safetensors::load(file, device)?;
    tensors.retain(|key, _| key.rsplit('.').next() != Some("num_batches_tracked"));
    let vars = VarMap::new();
    for (key, tensor) in &mut tensors {
        let var = Var::from_tensor(&tensor.to_dtype(DType::F32)?)?;
        *tensor = var.as_tensor().clone();
        vars.data().lock().expect("a new lock").insert(key.clone(), var);
    }
    Ok((strict::load(tensors, DType::F32, device, build)?, vars))
}

#[cfg(test)]
mod tests {
    use candle_core::{Device, Result};
    use candle_nn::{batch_norm, rms_norm};

    use super::trainable;

    const FILE: &str = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../fixtures/layers_batch_norm.safetensors"
    );

    #[test]
    fn the_model_holds_the_variables() -> Result<()> {
        let (norm, vars) = trainable(FILE, &Device::Cpu, |vb| batch_norm(4, 1e-5, vb))?;
        let (weight, _) = norm.weight_and_bias().unwrap();
        assert_eq!(weight.id(), vars.data().lock().unwrap()["weight"].id());
        assert_eq!(vars.all_vars().len(), 4);
        Ok(())
    }

    #[test]
    fn an_unused_key_is_an_error() {
        let result = trainable(FILE, &Device::Cpu, |vb| rms_norm(4, 1e-5, vb));
        assert!(result.err().unwrap().to_string().contains("unused: running_mean"));
    }
}
