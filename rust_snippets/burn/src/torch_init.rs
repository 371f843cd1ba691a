//! PyTorch's default initialisation, for the layers where burn's is another.

use burn::nn::Initializer;
use burn::nn::attention::{MultiHeadAttention, MultiHeadAttentionConfig};
use burn::prelude::*;

// ANCHOR: uniform
/// Uniform within ±1/√fan. For a recurrent layer, `fan` is the hidden size.
pub fn uniform(fan: usize) -> Initializer {
    let bound = 1.0 / (fan as f64).sqrt();
    Initializer::Uniform { min: -bound, max: bound }
}
// ANCHOR_END: uniform

/// The layer of `config`, drawn as `nn.MultiheadAttention` is.
pub fn attention(
    config: &MultiHeadAttentionConfig,
    device: &Device,
) -> MultiHeadAttention {
    let d = config.d_model;
    let mut layer = config.clone().with_initializer(uniform(d)).init(device);
    // ANCHOR: attention
    let xavier = Initializer::XavierUniform { gain: 1.0 };
    for part in [&mut layer.query, &mut layer.key, &mut layer.value] {
        // PyTorch draws the three as one matrix, of shape [3d, d].
        part.weight = xavier.init_with([d, d], Some(d), Some(3 * d), device);
    }
    // ANCHOR_END: attention
    for part in [&mut layer.query, &mut layer.key, &mut layer.value, &mut layer.output]
    {
        if let Some(bias) = &mut part.bias {
            *bias = Initializer::Zeros.init([d], device);
        }
    }
    layer
}

#[cfg(test)]
mod tests {
    use crate::torch_init;
    use burn::nn::attention::MultiHeadAttentionConfig;
    use burn::prelude::*;

    fn largest<const D: usize>(tensor: Tensor<D>) -> f32 {
        tensor.abs().max().into_scalar()
    }

    #[test]
    fn attention_has_two_bounds_and_gains_no_bias() {
        let config = MultiHeadAttentionConfig::new(96, 4).with_key_bias(false);
        let layer = torch_init::attention(&config, &Device::flex());
        // √(6 / 384) and 1/√96. Of 9216 draws, one is all but sure to come this near.
        assert!((0.12..=0.1251).contains(&largest(layer.key.weight.val())));
        assert!((0.1..=0.1021).contains(&largest(layer.output.weight.val())));
        assert_eq!(largest(layer.output.bias.unwrap().val()), 0.0);
        assert!(layer.key.bias.is_none());
    }
}
