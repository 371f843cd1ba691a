//! Snippets of the chapter "Recurrent layers and attention".

use std::path::PathBuf;

use burn::module::Param;
use burn::nn::activation::ActivationConfig;
use burn::nn::attention::{
    MhaInput, MultiHeadAttention, MultiHeadAttentionConfig,
    generate_autoregressive_mask,
};
use burn::nn::transformer::{TransformerEncoderConfig, TransformerEncoderLayer};
use burn::nn::{
    BiLstm, BiLstmConfig, Linear, LinearConfig, Lstm, LstmState, RotaryEncodingConfig,
};
use burn::prelude::*;
use burn::store::{ModuleStore, SafetensorsStore, bridge};
use burn::tensor::DType;
use burn::tensor::module::attention;
use burn::tensor::ops::AttentionModuleOptions;
use burn_book::attention::{causal_mask, join_heads, multi_head, sdpa, split_heads};
use burn_book::inputs::formula;
use burn_book::layer_check::check;
use burn_book::mlp::from_pytorch;
use burn_book::rnn::{self, Packed};
use burn_book::rope::Rope;
use burn_book::strict;

/// A saved `state_dict()`, for the modules that burn lays out differently.
struct StateDict(SafetensorsStore, Device);

impl StateDict {
    fn open(file: PathBuf, device: &Device) -> Self {
        Self(SafetensorsStore::from_file(file), device.clone())
    }

    fn get<const D: usize>(&mut self, key: &str) -> probe::Result<Tensor<D>> {
        let data = bridge::to_data(self.0.get_tensor(key)?.ok_or(key)?)?;
        Ok(Tensor::from_data(data, &self.1))
    }

    fn weight_and_bias<const D: usize>(
        &mut self,
        prefix: &str,
    ) -> probe::Result<(Tensor<D>, Tensor<1>)> {
        Ok((self.get(&format!("{prefix}weight"))?, self.get(&format!("{prefix}bias"))?))
    }

    fn packed(&mut self, layer: &str) -> probe::Result<Packed> {
        Ok(Packed {
            weight_ih: self.get(&format!("weight_ih_{layer}"))?,
            weight_hh: self.get(&format!("weight_hh_{layer}"))?,
            bias_ih: Some(self.get(&format!("bias_ih_{layer}"))?),
            bias_hh: Some(self.get(&format!("bias_hh_{layer}"))?),
        })
    }

    fn mha(&mut self, prefix: &str) -> probe::Result<MultiHeadAttention> {
        let in_proj = self.weight_and_bias(&format!("{prefix}in_proj_"))?;
        let out_proj = self.weight_and_bias(&format!("{prefix}out_proj."))?;
        Ok(multi_head(2, in_proj, out_proj))
    }
}

fn imported_mha(device: &Device) -> probe::Result<MultiHeadAttention> {
    StateDict::open(probe::fixture("sequence_mha.safetensors"), device).mha("")
}

fn right_padding(device: &Device) -> Tensor<2, Bool> {
    Tensor::<2, Int>::from_data([[1, 1, 1, 1, 1], [1, 1, 1, 0, 0]], device)
        .equal_scalar(0)
}

/// Queries and keys, and the identity as values, so that attention returns its weights.
fn probes(device: &Device) -> [Tensor<4>; 3] {
    let [q, k] = [1, 2].map(|seed| formula([1, 1, 5, 5], seed, device) * 4.0);
    [q, k, Tensor::<2>::eye(5, device).unsqueeze()]
}

fn recurrent(_: &Device) -> probe::Result {
    let device = &Device::flex().autodiff();
    let file = probe::fixture("sequence_lstm.safetensors");
    let packed_lstm = StateDict::open(file, device).packed("l0")?;
    // ANCHOR: recurrent
    let x = formula([2, 12, 3], 50, device);
    let [h0, c0] = [51, 52].map(|seed| formula([2, 4], seed, device));
    let state = LstmState { hidden: h0.clone(), cell: c0.clone() };
    let lstm = rnn::lstm(&packed_lstm);
    let (output, last) = lstm.forward(x.clone(), Some(state.clone()));
    // ANCHOR_END: recurrent
    probe::tensor("output", &output);
    probe::tensor("h", &last.hidden);
    probe::tensor("c", &last.cell);
    check("lstm", &lstm, &x, |x| lstm.forward(x, Some(state.clone())).0);

    let swapped = LstmState::new(h0.clone(), c0);
    probe::tensor("state_order", &lstm.forward(x.clone(), Some(swapped)).0);
    let by_field = Lstm {
        output_gate: lstm.cell_gate.clone(),
        cell_gate: lstm.output_gate.clone(),
        ..lstm.clone()
    };
    probe::tensor("gate_order", &by_field.forward(x.clone(), Some(state)).0);
    let time_first = x.clone().swap_dims(0, 1);
    probe::tensor("time_first", &lstm.forward(time_first.clone(), None).0);
    let told = Lstm { batch_first: false, ..lstm };
    probe::tensor("time_first_told", &told.forward(time_first, None).0);

    let file = probe::fixture("sequence_gru.safetensors");
    let mut gru = rnn::gru(&StateDict::open(file, device).packed("l0")?);
    check("gru", &gru, &x, |x| gru.forward(x, Some(h0.clone())));
    std::mem::swap(&mut gru.reset_gate, &mut gru.update_gate);
    probe::tensor("gru_gate_order", &gru.forward(x.clone(), Some(h0)));

    let file = probe::fixture("sequence_bilstm.safetensors");
    let mut saved = StateDict::open(file, device);
    let forward = rnn::lstm(&saved.packed("l0")?);
    let reverse = rnn::lstm(&saved.packed("l0_reverse")?);
    let both =
        BiLstm { forward, reverse, ..BiLstmConfig::new(3, 4, true).init(device) };
    check("bilstm", &both, &x, |x| both.forward(x, None).0);
    Ok(())
}

fn masks(device: &Device) -> probe::Result {
    let [q, k, v] = probes(device);
    // ANCHOR: masks
    let keep = causal_mask(Tensor::from_data([[0, 0, 1, 1, 1]], device), 5);
    let attend = |mask| {
        attention(q.clone(), k.clone(), v.clone(), Some(mask), None, Default::default())
    };
    probe::tensor("as_is", &attend(keep.clone()));
    probe::tensor("negated", &attend(keep.clone().bool_not()));
    // ANCHOR_END: masks
    probe::tensor("keep", &keep);
    let scores = q.clone().matmul(k.clone().transpose()) / 5f32.sqrt();
    let masked = scores.mask_fill(keep.clone().bool_not(), f32::NEG_INFINITY);
    probe::tensor("by_hand", &burn::tensor::activation::softmax(masked, 3));
    probe::tensor("mended", &sdpa(q.clone(), k.clone(), v.clone(), Some(keep.clone())));
    probe::tensor("tril_mask", &Tensor::<2, Bool>::tril_mask([5, 5], 0, device));

    let input = MhaInput::self_attn(formula([1, 5, 8], 50, device));
    let output =
        imported_mha(device)?.forward(input.mask_attn(keep.bool_not().squeeze_dim(1)));
    probe::tensor("mha", &output.weights);

    let last = q.narrow(2, 4, 1);
    let causal = AttentionModuleOptions { is_causal: true, ..Default::default() };
    probe::tensor(
        "is_causal",
        &attention(last.clone(), k.clone(), v.clone(), None, None, causal),
    );
    let keep = causal_mask(Tensor::ones([1, 5], device), 1);
    probe::tensor("last", &sdpa(last, k, v, Some(keep)));
    Ok(())
}

fn rotary(device: &Device) -> probe::Result {
    let x = formula([1, 2, 6, 8], 50, device);
    // ANCHOR: rotary
    let config = RotaryEncodingConfig::new(16, 8).with_theta(100_000.0);
    probe::tensor("pairs", &config.init(device).forward(x.clone()));
    // ANCHOR_END: rotary
    probe::value("theta", RotaryEncodingConfig::new(16, 8).theta);
    let rope = Rope::new(8, 16, 100_000.0, device);
    probe::tensor("halves", &rope.apply(x.clone(), 0));
    probe::tensor("last", &rope.apply(x.narrow(2, 5, 1), 5));
    Ok(())
}

fn grouped(_: &Device) -> probe::Result {
    // ANCHOR: grouped
    let (plain, autodiff) = (Device::flex(), Device::flex().autodiff());
    for (name, device) in [("plain", plain), ("autodiff", autodiff)] {
        let [q, k, v] = [1, 2, 3].map(|seed| formula([1, 4, 5, 4], seed, &device));
        // Views of two heads. The other two lie behind them in memory.
        let (k, v) = (k.narrow(1, 0, 2), v.narrow(1, 0, 2));
        probe::tensor(name, &attention(q, k, v, None, None, Default::default()));
    }
    // ANCHOR_END: grouped
    Ok(())
}

fn repeated(device: &Device) -> probe::Result {
    let q = formula([1, 4, 5, 4], 1, device);
    let [k, v] = [2, 3].map(|seed| formula([1, 2, 5, 4], seed, device));
    let attend = |k, v| attention(q.clone(), k, v, None, None, Default::default());
    probe::tensor("tiled", &attend(k.repeat_dim(1, 2), v.repeat_dim(1, 2)));
    Ok(())
}

fn block(_: &Device) -> probe::Result {
    #[derive(Module, Debug)]
    struct Block {
        q: Linear,
        k: Linear,
        v: Linear,
        o: Linear,
    }

    let device = &Device::flex().autodiff();
    let [q, k, v, o] = [16, 8, 8, 16]
        .map(|rows| LinearConfig::new(16, rows).with_bias(false).init(device));
    let file = probe::fixture("sequence_block.safetensors");
    let store = SafetensorsStore::from_file(file);
    let block = strict::load(Block { q, k, v, o }, store, DType::F32, &[])?;
    // ANCHOR: block
    let rope = Rope::new(4, 16, 100_000.0, device);
    let tokens = Tensor::from_data([[1, 1, 1, 1, 1], [0, 0, 1, 1, 1]], device);
    let keep = causal_mask(tokens, 5);
    let forward = |x: Tensor<3>| {
        let q = rope.apply(split_heads(block.q.forward(x.clone()), 4), 3);
        let k = rope.apply(split_heads(block.k.forward(x.clone()), 2), 3);
        let v = split_heads(block.v.forward(x), 2);
        block.o.forward(join_heads(sdpa(q, k, v, Some(keep.clone()))))
    };
    // ANCHOR_END: block
    check("block", &block, &formula([2, 5, 16], 50, device), forward);
    Ok(())
}

fn encoder(_: &Device) -> probe::Result {
    let device = &Device::flex().autodiff();
    let (x, padding) = (formula([2, 5, 8], 50, device), right_padding(device));
    let mha = imported_mha(device)?;
    check("mha", &mha, &x, |x| {
        let input = MhaInput::self_attn(x).mask_pad(padding.clone());
        mha.forward(input.mask_attn(generate_autoregressive_mask(2, 5, device))).context
    });
    probe::value("dropout", MultiHeadAttentionConfig::new(8, 2).dropout);

    let file = probe::fixture("sequence_encoder.safetensors");
    let mut saved = StateDict::open(file, device);
    let mut by_number = |config: &TransformerEncoderConfig| -> probe::Result<_> {
        let mut layer = TransformerEncoderLayer::new(config, device);
        layer.mha = saved.mha("self_attn.")?;
        let (weight, bias) = saved.weight_and_bias("linear1.")?;
        layer.pwff.linear_inner = from_pytorch(weight, bias);
        let (weight, bias) = saved.weight_and_bias("linear2.")?;
        layer.pwff.linear_outer = from_pytorch(weight, bias);
        for (norm, prefix) in
            [(&mut layer.norm_1, "norm1."), (&mut layer.norm_2, "norm2.")]
        {
            let (weight, bias) = saved.weight_and_bias(prefix)?;
            norm.gamma = Param::from_tensor(weight);
            norm.beta = Some(Param::from_tensor(bias));
        }
        Ok(layer)
    };
    let run = |layer: &TransformerEncoderLayer, x| {
        layer.forward(x, Some(padding.clone()), None)
    };
    let config = TransformerEncoderConfig::new(8, 12, 2, 1).with_dropout(0.0);
    probe::tensor("default_activation", &run(&by_number(&config)?, x.clone()));
    let config = config.with_activation(ActivationConfig::Relu);
    probe::tensor("post_norm", &run(&by_number(&config)?, x.clone()));
    let mut layer = by_number(&config.with_norm_first(true))?;
    probe::tensor("pre_norm", &run(&layer, x.clone()));
    std::mem::swap(&mut layer.norm_1, &mut layer.norm_2);
    check("encoder", &layer, &x, |x| run(&layer, x));
    Ok(())
}

probe::snippets! {
    recurrent,
    masks,
    rotary,
    grouped,
    repeated,
    block,
    encoder,
}
