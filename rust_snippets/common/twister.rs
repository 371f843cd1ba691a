//! PyTorch's CPU random number generator, in plain Rust.

use std::f64::consts::TAU;

const WORDS: usize = 624;

/// The twin of `torch.Generator().manual_seed(seed)`: the Mersenne Twister MT19937.
#[derive(Clone, Debug)]
pub struct Generator {
    state: [u32; WORDS],
    at: usize,
    spare_normal: Option<f64>,
}

impl Generator {
    /// Only the low 32 bits of the seed count, as in PyTorch.
    pub fn new(seed: u64) -> Self {
        let mut state = [seed as u32; WORDS];
        for i in 1..WORDS {
            let mixed = state[i - 1] ^ (state[i - 1] >> 30);
            state[i] = mixed.wrapping_mul(1_812_433_253).wrapping_add(i as u32);
        }
        Self { state, at: 0, spare_normal: None }
    }

    fn next_u32(&mut self) -> u32 {
        let (at, next) = (self.at, (self.at + 1) % WORDS);
        let joined = (self.state[at] & 0x8000_0000) | (self.state[next] & 0x7fff_ffff);
        let twisted = (joined >> 1) ^ ((joined & 1) * 0x9908_b0df);
        let mut word = self.state[(at + 397) % WORDS] ^ twisted;
        (self.state[at], self.at) = (word, next);
        word ^= word >> 11;
        word ^= (word << 7) & 0x9d2c_5680;
        word ^= (word << 15) & 0xefc6_0000;
        word ^ (word >> 18)
    }

    fn next_f64(&mut self) -> f64 {
        let bits = (u64::from(self.next_u32()) << 32) | u64::from(self.next_u32());
        (bits % (1 << 53)) as f64 / (1u64 << 53) as f64
    }

    // ANCHOR: rand
    /// `torch.rand(len)`, bit for bit.
    pub fn rand(&mut self, len: usize) -> Vec<f32> {
        const STEPS: u32 = 1 << 24;
        (0..len).map(|_| (self.next_u32() % STEPS) as f32 / STEPS as f32).collect()
    }
    // ANCHOR_END: rand

    /// `torch.empty(len).uniform_(low, high)`, up to rounding.
    pub fn uniform(&mut self, len: usize, low: f64, high: f64) -> Vec<f32> {
        let scale = |unit| (low + f64::from(unit) * (high - low)) as f32;
        self.rand(len).into_iter().map(scale).collect()
    }

    /// `torch.randn(len)`, up to rounding.
    pub fn randn(&mut self, len: usize) -> Vec<f32> {
        if len < 16 {
            return (0..len).map(|_| self.next_normal() as f32).collect();
        }
        let mut values = self.rand(len);
        values.chunks_exact_mut(16).for_each(normal_block);
        if !len.is_multiple_of(16) {
            let tail = &mut values[len - 16..];
            tail.copy_from_slice(&self.rand(16));
            normal_block(tail);
        }
        values
    }

    fn next_normal(&mut self) -> f64 {
        self.spare_normal.take().unwrap_or_else(|| {
            let turn = self.next_f64();
            let (first, second) = box_muller(self.next_f64(), turn);
            self.spare_normal = Some(second);
            first
        })
    }

    /// `torch.randperm(len)`. PyTorch shuffles in another way from 2³²/20 items on.
    pub fn randperm(&mut self, len: usize) -> Vec<usize> {
        let mut order: Vec<usize> = (0..len).collect();
        for i in 0..len.saturating_sub(1) {
            order.swap(i, i + self.next_u32() as usize % (len - i));
        }
        order
    }
}

/// Two normal numbers from two uniform ones in [0, 1).
fn box_muller(depth: f64, turn: f64) -> (f64, f64) {
    let radius = (-2.0 * (-depth).ln_1p()).sqrt();
    (radius * (TAU * turn).cos(), radius * (TAU * turn).sin())
}

/// Makes 16 uniform numbers normal, pairing each of the first half with one of the second.
fn normal_block(block: &mut [f32]) {
    for i in 0..8 {
        let (first, second) = box_muller(block[i].into(), block[i + 8].into());
        (block[i], block[i + 8]) = (first as f32, second as f32);
    }
}

#[cfg(test)]
mod tests {
    use super::Generator;

    #[test]
    fn the_ten_thousandth_word_is_that_of_mt19937() {
        let mut rng = Generator::new(5489);
        let words: Vec<_> = (0..10_000).map(|_| rng.next_u32()).collect();
        assert_eq!(words[9_999], 4_123_659_995);
    }

    #[test]
    fn a_permutation_of_nothing_or_of_one_item_draws_nothing() {
        let mut rng = Generator::new(1);
        assert!(rng.randperm(0).is_empty());
        assert_eq!(rng.randperm(1), [0]);
        assert_eq!(rng.rand(2), Generator::new(1).rand(2));
    }
}
