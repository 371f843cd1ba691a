//! Snippets of the chapter "Indexing, slices and views".

use burn::prelude::*;
use burn::tensor::DType;
use burn::tensor::IndexingUpdateOp::{Add, Assign};
use burn::tensor::activation::softmax;
use burn_book::mlp::{fixed_mlp, labels, samples};

fn grid(device: &Device) -> Tensor<2> {
    Tensor::arange(0..12, device).float().reshape([3, 4])
}

fn slices(device: &Device) -> probe::Result {
    // ANCHOR: slices
    let x = || grid(device);
    probe::attempt("x[1]", || Ok(x().slice(s![1])));
    probe::attempt("x[:, 1:3]", || Ok(x().slice(s![.., 1..3])));
    probe::attempt("x[:, -1]", || Ok(x().slice(s![.., -1])));
    probe::attempt("x[:, ::2]", || Ok(x().slice(s![.., ..;2])));
    probe::attempt("x[2:5]", || Ok(x().slice(s![2..5])));
    probe::attempt("x[5]", || Ok(x().slice(s![5])));
    // ANCHOR_END: slices
    // ANCHOR: select_dim
    let row: Tensor<1> = x().select_dim(0, 1);
    // ANCHOR_END: select_dim
    probe::tensor("row", &row);
    probe::attempt("row 5", || Ok(x().select_dim::<1>(0, 5)));
    probe::attempt("narrow", || Ok(x().narrow(0, 2, 3)));
    probe::tensor("sum of x[5]", &x().slice(s![5]).sum());
    probe::tensor("x[5] = -1", &x().slice_fill(s![5], -1.0));
    Ok(())
}

fn picked(device: &Device) -> probe::Result {
    let logits = fixed_mlp(device).forward(samples(device));
    let labels = labels(device);
    let rows = Tensor::arange(0..4, device);
    let crossed = logits.clone().select(0, rows).select(1, labels.clone());
    probe::tensor("crossed", &crossed);
    // ANCHOR: picked
    let picked: Tensor<1> = logits.gather(1, labels.unsqueeze_dim(1)).squeeze_dim(1);
    // ANCHOR_END: picked
    probe::tensor("picked", &picked);
    Ok(())
}

fn lookups(device: &Device) -> probe::Result {
    // ANCHOR: lookups
    let ids = |ids: &[i32]| Tensor::<1, Int>::from_data(ids, device);
    let v = || Tensor::<1>::from_data([10.0, 20.0, 30.0], device);
    let new = || Tensor::<1>::from_data([1.0, 2.0], device);
    probe::attempt("select", || Ok(v().select(0, ids(&[2, 0]))));
    probe::attempt("scatter", || Ok(v().scatter(0, ids(&[2, 0]), new(), Assign)));
    probe::attempt("scatter_add", || Ok(v().scatter(0, ids(&[1, 1]), new(), Add)));
    probe::attempt("negative", || Ok(v().select(0, ids(&[-1]))));

    let lut = Tensor::arange(0..256, device).float();
    let pixels = Tensor::from_data([254, 255], (device, DType::U8));
    probe::attempt("u8", || Ok(lut.select(0, pixels)));

    let cube = grid(device).reshape([2, 2, 3]);
    probe::attempt("small", || Ok(cube.gather(0, Tensor::zeros([1, 2, 2], device))));
    // ANCHOR_END: lookups
    Ok(())
}

fn masks(device: &Device) -> probe::Result {
    // ANCHOR: mask_where
    let scores = Tensor::<2>::zeros([4, 4], device);
    let hidden = Tensor::full([4, 4], -1e9, device);
    let keep = scores.ones_like().tril(0).greater_scalar(0);
    let in_order = scores.clone().mask_where(keep.clone(), hidden.clone());
    let swapped = hidden.mask_where(keep, scores.clone());
    // ANCHOR_END: mask_where
    // ANCHOR: tril_mask
    let tril = Tensor::<2, Bool>::tril_mask([4, 4], 0, device);
    let negated = scores.clone().mask_fill(!tril.clone(), -1e9);
    let plain = scores.mask_fill(tril.clone(), -1e9);
    // ANCHOR_END: tril_mask
    probe::tensor("tril", &tril);
    probe::tensor("in_order", &softmax(in_order, 1));
    probe::tensor("swapped", &softmax(swapped, 1));
    probe::tensor("negated", &softmax(negated, 1));
    probe::tensor("plain", &softmax(plain, 1));
    // ANCHOR: mask_select
    let large = grid(device).mask_select(grid(device).greater_scalar(8));
    // ANCHOR_END: mask_select
    probe::tensor("large", &large);
    Ok(())
}

fn writes(device: &Device) -> probe::Result {
    // ANCHOR: writes
    let x = grid(device);
    let row = x.clone().slice(s![1]);
    let before = row.can_mut();
    let row = row.slice_fill(s![..], 0.0);
    println!("sole owner: {before}, then {}", row.can_mut());
    println!("row = {}\nx = {}", row.to_data(), x.to_data());
    // ANCHOR_END: writes
    probe::value("sole_owner", [before, row.can_mut()]);
    let cloned = x.clone();
    let _ = x.clone().slice(s![1]).slice_fill(s![..], 0.0);
    probe::tensor("cloned", &cloned);
    probe::tensor("row", &row);
    probe::tensor("x", &x);
    // ANCHOR: assign
    let x = x.slice_assign(s![.., 1..3], Tensor::ones([3, 2], device));
    // ANCHOR_END: assign
    probe::tensor("assigned", &x);
    let one_row = Tensor::ones([1, 2], device);
    probe::attempt("broadcast", || Ok(x.slice_assign(s![.., 1..3], one_row)));
    Ok(())
}

fn strides(device: &Device) -> probe::Result {
    let ids = Tensor::from_data([3, 0], device);
    probe::tensor("selected", &grid(device).transpose().select(0, ids));
    probe::tensor("flat", &grid(device).transpose().reshape([12]));
    let x = grid(device);
    let transposed = x.clone().transpose();
    probe::value("shared", !x.can_mut());
    probe::tensor("transposed", &transposed);
    Ok(())
}

probe::snippets! {
    slices,
    picked,
    lookups,
    masks,
    writes,
    strides,
}
