//! Snippets of the chapter "Parameters, registration and traversal".

use std::collections::HashMap;

use candle_book::inputs::formula;
use candle_book::mlp::samples;
use candle_core::{DType, Device, Result, Tensor, Var};
use candle_nn::{Init, batch_norm, linear_no_bias};
use candle_nn::{Linear, Module, Optimizer, SGD, VarBuilder, VarMap};

fn count(vars: &VarMap) -> usize {
    vars.all_vars().iter().map(|var| var.elem_count()).sum()
}

/// Asks `vb` for a weight of one element.
type Get<'a> = &'a dyn Fn(&str) -> Result<Tensor>;

// ANCHOR: audit
/// `wrap` makes the holder of `b` from `a`, a value and `get`; `read` gets `b` back.
fn audit<B>(
    name: &str,
    device: &Device,
    wrap: impl Fn(&Tensor, Tensor, Get) -> Result<B>,
    read: impl Fn(&B) -> &Tensor,
) -> probe::Result {
    let build = |vb: VarBuilder, value: f32| -> Result<(Tensor, B)> {
        let get = |name: &str| vb.get_with_hints(1, name, Init::Const(value.into()));
        let a = get("a")?;
        let b = wrap(&a, Tensor::new(&[value], device)?, &get)?;
        Ok((a, b))
    };
    let builder = |vars: &VarMap| VarBuilder::from_varmap(vars, DType::F32, device);

    let vars = VarMap::new();
    let (a, b) = build(builder(&vars), 1.0)?;
    probe::value(&format!("{name}.count"), count(&vars));
    let loss = (&a + (read(&b) * 2.0)?)?;
    SGD::new(vars.all_vars(), 0.25)?.backward_step(&loss)?;
    probe::tensor(&format!("{name}.a"), &a);
    probe::tensor(&format!("{name}.b"), read(&b));

    let file = format!("{name}.safetensors");
    vars.save(&file)?;
    let mut vars = VarMap::new();
    let (_, b) = build(builder(&vars), 9.0)?;
    vars.load(&file)?;
    probe::tensor(&format!("{name}.loaded"), read(&b));

    let tensors = candle_core::safetensors::load(&file, device)?;
    let (_, b) = build(VarBuilder::from_tensors(tensors, DType::F16, device), 1.0)?;
    probe::value(&format!("{name}.moved"), read(&b).dtype() == DType::F16);
    Ok(())
}
// ANCHOR_END: audit

fn pitfalls(device: &Device) -> probe::Result {
    // ANCHOR: pitfalls
    audit("plain", device, |_, _, get| get("b"), |b| b)?;
    audit("list", device, |_, _, get| Ok(vec![get("b.0")?]), |b| &b[0])?;
    let dict = |weight| HashMap::from([("key", weight)]);
    audit("dict", device, |_, _, get| get("b.key").map(dict), |b| &b["key"])?;
    audit("bare", device, |_, b, _| Ok(b), |b| b)?;
    audit("buffer", device, |_, _, get| get("b"), |b| b)?;
    audit("skipped", device, |_, b, _| Var::from_tensor(&b), |b| b.as_tensor())?;
    audit("repeated", device, |_, _, get| get("a"), |b| b)?;
    audit("tied", device, |a, _, _| Ok(a.clone()), |b| b)?;
    audit("frozen", device, |_, _, get| Ok(get("b")?.detach()), |b| b)?;
    // ANCHOR_END: pitfalls
    Ok(())
}

/// Trains two layers to give their input back, and emits their weights at each step.
fn train(layers: &[Linear], vars: &VarMap, device: &Device) -> Result<()> {
    for var in vars.all_vars() {
        var.set(&formula((4, 4), 1, device)?)?;
    }
    let x = samples(device)?;
    let mut sgd = SGD::new(vars.all_vars(), 0.25)?;
    let mut history = Vec::new();
    for _ in 0..20 {
        history.push(Tensor::stack(&[layers[0].weight(), layers[1].weight()], 0)?);
        let y = layers[1].forward(&layers[0].forward(&x)?.tanh()?)?;
        sgd.backward_step(&((y - &x)?.sqr()?.sum_all()? / 4.0)?)?;
    }
    probe::tensor("weights", &Tensor::stack(&history, 0)?);
    probe::value("count", count(vars));
    Ok(())
}

fn same_name(device: &Device) -> probe::Result {
    // ANCHOR: same_name
    let vars = VarMap::new();
    let vb = VarBuilder::from_varmap(&vars, DType::F32, device);
    let mut layers = Vec::new();
    for _ in 0..2 {
        layers.push(linear_no_bias(4, 4, vb.pp("layers"))?);
    }
    println!("{} layers, {} variable", layers.len(), vars.all_vars().len());
    // ANCHOR_END: same_name
    Ok(train(&layers, &vars, device)?)
}

fn indexed(device: &Device) -> probe::Result {
    let vars = VarMap::new();
    let vb = VarBuilder::from_varmap(&vars, DType::F32, device);
    let mut layers = Vec::new();
    // ANCHOR: indexed
    for i in 0..2 {
        layers.push(linear_no_bias(4, 4, vb.pp("layers").pp(i))?);
    }
    // ANCHOR_END: indexed
    Ok(train(&layers, &vars, device)?)
}

fn stale(device: &Device) -> probe::Result {
    let vars = VarMap::new();
    let vb = VarBuilder::from_varmap(&vars, DType::F32, device);
    let mut sgd = SGD::empty(0.25)?;
    // ANCHOR: stale
    let weight = vb.get_with_hints(1, "weight", Init::Const(1.0))?;
    let half = weight.to_dtype(DType::F16)?;
    // ANCHOR_END: stale
    sgd.push(&vars.all_vars()[0]);
    sgd.backward_step(&half.sum_all()?)?;
    probe::tensor("weight", &weight);
    probe::tensor("half", &half);
    probe::tensor("cast_again", &weight.to_dtype(DType::F16)?);
    Ok(())
}

fn defaults(device: &Device) -> probe::Result {
    let vars = VarMap::new();
    let vb = VarBuilder::from_varmap(&vars, DType::F32, device);
    batch_norm(4, 1e-5, vb.pp("norm"))?;
    probe::value("norm_count", count(&vars));
    probe::tensor("scale", &vb.get(4, "scale")?);
    Ok(())
}

probe::snippets! {
    pitfalls,
    same_name,
    indexed,
    stale,
    defaults,
}
