//! Snippets of the chapter "Optimizers, schedules and clipping".

use burn::grad_clipping::GradientClippingConfig;
use burn::lr_scheduler::cosine::CosineAnnealingLrSchedulerConfig;
use burn::lr_scheduler::module_lr_scheduler::ModuleLrScheduler;
use burn::lr_scheduler::step::StepLrSchedulerConfig;
use burn::module::{Param, ParamGroup};
use burn::optim::decay::WeightDecayConfig;
use burn::optim::momentum::MomentumConfig;
use burn::optim::{
    AdamConfig, AdamWConfig, GradientsParams, ModuleOptimizer, SgdConfig,
};
use burn::prelude::*;
use burn_book::clip::clip_grad_norm;
use burn_book::mlp::fixed_mlp;
use burn_book::mlp_training::{flat_weights, loss_of};
use burn_book::optim::{adam, adamw, sgd};
use burn_book::schedule::warmup_cosine;

// ANCHOR: ten_steps
fn ten_steps(mut optimizer: ModuleOptimizer, scale: f64) -> Tensor<2> {
    let device = Device::flex().autodiff();
    let (mut model, mut path) = (fixed_mlp(&device), vec![]);
    for _ in 0..10 {
        let loss = loss_of(&model, &device) * scale;
        let grads = GradientsParams::from_grads(loss.backward(), &model);
        model = optimizer.step(0.01, model, grads);
        path.push(flat_weights(&model));
    }
    Tensor::stack(path, 0)
}
// ANCHOR_END: ten_steps

fn defaults(_: &Device) -> probe::Result {
    // ANCHOR: momentum
    let momentum = MomentumConfig::new().with_momentum(0.9);
    let config = SgdConfig::new().with_momentum(Some(momentum));
    let path = ten_steps(config.init(), 1.0);
    // ANCHOR_END: momentum
    probe::tensor("momentum", &path);
    for (suffix, scale) in [("", 1.0), ("_tiny", 1e-6)] {
        let adam = ten_steps(AdamConfig::new().init(), scale);
        probe::tensor(&format!("adam{suffix}"), &adam);
        let adamw = ten_steps(AdamWConfig::new().init(), scale);
        probe::tensor(&format!("adamw{suffix}"), &adamw);
    }
    Ok(())
}

fn aligned(_: &Device) -> probe::Result {
    let decay = || Some(WeightDecayConfig::new(0.1));
    let nesterov = MomentumConfig::new().with_dampening(0.0).with_nesterov(true);
    let nesterov = SgdConfig::new().with_momentum(Some(nesterov));
    for (name, optimizer, scale) in [
        ("momentum", sgd(0.9).init(), 1.0),
        ("nesterov", nesterov.with_weight_decay(decay()).init(), 1.0),
        ("adam", adam().init(), 1.0),
        ("adam_tiny", adam().init(), 1e-6),
        ("adam_l2", adam().with_weight_decay(decay()).init(), 1.0),
        ("adamw", adamw().init(), 1.0),
        ("adamw_tiny", adamw().init(), 1e-6),
    ] {
        probe::tensor(name, &ten_steps(optimizer, scale));
    }
    Ok(())
}

fn groups(_: &Device) -> probe::Result {
    // ANCHOR: groups
    let biases = ParamGroup::from_predicate("bias");
    let no_decay = adamw().with_weight_decay(0.0).build();
    let optimizer = adamw().init().with_group(biases, no_decay, None);
    // ANCHOR_END: groups
    probe::tensor("path", &ten_steps(optimizer, 1.0));
    Ok(())
}

fn late(_: &Device) -> probe::Result {
    let device = Device::flex().autodiff();
    let mut w = Param::from_tensor(Tensor::<1>::zeros([1], &device));
    let mut optimizer = adamw().init();
    for _ in 0..999 {
        w = optimizer.step(1.0, w, GradientsParams::new());
    }
    let grads = GradientsParams::from_grads(w.val().sum().backward(), &w);
    probe::tensor("w", &optimizer.step(1.0, w, grads).val());
    Ok(())
}

fn schedules(_: &Device) -> probe::Result {
    // ANCHOR: schedules
    let step = StepLrSchedulerConfig::new(0.1, 5).with_gamma(0.5).init()?;
    let cosine = CosineAnnealingLrSchedulerConfig::new(0.1, 20).init()?;
    let warm = warmup_cosine(0.1, 0.2, 5, 20)?;
    // ANCHOR_END: schedules
    // ANCHOR: order
    let pytorch_order = |mut scheduler: ModuleLrScheduler, mut lr: f64| {
        let mut used = vec![];
        for _ in 0..25 {
            used.push(lr); // optimizer.step(lr, ...) goes here
            lr = scheduler.step().base();
        }
        used
    };
    let burn_order = |mut scheduler: ModuleLrScheduler| -> Vec<f64> {
        (0..25).map(|_| scheduler.step().base()).collect()
    };
    // ANCHOR_END: order
    for (name, scheduler, first) in
        [("step", step, 0.1), ("cosine", cosine, 0.1), ("warm", warm, 0.02)]
    {
        probe::value(&format!("{name}_late"), pytorch_order(scheduler.clone(), first));
        probe::value(name, burn_order(scheduler));
    }
    Ok(())
}

fn from_zero(_: &Device) -> probe::Result {
    // ANCHOR: from_zero
    warmup_cosine(0.1, 0.0, 5, 20)?;
    // ANCHOR_END: from_zero
    Ok(())
}

fn clipping(_: &Device) -> probe::Result {
    let device = Device::flex().autodiff();
    let model = fixed_mlp(&device);
    let before = flat_weights(&model);
    let gradients =
        || GradientsParams::from_grads(loss_of(&model, &device).backward(), &model);
    // ANCHOR: clip_each
    let clipping = GradientClippingConfig::Norm(0.15);
    let config = SgdConfig::new().with_gradient_clipping(Some(clipping));
    // ANCHOR_END: clip_each
    // Plain SGD at a rate of 1 moves each weight by the gradient that it was given.
    let each = config.init().step(1.0, model.clone(), gradients());
    probe::tensor("each", &(before.clone() - flat_weights(&each)));

    let mut grads = gradients();
    probe::value("norm", clip_grad_norm(&model, &mut grads, 0.15));
    let joint = SgdConfig::new().init().step(1.0, model, grads);
    probe::tensor("joint", &(before - flat_weights(&joint)));
    Ok(())
}

probe::snippets! {
    defaults,
    aligned,
    groups,
    late,
    schedules,
    from_zero: error("Initial learning rate must be greater than 0"),
    clipping,
}
