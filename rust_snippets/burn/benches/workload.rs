//! What `benchmarks/environment.py` times under each build setting.

#[path = "../../common/timing.rs"]
mod timing;

use burn::prelude::*;
use burn::tensor::Distribution;
use burn::tensor::module::conv2d;
use burn::tensor::ops::ConvOptions;

fn random<const D: usize>(shape: [usize; D]) -> Tensor<D> {
    Tensor::random(shape, Distribution::Uniform(-1.0, 1.0), &Device::flex())
}

fn main() {
    let (matrix, vector) = (random([512, 512]), random([1 << 20]));
    let (image, kernel) = (random([1, 32, 56, 56]), random([32, 32, 3, 3]));
    let options = ConvOptions::new([1, 1], [1, 1], [1, 1], 1);
    timing::report("matmul", || matrix.clone().matmul(matrix.clone()));
    timing::report("conv", || {
        conv2d(image.clone(), kernel.clone(), None, options.clone())
    });
    timing::report("sum", || vector.clone().sum());
}
