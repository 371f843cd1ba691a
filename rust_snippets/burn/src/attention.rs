//! Attention that follows PyTorch. In a mask here, true means "attend"; in burn's own
//! functions and modules it means "hide".

use burn::module::Param;
use burn::nn::Linear;
use burn::nn::attention::{MultiHeadAttention, MultiHeadAttentionConfig};
use burn::prelude::*;
use burn::tensor::module::attention;

/// `F.scaled_dot_product_attention(q, k, v, keep, enable_gqa=True)`, on
/// `[batch, heads, time, head_dim]`. A query with nothing to attend to gives zeros.
///
/// # Panics
/// If the key and value heads do not divide the query heads.
// ANCHOR: sdpa
pub fn sdpa(
    q: Tensor<4>,
    k: Tensor<4>,
    v: Tensor<4>,
    keep: Option<Tensor<4, Bool>>,
) -> Tensor<4> {
    let heads = q.dims()[1];
    let hide = keep.map(Tensor::bool_not);
    attention(q, share(k, heads), share(v, heads), hide, None, Default::default())
}

fn share(kv: Tensor<4>, heads: usize) -> Tensor<4> {
    let [batch, kv_heads, time, width] = kv.dims();
    assert!(heads.is_multiple_of(kv_heads), "{heads} heads cannot share {kv_heads}");
    let copies = kv.unsqueeze_dim::<5>(2).repeat_dim(2, heads / kv_heads);
    copies.reshape([batch, heads, time, width])
}
// ANCHOR_END: sdpa

/// From a tokenizer's `[batch, keys]` mask, the `[batch, 1, queries, keys]` mask that
/// also hides the future. The queries are the last tokens, as with a KV cache.
///
/// # Panics
/// If there are more queries than keys.
pub fn causal_mask(tokens: Tensor<2, Int>, queries: usize) -> Tensor<4, Bool> {
    let [batch, keys] = tokens.dims();
    assert!(queries <= keys, "{queries} queries cannot be the last of {keys} tokens");
    let shape = [batch, 1, queries, keys];
    let key_at = Tensor::<1, Int>::arange(0..keys as i64, &tokens.device());
    let query_at =
        key_at.clone().narrow(0, keys - queries, queries).reshape([queries, 1]);
    let past = query_at.expand(shape).greater_equal(key_at.expand(shape));
    past.bool_and(tokens.not_equal_scalar(0).reshape([batch, 1, 1, keys]).expand(shape))
}

/// `[batch, time, heads * head_dim]` to `[batch, heads, time, head_dim]`.
pub fn split_heads(x: Tensor<3>, heads: usize) -> Tensor<4> {
    let [batch, time, width] = x.dims();
    x.reshape([batch, time, heads, width / heads]).swap_dims(1, 2)
}

/// The inverse of [`split_heads`].
pub fn join_heads(x: Tensor<4>) -> Tensor<3> {
    x.swap_dims(1, 2).flatten(2, 3)
}

/// `nn.MultiheadAttention(batch_first=True)`, with its default of no dropout, from
/// the weight and bias of `in_proj` and of `out_proj` in PyTorch's shapes.
///
/// # Panics
/// If `in_proj` does not stack three square weights.
pub fn multi_head(
    heads: usize,
    in_proj: (Tensor<2>, Tensor<1>),
    out_proj: (Tensor<2>, Tensor<1>),
) -> MultiHeadAttention {
    let [rows, width] = in_proj.0.dims();
    assert_eq!(rows, 3 * width, "in_proj stacks the query, key and value weights");
    let part = |(weight, bias): &(Tensor<2>, Tensor<1>), index: usize| {
        let weight = weight.clone().narrow(0, index * width, width).transpose();
        let bias = bias.clone().narrow(0, index * width, width);
        Linear {
            weight: Param::from_tensor(weight.detach()),
            bias: Some(Param::from_tensor(bias.detach())),
        }
    };
    let [query, key, value] = [0, 1, 2].map(|index| part(&in_proj, index));
    let config = MultiHeadAttentionConfig::new(width, heads).with_dropout(0.0);
    MultiHeadAttention {
        query,
        key,
        value,
        output: part(&out_proj, 0),
        ..config.init(&in_proj.0.device())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use burn::nn::attention::MhaInput;

    fn values<const D: usize>(x: Tensor<D>) -> Vec<f32> {
        x.into_data().iter().collect()
    }

    #[test]
    fn the_mask_hides_padding_and_aligns_with_the_last_key() {
        let mask = causal_mask(Tensor::from_data([[0, 1, 1]], &Device::flex()), 2);
        assert_eq!(values(mask.float()), [0., 1., 0., 0., 1., 1.]);
    }

    #[test]
    fn a_fully_masked_row_gives_zeros_and_finite_gradients() {
        let device = Device::flex().autodiff();
        let x = Tensor::<4>::from_data([[[[3.], [5.]]]], &device).require_grad();
        let keep = causal_mask(Tensor::from_data([[0, 1]], &device), 2);
        let y = sdpa(x.clone(), x.clone(), x.clone(), Some(keep));
        assert_eq!(values(y.clone()), [0., 5.]);
        assert_eq!(values(x.grad(&y.sum().backward()).unwrap()), [0., 1.]);
    }

    #[test]
    fn neighbouring_query_heads_share_a_key_with_and_without_autodiff() {
        for device in [Device::flex(), Device::flex().autodiff()] {
            let kv = Tensor::<4>::from_data([[[[3.]], [[5.]]]], &device);
            let y = sdpa(Tensor::zeros([1, 4, 1, 1], &device), kv.clone(), kv, None);
            assert_eq!(values(y), [3., 3., 5., 5.]);
        }
    }

    #[test]
    fn the_last_rows_of_in_proj_are_the_values() {
        let device = Device::flex().autodiff();
        let in_proj = (
            Tensor::from_data([[2.], [3.], [5.]], &device),
            Tensor::from_data([0., 0., 1.], &device),
        );
        let out_proj = (Tensor::from_data([[7.]], &device), Tensor::ones([1], &device));
        let input = MhaInput::self_attn(Tensor::ones([1, 1, 1], &device));
        assert_eq!(
            values(multi_head(1, in_proj, out_proj).forward(input).context),
            [43.]
        );
    }
}
