//! `nn.Embedding`'s `padding_idx`.

use candle_core::{D, Module, Result, Tensor};
use candle_nn::Embedding;

/// Looks `ids` up, and sends no gradient to the row `padding_idx`. The row keeps its
/// values; PyTorch also zeroes it when it draws a new table.
pub fn lookup(table: &Embedding, ids: &Tensor, padding_idx: u32) -> Result<Tensor> {
    let rows = table.forward(ids)?;
    let padding = ids.eq(padding_idx)?.unsqueeze(D::Minus1)?;
    padding.broadcast_as(rows.shape())?.where_cond(&rows.detach(), &rows)
}

#[cfg(test)]
mod tests {
    use super::*;
    use candle_core::{Device, Var};

    #[test]
    fn the_padding_row_is_read_and_not_trained() -> Result<()> {
        let weight = Var::new(&[[5f32], [7.]], &Device::Cpu)?;
        let ids = Tensor::new(&[0u32, 1, 0], &Device::Cpu)?;
        let rows = lookup(&Embedding::new(weight.as_tensor().clone(), 1), &ids, 1)?;
        assert_eq!(rows.to_vec2::<f32>()?, [[5.], [7.], [5.]]);
        assert_eq!(
            rows.backward()?.get(&weight).unwrap().to_vec2::<f32>()?,
            [[2.], [0.]]
        );
        Ok(())
    }
}
