//! Collects what a snippet emits, and writes it where the runner looks.

use std::collections::BTreeMap;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::{Mutex, MutexGuard};

use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde::Serialize;
use serde_json::{Value, json};

use crate::Result;
use crate::harness::give_up;

/// A tensor as safetensors stores it: row-major and little-endian.
pub struct RawTensor {
    pub dtype: Dtype,
    pub shape: Vec<usize>,
    pub bytes: Vec<u8>,
}

/// A framework's tensor.
pub trait Emit {
    fn raw(&self) -> Result<RawTensor>;
}

enum Emitted {
    Value(Value),
    Tensor(RawTensor),
    Error(String),
}

fn emitted() -> MutexGuard<'static, BTreeMap<String, Emitted>> {
    static EMITTED: Mutex<BTreeMap<String, Emitted>> = Mutex::new(BTreeMap::new());
    EMITTED.lock().expect("nothing panics under this lock")
}

fn keep(name: &str, item: Emitted) {
    if emitted().insert(name.to_owned(), item).is_some() {
        give_up(format!("`{name}` is emitted twice; give each its own name"));
    }
}

fn holds_null(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Array(items) => items.iter().any(holds_null),
        Value::Object(fields) => fields.values().any(holds_null),
        _ => false,
    }
}

/// Emits anything that JSON holds exactly.
pub fn value(name: &str, value: impl Serialize) {
    match serde_json::to_value(value) {
        Ok(json) if !holds_null(&json) => keep(name, Emitted::Value(json)),
        Ok(_) => give_up(format!(
            "`{name}` holds None, NaN or infinity, which JSON cannot tell apart; emit a tensor"
        )),
        Err(error) => give_up(format!("`{name}` is not JSON: {error}")),
    }
}

/// Emits a tensor with its own shape and dtype.
pub fn tensor(name: &str, tensor: &impl Emit) {
    match tensor.raw() {
        Ok(raw) => keep(name, Emitted::Tensor(raw)),
        // A panic, because a GPU may report a failed operation only when its result is read.
        Err(error) => panic!("cannot read `{name}`: {error}"),
    }
}

/// Emits the least value, the greatest, the root mean square, and a histogram of 32
/// equal bins that reach as far as the largest magnitude on both sides.
pub fn summarise(name: &str, values: &[f32]) {
    let values = || values.iter().map(|&x| f64::from(x));
    let least = values().fold(f64::INFINITY, f64::min);
    let greatest = values().fold(f64::NEG_INFINITY, f64::max);
    let rms = (values().map(|x| x * x).sum::<f64>() / values().len() as f64).sqrt();
    let reach = greatest.max(-least).max(f64::MIN_POSITIVE);
    let mut counts = [0u32; 32];
    for x in values() {
        counts[((16.0 * (x / reach + 1.0)) as usize).min(31)] += 1;
    }
    value(name, (least, greatest, rms, counts));
}

/// Emits a file's bytes as a `u8` tensor.
pub fn file(name: &str, path: impl AsRef<Path>) {
    let bytes = std::fs::read(path)
        .unwrap_or_else(|error| give_up(format!("`{name}`: {error}")));
    let (dtype, shape) = (Dtype::U8, vec![bytes.len()]);
    keep(name, Emitted::Tensor(RawTensor { dtype, shape, bytes }));
}

/// Emits the tensor that `operation` makes, or else the text of its error or panic.
pub fn attempt<T: Emit>(name: &str, operation: impl FnOnce() -> Result<T>) {
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let result = panic::catch_unwind(AssertUnwindSafe(|| operation()?.raw()));
    panic::set_hook(hook);
    let item = match result {
        Ok(Ok(raw)) => Emitted::Tensor(raw),
        Ok(Err(error)) => Emitted::Error(error.to_string()),
        Err(payload) => {
            let literal = payload.downcast_ref::<&str>().copied();
            let message =
                literal.or(payload.downcast_ref::<String>().map(String::as_str));
            Emitted::Error(format!("panic: {}", message.unwrap_or("no message")))
        }
    };
    keep(name, item);
}

pub(crate) fn write(folder: &Path, outcome: &str) -> Result {
    let emitted = emitted();
    let (mut values, mut errors, mut tensors) =
        (BTreeMap::new(), BTreeMap::new(), Vec::new());
    for (name, item) in emitted.iter() {
        match item {
            Emitted::Value(value) => drop(values.insert(name, value)),
            Emitted::Error(message) => drop(errors.insert(name, message)),
            Emitted::Tensor(RawTensor { dtype, shape, bytes }) => {
                tensors.push((name, TensorView::new(*dtype, shape.clone(), bytes)?))
            }
        }
    }
    if !tensors.is_empty() {
        safetensors::serialize_to_file(
            tensors,
            None,
            &folder.join("tensors.safetensors"),
        )?;
    }
    let report = json!({ "outcome": outcome, "values": values, "errors": errors });
    std::fs::write(folder.join("report.json"), report.to_string())?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_nested_nan_is_noticed() {
        assert!(holds_null(&json!({ "a": [1.0, f64::NAN] })));
        assert!(!holds_null(&json!({ "a": [1.0, 2.0] })));
    }
}
