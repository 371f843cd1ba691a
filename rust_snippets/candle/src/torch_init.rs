//! candle's layers with PyTorch's default initialisation.

use candle_core::Result;
use candle_nn::{
    Conv2d, Conv2dConfig, GRUConfig, Init, LSTMConfig, Linear, VarBuilder,
};

// ANCHOR: linear
/// Uniform within ±1/√fan.
pub fn uniform(fan: usize) -> Init {
    let bound = 1.0 / (fan as f64).sqrt();
    Init::Uniform { lo: -bound, up: bound }
}

/// `nn.Linear(d_in, d_out)`.
pub fn linear(d_in: usize, d_out: usize, vb: VarBuilder) -> Result<Linear> {
    let weight = vb.get_with_hints((d_out, d_in), "weight", uniform(d_in))?;
    let bias = vb.get_with_hints(d_out, "bias", uniform(d_in))?;
    Ok(Linear::new(weight, Some(bias)))
}
// ANCHOR_END: linear

/// `nn.Conv2d(c_in, c_out, kernel)`.
pub fn conv2d(
    c_in: usize,
    c_out: usize,
    kernel: usize,
    config: Conv2dConfig,
    vb: VarBuilder,
) -> Result<Conv2d> {
    // ANCHOR: conv2d
    let per_group = c_in / config.groups;
    let init = uniform(per_group * kernel * kernel);
    let weight =
        vb.get_with_hints((c_out, per_group, kernel, kernel), "weight", init)?;
    let bias = vb.get_with_hints(c_out, "bias", init)?;
    // ANCHOR_END: conv2d
    Ok(Conv2d::new(weight, Some(bias), config))
}

/// The config that makes `candle_nn::lstm` start as `nn.LSTM` does.
pub fn lstm_config(hidden: usize) -> LSTMConfig {
    let init = uniform(hidden);
    LSTMConfig {
        w_ih_init: init,
        w_hh_init: init,
        b_ih_init: Some(init),
        b_hh_init: Some(init),
        ..Default::default()
    }
}

/// The config that makes `candle_nn::gru` start as `nn.GRU` does.
pub fn gru_config(hidden: usize) -> GRUConfig {
    let init = uniform(hidden);
    GRUConfig {
        w_ih_init: init,
        w_hh_init: init,
        b_ih_init: Some(init),
        b_hh_init: Some(init),
    }
}

#[cfg(test)]
mod tests {
    use super::{Conv2dConfig, Result, VarBuilder, conv2d, linear};
    use crate::mlp::fixed_weights;
    use candle_core::{DType, Device};
    use candle_nn::VarMap;

    #[test]
    fn a_grouped_convolution_counts_the_inputs_of_one_group() -> Result<()> {
        let vb = VarBuilder::from_varmap(&VarMap::new(), DType::F32, &Device::Cpu);
        let config = Conv2dConfig { groups: 2, ..Default::default() };
        let conv = conv2d(8, 512, 2, config, vb)?;
        assert_eq!(conv.weight().dims(), [512, 4, 2, 2]);
        for tensor in [conv.weight(), conv.bias().unwrap()] {
            // All of 512 draws miss the top fifth with a chance below 1e-49.
            let largest = tensor.abs()?.max_all()?.to_scalar::<f32>()?;
            assert!((0.2..=0.25).contains(&largest), "{largest}");
        }
        Ok(())
    }

    #[test]
    fn stored_weights_are_loaded_and_not_drawn() -> Result<()> {
        let weights = fixed_weights(&Device::Cpu)?;
        let stored = weights["fc1.weight"].to_vec2::<f32>()?;
        let vb = VarBuilder::from_tensors(weights, DType::F32, &Device::Cpu);
        assert_eq!(linear(4, 8, vb.pp("fc1"))?.weight().to_vec2::<f32>()?, stored);
        Ok(())
    }
}
