//! Snippets of the chapter "Importing and exporting weights".

use candle_book::inputs::formula;
use candle_book::mlp::{labels, samples};
use candle_book::strict;
use candle_core::DType::{F32, I64};
use candle_core::{Device, Result, Tensor, pickle, safetensors};
use candle_nn::loss::cross_entropy;
use candle_nn::{Linear, Module, Optimizer, RNN, RmsNorm, SGD, VarBuilder, VarMap};
use candle_nn::{embedding, linear, linear_b, lstm, rms_norm};

// ANCHOR: net
struct Net {
    fc1: Linear,
    norm: RmsNorm,
    fc2: Linear,
}

impl Net {
    fn load(bias: bool, vb: VarBuilder) -> Result<Self> {
        let vb = vb.rename_f(|name| {
            name.replace("fc1", "0").replace("norm", "2").replace("fc2", "3")
        });
        Ok(Self {
            fc1: linear(4, 8, vb.pp("fc1"))?,
            norm: rms_norm(8, 1e-5, vb.pp("norm"))?,
            fc2: linear_b(8, 3, bias, vb.pp("fc2"))?,
        })
    }
}
// ANCHOR_END: net

// ANCHOR: forward
impl Module for Net {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        let hidden = self.fc1.forward(x)?.relu()?;
        self.fc2.forward(&self.norm.forward_diff(&hidden)?)
    }
}
// ANCHOR_END: forward

fn formats(device: &Device) -> probe::Result {
    // ANCHOR: formats
    let file = probe::fixture("net.safetensors");
    let tensors = safetensors::load(file, device)?;
    let a = Net::load(true, VarBuilder::from_tensors(tensors, F32, device))?;

    let file = probe::fixture("net.pt");
    let vb = VarBuilder::from_pth_with_state(file, F32, "model", device)?;
    let b = Net::load(true, vb)?;
    // ANCHOR_END: formats
    probe::tensor("safetensors", &a.forward(&samples(device)?)?);
    probe::tensor("pt", &b.forward(&samples(device)?)?);
    Ok(())
}

fn no_bias(device: &Device) -> probe::Result {
    let tensors = safetensors::load(probe::fixture("net.safetensors"), device)?;
    let net = Net::load(false, VarBuilder::from_tensors(tensors, F32, device))?;
    probe::tensor("logits", &net.forward(&samples(device)?)?);
    Ok(())
}

fn refused(device: &Device) -> probe::Result {
    // ANCHOR: refused
    let tensors = safetensors::load(probe::fixture("net.safetensors"), device)?;
    strict::load(tensors, F32, device, |vb| Net::load(false, vb))?;
    // ANCHOR_END: refused
    Ok(())
}

fn listed(device: &Device) -> probe::Result {
    // ANCHOR: listed
    let file = probe::fixture("mlp_sequential.safetensors");
    strict::load(safetensors::load(file, device)?, F32, device, |vb| {
        Ok([linear(4, 8, vb.pp("0"))?, linear(8, 3, vb.pp("1"))?])
    })?;
    // ANCHOR_END: listed
    Ok(())
}

fn bf16_set(device: &Device) -> probe::Result {
    let mut vars = VarMap::new();
    let net = Net::load(true, VarBuilder::from_varmap(&vars, F32, device))?;
    // ANCHOR: bf16_set
    let file = probe::fixture("net_bf16.safetensors");
    for (name, tensor) in safetensors::load(file, device)? {
        vars.set_one(name, tensor.to_dtype(F32)?)?;
    }
    // ANCHOR_END: bf16_set
    probe::tensor("weight", net.fc1.weight());
    Ok(())
}

fn bf16(device: &Device) -> probe::Result {
    let tensors = safetensors::load(probe::fixture("net_bf16.safetensors"), device)?;
    let net = Net::load(true, VarBuilder::from_tensors(tensors, F32, device))?;
    probe::tensor("weight", net.fc1.weight());
    Ok(())
}

fn bf16_vars(device: &Device) -> probe::Result {
    let mut vars = VarMap::new();
    // One variable, because `load` goes through them in no fixed order.
    let vb = VarBuilder::from_varmap(&vars, F32, device);
    let weight = vb.get((8, 4), "0.weight")?;
    probe::attempt("weight", || {
        vars.load(probe::fixture("net_bf16.safetensors"))?;
        Ok(weight)
    });
    Ok(())
}

fn integers(device: &Device) -> probe::Result {
    let vb = VarBuilder::from_pth(probe::fixture("buffers.pt"), F32, device)?;
    probe::tensor("get", &vb.get(1, "int64")?);
    probe::tensor("kept", &vb.to_dtype(I64).get(1, "int64")?);
    Ok(())
}

fn pickles(_: &Device) -> probe::Result {
    let (nested, whole) = (probe::fixture("net.pt"), probe::fixture("net_whole.pt"));
    for (name, file, key) in [
        ("inner", nested.clone(), Some("model")),
        ("nested", nested, None),
        ("whole", whole, None),
        ("buffers", probe::fixture("buffers.pt"), None),
    ] {
        let tensors = pickle::read_all_with_key(file, key)?;
        let mut keys: Vec<_> = tensors.into_iter().map(|(key, _)| key).collect();
        keys.sort();
        probe::value(name, keys);
    }
    Ok(())
}

fn packed(device: &Device) -> probe::Result {
    // ANCHOR: packed
    let file = probe::fixture("packed_lstm.safetensors");
    let tensors = safetensors::load(file, device)?;
    let build = |vb: VarBuilder| lstm(3, 2, Default::default(), vb);
    let layer = strict::load(tensors, F32, device, build)?;
    // ANCHOR_END: packed
    let states = layer.seq(&formula((2, 5, 3), 5, device)?)?;
    probe::tensor("output", &layer.states_to_tensor(&states)?);
    Ok(())
}

fn tied(device: &Device) -> probe::Result {
    let tensors = safetensors::load(probe::fixture("tied.safetensors"), device)?;
    let ids = Tensor::new(&[[3u32, 0, 4]], device)?;
    let logits = strict::load(tensors, F32, device, |vb| {
        // ANCHOR: tied
        let embed = embedding(5, 4, vb.pp("embed"))?;
        let head = Linear::new(embed.embeddings().clone(), None);
        // ANCHOR_END: tied
        head.forward(&embed.forward(&ids)?)
    })?;
    probe::tensor("logits", &logits);
    Ok(())
}

fn export(device: &Device) -> probe::Result {
    // ANCHOR: export
    let mut vars = VarMap::new();
    let net = Net::load(true, VarBuilder::from_varmap(&vars, F32, device))?;
    vars.load(probe::fixture("net.safetensors"))?;

    let (x, labels) = (samples(device)?, labels(device)?);
    let mut sgd = SGD::new(vars.all_vars(), 0.1)?;
    for _ in 0..3 {
        sgd.backward_step(&cross_entropy(&net.forward(&x)?, &labels)?)?;
    }
    vars.save("trained.safetensors")?;
    // ANCHOR_END: export
    probe::file("file", "trained.safetensors");
    probe::tensor("logits", &net.forward(&x)?);
    Ok(())
}

fn too_early(device: &Device) -> probe::Result {
    // ANCHOR: too_early
    let mut vars = VarMap::new();
    vars.load(probe::fixture("net.safetensors"))?;
    let net = Net::load(true, VarBuilder::from_varmap(&vars, F32, device))?;
    println!("{:?}", net.norm.weight().to_vec1::<f32>()?);
    // ANCHOR_END: too_early
    probe::tensor("norm", net.norm.weight());
    Ok(())
}

probe::snippets! {
    formats,
    no_bias,
    refused: error("unused: 3.bias"),
    listed: error("missing: 1.weight"),
    bf16_set,
    bf16,
    bf16_vars,
    integers,
    pickles,
    packed,
    tied,
    export,
    too_early,
}
