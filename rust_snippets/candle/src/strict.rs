//! `load_state_dict(strict=True)` for candle.

use std::collections::{BTreeSet, HashMap};
use std::sync::Mutex;

use candle_core::{DType, Device, Result, Shape, Tensor, bail};
use candle_nn::var_builder::SimpleBackend;
use candle_nn::{Init, VarBuilder};

/// Builds a model from `tensors`, and fails unless it asks for exactly those.
///
/// The error lists every missing, unused and misshapen key. To let a key go unused,
/// remove it from `tensors` first.
///
/// Inside `build`, a request for an absent tensor succeeds, so that the later requests
/// are seen too. A loader that tries one prefix and falls back to another on an error
/// must therefore be given the right prefix, and an optional tensor must be looked for
/// with `contains_tensor`.
// ANCHOR: load
pub fn load<M>(
    tensors: HashMap<String, Tensor>,
    dtype: DType,
    device: &Device,
    build: impl FnOnce(VarBuilder) -> Result<M>,
) -> Result<M> {
    let audit = Audit { tensors, log: Mutex::default() };
    let vb = VarBuilder::from_backend(Box::new(&audit), dtype, device.clone());
    let model = build(vb)?;

    let Log { asked, mut problems } = audit.log.into_inner().unwrap();
    let unused = audit.tensors.keys().filter(|name| !asked.contains(*name));
    problems.extend(unused.map(|name| format!("unused: {name}")));
    if !problems.is_empty() {
        let lines = Vec::from_iter(problems).join("\n  ");
        bail!("the weights do not fit the model\n  {lines}")
    }
    Ok(model)
}
// ANCHOR_END: load

struct Audit {
    tensors: HashMap<String, Tensor>,
    log: Mutex<Log>,
}

#[derive(Default)]
struct Log {
    asked: BTreeSet<String>,
    problems: BTreeSet<String>,
}

impl Audit {
    // ANCHOR: fetch
    fn fetch(&self, name: &str, shape: &Shape) -> Option<&Tensor> {
        let mut log = self.log.lock().unwrap();
        log.asked.insert(name.to_owned());
        log.problems.insert(match self.tensors.get(name) {
            Some(found) if found.shape() == shape => return Some(found),
            Some(found) => {
                format!("shape: {name} is {:?}, not {shape:?}", found.shape())
            }
            None => format!("missing: {name}"),
        });
        None
    }
    // ANCHOR_END: fetch
}

impl SimpleBackend for &Audit {
    fn get(
        &self,
        shape: Shape,
        name: &str,
        _: Init,
        dtype: DType,
        device: &Device,
    ) -> Result<Tensor> {
        match self.fetch(name, &shape) {
            Some(found) => found.to_dtype(dtype)?.to_device(device),
            None => Tensor::zeros(shape, dtype, device),
        }
    }

    // Without a shape nothing can stand in, so an absent tensor fails at once.
    fn get_unchecked(
        &self,
        name: &str,
        dtype: DType,
        device: &Device,
    ) -> Result<Tensor> {
        self.log.lock().unwrap().asked.insert(name.to_owned());
        self.tensors.get_unchecked(name, dtype, device)
    }

    fn contains_tensor(&self, name: &str) -> bool {
        self.tensors.contains_key(name)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use candle_core::{DType, Device, Result, Tensor};

    use super::load;
    use crate::mlp::{Mlp, fixed_weights};

    const CPU: &Device = &Device::Cpu;

    fn weights() -> HashMap<String, Tensor> {
        fixed_weights(CPU).unwrap()
    }

    fn problems<M>(result: Result<M>) -> Vec<String> {
        let text = result.err().expect("the load should fail").to_string();
        // A backtrace, indented further, may follow the list.
        let listed = text.lines().skip(1).take_while(|line| !line.starts_with("   "));
        listed.filter_map(|line| line.strip_prefix("  ")).map(String::from).collect()
    }

    #[test]
    fn matching_weights_load_in_the_dtype_asked_for() -> Result<()> {
        let model = load(weights(), DType::F64, CPU, Mlp::load)?;
        let expected = weights()["fc2.weight"].to_dtype(DType::F64)?;
        assert_eq!(model.fc2.weight().to_vec2::<f64>()?, expected.to_vec2::<f64>()?);
        Ok(())
    }

    #[test]
    fn every_problem_is_reported_at_once() -> Result<()> {
        let mut tensors = weights();
        let bias = tensors.remove("fc1.bias").unwrap();
        tensors.insert("fc1.offset".into(), bias);
        tensors.insert("fc1.weight".into(), tensors["fc1.weight"].t()?);
        tensors.remove("fc2.bias");
        assert_eq!(
            problems(load(tensors, DType::F32, CPU, Mlp::load)),
            [
                "missing: fc1.bias",
                "missing: fc2.bias",
                "shape: fc1.weight is [4, 8], not [8, 4]",
                "unused: fc1.offset",
            ]
        );
        Ok(())
    }

    #[test]
    fn a_renamed_key_counts_under_its_name_in_the_file() -> Result<()> {
        let tensors = weights().into_iter().map(|(k, t)| (format!("module.{k}"), t));
        load(tensors.collect(), DType::F32, CPU, |vb| {
            Mlp::load(vb.rename_f(|name| format!("module.{name}")))
        })?;
        Ok(())
    }

    #[test]
    fn looking_for_a_key_does_not_use_it_and_an_unchecked_read_does() {
        let result = load(weights(), DType::F32, CPU, |vb| {
            assert!(vb.contains_tensor("fc1.bias") && !vb.contains_tensor("fc3.bias"));
            vb.get_unchecked("fc1.weight")?;
            candle_nn::linear(8, 3, vb.pp("fc2"))
        });
        assert_eq!(problems(result), ["unused: fc1.bias"]);
    }

    #[test]
    fn the_loaders_own_error_is_passed_on() {
        let result = load(weights(), DType::F32, CPU, |vb| vb.get_unchecked("absent"));
        assert!(result.unwrap_err().to_string().contains("cannot find tensor absent"));
    }
}
