//! PyTorch's shape operations that candle lacks or defines otherwise.

use candle_core::{Result, Tensor};

/// `torch.repeat_interleave(x, times, dim)`.
// ANCHOR: repeat_interleave
pub fn repeat_interleave(x: &Tensor, times: usize, dim: usize) -> Result<Tensor> {
    Tensor::stack(&vec![x; times], dim + 1)?.flatten(dim, dim + 1)
}
// ANCHOR_END: repeat_interleave

/// `torch.split(x, size, dim)`: pieces of `size`, and what is left over last.
// ANCHOR: split
pub fn split(x: &Tensor, size: usize, dim: usize) -> Result<Vec<Tensor>> {
    let len = x.dim(dim)?;
    let piece = |at| x.narrow(dim, at, size.min(len - at));
    (0..len).step_by(size).map(piece).collect()
}
// ANCHOR_END: split

#[cfg(test)]
mod tests {
    use super::*;
    use candle_core::Device;

    #[test]
    fn each_column_is_repeated_in_place() -> Result<()> {
        let x = Tensor::new(&[[1u32, 2], [3, 4]], &Device::Cpu)?;
        let repeated = repeat_interleave(&x, 2, 1)?.to_vec2::<u32>()?;
        assert_eq!(repeated, [[1, 1, 2, 2], [3, 3, 4, 4]]);
        Ok(())
    }

    #[test]
    fn the_last_piece_takes_what_is_left() -> Result<()> {
        let pieces = split(&Tensor::arange(0u32, 5, &Device::Cpu)?, 2, 0)?;
        let values: Result<Vec<_>> =
            pieces.iter().map(Tensor::to_vec1::<u32>).collect();
        assert_eq!(values?, [vec![0, 1], vec![2, 3], vec![4]]);
        Ok(())
    }
}
