//! `load_state_dict(strict=True)` for burn.

use std::error::Error;

use burn::prelude::*;
use burn::store::{FloatCastAdapter, ModuleAdapter, PyTorchToBurnAdapter};
use burn::store::{ModuleSnapshot, ModuleStore};
use burn::tensor::DType;

/// Loads PyTorch's weights as `dtype`, and fails unless the module has exactly those.
///
/// The error lists every missing, unused and misshapen key. A key whose last segments
/// are in `ignored`, such as `num_batches_tracked`, may go unused.
///
/// The store reads the file and renames its keys. Its adapter and filter are not used:
/// whatever the format, `Linear` weights are transposed and norm parameters renamed.
// ANCHOR: load
pub fn load<M: Module>(
    mut module: M,
    mut store: impl ModuleStore,
    dtype: DType,
    ignored: &[&str],
) -> Result<M, Box<dyn Error>> {
    let tensors = store.get_all_tensors().map_err(|e| e.to_string())?;
    let tensors = tensors.values().cloned().collect();
    let cast = FloatCastAdapter::to(dtype);
    let adapter = Box::new(PyTorchToBurnAdapter.chain(cast));
    // No filter, and no names of enum variants in the paths.
    let result = module.apply(tensors, None, Some(adapter), true);

    let missing = result.missing.iter().map(|(k, _)| format!("missing: {k}"));
    let errors = result.errors.iter().map(ToString::to_string);
    let unused = result.unused.iter().filter(|k| !ends_in(k, ignored));
    let unused = unused.map(|k| format!("unused: {k}"));
    let problems: Vec<_> = missing.chain(errors).chain(unused).collect();
    if !problems.is_empty() {
        let lines = problems.join("\n  ");
        Err(format!("the weights do not fit the model\n  {lines}"))?
    }
    Ok(module)
}
// ANCHOR_END: load

fn ends_in(key: &str, endings: &[&str]) -> bool {
    let mut starts = endings.iter().filter_map(|ending| key.strip_suffix(ending));
    starts.any(|start| start.is_empty() || start.ends_with('.'))
}

#[cfg(test)]
mod tests {
    use super::load;
    use crate::mlp::{MlpConfig, fixed_mlp};
    use burn::nn::{LayerNormConfig, LinearConfig};
    use burn::prelude::*;
    use burn::store::{BurnToPyTorchAdapter, SafetensorsStore};
    use burn::store::{ModuleSnapshot, ModuleStore};
    use burn::tensor::DType;

    fn exported(module: &impl Module) -> SafetensorsStore {
        let mut store =
            SafetensorsStore::default().with_to_adapter(BurnToPyTorchAdapter);
        module.save_into(&mut store).unwrap();
        SafetensorsStore::from_bytes(Some(store.get_bytes().unwrap()))
    }

    #[test]
    fn matching_weights_load_transposed_and_in_the_dtype_asked_for() {
        let device = Device::flex();
        let (saved, fresh) = (fixed_mlp(&device), MlpConfig::new(4, 3).init(&device));
        let model = load(fresh, exported(&saved), DType::F64, &[]).unwrap();
        let expected = saved.fc1.weight.val().into_data().convert::<f64>();
        assert_eq!(model.fc1.weight.val().into_data(), expected);
    }

    #[test]
    fn a_norms_weight_and_bias_count_as_used() {
        let norm = || LayerNormConfig::new(4).init(&Device::flex());
        let mut store = exported(&norm());
        assert_eq!(store.keys().unwrap(), ["bias", "weight"]);
        load(norm(), store, DType::F32, &[]).unwrap();
    }

    #[test]
    fn every_problem_is_reported_at_once() {
        let device = Device::flex();
        let store =
            exported(&fixed_mlp(&device)).with_key_remapping("1.bias", "1.offset");
        let wider = MlpConfig::new(5, 3).init(&device);
        let text = load(wider, store, DType::F32, &[]).unwrap_err().to_string();
        let lines: Vec<_> = text.lines().skip(1).map(str::trim).collect();
        assert_eq!([lines[0], lines[2]], ["missing: fc1.bias", "unused: fc1.offset"]);
        assert!(lines[1].starts_with("Shape mismatch for 'fc1.weight'"));
        assert_eq!(lines.len(), 3);
    }

    #[test]
    fn only_whole_segments_are_ignored() {
        let layer =
            |bias| [LinearConfig::new(2, 2).with_bias(bias).init(&Device::flex())];
        let loads = |ignored| {
            load(layer(false), exported(&layer(true)), DType::F32, &[ignored]).is_ok()
        };
        assert_eq!(
            ["bias", "0.bias", "ias", "1.bias"].map(loads),
            [true, true, false, false]
        );
    }

    #[test]
    fn a_damaged_file_is_an_error() {
        let store = SafetensorsStore::from_bytes(Some(vec![0; 4]));
        assert!(load(fixed_mlp(&Device::flex()), store, DType::F32, &[]).is_err());
    }
}
