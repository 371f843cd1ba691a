//! Snippets of the chapter "Checkpoints and resuming".

use std::fs;
use std::ops::Range;

use candle_book::checkpoint;
use candle_book::clip::clip_grad_norm;
use candle_book::mlp::{Mlp, trainable_mlp};
use candle_book::mlp_training::{flat_weights, loss_of};
use candle_book::optim::{Adam, Optimizer};
use candle_book::schedule::warmup_cosine;
use candle_core::backprop::GradStore;
use candle_core::{DType, Device, Result, Tensor};
use candle_nn::{AdamW, Optimizer as _, VarBuilder, VarMap};
use probe::two_processes;

/// An optimizer of either kind: the book's or candle's own.
trait Update {
    fn update(&mut self, lr: f64, grads: &GradStore) -> Result<()>;
}

impl Update for Optimizer<Adam> {
    fn update(&mut self, lr: f64, grads: &GradStore) -> Result<()> {
        self.step(lr, grads)
    }
}

impl Update for AdamW {
    fn update(&mut self, lr: f64, grads: &GradStore) -> Result<()> {
        self.set_learning_rate(lr);
        self.step(grads)
    }
}

/// Takes these steps, and returns the loss of each.
fn train(
    model: &Mlp,
    vars: &VarMap,
    optimizer: &mut impl Update,
    steps: Range<usize>,
) -> Result<Tensor> {
    let mut losses = vec![];
    for step in steps {
        let loss = loss_of(model, model.fc1.weight().device())?;
        let mut grads = loss.backward()?;
        clip_grad_norm(vars, &mut grads, 0.15)?;
        optimizer.update(warmup_cosine(0.05, 0.1, 40, 200, step), &grads)?;
        losses.push(loss.detach());
    }
    Tensor::stack(&losses, 0)
}

fn emit(name: &str, model: &Mlp, losses: &Tensor) -> probe::Result {
    probe::tensor(&format!("{name}_losses"), losses);
    probe::tensor(name, &flat_weights(model)?);
    Ok(())
}

fn natural(device: &Device) -> probe::Result {
    let first = || {
        let (model, vars) = trainable_mlp(device)?;
        train(&model, &vars, &mut AdamW::new_lr(vars.all_vars(), 0.05)?, 0..60)?;
        Ok(vars.save("model.safetensors")?)
    };
    two_processes(first, || {
        // ANCHOR: natural
        let (model, mut vars) = trainable_mlp(device)?;
        vars.load("model.safetensors")?;
        let mut optimizer = AdamW::new_lr(vars.all_vars(), 0.05)?;
        let losses = train(&model, &vars, &mut optimizer, 60..200)?;
        // ANCHOR_END: natural
        emit("resumed", &model, &losses)?;

        let (model, vars) = trainable_mlp(device)?;
        let mut optimizer = AdamW::new_lr(vars.all_vars(), 0.05)?;
        emit("unbroken", &model, &train(&model, &vars, &mut optimizer, 0..200)?)
    })
}

fn too_early(device: &Device) -> probe::Result {
    let (saved, vars) = trainable_mlp(device)?;
    vars.save("model.safetensors")?;
    // ANCHOR: too_early
    let mut vars = VarMap::new();
    vars.load("model.safetensors")?;
    println!("loaded {} variables", vars.all_vars().len());
    // ANCHOR_END: too_early
    probe::value("loaded", vars.all_vars().len());
    let model = Mlp::load(VarBuilder::from_varmap(&vars, DType::F32, device))?;
    let gap = (flat_weights(&model)? - flat_weights(&saved)?)?.abs()?.max_all()?;
    probe::value("restored", gap.to_scalar::<f32>()? == 0.0);
    Ok(())
}

fn whole(device: &Device) -> probe::Result {
    let start = || -> Result<_> {
        let (model, vars) = trainable_mlp(device)?;
        let optimizer = Optimizer::new(&vars, Adam::adamw())?;
        Ok((model, vars, optimizer))
    };
    let first = || {
        let (model, vars, mut optimizer) = start()?;
        // ANCHOR: whole_save
        train(&model, &vars, &mut optimizer, 0..60)?;
        checkpoint::save("run.safetensors", &vars, &optimizer, 60)?;
        // ANCHOR_END: whole_save
        Ok(())
    };
    two_processes(first, || {
        // ANCHOR: whole_load
        let (model, vars) = trainable_mlp(device)?;
        let mut optimizer = Optimizer::new(&vars, Adam::adamw())?;
        let step = checkpoint::resume("run.safetensors", &vars, &mut optimizer)?;
        let losses = train(&model, &vars, &mut optimizer, step..200)?;
        // ANCHOR_END: whole_load
        emit("resumed", &model, &losses)?;

        let (model, vars, mut optimizer) = start()?;
        emit("unbroken", &model, &train(&model, &vars, &mut optimizer, 0..200)?)
    })
}

fn details(device: &Device) -> probe::Result {
    // A hard link keeps the old bytes if the file is replaced, and not if it is rewritten.
    let (model, mut vars) = trainable_mlp(device)?;
    vars.save("model.safetensors")?;
    fs::hard_link("model.safetensors", "old.safetensors")?;
    let before = fs::read("old.safetensors")?;
    vars.set_one("fc1.weight", model.fc1.weight().zeros_like()?)?;
    vars.save("model.safetensors")?;
    let kept = fs::read("old.safetensors")? == before;
    probe::value("replaced", kept && fs::read("model.safetensors")? != before);

    // Four variables have 24 orders, so twenty equal orders in a row are no accident.
    let mut orders = std::collections::HashSet::new();
    for _ in 0..20 {
        let listed = trainable_mlp(device)?.1.all_vars();
        orders.insert(listed.iter().map(|var| var.elem_count()).collect::<Vec<_>>());
    }
    probe::value("one_order", orders.len() == 1);
    Ok(())
}

probe::snippets! {
    natural,
    too_early,
    whole,
    details,
}
