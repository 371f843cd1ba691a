//! Snippets of the chapter "How to read this book".

use candle_book::inputs::formula;
use candle_core::Device;

fn product(device: &Device) -> probe::Result {
    // ANCHOR: product
    let x = formula((16, 1024), 1, device)?;
    let w = formula((1024, 64), 2, device)?;
    probe::tensor("y", &x.matmul(&w)?);
    // ANCHOR_END: product
    Ok(())
}

fn variance(device: &Device) -> probe::Result {
    // ANCHOR: variance
    let grads = (formula((8, 4), 3, device)? / 8192.0)?;
    let centered = grads.broadcast_sub(&grads.mean_keepdim(1)?)?;
    probe::tensor("wrong", &centered.sqr()?.mean(1)?);
    probe::tensor("right", &grads.var(1)?);
    // ANCHOR_END: variance
    Ok(())
}

fn lengths(device: &Device) -> probe::Result {
    for n in [4, 16, 64, 256, 1024, 4096] {
        let y = formula((8, n), 1, device)?.matmul(&formula((n, 8), 2, device)?)?;
        probe::tensor(&n.to_string(), &y);
    }
    Ok(())
}

probe::snippets! {
    product,
    variance,
    lengths,
}
