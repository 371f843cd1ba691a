//! Snippets of the chapter "burn's derive macros".

use burn::nn::{Linear, LinearConfig};
use burn::prelude::*;
use burn::tensor::Distribution;
use burn::tensor::activation::relu;
use burn_book::eager::eager;
use burn_book::mlp::{Mlp, fixed_mlp, samples};

// ANCHOR: net
#[derive(Module, Debug)]
struct Net {
    fc1: Linear,
    fc2: Linear,
    temperature: f32,
}

impl Net {
    fn forward(&self, x: Tensor<2>) -> Tensor<2> {
        self.fc2.forward(relu(self.fc1.forward(x))) / self.temperature
    }
}
// ANCHOR_END: net

// ANCHOR: config
#[derive(Config, Debug)]
struct NetConfig {
    d_in: usize,
    #[config(default = 8)]
    d_hidden: usize,
    temperature: Option<f32>,
}

impl NetConfig {
    fn init(&self, device: &Device) -> Net {
        Net {
            fc1: LinearConfig::new(self.d_in, self.d_hidden).init(device),
            fc2: LinearConfig::new(self.d_hidden, 3).init(device),
            temperature: self.temperature.unwrap_or(1.0),
        }
    }
}
// ANCHOR_END: config

/// Every weight and bias in one row, in the order of the fields.
fn flat(net: &Net) -> Tensor<1> {
    let parts = [&net.fc1, &net.fc2].into_iter().flat_map(|layer| {
        let bias = layer.bias.as_ref().expect("on by default");
        [layer.weight.val().flatten(0, 1), bias.val()]
    });
    Tensor::cat(parts.collect(), 0)
}

fn macros(device: &Device) -> probe::Result {
    let net = NetConfig::new(4).init(device);
    probe::value("names", burn_book::names::param_names(&net));
    Ok(())
}

#[cfg(false)]
fn alias(_: &Device) -> probe::Result {
    use std::collections::HashMap;
    // ANCHOR: alias
    type Vocab = HashMap<String, usize>;

    #[derive(Module, Debug)]
    struct Tagger {
        spelled_out: HashMap<String, usize>,
        aliased: Vocab,
    }
    // ANCHOR_END: alias
    Ok(())
}

fn alias_skipped(_: &Device) -> probe::Result {
    use std::collections::HashMap;
    type Vocab = HashMap<String, usize>;

    #[derive(Module, Debug)]
    struct Tagger {
        spelled_out: HashMap<String, usize>,
        #[module(skip)]
        aliased: Vocab,
    }
    let tagger = Tagger { spelled_out: Vocab::new(), aliased: Vocab::new() };
    probe::value("params", tagger.num_params());
    Ok(())
}

fn old_file(_: &Device) -> probe::Result {
    // ANCHOR: old_file
    std::fs::write("net.json", r#"{"d_in": 4}"#)?;
    NetConfig::load("net.json")?;
    // ANCHOR_END: old_file
    Ok(())
}

fn edited_files(_: &Device) -> probe::Result {
    // ANCHOR: strict
    use burn::serde::{Deserialize, Serialize};

    #[derive(Serialize, Deserialize, Debug)]
    #[serde(crate = "burn::serde", deny_unknown_fields)]
    struct StrictConfig {
        d_in: usize,
        #[serde(default = "eight")]
        d_hidden: usize,
        temperature: Option<f32>,
    }

    fn eight() -> usize {
        8
    }

    impl Config for StrictConfig {}
    // ANCHOR_END: strict

    for (name, json) in [
        ("required", r#"{"d_hidden": 8, "temperature": 2.0}"#),
        ("default", r#"{"d_in": 4, "temperature": 2.0}"#),
        ("misspelt", r#"{"d_in": 4, "d_hidden": 8, "temprature": 2.0}"#),
    ] {
        let derived = NetConfig::load_binary(json.as_bytes());
        let strict = StrictConfig::load_binary(json.as_bytes());
        for (kind, result) in [
            ("derived", derived.map(|c| (c.d_hidden, c.temperature.is_some()))),
            ("strict", strict.map(|c| (c.d_hidden, c.temperature.is_some()))),
        ] {
            probe::value(&format!("{kind}.{name}"), result.map_err(|e| e.to_string()));
        }
    }
    Ok(())
}

fn twins(device: &Device) -> probe::Result {
    // ANCHOR: twins
    device.seed(1);
    let a = NetConfig::new(4).init(device);
    device.seed(1);
    let b = NetConfig::new(4).init(device);
    let [a, b] = [a, b].map(|net| net.forward(samples(device)));
    println!("same output: {}", a.to_data() == b.to_data());
    // ANCHOR_END: twins
    probe::tensor("a", &a);
    probe::tensor("b", &b);
    Ok(())
}

fn eager_twins(device: &Device) -> probe::Result {
    // ANCHOR: eager_twins
    device.seed(1);
    let a = eager(NetConfig::new(4).init(device));
    device.seed(1);
    let b = eager(NetConfig::new(4).init(device));
    // ANCHOR_END: eager_twins
    probe::tensor("a", &a.forward(samples(device)));
    probe::tensor("b", &b.forward(samples(device)));
    Ok(())
}

fn orders(device: &Device) -> probe::Result {
    let uniform = Distribution::Uniform(-1.0, 1.0);
    device.seed(1);
    probe::tensor("stream", &Tensor::<1>::random([96], uniform, device));

    // ANCHOR: orders
    let before_forward = |action: &str, net: &Net| match action {
        "input" => drop(Tensor::<2>::random([4, 4], Distribution::Default, device)),
        "print" => println!("{net}"),
        "peek" => drop(net.fc2.weight.val()),
        _ => (),
    };
    // ANCHOR_END: orders
    let fixes = [
        ("lazy", (|net| net) as fn(Net) -> Net),
        ("eager", eager),
        ("materialize", Net::materialize),
    ];
    for (fix, apply) in fixes {
        for name in ["nothing", "input", "print", "peek"] {
            device.seed(1);
            let net = apply(NetConfig::new(4).init(device));
            before_forward(name, &net);
            net.forward(samples(device));
            probe::tensor(&format!("{fix}.{name}"), &flat(&net));
        }
    }
    Ok(())
}

fn round_trip(device: &Device) -> probe::Result {
    let Mlp { fc1, fc2 } = fixed_mlp(device);
    let net = Net { fc1, fc2, temperature: 2.0 };
    let id = net.fc1.weight.id;
    probe::tensor("saved", &flat(&net));
    // ANCHOR: round_trip
    let config = NetConfig::new(4).with_temperature(Some(2.0));
    config.save("net.json")?;
    net.save_file("net.bpk")?;

    let config = NetConfig::load("net.json")?;
    let net = config.init(device).try_load_file("net.bpk")?;
    // ANCHOR_END: round_trip
    // ANCHOR: guessed
    let guessed = NetConfig::new(4).init(device).try_load_file("net.bpk")?;
    // ANCHOR_END: guessed
    probe::tensor("loaded", &flat(&net));
    probe::tensor("after", &net.forward(samples(device)));
    probe::tensor("guessed", &guessed.forward(samples(device)));
    probe::value("same_id", net.fc1.weight.id == id);
    Ok(())
}

fn wrong_size(device: &Device) -> probe::Result {
    NetConfig::new(4).init(device).save_file("net.bpk")?;
    // ANCHOR: wrong_size
    NetConfig::new(5).init(device).try_load_file("net.bpk")?;
    // ANCHOR_END: wrong_size
    Ok(())
}

fn frozen_trip(_: &Device) -> probe::Result {
    let device = &Device::flex().autodiff();
    let config = NetConfig::new(4);
    // ANCHOR: frozen_trip
    let mut net = config.init(device);
    net.fc1 = net.fc1.no_grad();
    net.clone().save_file("net.bpk")?;
    let loaded = config.init(device).try_load_file("net.bpk")?;
    // ANCHOR_END: frozen_trip
    let mut again = config.init(device);
    again.fc1 = again.fc1.no_grad();
    let again = again.try_load_file("net.bpk")?;
    probe::value(
        "trains",
        [net, loaded, again].map(|n| n.fc1.weight.is_require_grad()),
    );
    Ok(())
}

fn draws(device: &Device) -> probe::Result {
    let next = || Tensor::<1>::random([8], Distribution::Default, device);
    let record = NetConfig::new(4).init(device).into_record();
    device.seed(1);
    probe::tensor("untouched", &next());
    device.seed(1);
    NetConfig::new(4).init(device).load_record(record).forward(samples(device));
    probe::tensor("after_load", &next());
    Ok(())
}

probe::snippets! {
    macros: expanded(),
    alias: compile_error(E0277),
    alias_skipped,
    old_file: error("missing field `d_hidden`"),
    edited_files,
    twins,
    eager_twins,
    orders,
    round_trip,
    wrong_size: error("shape mismatch"),
    frozen_trip,
    draws,
}
