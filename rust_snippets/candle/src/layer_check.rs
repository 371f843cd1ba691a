//! Runs a layer forward and backward, and emits what PyTorch is compared with.

use candle_core::{Device, Result, Tensor, Var};
use candle_nn::VarMap;

use crate::inputs::formula;

/// Variables under PyTorch's names. The first is `formula` with seed 1, and so on.
pub fn weights(shapes: &[(&str, &[usize])], device: &Device) -> Result<VarMap> {
    let vars = VarMap::new();
    for (&(name, shape), seed) in shapes.iter().zip(1..) {
        let var = Var::from_tensor(&formula(shape, seed, device)?)?;
        vars.data().lock().expect("a new lock").insert(name.to_owned(), var);
    }
    Ok(vars)
}

/// Emits `name/y`, and the gradients `name/x` and `name/<variable>` where they exist.
/// If the backward pass fails, emits `name/error` in their place.
pub fn check(
    name: &str,
    vars: &VarMap,
    x: &Tensor,
    forward: impl Fn(&Tensor) -> Result<Tensor>,
) -> Result<()> {
    let x = Var::from_tensor(x)?;
    let y = forward(&x)?;
    probe::tensor(&format!("{name}/y"), &y);
    let upstream = formula(y.shape(), 99, y.device())?;
    match (y * upstream)?.sum_all()?.backward() {
        Err(error) => probe::value(&format!("{name}/error"), error.to_string()),
        Ok(grads) => {
            let mut leaves = vars.data().lock().expect("no panic holds it").clone();
            leaves.insert("x".to_owned(), x);
            for (leaf, var) in leaves {
                if let Some(grad) = grads.get(&var) {
                    probe::tensor(&format!("{name}/{leaf}"), grad);
                }
            }
        }
    }
    Ok(())
}
