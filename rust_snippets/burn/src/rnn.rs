//! burn's LSTM and GRU from PyTorch's packed weights, and back.
//!
//! PyTorch stacks the gates of a layer along the rows: i, f, g, o in an LSTM and
//! r, z, n in a GRU. burn keeps two `Linear` layers for each gate, and declares the
//! gates in another order. The modules built here are batch-first.

use burn::module::Param;
use burn::nn::{GateController, Gru, GruConfig, Linear, Lstm, LstmConfig};
use burn::prelude::*;

/// One layer and direction, in PyTorch's shapes: `weight_ih_l0` and its companions.
// ANCHOR: packed
#[derive(Clone, Debug)]
pub struct Packed {
    pub weight_ih: Tensor<2>,
    pub weight_hh: Tensor<2>,
    pub bias_ih: Option<Tensor<1>>,
    pub bias_hh: Option<Tensor<1>>,
}
// ANCHOR_END: packed

/// `nn.LSTM(batch_first=True)`. For the `_reverse` weights, set `reverse` on the result.
///
/// # Panics
/// If the shapes are not those of an LSTM without `proj_size`.
// ANCHOR: lstm
pub fn lstm(packed: &Packed) -> Lstm {
    let [i, f, g, o] = packed.gates();
    let (d_input, d_hidden) = packed.sizes();
    let config = LstmConfig::new(d_input, d_hidden, packed.bias_ih.is_some());
    Lstm {
        input_gate: i,
        forget_gate: Some(f),
        cell_gate: g,
        output_gate: o,
        ..config.init(&packed.weight_ih.device())
    }
}
// ANCHOR_END: lstm

/// `nn.GRU(batch_first=True)`.
///
/// # Panics
/// If the shapes are not those of a GRU.
// ANCHOR: gru
pub fn gru(packed: &Packed) -> Gru {
    let [r, z, n] = packed.gates();
    let (d_input, d_hidden) = packed.sizes();
    let config = GruConfig::new(d_input, d_hidden, packed.bias_ih.is_some());
    Gru {
        reset_gate: r,
        update_gate: z,
        new_gate: n,
        ..config.init(&packed.weight_ih.device())
    }
}
// ANCHOR_END: gru

impl Packed {
    /// The inverse of [`lstm`].
    ///
    /// # Panics
    /// If the LSTM couples its input and forget gates, which PyTorch cannot.
    pub fn from_lstm(lstm: &Lstm) -> Self {
        let forget = lstm.forget_gate.as_ref().expect("nn.LSTM needs a forget gate");
        Self::pack(&[&lstm.input_gate, forget, &lstm.cell_gate, &lstm.output_gate])
    }

    /// The inverse of [`gru`].
    pub fn from_gru(gru: &Gru) -> Self {
        Self::pack(&[&gru.reset_gate, &gru.update_gate, &gru.new_gate])
    }

    fn sizes(&self) -> (usize, usize) {
        (self.weight_ih.dims()[1], self.weight_hh.dims()[1])
    }

    fn gates<const N: usize>(&self) -> [GateController; N] {
        let (_, d_hidden) = self.sizes();
        let linear = |weight: &Tensor<2>, bias: &Option<Tensor<1>>, gate: usize| {
            let rows = N * d_hidden;
            let fits = weight.dims()[0] == rows
                && bias.as_ref().is_none_or(|bias| bias.dims() == [rows]);
            assert!(fits, "{N} gates of width {d_hidden} need {rows} rows");
            let start = gate * d_hidden;
            let weight = weight.clone().narrow(0, start, d_hidden);
            let bias = bias.clone().map(|bias| bias.narrow(0, start, d_hidden));
            Linear {
                weight: Param::from_tensor(weight.transpose().detach()),
                bias: bias.map(|bias| Param::from_tensor(bias.detach())),
            }
        };
        std::array::from_fn(|gate| GateController {
            input_transform: linear(&self.weight_ih, &self.bias_ih, gate),
            hidden_transform: linear(&self.weight_hh, &self.bias_hh, gate),
        })
    }

    fn pack(gates: &[&GateController]) -> Self {
        let stack = |pick: fn(&GateController) -> &Linear| {
            let layers = || gates.iter().map(|gate| pick(gate));
            let weights = layers().map(|layer| layer.weight.val().transpose());
            let biases: Option<Vec<_>> =
                layers().map(|layer| layer.bias.as_ref().map(Param::val)).collect();
            (Tensor::cat(weights.collect(), 0), biases.map(|all| Tensor::cat(all, 0)))
        };
        let (weight_ih, bias_ih) = stack(|gate| &gate.input_transform);
        let (weight_hh, bias_hh) = stack(|gate| &gate.hidden_transform);
        Self { weight_ih, weight_hh, bias_ih, bias_hh }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::inputs::formula;
    use burn::nn::LstmState;
    use burn::tensor::Tolerance;
    use burn::tensor::activation::sigmoid;

    fn packed(gates: usize, bias: bool, device: &Device) -> Packed {
        Packed {
            weight_ih: formula([gates * 2, 3], 1, device),
            weight_hh: formula([gates * 2, 2], 2, device),
            bias_ih: bias.then(|| formula([gates * 2], 3, device)),
            bias_hh: bias.then(|| formula([gates * 2], 4, device)),
        }
    }

    fn affine(x: &Tensor<2>, weight: Tensor<2>, bias: Option<Tensor<1>>) -> Tensor<2> {
        x.clone().matmul(weight.transpose()) + bias.unwrap().unsqueeze()
    }

    fn assert_close(a: Tensor<2>, b: Tensor<2>) {
        a.into_data()
            .assert_approx_eq::<f32>(&b.into_data(), Tolerance::absolute(1e-6));
    }

    #[test]
    fn an_lstm_step_follows_pytorchs_equations() {
        let device = Device::flex();
        let p = packed(4, true, &device);
        let x = formula([2, 3], 5, &device);
        let [h, c] = [6, 7].map(|seed| formula([2, 2], seed, &device));
        let state = LstmState { hidden: h.clone(), cell: c.clone() };
        let (_, state) = lstm(&p).forward(x.clone().unsqueeze_dim(1), Some(state));

        let sum =
            affine(&x, p.weight_ih, p.bias_ih) + affine(&h, p.weight_hh, p.bias_hh);
        let [i, f, g, o] = sum.chunk(4, 1).try_into().unwrap();
        let c = sigmoid(f) * c + sigmoid(i) * g.tanh();
        assert_close(state.hidden, sigmoid(o) * c.clone().tanh());
        assert_close(state.cell, c);
    }

    #[test]
    fn a_gru_step_follows_pytorchs_equations() {
        let device = Device::flex();
        let p = packed(3, true, &device);
        let (x, h) = (formula([2, 3], 5, &device), formula([2, 2], 6, &device));
        let out = gru(&p).forward(x.clone().unsqueeze_dim(1), Some(h.clone()));

        let split = |all: Tensor<2>| <[_; 3]>::try_from(all.chunk(3, 1)).unwrap();
        let [xr, xz, xn] = split(affine(&x, p.weight_ih, p.bias_ih));
        let [hr, hz, hn] = split(affine(&h, p.weight_hh, p.bias_hh));
        let (z, n) = (sigmoid(xz + hz), (xn + sigmoid(xr + hr) * hn).tanh());
        assert_close(out.squeeze_dim(1), n.clone() + z * (h - n));
    }

    #[test]
    fn packing_undoes_unpacking_with_and_without_biases() {
        let data = |p: Packed| {
            let biases = [p.bias_ih, p.bias_hh].map(|bias| bias.map(Tensor::into_data));
            (p.weight_ih.into_data(), p.weight_hh.into_data(), biases)
        };
        for bias in [true, false] {
            let [three, four] =
                [3, 4].map(|gates| packed(gates, bias, &Device::flex()));
            assert_eq!(data(Packed::from_gru(&gru(&three))), data(three));
            assert_eq!(data(Packed::from_lstm(&lstm(&four))), data(four));
        }
    }

    #[test]
    fn weights_that_came_from_a_trainable_module_train_again() {
        let device = Device::flex().autodiff();
        let model = lstm(&Packed::from_lstm(&lstm(&packed(4, true, &device))));
        let grads =
            model.forward(formula([1, 2, 3], 5, &device), None).0.sum().backward();
        let layer = &model.cell_gate.hidden_transform;
        assert!(layer.weight.grad(&grads).is_some());
        assert!(layer.bias.as_ref().unwrap().grad(&grads).is_some());
    }

    #[test]
    #[should_panic(expected = "3 gates of width 2 need 6 rows")]
    fn an_lstms_weights_are_refused_as_a_grus() {
        gru(&packed(4, true, &Device::flex()));
    }
}
