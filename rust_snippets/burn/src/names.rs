//! `named_parameters` for burn.

use burn::module::{ModuleVisitor, Param};
use burn::prelude::*;

#[derive(Default)]
struct Names {
    path: Vec<String>,
    found: Vec<String>,
}

// ANCHOR: visitor
impl ModuleVisitor for Names {
    fn enter_module(&mut self, name: &str, _: &str) {
        self.path.push(name.to_owned());
    }

    fn exit_module(&mut self, _: &str, _: &str) {
        self.path.pop();
    }

    fn visit_float<const D: usize>(&mut self, _: &Param<Tensor<D>>) {
        self.found.push(self.path.join("."));
    }
}
// ANCHOR_END: visitor

/// The dotted path of every float parameter, in the order of the fields.
pub fn param_names(module: &impl Module) -> Vec<String> {
    let mut names = Names::default();
    module.visit(&mut names);
    names.found
}

#[cfg(test)]
mod tests {
    use super::*;
    use burn::nn::LinearConfig;

    #[test]
    fn containers_are_named_by_index_and_none_is_passed_over() {
        let layer = |bias| LinearConfig::new(2, 2).with_bias(bias);
        let layers = [true, false].map(|bias| layer(bias).init(&Device::flex()));
        assert_eq!(param_names(&layers), ["0.weight", "0.bias", "1.weight"]);
    }
}
