//! Snippets of the chapter "The Rust that a PyTorch user needs".

use candle_book::inputs::formula;
use candle_core::{DType, Device, Result, Tensor};

/// The samples `[3, 4]`, the weight `[4, 4]` and the bias `[4]`.
fn inputs(device: &Device) -> Result<(Tensor, Tensor, Tensor)> {
    let (x, w) = (formula((3, 4), 1, device)?, formula((4, 4), 2, device)?);
    Ok((x, w, formula(4, 3, device)?))
}

#[cfg(false)]
fn moved(device: &Device) -> probe::Result {
    let (x, w, _) = inputs(device)?;
    // ANCHOR: moved
    let y = (x + x.matmul(&w)?.relu()?)?;
    // ANCHOR_END: moved
    Ok(())
}

fn borrowed(device: &Device) -> probe::Result {
    let (x, w, _) = inputs(device)?;
    // ANCHOR: borrowed
    let y = (&x + x.matmul(&w)?.relu()?)?;
    // ANCHOR_END: borrowed
    probe::tensor("y", &y);
    Ok(())
}

fn memory(device: &Device) -> probe::Result {
    let address = |t: &Tensor| std::ptr::from_ref(&*t.storage_and_layout().0);
    let fresh = || Tensor::ones(1024, DType::F32, device);

    let x = fresh()?;
    probe::value("clone_shares", address(&x.clone()) == address(&x));
    probe::value("copy_shares", address(&x.copy()?) == address(&x));
    probe::value("kept_reuses", address(&(&x * 2.0)?) == address(&x));
    let start = address(&x);
    probe::value("consumed_reuses", address(&(x * 2.0)?) == start);

    let x = fresh()?;
    x.clone().slice_set(&Tensor::zeros(1, DType::F32, device)?, 0, 0)?;
    probe::value("write_shows", x.get(0)?.to_scalar::<f32>()? == 0.0);
    Ok(())
}

#[cfg(false)]
fn no_question_mark(device: &Device) -> probe::Result {
    let (x, w, _) = inputs(device)?;
    // ANCHOR: no_question_mark
    let h = x.matmul(&w).relu();
    // ANCHOR_END: no_question_mark
    Ok(())
}

#[cfg(false)]
fn no_result(_: &Device) -> probe::Result {
    // ANCHOR: no_result
    fn block(x: &Tensor, w: &Tensor) -> Tensor {
        let h = x.matmul(w)?;
        h
    }
    // ANCHOR_END: no_result
    Ok(())
}

// ANCHOR: block
fn block(x: &Tensor, w: &Tensor) -> Result<Tensor> {
    let h = x.matmul(w)?.relu()?;
    x + h
}
// ANCHOR_END: block

fn handled(device: &Device) -> probe::Result {
    let (x, w, _) = inputs(device)?;
    // ANCHOR: handled
    for result in [block(&x, &w), block(&w, &x)] {
        match result {
            Ok(y) => println!("ok: {:?}", y.dims()),
            Err(error) => println!("error: {error}"),
        }
    }
    // ANCHOR_END: handled
    probe::tensor("y", &block(&x, &w)?);
    probe::attempt("swapped", || Ok(block(&w, &x)?));
    Ok(())
}

#[cfg(false)]
fn no_trait(device: &Device) -> probe::Result {
    let (x, w, _) = inputs(device)?;
    // ANCHOR: no_trait
    let layer = candle_nn::Linear::new(w.t()?, None);
    let h = layer.forward(&x)?.relu()?;
    // ANCHOR_END: no_trait
    Ok(())
}

fn with_trait(device: &Device) -> probe::Result {
    let (x, w, _) = inputs(device)?;
    // ANCHOR: with_trait
    use candle_core::Module;

    let layer = candle_nn::Linear::new(w.t()?, None);
    let y = (&x + layer.forward(&x)?.relu()?)?;
    // ANCHOR_END: with_trait
    probe::tensor("y", &y);
    Ok(())
}

fn mixed_ranks(device: &Device) -> probe::Result {
    let (x, w, b) = inputs(device)?;
    // ANCHOR: mixed_ranks
    let h = (x.matmul(&w)? + b)?.relu()?;
    // ANCHOR_END: mixed_ranks
    probe::tensor("h", &h);
    Ok(())
}

fn broadcast(device: &Device) -> probe::Result {
    let (x, w, b) = inputs(device)?;
    // ANCHOR: broadcast
    let h = x.matmul(&w)?.broadcast_add(&b)?.relu()?;
    let y = (x + h)?;
    let totals = y.sum(1)?;
    // ANCHOR_END: broadcast
    probe::tensor("y", &y);
    probe::tensor("totals", &totals);
    Ok(())
}

probe::snippets! {
    moved: compile_error(E0382),
    borrowed,
    memory,
    no_question_mark: compile_error(E0599),
    no_result: compile_error(E0277),
    handled,
    no_trait: compile_error(E0599),
    with_trait,
    mixed_ranks: error("shape mismatch in add"),
    broadcast,
}
