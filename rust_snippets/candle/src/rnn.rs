//! The output sequence of an LSTM or a GRU, shaped and ordered as in PyTorch.

use candle_core::{Result, Tensor};
use candle_nn::RNN;
use candle_nn::rnn::Direction;

/// Runs `x`, `[batch, time, features]`, from `state`, and gives `[batch, time, hidden]`
/// with the last state. `LSTMConfig::direction` only chooses the weights' names, and a
/// GRU's `states_to_tensor` joins time and hidden into one axis.
// ANCHOR: run
pub fn run<R: RNN>(
    rnn: &R,
    x: &Tensor,
    mut state: R::State,
    direction: Direction,
) -> Result<(Tensor, R::State)> {
    let (batch, steps, _) = x.dims3()?;
    let mut order: Vec<usize> = (0..steps).collect();
    if matches!(direction, Direction::Backward) {
        order.reverse();
    }
    let mut states = vec![state.clone(); steps];
    for t in order {
        state = rnn.step(&x.get_on_dim(1, t)?.contiguous()?, &state)?;
        states[t] = state.clone();
    }
    Ok((rnn.states_to_tensor(&states)?.reshape((batch, steps, ()))?, state))
}
// ANCHOR_END: run

#[cfg(test)]
mod tests {
    use super::*;
    use crate::inputs::formula;
    use candle_core::{DType, Device};
    use candle_nn::{VarBuilder, VarMap, gru};

    #[test]
    fn backward_is_forward_on_the_reversed_sequence() -> Result<()> {
        let vb = VarBuilder::from_varmap(&VarMap::new(), DType::F32, &Device::Cpu);
        let layer = gru(3, 4, Default::default(), vb)?;
        let x = formula((2, 5, 3), 1, &Device::Cpu)?;
        let (y, last) = run(&layer, &x, layer.zero_state(2)?, Direction::Backward)?;
        let (flipped, _) =
            run(&layer, &x.flip(&[1])?, layer.zero_state(2)?, Direction::Forward)?;
        assert_eq!(y.dims(), [2, 5, 4]);
        assert_eq!(y.to_vec3::<f32>()?, flipped.flip(&[1])?.to_vec3::<f32>()?);
        assert_eq!(last.h.to_vec2::<f32>()?, y.get_on_dim(1, 0)?.to_vec2::<f32>()?);
        Ok(())
    }
}
