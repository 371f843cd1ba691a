//! Snippets of the chapter "Training a convolutional network".

use candle_book::datasets::digits::{self, Digits};
use candle_book::inputs::formula;
use candle_book::optim::{Optimizer, Sgd};
use candle_book::pool;
use candle_book::schedule::step_decay;
use candle_core::{DType, Device, ModuleT, Result, Tensor};
use candle_nn::loss::cross_entropy;
use candle_nn::{
    BatchNorm, Conv2d, Conv2dConfig, Linear, VarBuilder, VarMap, batch_norm,
    conv2d_no_bias, linear_no_bias,
};

// ANCHOR: model
type Pool = fn(&Tensor) -> Result<Tensor>;

struct Cnn {
    blocks: [(Conv2d, BatchNorm); 2],
    fc: Linear,
    pool: Pool,
}

impl ModuleT for Cnn {
    fn forward_t(&self, x: &Tensor, train: bool) -> Result<Tensor> {
        let mut x = x.clone();
        for (conv, norm) in &self.blocks {
            x = (self.pool)(&x.apply(conv)?.apply_t(norm, train)?.relu()?)?;
        }
        x.flatten_from(1)?.apply(&self.fc)
    }
}
// ANCHOR_END: model

// ANCHOR: init
fn fixed_cnn(pool: Pool, device: &Device) -> Result<(Cnn, VarMap)> {
    let mut vars = VarMap::new();
    let vb = VarBuilder::from_varmap(&vars, DType::F32, device);
    let block = |c_in, c_out, vb: VarBuilder| -> Result<_> {
        let config = Conv2dConfig { padding: 1, ..Default::default() };
        let conv = conv2d_no_bias(c_in, c_out, 3, config, vb.pp("conv"))?;
        Ok((conv, batch_norm(c_out, 1e-5, vb.pp("norm"))?))
    };
    let blocks = [block(1, 16, vb.pp("0"))?, block(16, 32, vb.pp("1"))?];
    let fc = linear_no_bias(128, 10, vb.pp("fc"))?;
    vars.set_one("0.conv.weight", (formula((16, 1, 3, 3), 1, device)? / 2.0)?)?;
    vars.set_one("1.conv.weight", (formula((32, 16, 3, 3), 2, device)? / 8.0)?)?;
    vars.set_one("fc.weight", (formula((10, 128), 3, device)? / 8.0)?)?;
    Ok((Cnn { blocks, fc, pool }, vars))
}
// ANCHOR_END: init

// ANCHOR: data
/// The training batches, and the held-out images.
fn data(device: &Device) -> Result<(Vec<Digits>, Digits)> {
    let all = digits::read(probe::dataset("digits/digits.csv"), device)?;
    let (held, kept): (Vec<_>, Vec<_>) =
        (0..all.labels.dim(0)?).partition(|row| row % 5 == 4);
    let batches = kept.chunks(32).map(|rows| all.select(rows));
    Ok((batches.collect::<Result<_>>()?, all.select(&held)?))
}
// ANCHOR_END: data

fn train(pool: Pool, device: &Device) -> Result<Cnn> {
    let (batches, held_out) = data(device)?;
    let (mut losses, mut logits) = (Vec::new(), Vec::new());
    // ANCHOR: train
    let (model, vars) = fixed_cnn(pool, device)?;
    let mut optimizer = Optimizer::new(&vars, Sgd::with_momentum(0.9))?;
    for epoch in 0..8 {
        let lr = step_decay(0.02, 6, 0.1, epoch);
        for batch in &batches {
            let output = model.forward_t(&batch.images, true)?;
            let loss = cross_entropy(&output, &batch.labels)?;
            optimizer.step(lr, &loss.backward()?)?;
            losses.push(loss.to_scalar::<f32>()?);
        }
        logits.push(model.forward_t(&held_out.images, false)?.detach());
    }
    // ANCHOR_END: train
    probe::tensor("losses", &Tensor::new(losses, device)?);
    probe::tensor(
        "guesses",
        &Tensor::stack(&logits, 0)?.argmax(2)?.to_dtype(DType::U8)?,
    );
    probe::tensor("logits", &logits[7]);
    Ok(model)
}

fn first_batch(pool: Pool, device: &Device) -> probe::Result {
    let (model, _) = fixed_cnn(pool, device)?;
    let batch = &data(device)?.0[0];
    let loss = cross_entropy(&model.forward_t(&batch.images, true)?, &batch.labels)?;
    let grads = loss.backward()?;
    let [(conv1, _), (conv2, norm)] = &model.blocks;
    for (name, weight) in [
        ("conv1", conv1.weight()),
        ("conv2", conv2.weight()),
        ("fc", model.fc.weight()),
    ] {
        probe::tensor(name, grads.get(weight).ok_or("no gradient")?);
    }
    probe::tensor("running_var", norm.running_var());
    Ok(())
}

fn stock(device: &Device) -> probe::Result {
    // ANCHOR: stock
    let pool: Pool = |x| x.max_pool2d(2);
    // ANCHOR_END: stock
    first_batch(pool, device)?;
    train(pool, device)?;
    Ok(())
}

fn mended(device: &Device) -> probe::Result {
    // ANCHOR: mended
    let pool: Pool = |x| pool::max_pool2d(x, 2, 2, 0); // kernel, stride, padding
    // ANCHOR_END: mended
    first_batch(pool, device)?;
    let model = train(pool, device)?;
    let images = data(device)?.1.images;
    for (name, train) in [("alone", false), ("alone_training", true)] {
        let one = |at| model.forward_t(&images.narrow(0, at, 1)?, train);
        let logits = (0..images.dim(0)?).map(one).collect::<Result<Vec<_>>>()?;
        probe::tensor(name, &Tensor::cat(&logits, 0)?);
    }
    probe::tensor("afterwards", &model.forward_t(&images, false)?);
    Ok(())
}

probe::snippets! {
    stock,
    mended,
}
