//! Snippets of the chapter "The training loop".

use burn::grad_clipping::GradientClippingConfig;
use burn::nn::loss::CrossEntropyLossConfig;
use burn::optim::{AdamWConfig, GradientsParams};
use burn::prelude::*;
use burn_book::clip::clip_grad_norm;
use burn_book::mlp::{fixed_mlp, labels, samples};
use burn_book::mlp_training::{flat_weights, loss_of};
use burn_book::optim::adamw;
use burn_book::schedule::warmup_cosine;

fn natural(_: &Device) -> probe::Result {
    // ANCHOR: natural
    let device = Device::flex().autodiff();
    let (x, y) = (samples(&device), labels(&device));
    let mut model = fixed_mlp(&device);
    let criterion = CrossEntropyLossConfig::new().init(&device);
    let clipping = GradientClippingConfig::Norm(0.15);
    let config = AdamWConfig::new().with_grad_clipping(Some(clipping));
    let mut optimizer = config.init();
    let mut scheduler = warmup_cosine(0.05, 0.1, 40, 200)?;

    let (mut losses, mut path) = (vec![], vec![]);
    for _ in 0..200 {
        let loss = criterion.forward(model.forward(x.clone()), y.clone());
        let grads = GradientsParams::from_grads(loss.backward(), &model);
        model = optimizer.step(scheduler.step(), model, grads);
        losses.push(loss.into_scalar::<f32>());
        path.push(flat_weights(&model));
    }
    // ANCHOR_END: natural
    probe::tensor("losses", &Tensor::<1>::from_floats(&losses[..], &device));
    probe::tensor("path", &Tensor::stack::<2>(path, 0));
    Ok(())
}

fn aligned(_: &Device) -> probe::Result {
    let device = Device::flex().autodiff();
    let (x, y) = (samples(&device), labels(&device));
    let mut model = fixed_mlp(&device);
    let criterion = CrossEntropyLossConfig::new().init(&device);
    // ANCHOR: aligned
    let mut optimizer = adamw().init(); // PyTorch's eps and weight decay
    let mut scheduler = warmup_cosine(0.05, 0.1, 40, 200)?;

    let (mut losses, mut path) = (vec![], vec![]);
    for _ in 0..200 {
        let loss = criterion.forward(model.forward(x.clone()), y.clone());
        let mut grads = GradientsParams::from_grads(loss.backward(), &model);
        clip_grad_norm(&model, &mut grads, 0.15); // one norm for the whole model
        model = optimizer.step(scheduler.step(), model, grads);
        losses.push(loss.into_scalar::<f32>());
        path.push(flat_weights(&model));
    }
    // ANCHOR_END: aligned
    probe::tensor("losses", &Tensor::<1>::from_floats(&losses[..], &device));
    probe::tensor("path", &Tensor::stack::<2>(path, 0));
    Ok(())
}

#[cfg(false)]
fn unassigned(_: &Device) -> probe::Result {
    let device = Device::flex().autodiff();
    let (model, mut optimizer) = (fixed_mlp(&device), adamw().init());
    for _ in 0..200 {
        let loss = loss_of(&model, &device);
        let grads = GradientsParams::from_grads(loss.backward(), &model);
        optimizer.step(0.05, model, grads);
    }
    Ok(())
}

fn cloned(_: &Device) -> probe::Result {
    let device = Device::flex().autodiff();
    let (model, mut optimizer) = (fixed_mlp(&device), adamw().init());
    let mut losses = vec![];
    // ANCHOR: cloned
    for _ in 0..200 {
        let loss = loss_of(&model, &device);
        let grads = GradientsParams::from_grads(loss.backward(), &model);
        optimizer.step(0.05, model.clone(), grads);
        losses.push(loss.into_scalar::<f32>());
    }
    println!("loss: {} at first, {} at last", losses[0], losses[199]);
    // ANCHOR_END: cloned
    probe::value("losses", [losses[0], losses[199]]);
    probe::tensor("weights", &flat_weights(&model));
    Ok(())
}

probe::snippets! {
    natural,
    aligned,
    unassigned: compile_error(E0382),
    cloned,
}
