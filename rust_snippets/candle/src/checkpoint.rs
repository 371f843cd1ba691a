//! A checkpoint that holds the whole state of a training run in one safetensors file.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use candle_core::{Device, Result, Tensor, bail, safetensors};
use candle_nn::VarMap;

use crate::optim::{Optimizer, Rule, check_like, named_vars};

type Tensors = HashMap<String, Tensor>;

/// Replaces the file at `path` at one stroke. `step` counts the steps taken.
// ANCHOR: save
pub fn save(
    path: impl AsRef<Path>,
    vars: &VarMap,
    optimizer: &Optimizer<impl Rule>,
    step: usize,
) -> Result<()> {
    let partial = path.as_ref().with_added_extension("partial");
    safetensors::save(&contents(vars, optimizer, step)?, &partial)?;
    fs::File::options().write(true).open(&partial)?.sync_all()?;
    Ok(fs::rename(partial, path)?)
}
// ANCHOR_END: save

/// Restores the float variables and the optimizer, and returns the number of steps taken.
/// If a key, shape or dtype is off, fails and changes nothing.
pub fn resume(
    path: impl AsRef<Path>,
    vars: &VarMap,
    optimizer: &mut Optimizer<impl Rule>,
) -> Result<usize> {
    let saved = safetensors::load(path, &Device::Cpu)?;
    check_like(&saved, &contents(vars, optimizer, 0)?)?;
    let step = saved["step"].to_scalar::<i64>()?;
    let Ok(step) = usize::try_from(step) else { bail!("the step is {step}") };
    let state = saved.iter().filter_map(|(key, tensor)| {
        Some((key.strip_prefix("optimizer.")?.to_owned(), tensor.clone()))
    });
    optimizer.load_state_dict(&state.collect())?;
    for (name, var) in named_vars(vars) {
        var.set(&saved[&format!("model.{name}")].to_device(var.device())?)?;
    }
    Ok(step)
}

fn contents(
    vars: &VarMap,
    optimizer: &Optimizer<impl Rule>,
    step: usize,
) -> Result<Tensors> {
    let mut all =
        Tensors::from([("step".into(), Tensor::new(step as i64, &Device::Cpu)?)]);
    for (name, var) in named_vars(vars) {
        all.insert(format!("model.{name}"), var.detach());
    }
    for (key, tensor) in optimizer.state_dict()? {
        all.insert(format!("optimizer.{key}"), tensor);
    }
    Ok(all)
}

#[cfg(test)]
mod tests {
    use std::path::PathBuf;

    use super::*;
    use crate::mlp::trainable_mlp;
    use crate::mlp_training::{flat_weights, loss_of};
    use crate::optim::{Adam, Sgd};

    struct File(PathBuf);

    impl File {
        fn new(name: &str) -> Self {
            Self(
                std::env::temp_dir()
                    .join(format!("candle-{name}-{}", std::process::id())),
            )
        }
    }

    impl Drop for File {
        fn drop(&mut self) {
            fs::remove_file(&self.0).ok();
        }
    }

    /// Trains up to step `until`, saves, and returns the weights.
    fn train(file: &File, resumed: bool, until: usize) -> Result<Vec<f32>> {
        let (model, vars) = trainable_mlp(&Device::Cpu)?;
        let mut optimizer = Optimizer::new(&vars, Adam::adamw())?;
        let start = if resumed { resume(&file.0, &vars, &mut optimizer)? } else { 0 };
        for _ in start..until {
            optimizer.step(0.05, &loss_of(&model, &Device::Cpu)?.backward()?)?;
        }
        save(&file.0, &vars, &optimizer, until)?;
        flat_weights(&model)?.to_vec1()
    }

    #[test]
    fn two_stops_change_nothing() -> Result<()> {
        let file = File::new("stops");
        train(&file, false, 3)?;
        train(&file, true, 5)?;
        assert_eq!(train(&file, true, 8)?, train(&file, false, 8)?);
        assert!(!file.0.with_added_extension("partial").exists());
        Ok(())
    }

    #[test]
    fn a_file_that_does_not_fit_changes_nothing() -> Result<()> {
        let file = File::new("misfit");
        train(&file, false, 3)?;
        let (model, vars) = trainable_mlp(&Device::Cpu)?;
        let before = flat_weights(&model)?.to_vec1::<f32>()?;
        let mut sgd = Optimizer::new(&vars, Sgd::default())?;
        let error = resume(&file.0, &vars, &mut sgd).unwrap_err().to_string();
        assert!(error.contains("unexpected key optimizer.fc1.bias.exp_avg"), "{error}");

        let mut adam = Optimizer::new(&vars, Adam::adamw())?;
        let error = resume(&file.0, &VarMap::new(), &mut adam).unwrap_err().to_string();
        assert!(error.contains("unexpected key model.fc1.bias"), "{error}");

        let bytes = fs::read(&file.0)?;
        fs::write(&file.0, &bytes[..bytes.len() - 1])?;
        assert!(resume(&file.0, &vars, &mut adam).is_err());
        assert_eq!(flat_weights(&model)?.to_vec1::<f32>()?, before);
        Ok(())
    }
}
