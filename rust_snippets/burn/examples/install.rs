//! Snippets of the chapter "Installing".

use burn::prelude::*;

fn hello(device: &Device) -> probe::Result {
    // ANCHOR: hello
    let x = Tensor::<2>::from_data([[1.0, 2.0], [3.0, 4.0]], device);
    let y = x.clone().matmul(x);
    println!("{}", y.to_data());
    // ANCHOR_END: hello
    probe::tensor("y", &y);
    Ok(())
}

#[cfg(false)]
fn no_feature(_: &Device) -> probe::Result {
    // ANCHOR: no_feature
    let device = Device::cuda(0);
    // ANCHOR_END: no_feature
    Ok(())
}

#[cfg(false)]
fn old_generics(_: &Device) -> probe::Result {
    // ANCHOR: old_generics
    struct Head<B> {
        fc: nn::Linear<B>,
    }
    // ANCHOR_END: old_generics
    Ok(())
}

#[cfg(false)]
fn old_imports(_: &Device) -> probe::Result {
    // ANCHOR: old_imports
    use burn::record::{FullPrecisionSettings, NamedMpkFileRecorder};
    // ANCHOR_END: old_imports
    Ok(())
}

fn new_style(_: &Device) -> probe::Result {
    // ANCHOR: new_style
    let device = Device::flex().autodiff();
    let x = Tensor::<2>::from_data([[1.0, 2.0], [3.0, 4.0]], &device).require_grad();
    let grads = x.clone().matmul(x.clone()).sum().backward();
    let grad = x.grad(&grads).expect("x is a leaf");
    // ANCHOR_END: new_style
    probe::tensor("grad", &grad);
    Ok(())
}

probe::snippets! {
    hello,
    no_feature: compile_error(E0599),
    old_generics: compile_error(E0107),
    old_imports: compile_error(E0432),
    new_style,
}
