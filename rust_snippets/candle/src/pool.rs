//! Pooling with PyTorch's padding and PyTorch's gradients.
//!
//! candle's own `max_pool2d` scales the gradient by the share of maxima in the window.
//! Both of its pools misplace the gradient when the kernel does not divide the image,
//! and have none when windows overlap. These cost a copy of every window.

use candle_core::{Result, Tensor, bail};

/// `F.max_pool2d(x, kernel, stride, padding)`. Of tied maxima, the one that `argmax`
/// picks takes the gradient: on the CPU the first, as in PyTorch.
// ANCHOR: max_pool2d
pub fn max_pool2d(
    x: &Tensor,
    kernel: usize,
    stride: usize,
    padding: usize,
) -> Result<Tensor> {
    // [batch, channels, rows, columns, kernel * kernel]
    let windows = windows(x, kernel, stride, padding)?;
    windows.gather(&windows.argmax_keepdim(4)?, 4)?.squeeze(4)
}
// ANCHOR_END: max_pool2d

/// `F.avg_pool2d(x, kernel, stride, padding)`, in which the padding counts as zeros.
pub fn avg_pool2d(
    x: &Tensor,
    kernel: usize,
    stride: usize,
    padding: usize,
) -> Result<Tensor> {
    let x =
        x.pad_with_zeros(2, padding, padding)?.pad_with_zeros(3, padding, padding)?;
    windows(&x, kernel, stride, 0)?.mean(4)
}

/// A position in the padding reads the nearest pixel. That pixel is in the same window,
/// so the maximum is the one that padding with minus infinity would give.
fn windows(x: &Tensor, kernel: usize, stride: usize, padding: usize) -> Result<Tensor> {
    let (batch, channels, height, width) = x.dims4()?;
    if kernel == 0 || stride == 0 || 2 * padding > kernel {
        bail!("cannot pool with kernel {kernel}, stride {stride} and padding {padding}")
    }
    if height.min(width) == 0 || height.min(width) + 2 * padding < kernel {
        bail!("a kernel of {kernel} does not fit an image of {height} by {width}")
    }
    let spans = |size: usize| -> Vec<Vec<usize>> {
        let inside = |at: usize| at.saturating_sub(padding).min(size - 1);
        let starts = (0..=size + 2 * padding - kernel).step_by(stride);
        starts.map(|start| (start..start + kernel).map(inside).collect()).collect()
    };
    let (rows, columns) = (spans(height), spans(width));
    let mut pixels = Vec::new();
    for ys in &rows {
        for xs in &columns {
            for y in ys {
                pixels.extend(xs.iter().map(|x| (y * width + x) as u32));
            }
        }
    }
    let pixels = Tensor::new(pixels, x.device())?;
    let shape = (batch, channels, rows.len(), columns.len(), kernel * kernel);
    x.flatten_from(2)?.contiguous()?.index_select(&pixels, 2)?.reshape(shape)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::inputs::formula;
    use candle_core::{Device, Var};

    fn gradient(
        image: &[f32],
        width: usize,
        pool: impl Fn(&Tensor) -> Result<Tensor>,
    ) -> Result<Vec<f32>> {
        let x =
            Var::from_slice(image, (1, 1, image.len() / width, width), &Device::Cpu)?;
        pool(&x)?.backward()?.get(&x).unwrap().flatten_all()?.to_vec1()
    }

    #[test]
    fn the_first_maximum_takes_the_whole_gradient() -> Result<()> {
        let pool = |x: &Tensor| max_pool2d(x, 2, 2, 0);
        assert_eq!(gradient(&[1., 2., 3., 4.], 2, pool)?, [0., 0., 0., 1.]);
        assert_eq!(gradient(&[1., 4., 4., 4.], 2, pool)?, [0., 1., 0., 0.]);
        Ok(())
    }

    #[test]
    fn padding_never_wins_and_overlapping_windows_add_up() -> Result<()> {
        let pool = |x: &Tensor| max_pool2d(x, 3, 1, 1);
        assert_eq!(gradient(&[-4., -1., -3., -2.], 2, pool)?, [0., 4., 0., 0.]);
        Ok(())
    }

    #[test]
    fn a_column_outside_every_window_gets_no_gradient() -> Result<()> {
        let found = gradient(&[1.; 6], 3, |x| avg_pool2d(x, 2, 2, 0))?;
        assert_eq!(found, [0.25, 0.25, 0., 0.25, 0.25, 0.]);
        Ok(())
    }

    #[test]
    fn the_average_counts_the_padding() -> Result<()> {
        let found = gradient(&[1.], 1, |x| avg_pool2d(x, 2, 2, 1))?;
        assert_eq!(found, [0.25]);
        Ok(())
    }

    #[test]
    fn a_transposed_batch_pools_as_in_candle() -> Result<()> {
        let x = formula((3, 2, 5, 8), 1, &Device::Cpu)?.transpose(0, 1)?;
        let [ours, theirs] =
            [max_pool2d(&x, 3, 2, 0)?, x.max_pool2d_with_stride(3, 2)?];
        assert_eq!((ours - theirs)?.abs()?.sum_all()?.to_scalar::<f32>()?, 0.);
        Ok(())
    }

    #[test]
    fn impossible_windows_are_errors() -> Result<()> {
        let x = formula((1, 1, 2, 2), 1, &Device::Cpu)?;
        for (kernel, stride, padding) in [(3, 1, 0), (2, 0, 0), (0, 1, 0), (2, 1, 2)] {
            assert!(max_pool2d(&x, kernel, stride, padding).is_err());
        }
        Ok(())
    }
}
