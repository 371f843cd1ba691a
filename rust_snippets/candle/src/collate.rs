//! Makes one batch of sequences that differ in length.

use candle_core::{Device, Result, Tensor};

// ANCHOR: pad
/// The tokens as `[batch, longest]`, and a u8 mask that is 1 on the padding.
pub fn pad(rows: &[Vec<u32>], token: u32, device: &Device) -> Result<(Tensor, Tensor)> {
    let longest = rows.iter().map(Vec::len).max().unwrap_or(0);
    let (mut tokens, mut mask) = (Vec::new(), Vec::new());
    for row in rows {
        tokens.extend((0..longest).map(|i| row.get(i).copied().unwrap_or(token)));
        mask.extend((0..longest).map(|i| u8::from(i >= row.len())));
    }
    let shape = (rows.len(), longest);
    Ok((
        Tensor::from_vec(tokens, shape, device)?,
        Tensor::from_vec(mask, shape, device)?,
    ))
}
// ANCHOR_END: pad

#[cfg(test)]
mod tests {
    use super::{Device, Result, pad};

    #[test]
    fn the_mask_comes_from_the_lengths() -> Result<()> {
        let (tokens, mask) = pad(&[vec![9, 1], vec![], vec![2]], 9, &Device::Cpu)?;
        assert_eq!(tokens.to_vec2::<u32>()?, [[9, 1], [9, 9], [2, 9]]);
        assert_eq!(mask.to_vec2::<u8>()?, [[0, 0], [1, 1], [0, 1]]);
        assert_eq!(pad(&[], 0, &Device::Cpu)?.0.dims(), [0, 0]);
        Ok(())
    }
}
