//! Snippets of the chapter "Loss functions".

use candle_book::inputs::formula;
use candle_book::losses::{CrossEntropy, Reduction, bce_with_logits};
use candle_book::mlp::{labels, samples, trainable_mlp};
use candle_core::{Device, Result, Tensor, Var};
use candle_nn::{Module, loss};

/// The main line's logits, as a leaf.
fn logits(device: &Device) -> Result<Var> {
    Var::from_tensor(&trainable_mlp(device)?.0.forward(&samples(device)?)?.detach())
}

/// Emits a loss as `<name>/loss`, and the gradient of its sum as `<name>/grad`.
fn emit(name: &str, loss: &Tensor, leaf: &Var) -> probe::Result {
    probe::tensor(&format!("{name}/loss"), loss);
    let grads = loss.sum_all()?.backward()?;
    probe::tensor(&format!("{name}/grad"), grads.get(leaf).ok_or("no gradient")?);
    Ok(())
}

fn built_in(device: &Device) -> probe::Result {
    let (logits, y) = (logits(device)?, labels(device)?);
    // ANCHOR: plain
    let loss = candle_nn::loss::cross_entropy(&logits, &y)?;
    // ANCHOR_END: plain
    emit("plain", &loss, &logits)?;
    emit("large", &loss::cross_entropy(&logits.affine(1024.0, 0.0)?, &y)?, &logits)?;

    // ANCHOR: sentinel
    let padded = Tensor::new(&[0, 2, 1, u32::MAX], device)?;
    let loss = candle_nn::loss::cross_entropy(&logits, &padded)?;
    // ANCHOR_END: sentinel
    emit("sentinel", &loss, &logits)
}

fn negative_label(device: &Device) -> probe::Result {
    let logits = logits(device)?;
    // ANCHOR: negative_label
    let padded = Tensor::new(&[0i64, 2, 1, -100], device)?;
    candle_nn::loss::cross_entropy(&logits, &padded)?;
    // ANCHOR_END: negative_label
    Ok(())
}

fn options(device: &Device) -> probe::Result {
    let (logits, y) = (logits(device)?, labels(device)?);
    let padded = Tensor::new(&[0i64, 2, 1, -100], device)?;
    // ANCHOR: options
    let all = CrossEntropy {
        weight: Some(Tensor::new(&[1f32, 2.0, 0.5], device)?),
        label_smoothing: 0.1,
        ..Default::default()
    };
    let loss = all.forward(&logits, &padded)?;
    // ANCHOR_END: options
    emit("all", &loss, &logits)?;

    let plain = CrossEntropy::default;
    let with_zero = Some(Tensor::new(&[1f32, 0.0, 0.5], device)?);
    let cases = [
        ("padded", plain(), &padded),
        ("pad_class", CrossEntropy { ignore_index: 2, ..plain() }, &y),
        ("weight", CrossEntropy { weight: all.weight.clone(), ..plain() }, &y),
        ("zero_weight", CrossEntropy { weight: with_zero, ..plain() }, &y),
        ("smoothing", CrossEntropy { label_smoothing: 0.1, ..plain() }, &y),
        ("both", all.clone(), &y),
        ("sum", CrossEntropy { reduction: Reduction::Sum, ..all.clone() }, &padded),
        ("none", CrossEntropy { reduction: Reduction::None, ..all }, &padded),
        ("empty", plain(), &Tensor::new(&[-100i64; 4], device)?),
    ];
    for (name, criterion, labels) in cases {
        emit(name, &criterion.forward(&logits, labels)?, &logits)?;
    }
    Ok(())
}

fn binary(device: &Device) -> probe::Result {
    let sweep: Vec<f32> = (-40..=100).map(|i| i as f32 / 4.0).collect();
    let sweep = Var::new(sweep, device)?;
    for target in [0, 1] {
        let targets = Tensor::full(target as f32, sweep.shape(), device)?;
        // The built-in loss only gives a mean, so it gets one logit at a time.
        let each = (0..sweep.elem_count()).map(|i| {
            loss::binary_cross_entropy_with_logit(&sweep.get(i)?, &targets.get(i)?)
        });
        let built_in = Tensor::stack(&each.collect::<Result<Vec<_>>>()?, 0)?;
        emit(&format!("built_in/{target}"), &built_in, &sweep)?;
        let stable = bce_with_logits(&sweep, &targets, None)?;
        emit(&format!("book/{target}"), &stable, &sweep)?;
    }

    let logits = logits(device)?;
    let soft = (formula((4, 3), 6, device)? + 0.5)?;
    let pos_weight = Tensor::new(&[1f32, 2.0, 0.5], device)?;
    emit("soft", &bce_with_logits(&logits, &soft, Some(&pos_weight))?, &logits)?;

    let x = Var::new(&[0f32], device)?;
    let textbook = (x.relu()? + (x.abs()?.neg()?.exp()? + 1.0)?.log()?)?;
    emit("textbook", &textbook, &x)
}

fn regression(device: &Device) -> probe::Result {
    let predictions = Var::new(&[[1f32], [2.0], [3.0], [4.0]], device)?;
    let targets = Tensor::new(&[1f32, 2.0, 3.0, 4.0], device)?;
    probe::attempt("mismatched", || Ok(loss::mse(&predictions, &targets)?));
    let column = targets.unsqueeze(1)?;
    emit("column", &loss::mse(&predictions, &column)?, &predictions)?;
    emit("off", &loss::mse(&predictions, &column.sqr()?)?, &predictions)
}

probe::snippets! {
    built_in,
    negative_label: error("invalid index"),
    options,
    binary,
    regression,
}
