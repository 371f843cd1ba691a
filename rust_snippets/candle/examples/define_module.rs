//! Snippets of the chapter "Defining a module".

use std::collections::BTreeMap;

use candle_book::inputs::formula;
use candle_book::mlp::samples;
use candle_core::DType::F32;
use candle_core::{Device, Result, Tensor};
use candle_nn::{Linear, Module, RmsNorm, VarBuilder, VarMap};
use candle_nn::{linear, linear_no_bias, rms_norm, seq};
use candle_transformers::models::llama::{Config, Llama, LlamaConfig};

// ANCHOR: mlp
struct GatedMlp {
    gate: Linear,
    up: Linear,
    down: Linear,
}

impl GatedMlp {
    fn load(dim: usize, inner: usize, vb: VarBuilder) -> Result<Self> {
        Ok(Self {
            gate: linear_no_bias(dim, inner, vb.pp("gate_proj"))?,
            up: linear_no_bias(dim, inner, vb.pp("up_proj"))?,
            down: linear_no_bias(inner, dim, vb.pp("down_proj"))?,
        })
    }
}

impl Module for GatedMlp {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        let gated = (self.gate.forward(x)?.silu()? * self.up.forward(x)?)?;
        self.down.forward(&gated)
    }
}
// ANCHOR_END: mlp

// ANCHOR: block
struct Block {
    norm: RmsNorm,
    mlp: GatedMlp,
}

impl Block {
    fn load(dim: usize, inner: usize, eps: f64, vb: VarBuilder) -> Result<Self> {
        Ok(Self {
            norm: rms_norm(dim, eps, vb.pp("post_attention_layernorm"))?,
            mlp: GatedMlp::load(dim, inner, vb.pp("mlp"))?,
        })
    }
}

impl Module for Block {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        x + self.mlp.forward(&self.norm.forward(x)?)?
    }
}
// ANCHOR_END: block

// ANCHOR: open
fn smollm2(device: &Device) -> Result<VarBuilder<'static>> {
    let file = probe::model("smollm2/model.safetensors");
    // SAFETY: nothing writes to this file while the builder lives.
    unsafe { VarBuilder::from_mmaped_safetensors(&[file], F32, device) }
}
// ANCHOR_END: open

// ANCHOR: shapes
fn shapes(vars: &VarMap) -> BTreeMap<String, Vec<usize>> {
    let vars = vars.data().lock().unwrap();
    vars.iter().map(|(k, var)| (k.clone(), var.dims().to_vec())).collect()
}
// ANCHOR_END: shapes

// ANCHOR: config
fn config() -> probe::Result<Config> {
    let json = std::fs::read(probe::model("smollm2/config.json"))?;
    let config: LlamaConfig = serde_json::from_slice(&json)?;
    let use_flash_attn = false;
    Ok(config.into_config(use_flash_attn))
}
// ANCHOR_END: config

fn output(device: &Device) -> probe::Result {
    // ANCHOR: output
    let layer0 = smollm2(device)?.pp("model.layers.0");
    let block = Block::load(576, 1536, 1e-5, layer0)?;
    let x = formula((1, 5, 576), 1, device)?;
    let y = block.forward(&x)?;
    println!("{:?} {:?}", y.dims(), y.dtype());
    // ANCHOR_END: output
    probe::tensor("y", &y);
    // ANCHOR: parts
    probe::tensor("norm", &block.norm.forward(&x)?);
    probe::tensor("mlp", &block.mlp.forward(&x)?);
    // ANCHOR_END: parts
    Ok(())
}

fn other_eps(device: &Device) -> probe::Result {
    let block = Block::load(576, 1536, 1e-6, smollm2(device)?.pp("model.layers.0"))?;
    probe::tensor("y", &block.forward(&formula((1, 5, 576), 1, device)?)?);
    Ok(())
}

fn names(device: &Device) -> probe::Result {
    // ANCHOR: names
    let vars = VarMap::new();
    Block::load(576, 1536, 1e-5, VarBuilder::from_varmap(&vars, F32, device))?;
    for (name, shape) in shapes(&vars) {
        println!("{name} {shape:?}");
    }
    // ANCHOR_END: names
    probe::value("shapes", shapes(&vars));
    Ok(())
}

fn llama_names(device: &Device) -> probe::Result {
    // ANCHOR: llama_names
    let vars = VarMap::new();
    Llama::load(VarBuilder::from_varmap(&vars, F32, device), &config()?)?;
    println!("{} names", shapes(&vars).len());
    // ANCHOR_END: llama_names
    probe::value("shapes", shapes(&vars));
    Ok(())
}

fn untied(device: &Device) -> probe::Result {
    // ANCHOR: untied
    let config = Config { tie_word_embeddings: false, ..config()? };
    Llama::load(smollm2(device)?, &config)?;
    // ANCHOR_END: untied
    Ok(())
}

fn misspelt(device: &Device) -> probe::Result {
    // ANCHOR: misspelt
    GatedMlp::load(576, 1536, smollm2(device)?.pp("model.layers.0").pp("mpl"))?;
    // ANCHOR_END: misspelt
    Ok(())
}

fn swapped_sizes(device: &Device) -> probe::Result {
    // ANCHOR: swapped_sizes
    GatedMlp::load(1536, 576, smollm2(device)?.pp("model.layers.0").pp("mlp"))?;
    // ANCHOR_END: swapped_sizes
    Ok(())
}

fn swapped_names(device: &Device) -> probe::Result {
    // ANCHOR: swapped_names
    let vb = smollm2(device)?.pp("model.layers.0.mlp");
    let mlp = GatedMlp {
        gate: linear_no_bias(576, 1536, vb.pp("up_proj"))?,
        up: linear_no_bias(576, 1536, vb.pp("gate_proj"))?,
        down: linear_no_bias(1536, 576, vb.pp("down_proj"))?,
    };
    // ANCHOR_END: swapped_names
    probe::tensor("mlp", &mlp.forward(&formula((1, 5, 576), 1, device)?)?);
    Ok(())
}

fn sequential(device: &Device) -> probe::Result {
    // ANCHOR: sequential
    let files = [probe::fixture("mlp_sequential.safetensors")];
    let vb = unsafe { VarBuilder::from_mmaped_safetensors(&files, F32, device)? };
    let fc1 = linear(4, 8, vb.pp("0"))?;
    let fc2 = linear(8, 3, vb.pp("2"))?;
    let net = seq().add(fc1).add_fn(|x| x.relu()).add(fc2);
    // ANCHOR_END: sequential
    probe::tensor("logits", &net.forward(&samples(device)?)?);
    Ok(())
}

fn counted_layers(device: &Device) -> probe::Result {
    let files = [probe::fixture("mlp_sequential.safetensors")];
    let vb = unsafe { VarBuilder::from_mmaped_safetensors(&files, F32, device)? };
    // ANCHOR: counted_layers
    linear(8, 3, vb.pp("1"))?;
    // ANCHOR_END: counted_layers
    Ok(())
}

fn buffered(device: &Device) -> probe::Result {
    // ANCHOR: buffered
    let file = probe::fixture("mlp_sequential.safetensors");
    let bytes = std::fs::read(file)?;
    let vb = VarBuilder::from_buffered_safetensors(bytes, F32, device)?;
    linear(4, 8, vb.pp("0"))?;
    linear(8, 3, vb.pp("1"))?;
    // ANCHOR_END: buffered
    Ok(())
}

probe::snippets! {
    output,
    other_eps,
    names,
    llama_names,
    untied: error("cannot find tensor lm_head.weight"),
    misspelt: error("cannot find tensor model.layers.0.mpl.gate_proj.weight"),
    swapped_sizes: error("shape mismatch for model.layers.0.mlp.gate_proj.weight"),
    swapped_names,
    sequential,
    counted_layers: error("cannot find tensor 1.weight"),
    buffered: error("tensor `1.weight` not found"),
}
