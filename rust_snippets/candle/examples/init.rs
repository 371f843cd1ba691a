//! Snippets of the chapter "Initialisation".

use std::collections::BTreeMap;

use candle_book::inputs::formula;
use candle_book::mlp::{Mlp, labels, samples};
use candle_book::torch_init;
use candle_core::{DType, Device, Result, Tensor};
use candle_nn::loss::cross_entropy;
use candle_nn::{Conv2dConfig, Linear, Module, Optimizer, SGD, VarBuilder, VarMap};
use probe::summarise;

/// How many values of each parameter a survey collects, at least.
const DRAWS: usize = 16_384;

/// Builds the layers again and again, and summarises each parameter under its name.
fn survey(device: &Device, build: impl Fn(VarBuilder) -> Result<()>) -> probe::Result {
    let mut pools = BTreeMap::<String, Vec<f32>>::new();
    while pools.is_empty() || pools.values().any(|pool| pool.len() < DRAWS) {
        let vars = VarMap::new();
        build(VarBuilder::from_varmap(&vars, DType::F32, device))?;
        for (name, var) in vars.data().lock().unwrap().iter() {
            let pool = pools.entry(name.clone()).or_default();
            if pool.len() < DRAWS {
                pool.extend(var.flatten_all()?.to_vec1::<f32>()?);
            }
        }
    }
    pools.iter().for_each(|(name, pool)| summarise(name, pool));
    Ok(())
}

fn depth(device: &Device) -> probe::Result {
    type Build = fn(usize, usize, VarBuilder) -> Result<Linear>;
    let builders: [(_, Build); 2] =
        [("default", candle_nn::linear), ("ported", torch_init::linear)];
    for (name, linear) in builders {
        // ANCHOR: depth
        let vars = VarMap::new();
        let vb = VarBuilder::from_varmap(&vars, DType::F32, device);
        let mut x = formula((64, 256), 1, device)?;
        let mut spreads = vec![x.var(0)?.mean_all()?.sqrt()?];
        for i in 0..12 {
            x = linear(256, 256, vb.pp(i))?.forward(&x)?.relu()?;
            spreads.push(x.var(0)?.mean_all()?.sqrt()?);
        }
        // ANCHOR_END: depth
        probe::tensor(name, &Tensor::stack(&spreads, 0)?);
    }
    Ok(())
}

fn defaults(device: &Device) -> probe::Result {
    survey(device, |vb| {
        // ANCHOR: defaults
        candle_nn::linear(256, 64, vb.pp("linear"))?;
        candle_nn::conv2d(3, 64, 7, Default::default(), vb.pp("conv"))?;
        candle_nn::embedding(256, 64, vb.pp("embedding"))?;
        candle_nn::lstm(32, 128, Default::default(), vb.pp("lstm"))?;
        // ANCHOR_END: defaults
        candle_nn::layer_norm(64, 1e-5, vb.pp("layer_norm"))?;
        candle_nn::rms_norm(64, 1e-5, vb.pp("rms_norm"))?;
        candle_nn::group_norm(4, 64, 1e-5, vb.pp("group_norm"))?;
        candle_nn::batch_norm(64, 1e-5, vb.pp("batch_norm"))?;
        let grouped = Conv2dConfig { groups: 64, ..Default::default() };
        candle_nn::conv2d(64, 64, 3, grouped, vb.pp("depthwise"))?;
        candle_nn::conv_transpose2d(8, 64, 3, Default::default(), vb.pp("up"))?;
        candle_nn::gru(32, 64, Default::default(), vb.pp("gru"))?;
        Ok(())
    })
}

fn ported(device: &Device) -> probe::Result {
    survey(device, |vb| {
        // ANCHOR: ported
        torch_init::linear(256, 64, vb.pp("linear"))?;
        torch_init::conv2d(3, 64, 7, Default::default(), vb.pp("conv"))?;
        candle_nn::lstm(32, 128, torch_init::lstm_config(128), vb.pp("lstm"))?;
        candle_nn::gru(32, 64, torch_init::gru_config(64), vb.pp("gru"))?;
        // ANCHOR_END: ported
        let grouped = Conv2dConfig { groups: 64, ..Default::default() };
        torch_init::conv2d(64, 64, 3, grouped, vb.pp("depthwise"))?;
        Ok(())
    })
}

fn no_hint(device: &Device) -> probe::Result {
    // ANCHOR: no_hint
    fn linear(d_in: usize, d_out: usize, vb: VarBuilder) -> Result<Linear> {
        let weight = vb.get((d_out, d_in), "weight")?;
        Ok(Linear::new(weight, Some(vb.get(d_out, "bias")?)))
    }
    // ANCHOR_END: no_hint
    let vars = VarMap::new();
    let vb = VarBuilder::from_varmap(&vars, DType::F32, device);
    let model =
        Mlp { fc1: linear(4, 8, vb.pp("fc1"))?, fc2: linear(8, 3, vb.pp("fc2"))? };
    let nonzero = || -> Result<BTreeMap<String, usize>> {
        let mut counts = BTreeMap::new();
        for (name, var) in vars.data().lock().unwrap().iter() {
            let values = var.flatten_all()?.to_vec1::<f32>()?;
            counts.insert(name.clone(), values.iter().filter(|&&x| x != 0.0).count());
        }
        Ok(counts)
    };
    probe::value("before", nonzero()?);
    let mut sgd = SGD::new(vars.all_vars(), 0.1)?;
    let mut losses = Vec::new();
    for _ in 0..100 {
        let loss = cross_entropy(&model.forward(&samples(device)?)?, &labels(device)?)?;
        sgd.backward_step(&loss)?;
        losses.push(loss.to_scalar::<f32>()?);
    }
    println!("nonzero values after 100 steps: {:#?}", nonzero()?);
    probe::value("after", nonzero()?);
    probe::value("losses", [losses[0], losses[99]]);
    Ok(())
}

probe::snippets! {
    depth,
    defaults,
    ported,
    no_hint,
}
