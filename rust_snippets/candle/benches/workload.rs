//! What `benchmarks/environment.py` times under each build setting.

#[path = "../../common/timing.rs"]
mod timing;

use candle_core::{Device, Result, Tensor};

fn main() -> Result<()> {
    let random = |shape: &[usize]| Tensor::rand(-1f32, 1f32, shape, &Device::Cpu);
    let (matrix, vector) = (random(&[512, 512])?, random(&[1 << 20])?);
    let (image, kernel) = (random(&[1, 32, 56, 56])?, random(&[32, 32, 3, 3])?);
    timing::report("matmul", || matrix.matmul(&matrix).unwrap());
    timing::report("conv", || image.conv2d(&kernel, 1, 1, 1, 1).unwrap());
    timing::report("sum", || vector.sum_all().unwrap());
    Ok(())
}
