//! Snippets of the chapter "Devices and random numbers".

use candle_book::mlp::{Mlp, fixed_weights, samples};
use candle_book::torch_rng::Generator;
use candle_book::{seeded, torch_init};
use candle_core::{DType, Device, Tensor};
use candle_nn::{Module, VarBuilder, VarMap};

fn unavailable(_: &Device) -> probe::Result {
    // ANCHOR: unavailable
    for opened in
        [Device::new_cuda(0), Device::new_metal(0), Device::cuda_if_available(0)]
    {
        match opened {
            Ok(device) => println!("Ok: {device:?}"),
            Err(error) => println!("Err: {error}"),
        }
    }
    // ANCHOR_END: unavailable
    probe::attempt("cuda", || Ok(Tensor::new(0f32, &Device::new_cuda(0)?)?));
    probe::attempt("metal", || Ok(Tensor::new(0f32, &Device::new_metal(0)?)?));
    probe::value("falls_back", Device::cuda_if_available(0)?.is_cpu());
    Ok(())
}

fn moving(device: &Device) -> probe::Result {
    // ANCHOR: moving
    let on_cpu = fixed_weights(&Device::Cpu)?;
    let model = Mlp::load(VarBuilder::from_tensors(on_cpu, DType::F32, device))?;
    let logits = model.forward(&samples(&Device::Cpu)?.to_device(device)?)?;
    // ANCHOR_END: moving
    probe::value("arrived", model.fc1.weight().device().same_device(device));
    probe::tensor("logits", &logits);
    Ok(())
}

fn set_seed(_: &Device) -> probe::Result {
    // ANCHOR: set_seed
    Device::Cpu.set_seed(1)?;
    // ANCHOR_END: set_seed
    Ok(())
}

fn unseeded(_: &Device) -> probe::Result {
    for name in ["first", "second"] {
        Device::Cpu.set_seed(1).ok();
        probe::tensor(name, &Tensor::rand(0f32, 1.0, 64, &Device::Cpu)?);
    }
    Ok(())
}

fn generator(device: &Device) -> probe::Result {
    // ANCHOR: generator
    let mut rng = Generator::new(1);
    let uniform = Tensor::from_vec(rng.rand(1000), 1000, device)?;
    let normal = Tensor::from_vec(rng.randn(1000), 1000, device)?;
    let order = rng.randperm(100);
    // ANCHOR_END: generator
    probe::tensor("rand", &uniform);
    probe::tensor("randn", &normal);
    probe::value("randperm", order);
    for len in [15, 16] {
        let values = Generator::new(1).randn(len);
        probe::tensor(&format!("randn_{len}"), &Tensor::new(values, device)?);
    }
    Ok(())
}

fn model(device: &Device) -> probe::Result {
    // ANCHOR: model
    let vars = VarMap::new();
    let vb = seeded::var_builder(&vars, 1, DType::F32, device);
    let model = Mlp {
        fc1: torch_init::linear(4, 8, vb.pp("fc1"))?,
        fc2: torch_init::linear(8, 3, vb.pp("fc2"))?,
    };
    // ANCHOR_END: model
    for (name, layer) in [("fc1", model.fc1), ("fc2", model.fc2)] {
        probe::tensor(&format!("{name}.weight"), layer.weight());
        probe::tensor(&format!("{name}.bias"), layer.bias().expect("it has one"));
    }
    let dropped = seeded::dropout(&samples(device)?, 0.5, &mut Generator::new(1))?;
    probe::tensor("dropped", &dropped);
    Ok(())
}

probe::snippets! {
    unavailable,
    moving,
    set_seed: error("cannot seed the CPU rng"),
    unseeded,
    generator,
    model,
}
