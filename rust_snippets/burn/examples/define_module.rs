//! Snippets of the chapter "Defining a module".

use burn::nn::{Linear, LinearConfig, RmsNorm, RmsNormConfig};
use burn::prelude::*;
use burn::store::{FloatCastAdapter, ModuleAdapter, PyTorchToBurnAdapter};
use burn::store::{ModuleSnapshot, SafetensorsStore};
use burn::tensor::DType;
use burn::tensor::activation::silu;
use burn_book::inputs::formula;

// ANCHOR: block
#[derive(Module, Debug)]
struct GatedMlp {
    gate_proj: Linear,
    up_proj: Linear,
    down_proj: Linear,
}

#[derive(Module, Debug)]
struct Block {
    post_attention_layernorm: RmsNorm,
    mlp: GatedMlp,
}
// ANCHOR_END: block

impl Block {
    fn new(hidden: usize, inner: usize, eps: f64, device: &Device) -> Self {
        let linear = |a, b| LinearConfig::new(a, b).with_bias(false).init(device);
        let norm = RmsNormConfig::new(hidden).with_epsilon(eps);
        let mlp = GatedMlp {
            gate_proj: linear(hidden, inner),
            up_proj: linear(hidden, inner),
            down_proj: linear(inner, hidden),
        };
        Self { post_attention_layernorm: norm.init(device), mlp }
    }

    fn forward(&self, x: Tensor<3>) -> Tensor<3> {
        let GatedMlp { gate_proj, up_proj, down_proj } = &self.mlp;
        let h = self.post_attention_layernorm.forward(x.clone());
        x + down_proj.forward(silu(gate_proj.forward(h.clone())) * up_proj.forward(h))
    }
}

fn output(device: &Device) -> probe::Result {
    // ANCHOR: output
    let mut block = Block::new(576, 1536, 1e-5, device);
    let file = probe::model("smollm2/model.safetensors");
    let adapter = PyTorchToBurnAdapter.chain(FloatCastAdapter::to(DType::F32));
    let mut store = SafetensorsStore::from_file(file)
        .with_key_remapping(r"^model\.layers\.0\.", "")
        .with_from_adapter(adapter);
    let result = block.load_from(&mut store)?;
    println!("{} applied, {} unused", result.applied.len(), result.unused.len());
    // ANCHOR_END: output
    probe::value("counts", [result.applied.len(), result.unused.len()]);
    probe::tensor("y", &block.forward(formula([1, 5, 576], 1, device)));
    Ok(())
}

probe::snippets! {
    output,
}
