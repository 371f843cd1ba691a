//! Snippets of the chapter "Loss functions".

use burn::nn::loss::{BinaryCrossEntropyLossConfig, CrossEntropyLossConfig, MseLoss};
use burn::prelude::*;
use burn::tensor::activation::{relu, sigmoid};
use burn_book::inputs::formula;
use burn_book::losses::{CrossEntropy, Reduction, bce_with_logits, mse};
use burn_book::mlp::{fixed_mlp, labels, samples};

/// The main line's logits, as a leaf.
fn logits(device: &Device) -> Tensor<2> {
    fixed_mlp(device).forward(samples(device)).autodiff().require_grad()
}

/// Emits a loss as `<name>/loss`, and the gradient of its sum as `<name>/grad`.
fn emit<const L: usize, const D: usize>(name: &str, loss: Tensor<L>, leaf: &Tensor<D>) {
    probe::tensor(&format!("{name}/loss"), &loss);
    let grad = leaf.grad(&loss.sum().backward()).expect("the loss reads the leaf");
    probe::tensor(&format!("{name}/grad"), &grad);
}

fn built_in(device: &Device) -> probe::Result {
    let (logits, y) = (logits(device), labels(device));
    // ANCHOR: plain
    let criterion = CrossEntropyLossConfig::new().init(device);
    let loss = criterion.forward(logits.clone(), y.clone());
    // ANCHOR_END: plain
    emit("plain", loss, &logits);
    emit("large", criterion.forward(logits.clone() * 1024.0, y.clone()), &logits);

    let padded = Tensor::<1, Int>::from_data([0, 2, 1, -100], device);
    // ANCHOR: clamped
    let config = CrossEntropyLossConfig::new().with_pad_tokens(Some(vec![0]));
    let loss = config.init(device).forward(logits.clone(), padded.clamp_min(0));
    // ANCHOR_END: clamped
    emit("clamped", loss, &logits);

    let plain = CrossEntropyLossConfig::new;
    let weighted = plain().with_weights(Some(vec![1.0, 2.0, 0.5]));
    let cases = [
        ("pad_class", plain().with_pad_tokens(Some(vec![2]))),
        ("weight", weighted.clone()),
        ("smoothing", plain().with_smoothing(Some(0.1))),
        ("both", weighted.with_smoothing(Some(0.1))),
    ];
    for (name, config) in cases {
        emit(name, config.init(device).forward(logits.clone(), y.clone()), &logits);
    }
    probe::attempt("zero_weight", || {
        let config = plain().with_weights(Some(vec![1.0, 0.0, 0.5]));
        Ok(config.init(device).forward(logits, y))
    });
    Ok(())
}

fn negative_label(device: &Device) -> probe::Result {
    let logits = logits(device);
    // ANCHOR: negative_label
    let padded = Tensor::from_data([0, 2, 1, -100], device);
    let pad = Some(vec![-100_i64 as usize]);
    let criterion = CrossEntropyLossConfig::new().with_pad_tokens(pad).init(device);
    criterion.forward(logits, padded);
    // ANCHOR_END: negative_label
    Ok(())
}

fn options(device: &Device) -> probe::Result {
    let (logits, y) = (logits(device), labels(device));
    let padded = Tensor::from_data([0, 2, 1, -100], device);
    let weight = Some(Tensor::from_floats([1.0, 2.0, 0.5], device));
    let with_zero = Some(Tensor::from_floats([1.0, 0.0, 0.5], device));
    let plain = CrossEntropy::default;
    let all = CrossEntropy { weight: weight.clone(), label_smoothing: 0.1, ..plain() };
    let cases = [
        ("all", all.clone(), &padded),
        ("padded", plain(), &padded),
        ("pad_class", CrossEntropy { ignore_index: 2, ..plain() }, &y),
        ("weight", CrossEntropy { weight, ..plain() }, &y),
        ("zero_weight", CrossEntropy { weight: with_zero, ..plain() }, &y),
        ("smoothing", CrossEntropy { label_smoothing: 0.1, ..plain() }, &y),
        ("both", all.clone(), &y),
        ("sum", CrossEntropy { reduction: Reduction::Sum, ..all.clone() }, &padded),
        ("none", CrossEntropy { reduction: Reduction::None, ..all }, &padded),
        ("empty", plain(), &Tensor::from_data([-100; 4], device)),
    ];
    for (name, criterion, labels) in cases {
        emit(name, criterion.forward(logits.clone(), labels.clone()), &logits);
    }
    Ok(())
}

fn binary(device: &Device) -> probe::Result {
    let leaf = |values: &[f32]| {
        Tensor::<1>::from_floats(values, device).autodiff().require_grad()
    };
    // ANCHOR: configs
    let by_default = BinaryCrossEntropyLossConfig::new().init(device);
    let on_logits = BinaryCrossEntropyLossConfig::new().with_logits(true).init(device);
    // ANCHOR_END: configs
    let (half, one) = (leaf(&[0.5]), Tensor::<1, Int>::from_data([1], device));
    probe::tensor("half/default", &by_default.forward(half.clone(), one.clone()));
    probe::tensor("half/logits", &on_logits.forward(half, one.clone()));
    probe::tensor("two/default", &by_default.forward(leaf(&[2.0]), one));

    let sweep = leaf(&(-40..=100).map(|i| i as f32 / 4.0).collect::<Vec<_>>());
    for target in [0, 1] {
        // The built-in loss only gives a mean, so it gets one logit at a time.
        let label = || Tensor::<1, Int>::from_data([target], device);
        let each = |loss: &dyn Fn(Tensor<1>) -> Tensor<1>| {
            Tensor::cat(sweep.clone().split(1, 0).into_iter().map(loss).collect(), 0)
        };
        let built_in = each(&|x| on_logits.forward(x, label()));
        emit(&format!("built_in/{target}"), built_in, &sweep);
        let two_steps = each(&|x| by_default.forward(sigmoid(x), label()));
        emit(&format!("sigmoid/{target}"), two_steps, &sweep);
        let targets = Tensor::full(sweep.dims(), target, device);
        let stable = bce_with_logits(sweep.clone(), targets, None);
        emit(&format!("book/{target}"), stable, &sweep);
    }

    let (logits, soft) = (logits(device), formula([4, 3], 6, device) + 0.5);
    let pos_weight = Tensor::from_floats([1.0, 2.0, 0.5], device);
    emit("soft", bce_with_logits(logits.clone(), soft, Some(pos_weight)), &logits);

    let x = leaf(&[0.0]);
    emit("textbook", relu(x.clone()) + x.clone().abs().neg().exp().log1p(), &x);
    Ok(())
}

#[cfg(false)]
fn ranks(device: &Device) -> probe::Result {
    use burn::nn::loss::Reduction::Mean;
    let predictions = Tensor::<2>::from_floats([[1.0], [2.0], [3.0], [4.0]], device);
    let targets = Tensor::<1>::from_floats([1.0, 2.0, 3.0, 4.0], device);
    MseLoss::new().forward(predictions, targets, Mean);
    Ok(())
}

fn regression(device: &Device) -> probe::Result {
    use burn::nn::loss::Reduction::Mean;
    let predictions = Tensor::<2>::from_floats([[1.0], [2.0], [3.0], [4.0]], device);
    let predictions = predictions.autodiff().require_grad();
    let targets = Tensor::<1>::from_floats([1.0, 2.0, 3.0, 4.0], device);
    // ANCHOR: regression
    let row: Tensor<2> = targets.clone().unsqueeze();
    let loss = MseLoss::new().forward(predictions.clone(), row.clone(), Mean);
    println!("{:?}, loss = {}", row.dims(), loss.clone().into_scalar::<f32>());
    // ANCHOR_END: regression
    emit("row", loss, &predictions);
    probe::attempt("checked", || Ok(mse(predictions.clone(), row)));
    let column: Tensor<2> = targets.unsqueeze_dim(1);
    emit("column", mse(predictions.clone(), column.clone()), &predictions);
    emit("off", mse(predictions.clone(), column.square()), &predictions);
    Ok(())
}

probe::snippets! {
    built_in,
    negative_label: panic("out of bounds"),
    options,
    binary,
    ranks: compile_error(E0308),
    regression,
}
