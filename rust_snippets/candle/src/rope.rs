//! Rotary position embedding that pairs the two halves of a head, as transformers'
//! Llama does, and that records its graph.

use candle_core::{Device, Result, Tensor, bail};
use candle_nn::rotary_emb::rope_slow;

#[derive(Clone, Debug)]
pub struct Rope {
    /// `[max_positions, head_dim / 2]`, in f32.
    pub cos: Tensor,
    pub sin: Tensor,
}

impl Rope {
    pub fn new(
        head_dim: usize,
        max_positions: usize,
        theta: f32,
        device: &Device,
    ) -> Result<Self> {
        if !head_dim.is_multiple_of(2) {
            bail!("RoPE needs an even head_dim, not {head_dim}")
        }
        let speed = |i: usize| theta.powf(i as f32 / head_dim as f32).recip();
        let speeds = Tensor::from_iter((0..head_dim).step_by(2).map(speed), device)?;
        let positions = Tensor::arange(0., max_positions as f32, device)?;
        let angles = positions.unsqueeze(1)?.broadcast_mul(&speeds)?;
        Ok(Self { cos: angles.cos()?, sin: angles.sin()? })
    }

    /// Rotates `[batch, heads, time, head_dim]`, whose first token is at `start`.
    // ANCHOR: apply
    pub fn apply(&self, x: &Tensor, start: usize) -> Result<Tensor> {
        let rows = |all: &Tensor| all.narrow(0, start, x.dim(2)?)?.to_dtype(x.dtype());
        rope_slow(x, &rows(&self.cos)?, &rows(&self.sin)?)
    }
    // ANCHOR_END: apply
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_channel_turns_towards_its_twin_in_the_other_half() -> Result<()> {
        let x = Tensor::new(&[[[[1f32, 1., 0., 0.]]]], &Device::Cpu)?;
        let y = Rope::new(4, 3, 100., &Device::Cpu)?.apply(&x, 2)?;
        let expected = [2f32.cos(), 0.2f32.cos(), 2f32.sin(), 0.2f32.sin()];
        let found = y.flatten_all()?.to_vec1::<f32>()?;
        assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-6));
        Ok(())
    }

    #[test]
    fn an_odd_head_and_a_position_past_the_table_are_errors() -> Result<()> {
        let x = Tensor::new(&[[[[1f32, 0.]]]], &Device::Cpu)?;
        assert!(Rope::new(3, 3, 100., &Device::Cpu).is_err());
        assert!(Rope::new(2, 3, 100., &Device::Cpu)?.apply(&x, 3).is_err());
        Ok(())
    }
}
