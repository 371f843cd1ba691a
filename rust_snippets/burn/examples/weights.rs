//! Snippets of the chapter "Importing and exporting weights".

use burn::module::Param;
use burn::nn::loss::CrossEntropyLossConfig;
use burn::nn::{EmbeddingConfig, InstanceNormConfig, LstmConfig};
use burn::nn::{Linear, LinearConfig, RmsNorm, RmsNormConfig};
use burn::optim::{GradientsParams, SgdConfig};
use burn::prelude::*;
use burn::store::{BurnToPyTorchAdapter, ModuleAdapter, PyTorchToBurnAdapter};
use burn::store::{FloatCastAdapter, HalfPrecisionAdapter, KeyRemapper, bridge};
use burn::store::{ModuleSnapshot, ModuleStore, PytorchStore, SafetensorsStore};
use burn::tensor::DType::F32;
use burn::tensor::activation::relu;
use burn_book::inputs::formula;
use burn_book::mlp::{labels, samples};
use burn_book::{rnn, strict};

// ANCHOR: net
#[derive(Module, Debug)]
struct Net {
    fc1: Linear,
    norm: RmsNorm,
    fc2: Linear,
}

impl Net {
    fn new(bias: bool, device: &Device) -> Self {
        Self {
            fc1: LinearConfig::new(4, 8).init(device),
            norm: RmsNormConfig::new(8).init(device),
            fc2: LinearConfig::new(8, 3).with_bias(bias).init(device),
        }
    }
}
// ANCHOR_END: net

impl Net {
    fn forward(&self, x: Tensor<2>) -> Tensor<2> {
        self.fc2.forward(self.norm.forward(relu(self.fc1.forward(x))))
    }
}

// ANCHOR: renames
fn renames() -> KeyRemapper {
    let rules = [(r"^0\.", "fc1."), (r"^2\.", "norm."), (r"^3\.", "fc2.")];
    KeyRemapper::from_patterns(rules.to_vec()).expect("valid patterns")
}

fn open(file: impl Into<std::path::PathBuf>) -> SafetensorsStore {
    SafetensorsStore::from_file(file).remap(renames())
}
// ANCHOR_END: renames

fn formats(device: &Device) -> probe::Result {
    // ANCHOR: formats
    let mut a = Net::new(true, device);
    let store = open(probe::fixture("net.safetensors"));
    a.load_from(&mut store.with_from_adapter(PyTorchToBurnAdapter))?;

    let mut b = Net::new(true, device);
    let store = PytorchStore::from_file(probe::fixture("net.pt"));
    b.load_from(&mut store.with_top_level_key("model").remap(renames()))?;
    // ANCHOR_END: formats
    probe::tensor("safetensors", &a.forward(samples(device)));
    probe::tensor("pt", &b.forward(samples(device)));
    Ok(())
}

fn no_adapter(device: &Device) -> probe::Result {
    let store = open(probe::fixture("net.safetensors"));
    let mut store = store.validate(false).allow_partial(true);
    let result = Net::new(true, device).load_from(&mut store)?;
    probe::value("applied", result.applied);
    Ok(())
}

fn no_bias(device: &Device) -> probe::Result {
    // ANCHOR: no_bias
    let mut net = Net::new(false, device);
    let store = open(probe::fixture("net.safetensors"));
    let mut store = store.with_from_adapter(PyTorchToBurnAdapter);
    let result = net.load_from(&mut store)?;
    println!("unused: {:?}", result.unused);
    // ANCHOR_END: no_bias
    probe::value("unused", result.unused);
    probe::tensor("logits", &net.forward(samples(device)));
    Ok(())
}

fn refused(device: &Device) -> probe::Result {
    // ANCHOR: refused
    let store = open(probe::fixture("net.safetensors"));
    strict::load(Net::new(false, device), store, F32, &[])?;
    // ANCHOR_END: refused
    Ok(())
}

fn bf16_forward(device: &Device) -> probe::Result {
    // ANCHOR: bf16_forward
    let mut net = Net::new(true, device);
    let store = open(probe::fixture("net_bf16.safetensors"));
    net.load_from(&mut store.with_from_adapter(PyTorchToBurnAdapter))?;
    net.forward(samples(device));
    // ANCHOR_END: bf16_forward
    Ok(())
}

fn bf16(device: &Device) -> probe::Result {
    let store = || open(probe::fixture("net_bf16.safetensors"));
    let half = PyTorchToBurnAdapter.chain(HalfPrecisionAdapter::new());
    let cast = PyTorchToBurnAdapter.chain(FloatCastAdapter::to(F32));
    for (name, mut store) in [
        ("plain", store().with_from_adapter(PyTorchToBurnAdapter)),
        ("half", store().with_from_adapter(half)),
        ("cast", store().with_from_adapter(cast)),
    ] {
        let mut net = Net::new(true, device);
        net.load_from(&mut store)?;
        probe::tensor(name, &net.fc1.weight.val().transpose());
    }
    Ok(())
}

fn pickles(_: &Device) -> probe::Result {
    let nested = || PytorchStore::from_file(probe::fixture("net.pt"));
    let inner = || nested().with_top_level_key("model");
    probe::value("inner", inner().keys()?);
    probe::value("gaps_kept", inner().map_indices_contiguous(false).keys()?);
    probe::value("nested", nested().keys()?);
    let buffers = PytorchStore::from_file(probe::fixture("buffers.pt")).keys()?;
    probe::value("buffers", buffers);
    let whole = PytorchStore::from_file(probe::fixture("net_whole.pt")).keys()?;
    probe::value("whole", whole);
    let mut store = SafetensorsStore::from_file(probe::fixture("net.safetensors"));
    probe::value("safetensors", store.keys()?);
    Ok(())
}

fn by_name(device: &Device) -> probe::Result {
    // ANCHOR: by_name
    #[derive(Module, Debug)]
    struct Linear {
        weight: Param<Tensor<2>>,
    }

    #[derive(Module, Debug)]
    struct Dense {
        weight: Param<Tensor<2>>,
    }
    // ANCHOR_END: by_name
    let file =
        || SafetensorsStore::from_file(probe::fixture("linear_4_to_4.safetensors"));
    let zeros = || Param::from_tensor(Tensor::zeros([4, 4], device));
    let linear = strict::load(Linear { weight: zeros() }, file(), F32, &["bias"])?;
    let dense = strict::load(Dense { weight: zeros() }, file(), F32, &["bias"])?;
    probe::tensor("Linear", &linear.weight.val());
    probe::tensor("Dense", &dense.weight.val());

    let store = SafetensorsStore::from_file(probe::fixture("net.safetensors"));
    let mut store = store
        .with_key_remapping(r"^2\.", "")
        .with_from_adapter(PyTorchToBurnAdapter)
        .allow_partial(true);
    let rms = RmsNormConfig::new(8).init(device).load_from(&mut store)?;
    let mut norm = InstanceNormConfig::new(8).with_affine(true).init(device);
    probe::value("RmsNorm", rms.applied);
    probe::value("InstanceNorm", norm.load_from(&mut store)?.applied);
    Ok(())
}

fn packed_as_is(device: &Device) -> probe::Result {
    let store = SafetensorsStore::from_file(probe::fixture("packed_lstm.safetensors"));
    let mut layer = LstmConfig::new(3, 2, true).init(device);
    let result = layer.load_from(&mut store.allow_partial(true))?;
    probe::value("applied", result.applied.len());
    probe::value("missing", result.missing.len());
    Ok(())
}

fn packed(device: &Device) -> probe::Result {
    // ANCHOR: packed
    let file = probe::fixture("packed_lstm.safetensors");
    let mut store = SafetensorsStore::from_file(file);
    let mut read = |name: &str| -> probe::Result<TensorData> {
        Ok(bridge::to_data(store.get_tensor(name)?.ok_or(name)?)?)
    };
    let layer = rnn::lstm(&rnn::Packed {
        weight_ih: Tensor::from_data(read("weight_ih_l0")?, device),
        weight_hh: Tensor::from_data(read("weight_hh_l0")?, device),
        bias_ih: Some(Tensor::from_data(read("bias_ih_l0")?, device)),
        bias_hh: Some(Tensor::from_data(read("bias_hh_l0")?, device)),
    });
    // ANCHOR_END: packed
    probe::tensor("output", &layer.forward(formula([2, 5, 3], 5, device), None).0);
    Ok(())
}

fn tied(device: &Device) -> probe::Result {
    // ANCHOR: tied
    #[derive(Module, Debug)]
    struct Tied {
        embed: nn::Embedding,
    }

    impl Tied {
        fn forward(&self, ids: Tensor<2, Int>) -> Tensor<3> {
            let head = self.embed.weight.val().transpose();
            self.embed.forward(ids).matmul(head.unsqueeze())
        }
    }
    // ANCHOR_END: tied
    let model = Tied { embed: EmbeddingConfig::new(5, 4).init(device) };
    let store = SafetensorsStore::from_file(probe::fixture("tied.safetensors"));
    let model = strict::load(model, store, F32, &[])?;
    probe::tensor("logits", &model.forward(Tensor::from_data([[3, 0, 4]], device)));
    let store = SafetensorsStore::from_file("tied.safetensors");
    model.save_into(&mut store.with_to_adapter(BurnToPyTorchAdapter))?;
    probe::file("file", "tied.safetensors");
    Ok(())
}

fn export(_: &Device) -> probe::Result {
    // ANCHOR: train
    let device = Device::flex().autodiff();
    let store = open(probe::fixture("net.safetensors"));
    let mut net = strict::load(Net::new(true, &device), store, F32, &[])?;

    let criterion = CrossEntropyLossConfig::new().init(&device);
    let mut sgd = SgdConfig::new().init();
    for _ in 0..3 {
        let logits = net.forward(samples(&device));
        let grads = criterion.forward(logits, labels(&device)).backward();
        let grads = GradientsParams::from_grads(grads, &net);
        net = sgd.step(0.1, net, grads);
    }
    // ANCHOR_END: train
    // ANCHOR: save
    let store = |file| {
        SafetensorsStore::from_file(file)
            .with_key_remapping(r"^fc1\.", "0.")
            .with_key_remapping(r"^norm\.", "2.")
            .with_key_remapping(r"^fc2\.", "3.")
    };
    net.save_into(&mut store("raw.safetensors"))?;
    let adapted = store("trained.safetensors");
    net.save_into(&mut adapted.with_to_adapter(BurnToPyTorchAdapter))?;
    // ANCHOR_END: save
    probe::file("raw", "raw.safetensors");
    probe::file("file", "trained.safetensors");
    probe::tensor("logits", &net.forward(samples(&device)));
    Ok(())
}

fn trainable(_: &Device) -> probe::Result {
    // ANCHOR: trainable
    let net = Net::new(true, &Device::flex());
    let store = open(probe::fixture("net.safetensors"));
    let net = strict::load(net, store, F32, &[])?;
    let before = net.fc1.weight.is_require_grad();
    let after = net.train().fc1.weight.is_require_grad();
    println!("requires grad: {before}, then {after}");
    // ANCHOR_END: trainable
    probe::value("requires_grad", [before, after]);
    Ok(())
}

probe::snippets! {
    formats,
    no_adapter,
    no_bias,
    refused: error("unused: fc2.bias"),
    bf16_forward: panic("dtype"),
    bf16,
    pickles,
    by_name,
    packed_as_is,
    packed,
    tied,
    export,
    trainable,
}
