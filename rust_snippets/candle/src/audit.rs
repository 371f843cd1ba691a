//! Checks the gradients of `backward` against finite differences of the loss.

#[path = "../../common/finding.rs"]
mod finding;

use candle_core::{Result, Tensor, bail};
use candle_nn::VarMap;

pub use finding::{Finding, Verdict};
use finding::{examine, noise};

/// One finding for each variable, sorted by name. The variables end as they began.
///
/// The variables and the loss are f32. `loss` runs the whole forward pass, up to 66 times
/// for each variable, and must repeat itself: turn dropout off.
pub fn audit(vars: &VarMap, loss: impl Fn() -> Result<Tensor>) -> Result<Vec<Finding>> {
    let mut named = Vec::from_iter(vars.data().lock().expect("not poisoned").clone());
    named.sort_by(|a, b| a.0.cmp(&b.0));
    if named.is_empty() {
        bail!("there is no variable to audit")
    }
    let value = || Ok::<_, candle_core::Error>(f64::from(loss()?.to_scalar::<f32>()?));
    let at_rest = value()?;
    if !at_rest.is_finite() || (value()? - at_rest).abs() > noise(at_rest) {
        bail!("the loss must be finite and the same on every call; is dropout on?")
    }

    let grads = loss()?.backward()?;
    let flat = |tensor: &Tensor| tensor.flatten_all()?.to_vec1::<f32>();
    let mut findings = Vec::new();
    for (name, var) in named {
        let set =
            |values| var.set(&Tensor::from_vec(values, var.shape(), var.device())?);
        let (values, gradient) = (flat(&var)?, grads.get(&var).map(flat).transpose()?);
        let finding = examine(name, &values, gradient, at_rest, |moved| {
            set(moved)?;
            value()
        });
        set(values)?;
        findings.push(finding?);
    }
    Ok(findings)
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use candle_core::Device;
    use candle_nn::Module;
    use candle_nn::loss::cross_entropy;

    use super::Verdict::{Agrees, Missing, Wrong};
    use super::*;
    use crate::mlp::{fixed_weights, labels, samples, trainable_mlp};

    fn verdicts(between: fn(Tensor) -> Result<Tensor>) -> Result<Vec<Verdict>> {
        let (model, vars) = trainable_mlp(&Device::Cpu)?;
        let findings = audit(&vars, || {
            let h = model.fc1.forward(&samples(&Device::Cpu)?)?.relu()?;
            cross_entropy(&model.fc2.forward(&between(h)?)?, &labels(&Device::Cpu)?)
        })?;
        Ok(findings.iter().map(|finding| finding.verdict).collect())
    }

    #[test]
    fn a_cut_is_found_with_and_without_a_residual() -> Result<()> {
        assert_eq!(verdicts(Ok)?, [Agrees; 4]);
        assert_eq!(verdicts(|h| Ok(h.detach()))?, [Missing, Missing, Agrees, Agrees]);
        assert_eq!(verdicts(|h| &h + h.detach())?, [Wrong, Wrong, Agrees, Agrees]);
        Ok(())
    }

    #[test]
    fn the_weights_are_restored_even_when_the_loss_fails() -> Result<()> {
        let (model, vars) = trainable_mlp(&Device::Cpu)?;
        let (bias, calls) = (model.fc1.bias().unwrap(), Cell::new(0));
        let result = audit(&vars, || match calls.replace(calls.get() + 1) {
            0..5 => bias.sum_all(),
            _ => bail!("out of memory"),
        });
        assert!(result.is_err());
        let original = &fixed_weights(&Device::Cpu)?["fc1.bias"];
        assert_eq!(bias.to_vec1::<f32>()?, original.to_vec1::<f32>()?);
        Ok(())
    }

    #[test]
    fn an_empty_map_and_an_unsteady_loss_are_refused() -> Result<()> {
        let calls = Cell::new(0f32);
        let loss = || Tensor::new(calls.replace(calls.get() + 1.0), &Device::Cpu);
        let refusal = |vars| audit(vars, loss).unwrap_err().to_string();
        let (empty, (_, vars)) = (VarMap::new(), trainable_mlp(&Device::Cpu)?);
        assert!(refusal(&empty).contains("no variable"));
        assert!(refusal(&vars).contains("dropout"));
        Ok(())
    }
}
