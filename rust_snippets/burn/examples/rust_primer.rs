//! Snippets of the chapter "The Rust that a PyTorch user needs".

use burn::tensor::activation::relu;
use burn::tensor::{Device, Tensor};
use burn_book::inputs::formula;

/// The samples `[3, 4]`, the weight `[4, 4]` and the bias `[4]`.
fn inputs(device: &Device) -> (Tensor<2>, Tensor<2>, Tensor<1>) {
    (formula([3, 4], 1, device), formula([4, 4], 2, device), formula([4], 3, device))
}

#[cfg(false)]
fn moved(device: &Device) -> probe::Result {
    let (x, w, _) = inputs(device);
    // ANCHOR: moved
    let h = relu(x.matmul(w));
    let y = x + h;
    // ANCHOR_END: moved
    Ok(())
}

fn cloned(device: &Device) -> probe::Result {
    let (x, w, _) = inputs(device);
    // ANCHOR: cloned
    let h = relu(x.clone().matmul(w));
    let y = x + h;
    // ANCHOR_END: cloned
    probe::tensor("y", &y);
    Ok(())
}

#[cfg(false)]
fn clone_too_late(device: &Device) -> probe::Result {
    let (x, w, _) = inputs(device);
    // ANCHOR: clone_too_late
    let y = x + relu(x.clone().matmul(w));
    // ANCHOR_END: clone_too_late
    Ok(())
}

fn clone_first(device: &Device) -> probe::Result {
    let (x, w, _) = inputs(device);
    // ANCHOR: clone_first
    let y = x.clone() + relu(x.matmul(w));
    // ANCHOR_END: clone_first
    probe::tensor("y", &y);
    Ok(())
}

fn memory(device: &Device) -> probe::Result {
    let address = |t: Tensor<1>| t.into_data().as_bytes().as_ptr();
    let fresh = || {
        let data = burn::tensor::TensorData::new(vec![1.0f32; 1024], [1024]);
        (data.as_bytes().as_ptr(), Tensor::<1>::from_data(data, device))
    };

    let (start, x) = fresh();
    let kept = x.clone();
    drop(x);
    probe::value("clone_shares", address(kept) == start);

    let (start, x) = fresh();
    probe::value("consumed_reuses", address(x * 2.0) == start);

    let (start, x) = fresh();
    probe::value("kept_reuses", address(x.clone() * 2.0) == start);

    let zero = Tensor::zeros([1], device);
    let written = x.clone().slice_assign(0..1, zero);
    assert_eq!(written.slice(0..1).into_scalar::<f32>(), 0.0);
    probe::value("write_shows", x.slice(0..1).into_scalar::<f32>() == 0.0);
    Ok(())
}

fn mismatch(device: &Device) -> probe::Result {
    let (x, w, _) = inputs(device);
    // ANCHOR: mismatch
    w.matmul(x);
    // ANCHOR_END: mismatch
    Ok(())
}

#[cfg(false)]
fn no_trait(device: &Device) -> probe::Result {
    // ANCHOR: no_trait
    let layer = burn::nn::LinearConfig::new(4, 4).init(device);
    println!("{}", layer.num_params());
    // ANCHOR_END: no_trait
    Ok(())
}

fn with_trait(device: &Device) -> probe::Result {
    // ANCHOR: with_trait
    use burn::prelude::*;

    let layer = burn::nn::LinearConfig::new(4, 4).init(device);
    println!("{}", layer.num_params());
    // ANCHOR_END: with_trait
    probe::value("params", layer.num_params());
    Ok(())
}

#[cfg(false)]
fn relu_method(device: &Device) -> probe::Result {
    let (x, w, _) = inputs(device);
    // ANCHOR: relu_method
    let h = x.matmul(w).relu();
    // ANCHOR_END: relu_method
    Ok(())
}

#[cfg(false)]
fn mixed_ranks(device: &Device) -> probe::Result {
    let (x, w, b) = inputs(device);
    let h = relu(x.clone().matmul(w).add(b));
    Ok(())
}

#[cfg(false)]
fn mixed_ranks_operator(device: &Device) -> probe::Result {
    let (x, w, b) = inputs(device);
    // ANCHOR: mixed_ranks_operator
    let h = relu(x.clone().matmul(w) + b);
    // ANCHOR_END: mixed_ranks_operator
    Ok(())
}

fn same_ranks(device: &Device) -> probe::Result {
    let (x, w, b) = inputs(device);
    // ANCHOR: same_ranks
    let h = relu(x.clone().matmul(w) + b.unsqueeze::<2>());
    let y = x + h;
    // ANCHOR_END: same_ranks
    probe::tensor("y", &y);
    Ok(())
}

#[cfg(false)]
fn unknown_rank(device: &Device) -> probe::Result {
    let (x, w, b) = inputs(device);
    let y = x.clone() + relu(x.matmul(w) + b.unsqueeze::<2>());
    // ANCHOR: unknown_rank
    let totals = y.sum_dim(1).squeeze_dim(1);
    // ANCHOR_END: unknown_rank
    Ok(())
}

fn known_rank(device: &Device) -> probe::Result {
    let (x, w, b) = inputs(device);
    let y = x.clone() + relu(x.matmul(w) + b.unsqueeze::<2>());
    probe::value("kept", y.clone().sum_dim(1).dims());
    probe::attempt("miscounted", || Ok(y.clone().sum_dim(1).squeeze_dim::<2>(1)));
    // ANCHOR: known_rank
    let totals: Tensor<1> = y.sum_dim(1).squeeze_dim(1);
    // ANCHOR_END: known_rank
    probe::tensor("totals", &totals);
    Ok(())
}

probe::snippets! {
    moved: compile_error(E0382),
    cloned,
    clone_too_late: compile_error(E0382),
    clone_first,
    memory,
    mismatch: panic("Matmul"),
    no_trait: compile_error(E0599),
    with_trait,
    relu_method: compile_error(E0624),
    mixed_ranks: compile_error(E0308),
    mixed_ranks_operator: compile_error(E0277),
    same_ranks,
    unknown_rank: compile_error(E0284),
    known_rank,
}
