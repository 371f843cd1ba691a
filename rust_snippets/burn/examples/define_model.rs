//! Snippets of the chapter "Defining a model".

use burn::module::Param;
use burn::nn::{BatchNormConfig, Linear, LinearConfig};
use burn::prelude::*;
use burn::store::{ApplyError, ModuleSnapshot, PyTorchToBurnAdapter, SafetensorsStore};
use burn_book::inputs::formula;
use burn_book::mlp::{Mlp, MlpConfig, fixed_mlp, samples};
use burn_book::names::param_names;

fn tree(device: &Device) -> probe::Result {
    // ANCHOR: tree
    let model = MlpConfig::new(4, 3).init(device);
    println!("{model}");
    // ANCHOR_END: tree
    probe::value("params", model.num_params());
    probe::value("layers", [model.fc1.num_params(), model.fc2.num_params()]);
    probe::value("weight_shape", model.fc1.weight.dims());
    Ok(())
}

#[cfg(false)]
fn derive_clone(_: &Device) -> probe::Result {
    // ANCHOR: derive_clone
    #[derive(Module, Debug, Clone)]
    struct Head {
        fc: Linear,
    }
    // ANCHOR_END: derive_clone
    Ok(())
}

fn config(_: &Device) -> probe::Result {
    // ANCHOR: config
    MlpConfig::new(4, 3).with_d_hidden(16).save("mlp.json")?;
    let config = MlpConfig::load("mlp.json")?;
    println!("{config}");
    // ANCHOR_END: config
    probe::value("sizes", [config.d_in, config.d_hidden, config.d_out]);
    Ok(())
}

fn lazy(_: &Device) -> probe::Result {
    // ANCHOR: lazy
    let device = Device::flex();
    let model: Mlp = MlpConfig::new(4, 3).init(&device);
    let after_init = model.fc1.weight.is_initialized();
    let _ = model.fc1.weight.val();
    let after_read = model.fc1.weight.is_initialized();
    println!("initialized: {after_init}, then {after_read}");
    println!("{:?}", model.devices());
    // ANCHOR_END: lazy
    probe::value("initialized", [after_init, after_read]);
    Ok(())
}

fn default_init(device: &Device) -> probe::Result {
    // ANCHOR: default_init
    device.seed(1);
    let layer = LinearConfig::new(256, 64).init(device);
    let weight = layer.weight.val();
    let bias = layer.bias.expect("on by default").val();
    // ANCHOR_END: default_init
    probe::tensor("weight", &weight);
    probe::tensor("bias", &bias);
    Ok(())
}

fn logits(device: &Device) -> probe::Result {
    // ANCHOR: logits
    let logits = fixed_mlp(device).forward(samples(device));
    probe::tensor("logits", &logits);
    // ANCHOR_END: logits
    Ok(())
}

fn untransposed(device: &Device) -> probe::Result {
    // ANCHOR: untransposed
    let file = probe::fixture("linear_4_to_8.safetensors");
    let mut layer = LinearConfig::new(4, 8).init(device);
    let mut store = SafetensorsStore::from_file(file).validate(false);
    let errors = layer.load_from(&mut store)?.errors;
    println!("{:?}", errors[0]);
    // ANCHOR_END: untransposed
    let mismatch = matches!(errors[..], [ApplyError::ShapeMismatch { .. }]);
    probe::value("shape_mismatch", mismatch);
    Ok(())
}

fn square(device: &Device) -> probe::Result {
    // ANCHOR: square
    let file = probe::fixture("linear_4_to_4.safetensors");
    let mut raw = LinearConfig::new(4, 4).init(device);
    raw.load_from(&mut SafetensorsStore::from_file(&file))?;

    let mut adapted = LinearConfig::new(4, 4).init(device);
    let store = SafetensorsStore::from_file(&file);
    adapted.load_from(&mut store.with_from_adapter(PyTorchToBurnAdapter))?;
    // ANCHOR_END: square
    probe::tensor("raw", &raw.forward(samples(device)));
    probe::tensor("adapted", &adapted.forward(samples(device)));
    Ok(())
}

fn containers(device: &Device) -> probe::Result {
    let layer = |d_in, d_out| LinearConfig::new(d_in, d_out).init(device);
    // ANCHOR: containers
    #[derive(Module, Debug)]
    struct Stack {
        layers: Vec<Linear>,
    }

    let stack = Stack { layers: vec![layer(4, 8), layer(8, 3)] };
    println!("{:#?}", param_names(&stack));
    // ANCHOR_END: containers
    probe::value("names", param_names(&stack));
    probe::value("params", stack.num_params());
    let pair = || [layer(4, 8), layer(8, 3)];
    let tuple = (layer(4, 8), layer(8, 3));
    let others = [Some(pair()).num_params(), pair().num_params(), tuple.num_params()];
    probe::value("option_array_tuple", others);
    Ok(())
}

#[cfg(false)]
fn hash_map(_: &Device) -> probe::Result {
    use std::collections::HashMap;
    // ANCHOR: hash_map
    #[derive(Module, Debug)]
    struct Heads {
        by_task: HashMap<String, Linear>,
    }
    // ANCHOR_END: hash_map
    Ok(())
}

fn skipped(device: &Device) -> probe::Result {
    use std::collections::HashMap;
    let head = LinearConfig::new(8, 3).init(device);
    probe::value("head", head.num_params());
    // ANCHOR: skipped
    #[derive(Module, Debug)]
    struct Heads {
        #[module(skip)]
        by_task: HashMap<String, Linear>,
    }

    let by_task = HashMap::from([("topic".to_owned(), head)]);
    let heads = Heads { by_task };
    println!("num_params = {}", heads.num_params());
    // ANCHOR_END: skipped
    probe::value("params", heads.num_params());
    Ok(())
}

fn indexed(device: &Device) -> probe::Result {
    use std::collections::HashMap;
    // ANCHOR: indexed
    #[derive(Module, Debug)]
    struct Heads {
        layers: Vec<Linear>,
        #[module(skip)]
        index: HashMap<String, usize>,
    }
    // ANCHOR_END: indexed
    let heads = Heads {
        layers: vec![LinearConfig::new(8, 3).init(device)],
        index: HashMap::from([("topic".to_owned(), 0)]),
    };
    probe::value("params", heads.num_params());
    probe::value("topic", heads.layers[heads.index["topic"]].num_params());
    Ok(())
}

#[cfg(false)]
fn wrong_rank(device: &Device) -> probe::Result {
    let model = fixed_mlp(device);
    // ANCHOR: wrong_rank
    let one_sample: Tensor<1> = formula([4], 5, device);
    model.forward(one_sample);
    // ANCHOR_END: wrong_rank
    Ok(())
}

fn wrong_width(device: &Device) -> probe::Result {
    fixed_mlp(device).forward(formula([4, 5], 5, device));
    Ok(())
}

fn shared_data(device: &Device) -> probe::Result {
    // ANCHOR: shared_data
    let param = LinearConfig::new(4, 8).init(device).weight;
    let weight = param.val();
    let before = weight.can_mut();
    drop(param);
    println!("sole owner: {before}, then {}", weight.can_mut());
    // ANCHOR_END: shared_data
    probe::value("sole_owner", [before, weight.can_mut()]);
    Ok(())
}

fn sequence(device: &Device) -> probe::Result {
    // ANCHOR: sequence
    #[derive(Module, Debug)]
    enum Layer {
        Linear(Linear),
        Relu(nn::Relu),
    }

    fn forward(layers: &[Layer], mut x: Tensor<2>) -> Tensor<2> {
        for layer in layers {
            x = match layer {
                Layer::Linear(linear) => linear.forward(x),
                Layer::Relu(relu) => relu.forward(x),
            };
        }
        x
    }
    // ANCHOR_END: sequence
    let Mlp { fc1, fc2 } = fixed_mlp(device);
    let layers = vec![Layer::Linear(fc1), Layer::Relu(nn::Relu), Layer::Linear(fc2)];
    probe::tensor("logits", &forward(&layers, samples(device)));
    probe::value("params", layers.num_params());
    Ok(())
}

// ANCHOR: scaled
#[derive(Module, Debug)]
struct Scaled {
    mlp: Mlp,
    scale: Tensor<1>,
}
// ANCHOR_END: scaled

fn bare_tensor(_: &Device) -> probe::Result {
    // ANCHOR: bare_tensor
    let device = Device::flex().autodiff();
    let model = Scaled { mlp: fixed_mlp(&device), scale: Tensor::ones([4], &device) };
    let params = model.num_params();
    let saved = model.clone().into_record().len();
    let before = model.scale.device().is_autodiff();
    let after = model.valid().scale.device().is_autodiff();
    println!("{params} params, {saved} tensors saved");
    println!("autodiff: {before}, then {after}");
    // ANCHOR_END: bare_tensor
    probe::value("params", params);
    probe::value("saved", saved);
    probe::value("autodiff", [before, after]);
    probe::value("names", param_names(&model));
    // Flex has one device, but a move leaves a mark even there: a leaf stops being a leaf.
    let scale = model.scale.clone().require_grad();
    let model = Scaled { scale, ..model };
    let was_leaf = model.scale.is_require_grad();
    let is_leaf = model.to_device(&device).scale.is_require_grad();
    probe::value("leaf", [was_leaf, is_leaf]);
    Ok(())
}

fn frozen(_: &Device) -> probe::Result {
    let device = Device::flex().autodiff();
    // ANCHOR: frozen
    #[derive(Module, Debug)]
    struct Frozen {
        mlp: Mlp,
        scale: Param<Tensor<1>>,
    }

    let scale = Param::from_tensor(Tensor::ones([4], &device));
    let model =
        Frozen { mlp: fixed_mlp(&device), scale: scale.set_require_grad(false) };
    // ANCHOR_END: frozen
    let again = model.valid().train();
    probe::value(
        "trains",
        [again.mlp.fc1.weight.is_require_grad(), again.scale.is_require_grad()],
    );
    probe::value("params", model.num_params());
    probe::value("saved", model.into_record().len());
    let norm = BatchNormConfig::new(4).init(&device);
    probe::value("running_mean", std::any::type_name_of_val(&norm.running_mean));
    Ok(())
}

probe::snippets! {
    tree,
    derive_clone: compile_error(E0119),
    config,
    lazy,
    default_init,
    logits,
    untransposed,
    square,
    containers,
    hash_map: compile_error(E0277),
    skipped,
    indexed,
    wrong_rank: compile_error(E0308),
    wrong_width: panic("assert_shape"),
    shared_data,
    sequence,
    bare_tensor,
    frozen,
}
