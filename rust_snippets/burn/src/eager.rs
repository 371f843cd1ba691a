//! Draws a module's lazy parameters at once, as PyTorch does at construction.

use burn::module::{ModuleVisitor, Param};
use burn::prelude::*;

// ANCHOR: eager
struct ReadAll;

impl ModuleVisitor for ReadAll {
    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
        param.val();
    }
}

/// The module with every float parameter drawn, in the order of the fields.
pub fn eager<M: Module>(module: M) -> M {
    module.visit(&mut ReadAll);
    module
}
// ANCHOR_END: eager

#[cfg(test)]
mod tests {
    use super::*;
    use burn::nn::LinearConfig;

    #[test]
    fn every_parameter_is_drawn_and_still_trains() {
        let layer = || LinearConfig::new(2, 2).init(&Device::flex().autodiff());
        assert!(!layer().weight.is_initialized());
        for layer in eager(vec![layer(), layer()]) {
            assert!(layer.weight.is_initialized());
            assert!(layer.bias.expect("on by default").is_initialized());
            assert!(layer.weight.is_require_grad());
        }
    }
}
