//! Snippets of the chapter "Broadcasting, matmul and reductions".

use burn::prelude::*;
use burn::tensor::DType;
use burn::tensor::activation::relu;
use burn_book::inputs::formula;
use burn_book::mlp::{fixed_mlp, labels};

fn logits(device: &Device) -> Tensor<2> {
    Tensor::from_data([[2., 0., 1.], [0., 1., 5.], [1., 4., 1.], [6., 1., 2.]], device)
}

#[cfg(false)]
fn plus(device: &Device) -> probe::Result {
    let logits = logits(device);
    // ANCHOR: plus
    let bias = Tensor::<1>::from_data([10., 20., 30.], device);
    let shifted = logits.add(bias);
    // ANCHOR_END: plus
    Ok(())
}

fn bias(device: &Device) -> probe::Result {
    let logits = logits(device);
    let bias = Tensor::<1>::from_data([10., 20., 30.], device);
    // ANCHOR: bias
    let shifted = logits + bias.unsqueeze();
    // ANCHOR_END: bias
    probe::tensor("shifted", &shifted);
    Ok(())
}

fn accuracy(device: &Device) -> probe::Result {
    let (logits, labels) = (logits(device), labels(device));
    // ANCHOR: accuracy
    let hits = logits.argmax(1).equal(labels.unsqueeze());
    let accuracy: f32 = hits.clone().float().mean().into_scalar();
    println!("accuracy {accuracy}, from hits of shape {:?}", hits.dims());
    // ANCHOR_END: accuracy
    probe::tensor("hits", &hits);
    probe::value("accuracy", accuracy);
    Ok(())
}

fn squeezed(device: &Device) -> probe::Result {
    let (logits, labels) = (logits(device), labels(device));
    let (first, all) = (logits.clone().narrow(0, 0, 1), logits.clone());
    // ANCHOR: squeezed
    let hits = logits.argmax(1).squeeze_dim::<1>(1).equal(labels);
    let accuracy: f32 = hits.clone().float().mean().into_scalar();
    // ANCHOR_END: squeezed
    probe::value("accuracy", accuracy);
    probe::tensor("int_mean", &hits.clone().int().mean());
    probe::tensor("count", &hits.repeat_dim(0, 100).int().sum());
    probe::attempt("one.squeeze_dim", || {
        Ok(first.clone().argmax(1).squeeze_dim::<1>(1))
    });
    probe::attempt("one.squeeze", || Ok(first.argmax(1).squeeze::<1>()));
    probe::attempt("four.squeeze", || Ok(all.argmax(1).squeeze::<1>()));
    Ok(())
}

fn integers(device: &Device) -> probe::Result {
    let x = || Tensor::<1, Int>::from_data([7, -7, 0], device);
    let twos = || Tensor::<1, Int>::from_data([2, 2, 2], device);
    let pixels = || Tensor::<1, Int>::from_data([51u8, 204, 255], (device, DType::U8));
    probe::attempt("by_scalar", || Ok(x() / 2.0));
    probe::attempt("by_tensor", || Ok(x() / twos()));
    probe::attempt("times", || Ok(x() * 1.5));
    probe::attempt("compare", || Ok(x().greater_equal_scalar(0.5)));
    probe::attempt("pixels", || Ok(pixels() / 255.0));
    probe::attempt("sum", || Ok(pixels().sum()));

    probe::tensor("float.by_scalar", &(x().float() / 2.0));
    probe::tensor("float.by_tensor", &(x().float() / twos().float()));
    probe::tensor("float.times", &(x().float() * 1.5));
    probe::tensor("float.compare", &x().float().greater_equal_scalar(0.5));
    probe::tensor("float.pixels", &(pixels().float() / 255.0));
    probe::tensor("float.sum", &pixels().float().sum());
    Ok(())
}

fn shapes(device: &Device) -> probe::Result {
    let x = || logits(device);
    probe::tensor("sum", &x().sum_dim(1));
    probe::tensor("argmax", &x().argmax(1));
    probe::tensor("var", &x().var(1));
    probe::tensor("all", &x().sum());
    Ok(())
}

fn centered(device: &Device) -> probe::Result {
    // ANCHOR: centered
    let x = Tensor::<2>::from_data([[1., 3.], [5., 9.]], device);
    let centered = x.clone() - x.mean_dim(1);
    // ANCHOR_END: centered
    probe::tensor("literal", &centered);
    Ok(())
}

fn products(device: &Device) -> probe::Result {
    // ANCHOR: products
    let v = formula([4], 1, device);
    let m = formula([3, 4], 2, device);
    let x = formula([2, 3, 4], 3, device);
    let w = formula([4, 5], 4, device);
    let column = v.clone().unsqueeze_dim(1);
    probe::tensor("v @ v", &v.clone().dot(v.clone()));
    probe::tensor("m @ v", &m.matmul(column).squeeze_dim::<1>(1));
    probe::tensor("x @ w", &x.matmul(w.unsqueeze()));
    // ANCHOR_END: products
    probe::attempt("plain v @ v", || Ok(v.clone().matmul(v)));
    let (q, k) = (formula([2, 3, 5, 4], 1, device), formula([3, 2, 4, 5], 2, device));
    probe::attempt("swapped", || Ok(q.matmul(k)));
    Ok(())
}

fn extremes(device: &Device) -> probe::Result {
    let nan = f32::NAN;
    for (name, row) in
        [("tie", [3., 1., 3.]), ("middle", [1., nan, 3.]), ("first", [nan, 1., 3.])]
    {
        let x = Tensor::<1>::from_data(row, device);
        probe::tensor(&format!("{name}.max"), &x.clone().max_dim(0));
        probe::tensor(&format!("{name}.argmax"), &x.argmax(0));
    }
    let single = |value: f32| Tensor::<1>::from_data([value], device);
    probe::tensor("right", &single(1.).max_pair(single(nan)));
    probe::tensor("left", &single(nan).max_pair(single(1.)));
    probe::tensor("relu", &relu(single(nan)));
    let x = Tensor::from_data([[0.1, nan, 0.3, 0.4]], device);
    probe::value("has_nan", x.clone().contains_nan().into_scalar::<bool>());
    probe::tensor("logits", &fixed_mlp(device).forward(x));
    Ok(())
}

probe::snippets! {
    plus: compile_error(E0308),
    bias,
    accuracy,
    squeezed,
    integers,
    shapes,
    centered,
    products,
    extremes,
}
