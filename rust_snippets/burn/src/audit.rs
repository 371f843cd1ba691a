//! Checks the gradients of `backward` against finite differences of the loss.

#[path = "../../common/finding.rs"]
mod finding;

use std::convert::Infallible;

use burn::module::{ModuleMapper, ModuleVisitor, Param, ParamId};
use burn::prelude::*;
use burn::tensor::Gradients;

use crate::names::param_names;
pub use finding::{Finding, Verdict};
use finding::{examine, noise};

/// One finding for each parameter that is not frozen, in the order of the fields.
///
/// The parameters and the loss are f32. `loss` runs the whole forward pass, up to 66 times
/// for each parameter, and each run updates a BatchNorm's running statistics.
///
/// # Panics
///
/// If no parameter requires a gradient, or the loss is not finite or does not repeat itself.
pub fn audit<M: Module>(model: &M, loss: impl Fn(&M) -> Tensor<1>) -> Vec<Finding> {
    let value = |model: &M| loss(model).into_scalar::<f64>();
    let at_rest = value(model);
    assert!(
        (value(model) - at_rest).abs() <= noise(at_rest),
        "the loss must be finite and the same on every call; is dropout on?"
    );

    let output = loss(model);
    let grads = output.is_tracked().then(|| output.backward());
    let mut read = Read { grads, params: Vec::new() };
    model.visit(&mut read);

    let mut findings = Vec::new();
    for (name, param) in param_names(model).into_iter().zip(read.params) {
        let Some(Trainable { id, values, gradient }) = param else { continue };
        let Ok(finding) = examine(name, &values, gradient, at_rest, |values| {
            let moved = model.clone().map(&mut Replace { id, values });
            Ok::<_, Infallible>(value(&moved.no_grad()))
        });
        findings.push(finding);
    }
    assert!(!findings.is_empty(), "no parameter requires a gradient; is autodiff on?");
    findings
}

struct Trainable {
    id: ParamId,
    values: Vec<f32>,
    gradient: Option<Vec<f32>>,
}

struct Read {
    grads: Option<Gradients>,
    /// `None` stands for a frozen parameter.
    params: Vec<Option<Trainable>>,
}

impl ModuleVisitor for Read {
    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
        let flat = |tensor: Tensor<D>| tensor.into_data().iter::<f32>().collect();
        let tensor = param.val();
        let gradient = self.grads.as_ref().and_then(|grads| tensor.grad(grads));
        self.params.push(tensor.is_require_grad().then(|| Trainable {
            id: param.id,
            values: flat(tensor),
            gradient: gradient.map(flat),
        }));
    }
}

struct Replace {
    id: ParamId,
    values: Vec<f32>,
}

impl ModuleMapper for Replace {
    fn map_float<const D: usize>(
        &mut self,
        param: Param<Tensor<D>>,
    ) -> Param<Tensor<D>> {
        if param.id != self.id {
            return param;
        }
        param.map(|old| {
            let data = TensorData::new(self.values.clone(), old.dims());
            Tensor::from_data(data, &old.device())
        })
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use burn::nn::loss::CrossEntropyLossConfig;
    use burn::tensor::activation::relu;

    use super::Verdict::{Agrees, Missing, Wrong};
    use super::*;
    use crate::mlp::{Mlp, fixed_mlp, labels, samples};

    fn trainable() -> Mlp {
        fixed_mlp(&Device::flex().autodiff())
    }

    fn verdicts(model: Mlp, between: fn(Tensor<2>) -> Tensor<2>) -> Vec<Verdict> {
        let device = Device::flex();
        let criterion = CrossEntropyLossConfig::new().init(&device);
        let findings = audit(&model, |model| {
            let h = relu(model.fc1.forward(samples(&device)));
            criterion.forward(model.fc2.forward(between(h)), labels(&device))
        });
        findings.iter().map(|finding| finding.verdict).collect()
    }

    #[test]
    fn a_cut_is_found_with_and_without_a_residual() {
        assert_eq!(verdicts(trainable(), |h| h), [Agrees; 4]);
        let cut = verdicts(trainable(), Tensor::detach);
        assert_eq!(cut, [Missing, Missing, Agrees, Agrees]);
        let hidden = verdicts(trainable(), |h| h.clone() + h.detach());
        assert_eq!(hidden, [Wrong, Wrong, Agrees, Agrees]);
    }

    #[test]
    fn a_loss_with_no_graph_is_reported() {
        let bias = trainable().fc1.bias.unwrap();
        assert_eq!(audit(&bias, |bias| bias.val().sum().detach())[0].verdict, Missing);
    }

    #[test]
    fn frozen_parameters_are_left_out() {
        let Mlp { fc1, fc2 } = trainable();
        assert_eq!(verdicts(Mlp { fc1: fc1.no_grad(), fc2 }, |h| h), [Agrees; 2]);
    }

    #[test]
    #[should_panic(expected = "is autodiff on")]
    fn a_model_outside_autodiff_is_refused() {
        verdicts(trainable().valid(), |h| h);
    }

    #[test]
    #[should_panic(expected = "dropout")]
    fn an_unsteady_loss_is_refused() {
        let calls = Cell::new(0.0);
        audit(&trainable(), |model| {
            model.fc1.weight.val().sum() + calls.replace(calls.get() + 1.0)
        });
    }
}
