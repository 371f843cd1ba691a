//! Runs a layer forward and backward, and emits what PyTorch is compared with.

use burn::module::{ModuleVisitor, Param};
use burn::prelude::*;
use burn::tensor::Gradients;

use crate::inputs::formula;

/// Emits `name/y`, and the gradients `name/x` and `name/<parameter>` where they exist.
pub fn check<const D: usize, const E: usize>(
    name: &str,
    layer: &impl Module,
    x: &Tensor<D>,
    forward: impl Fn(Tensor<D>) -> Tensor<E>,
) {
    // ANCHOR: backward
    let x = x.clone().require_grad();
    let y = forward(x.clone());
    let upstream = formula(y.dims(), 99, &y.device());
    let grads = (y.clone() * upstream).sum().backward();
    // ANCHOR_END: backward
    probe::tensor(&format!("{name}/y"), &y);
    if let Some(grad) = x.grad(&grads) {
        probe::tensor(&format!("{name}/x"), &grad);
    }
    layer.visit(&mut Emitter { name, grads, path: Vec::new() });
}

struct Emitter<'a> {
    name: &'a str,
    grads: Gradients,
    path: Vec<String>,
}

impl ModuleVisitor for Emitter<'_> {
    fn enter_module(&mut self, name: &str, _: &str) {
        self.path.push(name.to_owned());
    }

    fn exit_module(&mut self, _: &str, _: &str) {
        self.path.pop();
    }

    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
        if param.is_require_grad()
            && let Some(grad) = param.grad(&self.grads)
        {
            probe::tensor(&format!("{}/{}", self.name, self.path.join(".")), &grad);
        }
    }
}
