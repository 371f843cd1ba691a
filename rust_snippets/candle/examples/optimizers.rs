//! Snippets of the chapter "Optimizers, schedules and clipping".

use candle_book::clip::clip_grad_norm;
use candle_book::mlp::{Mlp, trainable_mlp};
use candle_book::mlp_training::{flat_weights, loss_of};
use candle_book::optim::{Adam, Optimizer, Rule, Sgd, named_vars};
use candle_book::schedule::{cosine, step_decay, warmup_cosine};
use candle_core::backprop::GradStore;
use candle_core::{Device, Result, Tensor, Var};
use candle_nn::Optimizer as _;

fn ten_steps(
    model: &Mlp,
    scale: f64,
    mut update: impl FnMut(&GradStore) -> Result<()>,
) -> Result<Tensor> {
    let mut path = vec![];
    for _ in 0..10 {
        update(&(loss_of(model, model.fc1.weight().device())? * scale)?.backward()?)?;
        path.push(flat_weights(model)?);
    }
    Tensor::stack(&path, 0)
}

fn defaults(device: &Device) -> probe::Result {
    let (model, vars) = trainable_mlp(device)?;
    // ANCHOR: momentum
    let mut sgd = candle_nn::SGD::new(vars.all_vars(), 0.01)?;
    let path = ten_steps(&model, 1.0, |grads| sgd.step(grads))?;
    // ANCHOR_END: momentum
    probe::tensor("momentum", &path);
    for (name, scale) in [("adamw", 1.0), ("adamw_tiny", 1e-6)] {
        let (model, vars) = trainable_mlp(device)?;
        let mut adamw = candle_nn::AdamW::new_lr(vars.all_vars(), 0.01)?;
        probe::tensor(name, &ten_steps(&model, scale, |grads| adamw.step(grads))?);
    }
    let (model, vars) = trainable_mlp(device)?;
    let params =
        candle_nn::ParamsAdamW { lr: 0.01, weight_decay: 0.0, ..Default::default() };
    let mut adam = candle_nn::AdamW::new(vars.all_vars(), params)?;
    probe::tensor("no_decay", &ten_steps(&model, 1.0, |grads| adam.step(grads))?);
    Ok(())
}

fn aligned(device: &Device) -> probe::Result {
    fn path(rule: impl Rule, scale: f64, device: &Device) -> Result<Tensor> {
        let (model, vars) = trainable_mlp(device)?;
        let mut optimizer = Optimizer::new(&vars, rule)?;
        ten_steps(&model, scale, |grads| optimizer.step(0.01, grads))
    }
    probe::tensor("momentum", &path(Sgd::with_momentum(0.9), 1.0, device)?);
    let nesterov = Sgd { momentum: 0.9, nesterov: true, weight_decay: 0.1 };
    probe::tensor("nesterov", &path(nesterov, 1.0, device)?);
    for (name, rule, scale) in [
        ("adam", Adam::default(), 1.0),
        ("adam_tiny", Adam::default(), 1e-6),
        ("adam_l2", Adam { weight_decay: 0.1, ..Adam::default() }, 1.0),
        ("adamw", Adam::adamw(), 1.0),
        ("adamw_tiny", Adam::adamw(), 1e-6),
    ] {
        probe::tensor(name, &path(rule, scale, device)?);
    }
    Ok(())
}

fn groups(device: &Device) -> probe::Result {
    let (model, vars) = trainable_mlp(device)?;
    // ANCHOR: groups
    let all = named_vars(&vars).into_iter();
    let (biases, weights) = all.partition(|(name, _)| name.ends_with("bias"));
    let mut optimizers = [
        Optimizer::from_named(weights, Adam::adamw())?,
        Optimizer::from_named(biases, Adam::default())?,
    ];
    // ANCHOR_END: groups
    let update = |grads: &GradStore| {
        optimizers.iter_mut().try_for_each(|optimizer| optimizer.step(0.01, grads))
    };
    probe::tensor("path", &ten_steps(&model, 1.0, update)?);
    Ok(())
}

fn late(device: &Device) -> probe::Result {
    // ANCHOR: late
    let w = Var::new(&[0f32], device)?;
    let mut adamw = candle_nn::AdamW::new_lr(vec![w.clone()], 1.0)?;
    for _ in 0..999 {
        adamw.step(&GradStore::default())?; // no gradient for w
    }
    adamw.step(&w.sum_all()?.backward()?)?; // a gradient of 1
    // ANCHOR_END: late
    probe::tensor("built_in", w.as_tensor());

    let w = Var::new(&[0f32], device)?;
    let mut ours =
        Optimizer::from_named([("w".into(), w.clone())].into(), Adam::adamw())?;
    for _ in 0..999 {
        ours.step(1.0, &GradStore::default())?;
    }
    ours.step(1.0, &w.sum_all()?.backward()?)?;
    probe::tensor("w", w.as_tensor());
    Ok(())
}

fn schedules(_: &Device) -> probe::Result {
    let rates = |schedule: fn(usize) -> f64| (0..25).map(schedule).collect::<Vec<_>>();
    probe::value("step", rates(|step| step_decay(0.1, 5, 0.5, step)));
    probe::value("cosine", rates(|step| cosine(0.1, 20, step)));
    probe::value("warm", rates(|step| warmup_cosine(0.1, 0.2, 5, 20, step)));
    Ok(())
}

fn clipping(device: &Device) -> probe::Result {
    let (model, vars) = trainable_mlp(device)?;
    let before = flat_weights(&model)?;
    let mut grads = loss_of(&model, device)?.backward()?;
    probe::value("norm", clip_grad_norm(&vars, &mut grads, 0.15)?);
    // Plain SGD at a rate of 1 moves each weight by the gradient that it was given.
    Optimizer::new(&vars, Sgd::default())?.step(1.0, &grads)?;
    probe::tensor("joint", &(before - flat_weights(&model)?)?);
    Ok(())
}

probe::snippets! {
    defaults,
    aligned,
    groups,
    late,
    schedules,
    clipping,
}
