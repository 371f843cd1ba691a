//! Snippets of the chapter "Recurrent layers and attention".

use candle_book::attention::{
    SelfAttention, causal_mask, join_heads, sdpa, split_heads,
};
use candle_book::inputs::formula;
use candle_book::layer_check::check;
use candle_book::rope::Rope;
use candle_book::{activation, import, norm, rnn};
use candle_core::{D, DType, Device, Module, Tensor};
use candle_nn::rnn::{Direction, GRUState, LSTMState};
use candle_nn::{LSTMConfig, RNN, gru, linear, linear_no_bias, lstm, ops, rotary_emb};
use candle_transformers::utils::repeat_kv;

fn recurrent(device: &Device) -> probe::Result {
    let x = formula((2, 12, 3), 50, device)?;
    let (h0, c0) = (formula((2, 4), 51, device)?, formula((2, 4), 52, device)?);
    // ANCHOR: recurrent
    let file = probe::fixture("sequence_lstm.safetensors");
    let (layer, vars) =
        import::trainable(file, device, |vb| lstm(3, 4, LSTMConfig::default(), vb))?;
    let state = LSTMState::new(h0.clone(), c0);
    let forward = |x: &Tensor| layer.states_to_tensor(&layer.seq_init(x, &state)?);
    // ANCHOR_END: recurrent
    check("lstm", &vars, &x, forward)?;
    probe::tensor(
        "time_first",
        &layer.states_to_tensor(&layer.seq(&x.transpose(0, 1)?)?)?,
    );

    let config = LSTMConfig { direction: Direction::Backward, ..Default::default() };
    let file = probe::fixture("sequence_bilstm.safetensors");
    let ((layer, reverse), vars) = import::trainable(file, device, |vb| {
        Ok((lstm(3, 4, LSTMConfig::default(), vb.clone())?, lstm(3, 4, config, vb)?))
    })?;
    probe::tensor("backward", &reverse.states_to_tensor(&reverse.seq(&x)?)?);
    check("bilstm", &vars, &x, |x| {
        let (ahead, _) = rnn::run(&layer, x, layer.zero_state(2)?, Direction::Forward)?;
        let (back, _) =
            rnn::run(&reverse, x, layer.zero_state(2)?, Direction::Backward)?;
        Tensor::cat(&[ahead, back], 2)
    })?;

    let file = probe::fixture("sequence_gru.safetensors");
    let (layer, vars) =
        import::trainable(file, device, |vb| gru(3, 4, Default::default(), vb))?;
    probe::value("gru_shape", layer.states_to_tensor(&layer.seq(&x)?)?.dims());
    let state = GRUState { h: h0 };
    check("gru", &vars, &x, |x| {
        Ok(rnn::run(&layer, x, state.clone(), Direction::Forward)?.0)
    })?;
    Ok(())
}

fn masks(device: &Device) -> probe::Result {
    let q = (formula((1, 1, 5, 5), 1, device)? * 4.0)?;
    let k = (formula((1, 1, 5, 5), 2, device)? * 4.0)?;
    let v = Tensor::eye(5, DType::F32, device)?.reshape((1, 1, 5, 5))?;
    let keep = causal_mask(&Tensor::new(&[[0u32, 0, 1, 1, 1]], device)?, 5)?;
    // ANCHOR: masks
    let scores = (q.matmul(&k.t()?)? / 5f64.sqrt())?;
    let floor = Tensor::full(f32::NEG_INFINITY, scores.shape(), device)?;
    let weights = ops::softmax(&keep.where_cond(&scores, &floor)?, D::Minus1)?;
    // ANCHOR_END: masks
    probe::tensor("by_hand", &weights);
    probe::tensor("mended", &sdpa(&q, &k, &v, Some(&keep))?);
    let keep = causal_mask(&Tensor::ones((1, 5), DType::U32, device)?, 1)?;
    probe::tensor("last", &sdpa(&q.narrow(2, 4, 1)?, &k, &v, Some(&keep))?);
    probe::attempt("fused", || Ok(ops::sdpa(&q, &k, &v, None, false, 1.0, 1.0)?));
    Ok(())
}

fn rotary(device: &Device) -> probe::Result {
    let x = formula((1, 2, 6, 8), 50, device)?;
    let rope = Rope::new(8, 16, 100_000.0, device)?;
    let Rope { cos, sin } = &rope;
    probe::tensor("halves", &rotary_emb::rope(&x, cos, sin)?);
    probe::tensor("pairs", &rotary_emb::rope_i(&x, cos, sin)?);
    let last = x.narrow(2, 5, 1)?.contiguous()?;
    probe::tensor("whole_table", &rotary_emb::rope(&last, cos, sin)?);
    probe::tensor("last", &rope.apply(&last, 5)?);
    Ok(())
}

fn block(device: &Device) -> probe::Result {
    let file = probe::fixture("sequence_block.safetensors");
    let ([wq, wk, wv, wo], vars) = import::trainable(file, device, |vb| {
        let layer = |name, rows| linear_no_bias(16, rows, vb.pp(name));
        Ok([layer("q", 16)?, layer("k", 8)?, layer("v", 8)?, layer("o", 16)?])
    })?;
    let x = formula((2, 5, 16), 50, device)?;
    // ANCHOR: block
    let rope = Rope::new(4, 16, 100_000.0, device)?;
    let tokens = Tensor::new(&[[1u32, 1, 1, 1, 1], [0, 0, 1, 1, 1]], device)?;
    let keep = causal_mask(&tokens, 5)?;
    let forward = |x: &Tensor| {
        let q = rope.apply(&split_heads(&wq.forward(x)?, 4)?, 3)?;
        let k = rope.apply(&split_heads(&wk.forward(x)?, 2)?, 3)?;
        let v = split_heads(&wv.forward(x)?, 2)?;
        wo.forward(&join_heads(&sdpa(&q, &k, &v, Some(&keep))?)?)
    };
    // ANCHOR_END: block
    check("block", &vars, &x, forward)?;
    let q = rope.apply(&split_heads(&wq.forward(&x)?, 4)?, 0)?;
    let k = rope.apply(&split_heads(&wk.forward(&x)?, 2)?, 0)?;
    let v = split_heads(&wv.forward(&x)?, 2)?;
    probe::tensor(
        "from_0",
        &wo.forward(&join_heads(&sdpa(&q, &k, &v, Some(&keep))?)?)?,
    );

    let (cos, sin) = (rope.cos.narrow(0, 3, 5)?, rope.sin.narrow(0, 3, 5)?);
    check("fused_rope", &vars, &x, |x| {
        let turn = |x: Tensor| rotary_emb::rope(&x.contiguous()?, &cos, &sin);
        let q = turn(split_heads(&wq.forward(x)?, 4)?)?;
        let k = turn(split_heads(&wk.forward(x)?, 2)?)?;
        let v = split_heads(&wv.forward(x)?, 2)?;
        wo.forward(&join_heads(&sdpa(&q, &k, &v, Some(&keep))?)?)
    })?;
    check("fused_softmax", &vars, &x, |x| {
        let q = rope.apply(&split_heads(&wq.forward(x)?, 4)?, 3)?.contiguous()?;
        let k = repeat_kv(rope.apply(&split_heads(&wk.forward(x)?, 2)?, 3)?, 2)?;
        let v = repeat_kv(split_heads(&wv.forward(x)?, 2)?, 2)?;
        let scores = (q.matmul(&k.t()?)? / 2.0)?;
        let keep = keep.broadcast_as(scores.shape())?;
        let floor = Tensor::full(f32::MIN, scores.shape(), device)?;
        let weights = ops::softmax_last_dim(&keep.where_cond(&scores, &floor)?)?;
        let weights = (weights * keep.to_dtype(DType::F32)?)?;
        wo.forward(&join_heads(&weights.matmul(&v)?)?)
    })?;
    Ok(())
}

fn encoder(device: &Device) -> probe::Result {
    let x = formula((2, 5, 8), 50, device)?;
    let tokens = Tensor::new(&[[1u8, 1, 1, 1, 1], [1, 1, 1, 0, 0]], device)?;
    let file = probe::fixture("sequence_mha.safetensors");
    let (attention, vars) =
        import::trainable(file, device, |vb| SelfAttention::load(8, 2, vb))?;
    check("mha", &vars, &x, |x| attention.forward(x, Some(&causal_mask(&tokens, 5)?)))?;

    let file = probe::fixture("sequence_encoder.safetensors");
    let (parts, vars) = import::trainable(file, device, |vb| {
        let attention = SelfAttention::load(8, 2, vb.pp("self_attn"))?;
        let linears =
            [linear(8, 12, vb.pp("linear1"))?, linear(12, 8, vb.pp("linear2"))?];
        let norm = |name| norm::layer_norm(8, 1e-5, vb.pp(name));
        Ok((attention, linears, [norm("norm1")?, norm("norm2")?]))
    })?;
    let (attention, [linear1, linear2], [norm1, norm2]) = parts;
    let keep = tokens.reshape((2, 1, 1, 5))?;
    check("encoder", &vars, &x, |x| {
        let x = (x + attention.forward(&norm1.forward(x)?, Some(&keep))?)?;
        let hidden = activation::relu(&linear1.forward(&norm2.forward(&x)?)?)?;
        x + linear2.forward(&hidden)?
    })?;
    Ok(())
}

fn flash(_: &Device) -> probe::Result {
    use candle_nn::attention::{AttnMask, flash_attn};
    let attend = |batch: usize, mask| {
        let x = candle_core::Var::from_tensor(&formula(
            (batch, 5, 1, 4),
            1,
            &Device::Cpu,
        )?)?;
        flash_attn::<f32>(&x, &x, &x, 0.5, mask, None, None)
    };
    probe::value("has_graph", attend(1, AttnMask::causal())?.track_op());
    let mask = Tensor::zeros((2, 1, 5, 5), DType::F32, &Device::Cpu)?;
    probe::attempt("padded", || Ok(attend(2, AttnMask::Mask(mask))?));
    Ok(())
}

probe::snippets! {
    recurrent,
    masks,
    flash,
    rotary,
    block,
    encoder,
}
