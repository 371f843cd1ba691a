//! Snippets of the chapter "Initialisation".

use std::collections::BTreeMap;

use burn::module::{ModuleVisitor, Param};
use burn::nn::attention::MultiHeadAttentionConfig;
use burn::nn::conv::{Conv2dConfig, ConvTranspose2dConfig};
use burn::nn::gru::GruConfig;
use burn::nn::{EmbeddingConfig, Initializer, LinearConfig, LinearLayout, LstmConfig};
use burn::prelude::*;
use burn::tensor::activation::relu;
use burn_book::inputs::formula;
use burn_book::torch_init;
use probe::summarise;

/// How many values of each parameter a survey collects, at least.
const DRAWS: usize = 16_384;

struct Pools {
    path: Vec<String>,
    values: BTreeMap<String, Vec<f32>>,
}

impl ModuleVisitor for Pools {
    fn enter_module(&mut self, name: &str, _: &str) {
        self.path.push(name.to_owned());
    }

    fn exit_module(&mut self, _: &str, _: &str) {
        self.path.pop();
    }

    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
        // The gates of a recurrent layer share a pool, as they share a tensor in PyTorch.
        let mut path = self.path.clone();
        path.retain(|name| !name.ends_with("_gate"));
        let pool = self.values.entry(path.join(".")).or_default();
        if pool.len() < DRAWS {
            pool.extend(param.val().into_data().iter::<f32>());
        }
    }
}

/// Builds a layer again and again, and summarises each parameter under its name.
fn survey<M: Module>(name: &str, build: impl Fn() -> M) {
    let mut pools = Pools { path: vec![name.to_owned()], values: BTreeMap::new() };
    while pools.values.values().map(Vec::len).min().unwrap_or(0) < DRAWS {
        build().visit(&mut pools);
    }
    pools.values.iter().for_each(|(name, pool)| summarise(name, pool));
}

fn depth(device: &Device) -> probe::Result {
    device.seed(1);
    // ANCHOR: depth
    let mut x = formula([64, 256], 1, device);
    let mut spreads = vec![x.clone().var(0).mean().sqrt()];
    for _ in 0..12 {
        x = relu(LinearConfig::new(256, 256).init(device).forward(x));
        spreads.push(x.clone().var(0).mean().sqrt());
    }
    // ANCHOR_END: depth
    probe::tensor("default", &Tensor::cat(spreads, 0));
    Ok(())
}

fn defaults(device: &Device) -> probe::Result {
    device.seed(1);
    // ANCHOR: defaults
    survey("linear", || LinearConfig::new(256, 64).init(device));
    survey("conv", || Conv2dConfig::new([3, 64], [7, 7]).init(device));
    survey("embedding", || EmbeddingConfig::new(256, 64).init(device));
    survey("lstm", || LstmConfig::new(32, 128, true).init(device));
    // ANCHOR_END: defaults
    survey("layer_norm", || nn::LayerNormConfig::new(64).init(device));
    survey("rms_norm", || nn::RmsNormConfig::new(64).init(device));
    survey("group_norm", || nn::GroupNormConfig::new(4, 64).init(device));
    survey("batch_norm", || nn::BatchNormConfig::new(64).init(device));
    let depthwise = Conv2dConfig::new([64, 64], [3, 3]).with_groups(64);
    survey("depthwise", || depthwise.init(device));
    survey("up", || ConvTranspose2dConfig::new([8, 64], [3, 3]).init(device));
    survey("gru", || GruConfig::new(32, 64, true).init(device));
    survey("attention", || MultiHeadAttentionConfig::new(64, 4).init(device));
    let by_column = LinearConfig::new(256, 64).with_layout(LinearLayout::Col);
    survey("col", || by_column.init(device));
    Ok(())
}

fn ported(device: &Device) -> probe::Result {
    device.seed(1);
    // ANCHOR: ported
    let lstm =
        LstmConfig::new(32, 128, true).with_initializer(torch_init::uniform(128));
    let gru = GruConfig::new(32, 64, true).with_initializer(torch_init::uniform(64));
    let by_column = LinearConfig::new(256, 64)
        .with_layout(LinearLayout::Col)
        .with_initializer(torch_init::uniform(256));
    // ANCHOR_END: ported
    survey("lstm", || lstm.init(device));
    survey("gru", || gru.init(device));
    survey("col", || by_column.init(device));
    let attention = MultiHeadAttentionConfig::new(64, 4);
    survey("attention", || torch_init::attention(&attention, device));
    Ok(())
}

fn orthogonal(device: &Device) -> probe::Result {
    // ANCHOR: orthogonal
    let orthogonal = Initializer::Orthogonal { gain: 1.0 };
    let layer = LinearConfig::new(8, 4).with_initializer(orthogonal).init(device);
    println!("built");
    layer.forward(formula([2, 8], 1, device));
    // ANCHOR_END: orthogonal
    Ok(())
}

fn weight_only(device: &Device) -> probe::Result {
    device.seed(1);
    // ANCHOR: weight_only
    let mut layer = LinearConfig::new(8, 4).init(device);
    layer.weight = Initializer::Orthogonal { gain: 1.0 }.init([8, 4], device);
    layer.bias = Some(Initializer::Zeros.init([4], device));
    // ANCHOR_END: weight_only
    probe::tensor("weight", &layer.weight.val());
    probe::tensor("bias", &layer.bias.expect("just set").val());
    let normal = Initializer::Normal { mean: 0.0, std: 0.02 };
    let config = LinearConfig::new(256, 64).with_initializer(normal);
    survey("normal", || config.init(device));
    Ok(())
}

probe::snippets! {
    depth,
    defaults,
    ported,
    orthogonal: panic("D >= 2"),
    weight_only,
}
