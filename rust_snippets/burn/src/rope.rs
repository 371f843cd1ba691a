//! Rotary position embedding that pairs the two halves of a head, as transformers'
//! Llama does. burn's `RotaryEncoding` pairs neighbouring channels.

use burn::prelude::*;

#[derive(Module, Debug)]
pub struct Rope {
    /// `[max_positions, head_dim / 2]`.
    pub cos: Tensor<2>,
    pub sin: Tensor<2>,
}

impl Rope {
    /// # Panics
    /// If `head_dim` is odd.
    pub fn new(
        head_dim: usize,
        max_positions: usize,
        theta: f32,
        device: &Device,
    ) -> Self {
        assert!(
            head_dim.is_multiple_of(2),
            "RoPE needs an even head_dim, not {head_dim}"
        );
        let speed = |i: usize| theta.powf(i as f32 / head_dim as f32).recip();
        let speeds: Vec<f32> = (0..head_dim).step_by(2).map(speed).collect();
        let angles = (0..max_positions)
            .flat_map(|at| speeds.iter().map(move |speed| at as f32 * speed));
        let table = |f: fn(f32) -> f32| {
            let values = angles.clone().map(f).collect();
            Tensor::from_data(
                TensorData::new(values, [max_positions, head_dim / 2]),
                device,
            )
        };
        Self { cos: table(f32::cos), sin: table(f32::sin) }
    }

    /// Rotates `[batch, heads, time, head_dim]`, whose first token is at `start`.
    ///
    /// # Panics
    /// If the last token lies past the table.
    // ANCHOR: apply
    pub fn apply(&self, x: Tensor<4>, start: usize) -> Tensor<4> {
        let [_, _, time, head_dim] = x.dims();
        let [cos, sin] = [&self.cos, &self.sin]
            .map(|all| all.clone().narrow(0, start, time).cast(x.dtype()).unsqueeze());
        let [a, b] = [0, head_dim / 2].map(|at| x.clone().narrow(3, at, head_dim / 2));
        let first = a.clone() * cos.clone() - b.clone() * sin.clone();
        Tensor::cat(vec![first, a * sin + b * cos], 3)
    }
    // ANCHOR_END: apply
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_channel_turns_towards_its_twin_in_the_other_half() {
        let x = Tensor::from_data([[[[1., 1., 0., 0.]]]], &Device::flex());
        let y = Rope::new(4, 3, 100., &Device::flex()).apply(x, 2).into_data();
        let expected = [2f32.cos(), 0.2f32.cos(), 2f32.sin(), 0.2f32.sin()];
        assert!(y.iter::<f32>().zip(expected).all(|(a, b)| (a - b).abs() < 1e-6));
    }

    #[test]
    #[should_panic(expected = "Narrow")]
    fn a_position_past_the_table_is_refused() {
        let x = Tensor::ones([1, 1, 2, 2], &Device::flex());
        Rope::new(2, 3, 100., &Device::flex()).apply(x, 2);
    }
}
