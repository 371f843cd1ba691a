//! Activations with PyTorch's gradient at their kinks. burn's `relu` already has it.

use burn::prelude::*;
use burn::tensor::activation::relu;

pub fn leaky_relu<const D: usize>(x: Tensor<D>, negative_slope: f64) -> Tensor<D> {
    x.clone().mask_where(x.clone().lower_equal_scalar(0.0), x * negative_slope)
}

pub fn relu6<const D: usize>(x: Tensor<D>) -> Tensor<D> {
    relu(x.clone()).mask_fill(x.greater_equal_scalar(6.0), 6.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values_and_slopes(f: impl Fn(Tensor<1>) -> Tensor<1>) -> [Vec<f32>; 2] {
        let device = Device::flex().autodiff();
        let x = Tensor::from_data([-2., 0., 1., 6., 7.], &device).require_grad();
        let y = f(x.clone());
        let slopes = x.grad(&y.clone().sum().backward()).unwrap();
        [y, slopes].map(|tensor| tensor.into_data().iter().collect())
    }

    #[test]
    fn a_kink_takes_the_slope_of_its_flatter_side() {
        assert_eq!(
            values_and_slopes(relu6),
            [[0., 0., 1., 6., 6.], [0., 0., 1., 0., 0.]]
        );
        let leaky = values_and_slopes(|x| leaky_relu(x, 0.5));
        assert_eq!(leaky, [[-1., 0., 1., 6., 7.], [0.5, 0.5, 1., 1., 1.]]);
    }
}
