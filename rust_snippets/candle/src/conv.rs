//! A strided convolution whose backward pass works on images of any size.

use candle_core::{Module, Result, Tensor, bail};
use candle_nn::{Conv2d, Conv2dConfig};

/// `conv.forward(x)`, after cutting off the rows and columns that no window reaches.
///
/// candle's backward pass assumes that as many columns as rows are left over.
pub fn forward(conv: &Conv2d, x: &Tensor) -> Result<Tensor> {
    let config @ Conv2dConfig { padding, stride, dilation, .. } = *conv.config();
    let mut x = x.clone();
    for dim in [2, 3] {
        let size = x.dim(dim)? + 2 * padding;
        let span = dilation * (conv.weight().dim(dim)? - 1) + 1;
        if size < span || stride == 0 {
            bail!("cannot slide a kernel of {span} over {size} pixels by {stride}")
        }
        let reached = size - (size - span) % stride;
        x = x.pad_with_zeros(dim, padding, padding)?.narrow(dim, 0, reached)?;
    }
    let unpadded = Conv2dConfig { padding: 0, ..config };
    Conv2d::new(conv.weight().clone(), conv.bias().cloned(), unpadded)
        .forward(&x.contiguous()?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use candle_core::{DType, Device, Var};

    fn strided() -> Result<Conv2d> {
        let weight = Tensor::ones((1, 1, 2, 2), DType::F32, &Device::Cpu)?;
        Ok(Conv2d::new(weight, None, Conv2dConfig { stride: 2, ..Default::default() }))
    }

    #[test]
    fn a_leftover_column_gets_no_gradient() -> Result<()> {
        let x = Var::ones((1, 1, 2, 3), DType::F32, &Device::Cpu)?;
        let grads = forward(&strided()?, &x)?.backward()?;
        let found = grads.get(&x).unwrap().flatten_all()?.to_vec1::<f32>()?;
        assert_eq!(found, [1., 1., 0., 1., 1., 0.]);
        Ok(())
    }

    #[test]
    fn an_image_smaller_than_the_kernel_is_an_error() -> Result<()> {
        let x = Tensor::ones((1, 1, 1, 3), DType::F32, &Device::Cpu)?;
        assert!(forward(&strided()?, &x).is_err());
        Ok(())
    }
}
