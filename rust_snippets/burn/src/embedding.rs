//! `nn.Embedding`'s `padding_idx`.

use burn::nn::Embedding;
use burn::prelude::*;

/// Looks `ids` up, and sends no gradient to the row `padding_idx`. The row keeps its
/// values; PyTorch also zeroes it when it draws a new table.
// ANCHOR: lookup
pub fn lookup(table: &Embedding, ids: Tensor<2, Int>, padding_idx: u32) -> Tensor<3> {
    let rows = table.forward(ids.clone());
    let padding = ids.equal_scalar(padding_idx).unsqueeze_dim::<3>(2);
    rows.clone().mask_where(padding.expand(rows.dims()), rows.detach())
}
// ANCHOR_END: lookup

#[cfg(test)]
mod tests {
    use super::*;
    use burn::module::Param;

    #[test]
    fn the_padding_row_is_read_and_not_trained() {
        let device = Device::flex().autodiff();
        let table = Embedding { weight: Param::from_data([[5.0], [7.0]], &device) };
        let rows = lookup(&table, Tensor::from_data([[0, 1, 0]], &device), 1);
        assert_eq!(rows.to_data(), TensorData::from([[[5f32], [7.], [5.]]]));
        let grad = table.weight.grad(&rows.sum().backward()).unwrap();
        assert_eq!(grad.into_data(), TensorData::from([[2f32], [0.]]));
    }
}
