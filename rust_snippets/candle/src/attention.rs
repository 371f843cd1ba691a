//! Attention that follows PyTorch and records its graph. In a mask, 1 means "attend".

use candle_core::{D, DType, Module, Result, Tensor, bail};
use candle_nn::init::{DEFAULT_KAIMING_UNIFORM, ZERO};
use candle_nn::ops::softmax;
use candle_nn::{Linear, VarBuilder, linear};
use candle_transformers::utils::repeat_kv;

/// `F.scaled_dot_product_attention(q, k, v, keep, enable_gqa=True)`, on
/// `[batch, heads, time, head_dim]`. A query with nothing to attend to gives zeros.
// ANCHOR: sdpa
pub fn sdpa(
    q: &Tensor,
    k: &Tensor,
    v: &Tensor,
    keep: Option<&Tensor>,
) -> Result<Tensor> {
    let (_, heads, _, head_dim) = q.dims4()?;
    let (k, v) = (share(k, heads)?, share(v, heads)?);
    let scores = (q.contiguous()?.matmul(&k.t()?)? / (head_dim as f64).sqrt())?;
    let weights = match keep {
        Some(keep) => masked_softmax(&scores, &keep.broadcast_as(scores.shape())?)?,
        None => softmax(&scores, D::Minus1)?,
    };
    weights.matmul(&v)
}
// ANCHOR_END: sdpa

// ANCHOR: masked_softmax
fn masked_softmax(scores: &Tensor, keep: &Tensor) -> Result<Tensor> {
    // Half precision cannot hold the floor, so it is widened.
    let wide = if scores.dtype() == DType::F64 { DType::F64 } else { DType::F32 };
    let floor = Tensor::full(f32::MIN, scores.shape(), scores.device())?;
    let masked = keep.where_cond(&scores.to_dtype(wide)?, &floor.to_dtype(wide)?)?;
    let weights = softmax(&masked, D::Minus1)?.to_dtype(scores.dtype())?;
    keep.where_cond(&weights, &weights.zeros_like()?)
}
// ANCHOR_END: masked_softmax

fn share(kv: &Tensor, heads: usize) -> Result<Tensor> {
    let kv_heads = kv.dim(1)?;
    if kv_heads == 0 || !heads.is_multiple_of(kv_heads) {
        bail!("{heads} query heads cannot share {kv_heads} key and value heads")
    }
    repeat_kv(kv.contiguous()?, heads / kv_heads)
}

/// From a tokenizer's `[batch, keys]` mask, the `[batch, 1, queries, keys]` mask that
/// also hides the future. The queries are the last tokens, as with a KV cache.
pub fn causal_mask(tokens: &Tensor, queries: usize) -> Result<Tensor> {
    let (batch, keys) = tokens.dims2()?;
    let Some(start) = keys.checked_sub(queries) else {
        bail!("{queries} queries cannot be the last of {keys} tokens")
    };
    let key_at = Tensor::arange(0, keys as u32, tokens.device())?;
    let past = key_at.narrow(0, start, queries)?.unsqueeze(1)?.broadcast_ge(&key_at)?;
    tokens.ne(0.)?.reshape((batch, 1, 1, keys))?.broadcast_mul(&past)
}

/// `[batch, time, heads * head_dim]` to `[batch, heads, time, head_dim]`.
pub fn split_heads(x: &Tensor, heads: usize) -> Result<Tensor> {
    let (batch, time, _) = x.dims3()?;
    x.reshape((batch, time, heads, ()))?.transpose(1, 2)
}

/// The inverse of [`split_heads`].
pub fn join_heads(x: &Tensor) -> Result<Tensor> {
    x.transpose(1, 2)?.flatten_from(2)
}

/// `nn.MultiheadAttention(batch_first=True)` as self-attention, under PyTorch's names.
#[derive(Clone, Debug)]
pub struct SelfAttention {
    in_proj: Linear,
    out_proj: Linear,
    heads: usize,
}

impl SelfAttention {
    pub fn load(width: usize, heads: usize, vb: VarBuilder) -> Result<Self> {
        let weight = vb.get_with_hints(
            (3 * width, width),
            "in_proj_weight",
            DEFAULT_KAIMING_UNIFORM,
        )?;
        let bias = vb.get_with_hints(3 * width, "in_proj_bias", ZERO)?;
        let out_proj = linear(width, width, vb.pp("out_proj"))?;
        Ok(Self { in_proj: Linear::new(weight, Some(bias)), out_proj, heads })
    }

    pub fn forward(&self, x: &Tensor, keep: Option<&Tensor>) -> Result<Tensor> {
        let qkv =
            split_heads(&self.in_proj.forward(x)?, 3 * self.heads)?.chunk(3, 1)?;
        self.out_proj.forward(&join_heads(&sdpa(&qkv[0], &qkv[1], &qkv[2], keep)?)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::inputs::formula;
    use candle_core::{Device, Var};
    use candle_nn::VarMap;

    fn values(x: &Tensor) -> Result<Vec<f32>> {
        x.flatten_all()?.to_dtype(DType::F32)?.to_vec1()
    }

    #[test]
    fn the_mask_hides_padding_and_aligns_with_the_last_key() -> Result<()> {
        let tokens = Tensor::new(&[[0u32, 1, 1]], &Device::Cpu)?;
        assert_eq!(values(&causal_mask(&tokens, 2)?)?, [0., 1., 0., 0., 1., 1.]);
        assert!(causal_mask(&tokens, 4).is_err());
        Ok(())
    }

    #[test]
    fn a_fully_masked_row_gives_zeros_and_finite_gradients() -> Result<()> {
        for dtype in [DType::F16, DType::F32, DType::F64] {
            let x = Tensor::new(&[[[[3f32], [5.]]]], &Device::Cpu)?;
            let x = Var::from_tensor(&x.to_dtype(dtype)?)?;
            let keep = causal_mask(&Tensor::new(&[[0u8, 1]], &Device::Cpu)?, 2)?;
            let y = sdpa(&x, &x, &x, Some(&keep))?;
            assert_eq!(values(&y)?, [0., 5.]);
            assert_eq!(values(y.backward()?.get(&x).unwrap())?, [0., 1.]);
        }
        Ok(())
    }

    #[test]
    fn neighbouring_query_heads_share_a_key() -> Result<()> {
        let q = |heads| Tensor::zeros((1, heads, 1, 1), DType::F32, &Device::Cpu);
        let kv = Tensor::new(&[[[[3f32]], [[5.]]]], &Device::Cpu)?;
        assert_eq!(values(&sdpa(&q(4)?, &kv, &kv, None)?)?, [3., 3., 5., 5.]);
        assert!(sdpa(&q(3)?, &kv, &kv, None).is_err());
        Ok(())
    }

    #[test]
    fn every_weight_of_self_attention_gets_a_gradient() -> Result<()> {
        let vars = VarMap::new();
        let vb = VarBuilder::from_varmap(&vars, DType::F32, &Device::Cpu);
        let x = formula((1, 3, 4), 1, &Device::Cpu)?;
        let grads = SelfAttention::load(4, 2, vb)?.forward(&x, None)?.backward()?;
        assert_eq!(vars.all_vars().iter().filter_map(|var| grads.get(var)).count(), 4);
        Ok(())
    }
}
