//! Snippets of the chapter "The training loop".

use candle_book::clip::clip_grad_norm;
use candle_book::mlp::{labels, samples, trainable_mlp};
use candle_book::mlp_training::flat_weights;
use candle_book::optim::{Adam, Optimizer};
use candle_book::schedule::warmup_cosine;
use candle_core::{Device, Tensor};
use candle_nn::loss::cross_entropy;
use candle_nn::{Module, Optimizer as _};

fn natural(device: &Device) -> probe::Result {
    // ANCHOR: natural
    let (x, y) = (samples(device)?, labels(device)?);
    let (model, vars) = trainable_mlp(device)?;
    let mut optimizer = candle_nn::AdamW::new_lr(vars.all_vars(), 0.05)?;

    let (mut losses, mut path) = (vec![], vec![]);
    for step in 0..200 {
        let loss = cross_entropy(&model.forward(&x)?, &y)?;
        optimizer.set_learning_rate(warmup_cosine(0.05, 0.1, 40, 200, step));
        optimizer.backward_step(&loss)?;
        losses.push(loss.to_scalar::<f32>()?);
        path.push(flat_weights(&model)?);
    }
    // ANCHOR_END: natural
    probe::tensor("losses", &Tensor::new(losses, device)?);
    probe::tensor("path", &Tensor::stack(&path, 0)?);
    Ok(())
}

fn aligned(device: &Device) -> probe::Result {
    let (x, y) = (samples(device)?, labels(device)?);
    let (model, vars) = trainable_mlp(device)?;
    // ANCHOR: aligned
    let mut optimizer = Optimizer::new(&vars, Adam::adamw())?;

    let (mut losses, mut path) = (vec![], vec![]);
    for step in 0..200 {
        let loss = cross_entropy(&model.forward(&x)?, &y)?;
        let mut grads = loss.backward()?;
        clip_grad_norm(&vars, &mut grads, 0.15)?;
        optimizer.step(warmup_cosine(0.05, 0.1, 40, 200, step), &grads)?;
        losses.push(loss.to_scalar::<f32>()?);
        path.push(flat_weights(&model)?);
    }
    // ANCHOR_END: aligned
    probe::tensor("losses", &Tensor::new(losses, device)?);
    probe::tensor("path", &Tensor::stack(&path, 0)?);
    Ok(())
}

probe::snippets! {
    natural,
    aligned,
}
