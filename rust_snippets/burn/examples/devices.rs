//! Snippets of the chapter "Devices and random numbers".

use burn::optim::{GradientsParams, SgdConfig};
use burn::prelude::*;
use burn::tensor::Distribution;
use burn_book::mlp::{Mlp, fixed_mlp, from_pytorch, samples};
use burn_book::torch_rng::Generator;

#[cfg(false)]
fn unavailable(_: &Device) -> probe::Result {
    // ANCHOR: unavailable
    let device = Device::cuda(0);
    // ANCHOR_END: unavailable
    Ok(())
}

#[cfg(false)]
fn cpu(_: &Device) -> probe::Result {
    let device = Device::cpu();
    Ok(())
}

fn from_environment(_: &Device) -> probe::Result {
    // SAFETY: no other thread is running yet.
    unsafe { std::env::set_var("BURN_DEVICE", "cuda") };
    let _ = Device::default();
    Ok(())
}

fn autodiff(_: &Device) -> probe::Result {
    // ANCHOR: autodiff
    let plain = Device::flex();
    let training = Device::flex().autodiff();
    let moved = samples(&plain).to_device(&training);
    println!("equal devices: {}", plain == training);
    println!("autodiff after to_device: {}", moved.is_autodiff());
    // ANCHOR_END: autodiff
    probe::value("equal", plain == training);
    probe::value("moved", moved.is_autodiff());
    probe::value("enabled", moved.autodiff().is_autodiff());
    let default = Device::default();
    probe::value("default", [default == plain, default.is_autodiff()]);
    Ok(())
}

fn forked(_: &Device) -> probe::Result {
    let (plain, training) = (Device::flex(), Device::flex().autodiff());
    // ANCHOR: forked
    let model = fixed_mlp(&plain).fork(&training);
    model.forward(samples(&training)).sum().backward();
    // ANCHOR_END: forked
    Ok(())
}

fn trained(_: &Device) -> probe::Result {
    let (plain, training) = (Device::flex(), Device::flex().autodiff());
    // ANCHOR: trained
    let model = fixed_mlp(&plain).train().fork(&training);
    let grads = model.forward(samples(&training)).sum().backward();
    // ANCHOR_END: trained
    let grads = GradientsParams::from_grads(grads, &model);
    let model = SgdConfig::new().init().step(0.25, model, grads);
    probe::tensor("logits", &model.forward(samples(&training)));
    Ok(())
}

fn seed(device: &Device) -> probe::Result {
    // ANCHOR: seed
    let rand = |len| Tensor::<1>::random([len], Distribution::Default, device);
    device.seed(1);
    let alone = rand(4);

    device.seed(1);
    std::thread::spawn(|| {
        Tensor::<1>::random([2], Distribution::Default, &Device::flex().autodiff())
    })
    .join()
    .unwrap();
    let disturbed = rand(4);
    // ANCHOR_END: seed
    probe::tensor("alone", &alone);
    probe::tensor("disturbed", &disturbed);
    device.seed(1);
    probe::tensor("again", &rand(4));
    Ok(())
}

fn generator(device: &Device) -> probe::Result {
    let mut rng = Generator::new(1);
    probe::tensor("rand", &Tensor::<1>::from_data(&rng.rand(1000)[..], device));
    probe::tensor("randn", &Tensor::<1>::from_data(&rng.randn(1000)[..], device));
    probe::value("randperm", rng.randperm(100));

    // ANCHOR: model
    let mut rng = Generator::new(1);
    let mut linear = |d_in: usize, d_out: usize| {
        let bound = 1.0 / (d_in as f64).sqrt();
        let weight =
            TensorData::new(rng.uniform(d_out * d_in, -bound, bound), [d_out, d_in]);
        let bias = TensorData::new(rng.uniform(d_out, -bound, bound), [d_out]);
        from_pytorch(Tensor::from_data(weight, device), Tensor::from_data(bias, device))
    };
    let model = Mlp { fc1: linear(4, 8), fc2: linear(8, 3) };
    // ANCHOR_END: model
    for (name, layer) in [("fc1", model.fc1), ("fc2", model.fc2)] {
        probe::tensor(&format!("{name}.weight"), &layer.weight.val().transpose());
        probe::tensor(&format!("{name}.bias"), &layer.bias.expect("it has one").val());
    }
    Ok(())
}

probe::snippets! {
    unavailable: compile_error(E0599),
    cpu: compile_error(E0599),
    from_environment: panic("feature is not enabled"),
    autodiff,
    forked: panic("requires a tracked autodiff tensor"),
    trained,
    seed,
    generator,
}
