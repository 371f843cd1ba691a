//! Snippets of the chapter "How to read this book".

use burn::prelude::*;
use burn_book::inputs::formula;

fn product(device: &Device) -> probe::Result {
    // ANCHOR: product
    let x = formula([16, 1024], 1, device);
    let w = formula([1024, 64], 2, device);
    probe::tensor("y", &x.matmul(w));
    // ANCHOR_END: product
    Ok(())
}

fn variance(device: &Device) -> probe::Result {
    // ANCHOR: variance
    let grads = formula([8, 4], 3, device) / 8192.0;
    probe::tensor("wrong", &grads.clone().var_bias(1).squeeze::<1>());
    probe::tensor("right", &grads.var(1).squeeze::<1>());
    // ANCHOR_END: variance
    Ok(())
}

fn lengths(device: &Device) -> probe::Result {
    for n in [4, 16, 64, 256, 1024, 4096] {
        let y = formula([8, n], 1, device).matmul(formula([n, 8], 2, device));
        probe::tensor(&n.to_string(), &y);
    }
    Ok(())
}

#[cfg(false)]
fn flat(device: &Device) -> probe::Result {
    // ANCHOR: flat
    let x: Tensor<2> = formula([1024], 1, device);
    // ANCHOR_END: flat
    Ok(())
}

probe::snippets! {
    product,
    variance,
    lengths,
    flat: compile_error(E0308),
}
