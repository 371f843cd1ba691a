//! Snippets of the chapter "Parameters, registration and traversal".

use burn::module::{ModuleMapper, Param, RunningState};
use burn::nn::{BatchNormConfig, DropoutConfig, Linear, LinearConfig};
use burn::optim::{GradientsParams, SgdConfig};
use burn::prelude::*;
use burn_book::copy::trainable_copy;
use burn_book::inputs::formula;
use burn_book::mlp::{Mlp, MlpConfig, fixed_mlp, samples};

// ANCHOR: step
fn sgd_step<M: Module>(model: M, loss: Tensor<1>) -> M {
    let grads = GradientsParams::from_grads(loss.backward(), &model);
    SgdConfig::new().init().step(0.25, model, grads)
}
// ANCHOR_END: step

type Weight = Param<Tensor<1>>;

/// Makes a leaf of each parameter's tensor, and leaves its frozen setting as it is.
struct Mark;

impl ModuleMapper for Mark {
    fn map_float<const D: usize>(&mut self, p: Param<Tensor<D>>) -> Param<Tensor<D>> {
        p.map(Tensor::require_grad)
    }
}

// ANCHOR: audit
/// `wrap` makes the holder of `b` from `a` and a value; `read` gets `b` back.
fn audit<B: Module>(
    name: &str,
    wrap: impl Fn(&Weight, Tensor<1>) -> B,
    read: impl Fn(&B) -> Tensor<1>,
) -> probe::Result {
    let device = Device::flex().autodiff();
    let build = |value: f32, leaf: bool| {
        let a = Param::from_data([value], &device);
        let b = wrap(&a, Tensor::from_data([value], &device).set_require_grad(leaf));
        (a, b)
    };

    let model = build(1.0, false);
    probe::value(&format!("{name}.count"), model.num_params());
    let loss = model.0.val() + read(&model.1) * 2.0;
    let model = sgd_step(model, loss);
    probe::tensor(&format!("{name}.a"), &model.0.val());
    probe::tensor(&format!("{name}.b"), &read(&model.1));

    let file = format!("{name}.bpk");
    model.save_file(&file)?;
    let loaded = build(9.0, false).try_load_file(&file)?;
    probe::tensor(&format!("{name}.loaded"), &read(&loaded.1));

    let mut model = build(1.0, true);
    if !read(&model.1).is_require_grad() {
        model = model.map(&mut Mark);
    }
    assert!(read(&model.1).is_require_grad(), "b is a leaf before the move");
    let moved = !read(&model.to_device(&device).1).is_require_grad();
    probe::value(&format!("{name}.moved"), moved);
    Ok(())
}
// ANCHOR_END: audit

fn pitfalls(_: &Device) -> probe::Result {
    // ANCHOR: pitfalls
    #[derive(Module, Debug)]
    struct Skipped {
        #[module(skip)]
        inner: Vec<Weight>,
    }

    let param = Param::from_tensor;
    audit("plain", |_, b| param(b), |b| b.val())?;
    audit("list", |_, b| vec![param(b)], |b| b[0].val())?;
    audit("bare", |_, b| b, |b| b.clone())?;
    audit("buffer", |_, b| RunningState::new(b), |b| b.value())?;
    audit("skipped", |_, b| Skipped { inner: vec![param(b)] }, |b| b.inner[0].val())?;
    audit("tied", |a, _| a.clone(), |b| b.val())?;
    audit("frozen", |_, b| param(b).set_require_grad(false), |b| b.val())?;
    // ANCHOR_END: pitfalls
    Ok(())
}

#[cfg(false)]
fn dict(_: &Device) -> probe::Result {
    #[derive(Module, Debug)]
    struct Model {
        a: Weight,
        b: std::collections::HashMap<String, Weight>,
    }
    Ok(())
}

#[cfg(false)]
fn repeated(_: &Device) -> probe::Result {
    struct Model {
        a: Weight,
        a: Weight,
    }
    Ok(())
}

/// A `Linear(4, 4)` without bias, on an autodiff device.
fn square_layer() -> Linear {
    let weight = formula([4, 4], 1, &Device::flex().autodiff()).transpose();
    Linear { weight: Param::from_tensor(weight), bias: None }
}

/// Trains two layers to give their input back, and emits their weights at each step.
fn train<M: Module>(mut model: M, layers: impl Fn(&M) -> [&Linear; 2]) {
    let x = samples(&Device::flex().autodiff());
    let mut history = Vec::new();
    for _ in 0..20 {
        let [first, second] = layers(&model);
        let weights = [first, second].map(|l| l.weight.val().inner().transpose());
        history.push(Tensor::stack::<3>(weights.to_vec(), 0));
        let y = second.forward(first.forward(x.clone()).tanh());
        model = sgd_step(model, (y - x.clone()).square().sum() / 4.0);
    }
    probe::tensor("weights", &Tensor::stack::<4>(history, 0));
}

fn cloned(_: &Device) -> probe::Result {
    let layer = square_layer();
    // ANCHOR: cloned
    let model = vec![layer.clone(), layer];
    let same_id = model[0].weight.id == model[1].weight.id;
    println!("{} params, same id: {same_id}", model.num_params());
    train(model, |model| [&model[0], &model[1]]);
    // ANCHOR_END: cloned
    probe::value("same_id", same_id);
    Ok(())
}

fn used_twice(_: &Device) -> probe::Result {
    let layer = square_layer();
    // ANCHOR: used_twice
    train(layer, |layer| [layer, layer]);
    // ANCHOR_END: used_twice
    Ok(())
}

fn copied(_: &Device) -> probe::Result {
    let layer = square_layer();
    // ANCHOR: copied
    let model = vec![trainable_copy(&layer), layer];
    train(model, |model| [&model[0], &model[1]]);
    // ANCHOR_END: copied
    Ok(())
}

fn moves(_: &Device) -> probe::Result {
    let device = Device::flex().autodiff();
    device.seed(1);
    let values = |Mlp { fc1, fc2 }: &Mlp| {
        let bias =
            |layer: &Linear| layer.bias.as_ref().expect("on by default").to_data();
        [fc1.weight.to_data(), bias(fc1), fc2.weight.to_data(), bias(fc2)]
    };
    // ANCHOR: moves
    let fresh = || MlpConfig::new(4, 3).init(&device);
    let loaded = || fresh().load_record(fixed_mlp(&device).into_record());
    let printed = fresh();
    println!("{printed}");
    let models = [
        ("fresh", fresh().to_device(&device)),
        ("printed", printed.to_device(&device)),
        ("loaded", loaded().to_device(&device)),
        ("forked", loaded().fork(&device)),
    ];
    // ANCHOR_END: moves
    for (name, model) in models {
        let before = values(&model);
        let loss = model.forward(samples(&device)).square().mean();
        let model = sgd_step(model, loss);
        let changed =
            before.into_iter().zip(values(&model)).map(|(old, new)| old != new);
        probe::value(name, changed.collect::<Vec<_>>());
        if name == "forked" {
            probe::tensor("logits", &model.forward(samples(&device)));
        }
    }
    Ok(())
}

fn snapshot(_: &Device) -> probe::Result {
    let device = Device::flex().autodiff();
    // ANCHOR: snapshot
    let mut norm = BatchNormConfig::new(4).init(&device);
    let best = norm.clone();
    let safe = norm.valid();
    for _ in 0..3 {
        let loss = norm.forward(samples(&device)).square().mean();
        norm = sgd_step(norm, loss);
    }
    // ANCHOR_END: snapshot
    for (name, layer) in [("norm", &norm), ("best", &best), ("safe", &safe)] {
        probe::tensor(&format!("{name}.weight"), &layer.gamma.val());
        probe::tensor(&format!("{name}.mean"), &layer.running_mean.value_sync());
    }
    probe::value("count", norm.num_params());
    Ok(())
}

fn side_effects(_: &Device) -> probe::Result {
    let device = Device::flex().autodiff();

    let trained = BatchNormConfig::new(4).init(&device);
    trained.forward(samples(&device));
    let original = BatchNormConfig::new(4).init(&device);
    let _ = original.clone().load_record(trained.valid().into_record());
    let mean = original.running_mean.value().abs().sum().into_scalar::<f32>();
    probe::value("load", mean != 0.0);

    let original = LinearConfig::new(4, 8).init(&device);
    let _ = original.weight.clone().set_require_grad(false);
    probe::value("freeze_lazy", !original.weight.is_require_grad());

    let original = square_layer();
    let _ = original.weight.clone().set_require_grad(false);
    probe::value("freeze", !original.weight.is_require_grad());

    let original = DropoutConfig::new(0.5).init();
    let ones = Tensor::<1>::ones([256], &device);
    let _ = original.valid();
    probe::value("eval", original.forward(ones.clone()).to_data() == ones.to_data());
    Ok(())
}

probe::snippets! {
    pitfalls,
    dict: compile_error(E0277),
    repeated: compile_error(E0124),
    cloned,
    used_twice,
    copied,
    moves,
    snapshot,
    side_effects,
}
