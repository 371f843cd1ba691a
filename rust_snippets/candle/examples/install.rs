//! Snippets of the chapter "Installing".

use candle_core::{Device, Tensor, utils};

fn hello(device: &Device) -> probe::Result {
    // ANCHOR: hello
    let x = Tensor::new(&[[1f32, 2.0], [3.0, 4.0]], device)?;
    let y = x.matmul(&x)?;
    println!("{:?}", y.to_vec2::<f32>()?);
    // ANCHOR_END: hello
    probe::tensor("y", &y);
    Ok(())
}

fn kernels(_: &Device) -> probe::Result {
    // ANCHOR: kernels
    println!("avx: {}, neon: {}", utils::with_avx(), utils::with_neon());
    println!("threads: {}", utils::get_num_threads());
    // ANCHOR_END: kernels
    probe::value("avx", utils::with_avx());
    probe::value("threads", utils::get_num_threads());
    Ok(())
}

probe::snippets! {
    hello,
    kernels,
}
