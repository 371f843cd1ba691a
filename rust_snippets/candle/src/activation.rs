//! Activations with PyTorch's gradient at their kinks.

use candle_core::{Result, Tensor};

pub fn relu(x: &Tensor) -> Result<Tensor> {
    x.le(0.)?.where_cond(&x.zeros_like()?, x)
}

pub fn leaky_relu(x: &Tensor, negative_slope: f64) -> Result<Tensor> {
    x.gt(0.)?.where_cond(x, &(x * negative_slope)?)
}

pub fn relu6(x: &Tensor) -> Result<Tensor> {
    x.ge(6.)?.where_cond(&(x.zeros_like()? + 6.)?, &relu(x)?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use candle_core::{Device, Var};

    fn values_and_slopes(
        f: impl Fn(&Tensor) -> Result<Tensor>,
    ) -> Result<[Vec<f32>; 2]> {
        let x = Var::new(&[-2f32, 0., 1., 6., 7.], &Device::Cpu)?;
        let y = f(&x)?;
        Ok([y.to_vec1()?, y.backward()?.get(&x).unwrap().to_vec1()?])
    }

    #[test]
    fn a_kink_takes_the_slope_of_its_flatter_side() -> Result<()> {
        assert_eq!(
            values_and_slopes(relu)?,
            [[0., 0., 1., 6., 7.], [0., 0., 1., 1., 1.]]
        );
        assert_eq!(
            values_and_slopes(relu6)?,
            [[0., 0., 1., 6., 6.], [0., 0., 1., 0., 0.]]
        );
        let leaky = values_and_slopes(|x| leaky_relu(x, 0.5))?;
        assert_eq!(leaky, [[-1., 0., 1., 6., 7.], [0.5, 0.5, 1., 1., 1.]]);
        Ok(())
    }
}
