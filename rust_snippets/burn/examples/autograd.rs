//! Snippets of the chapter "Automatic differentiation".

use burn::module::Param;
use burn::nn::loss::CrossEntropyLossConfig;
use burn::optim::{GradientsAccumulator, GradientsParams};
use burn::prelude::*;
use burn::tensor::activation::{leaky_relu, relu, sigmoid, softmax};
use burn_book::audit::{Finding, audit};
use burn_book::inputs::formula;
use burn_book::mlp::{Mlp, fixed_mlp, labels, samples};

/// Emits each gradient that there is, as `<prefix><name>` and in PyTorch's layout.
fn emit_grads(prefix: &str, model: &Mlp, grads: &GradientsParams) {
    for (name, layer) in [("fc1", &model.fc1), ("fc2", &model.fc2)] {
        if let Some(grad) = grads.get::<2>(layer.weight.id) {
            probe::tensor(&format!("{prefix}{name}.weight"), &grad.transpose());
        }
        if let Some(grad) = layer.bias.as_ref().and_then(|b| grads.get::<1>(b.id)) {
            probe::tensor(&format!("{prefix}{name}.bias"), &grad);
        }
    }
}

fn verdicts(findings: &[Finding]) -> Vec<String> {
    findings.iter().map(|finding| format!("{:?}", finding.verdict)).collect()
}

fn gradients(device: &Device) -> probe::Result {
    let (x, y) = (samples(device), labels(device));
    // ANCHOR: gradients
    let device = Device::flex().autodiff();
    let model = fixed_mlp(&device);
    let criterion = CrossEntropyLossConfig::new().init(&device);
    let loss = criterion.forward(model.forward(x.clone()), y.clone());
    let grads = loss.backward();
    let grad: Option<Tensor<2>> = model.fc2.weight.grad(&grads);
    // ANCHOR_END: gradients
    probe::value("found", grad.is_some());
    emit_grads("whole/", &model, &GradientsParams::from_grads(grads, &model));

    // ANCHOR: accumulate
    let mut accumulator = GradientsAccumulator::new();
    for (x, y) in x.chunk(2, 0).into_iter().zip(y.chunk(2, 0)) {
        let grads = (criterion.forward(model.forward(x), y) / 2.0).backward();
        accumulator.accumulate(&model, GradientsParams::from_grads(grads, &model));
    }
    let total = accumulator.grads();
    // ANCHOR_END: accumulate
    emit_grads("halves/", &model, &total);
    Ok(())
}

fn constants(device: &Device) -> probe::Result {
    fixed_mlp(device).forward(samples(device)).sum().backward();
    Ok(())
}

fn audited(device: &Device) -> probe::Result {
    let (x, y) = (samples(device), labels(device));
    let model = fixed_mlp(&device.clone().autodiff());
    let criterion = CrossEntropyLossConfig::new().init(device);
    // ANCHOR: audited
    let loss = |model: &Mlp| {
        let h = relu(model.fc1.forward(x.clone()));
        criterion.forward(model.fc2.forward(h.clone() + softmax(h, 1)), y.clone())
    };
    let findings = audit(&model, loss);
    // ANCHOR_END: audited
    probe::value("verdicts", verdicts(&findings));
    let grads = GradientsParams::from_grads(loss(&model).backward(), &model);
    emit_grads("residual/", &model, &grads);
    Ok(())
}

fn survey(device: &Device) -> probe::Result {
    use burn::nn::pool::MaxPool2dConfig;
    use burn::nn::{RmsNormConfig, RotaryEncodingConfig};
    use burn::tensor::IndexingUpdateOp::{Add, Assign};
    use burn::tensor::module::{attention, interpolate, layer_norm};
    use burn::tensor::ops::{InterpolateMode, InterpolateOptions};

    let device = &device.clone().autodiff();
    let x = Param::from_tensor(formula([1, 2, 4, 4], 6, device));
    let score = |t: Tensor<4>, seed| (formula(t.dims(), seed, device) * t).sum();
    let check = |name: &str, op: &dyn Fn(Tensor<4>) -> Tensor<4>| {
        probe::attempt(&format!("{name}/bypassed"), || {
            let findings = audit(&x, |x| score(op(x.val()), 7) + score(x.val(), 8));
            probe::value(&format!("{name}/bypassed/verdict"), &verdicts(&findings)[0]);
            let gradient = findings[0].gradient.clone().ok_or("no gradient")?;
            Ok(Tensor::<4>::from_data(TensorData::new(gradient, x.dims()), device))
        });
    };

    let (gamma, beta) = (formula([4], 9, device) + 1.0, formula([4], 10, device));
    let mut rms_norm = RmsNormConfig::new(4).with_epsilon(1e-5).init(device);
    rms_norm.gamma = Param::from_tensor(gamma.clone());
    let rotary = RotaryEncodingConfig::new(4, 4).init(device);
    let pool = MaxPool2dConfig::new([2, 2]).with_strides([2, 2]).init();
    let index = Tensor::<1, Int>::from_data([0, 2, 2, 3], device).expand(x.dims());
    let source = Tensor::<4>::ones(x.dims(), device);
    let mut nearest = InterpolateOptions::new(InterpolateMode::Nearest);
    nearest.output_size = Some([8, 8]);

    check("softmax_last_dim", &|x| softmax(x, 3));
    check("LayerNorm", &|x| layer_norm(x, gamma.clone(), Some(beta.clone()), 1e-5));
    check("RmsNorm", &|x| rms_norm.forward(x));
    check("rope_i", &|x| rotary.forward(x));
    check("flash_attn", &|x| {
        attention(x.clone(), x.clone(), x, None, None, Default::default())
    });
    check("max_pool2d", &|x| pool.forward(x));
    check("scatter", &|x| x.scatter(3, index.clone(), source.clone(), Assign));
    check("scatter_add", &|x| x.scatter(3, index.clone(), source.clone(), Add));
    check("upsample_nearest2d", &|x| interpolate(x, nearest.clone()));
    Ok(())
}

fn corners(device: &Device) -> probe::Result {
    let at = |name, values: &[f32], f: &dyn Fn(Tensor<1>) -> Tensor<1>| {
        probe::attempt(name, || {
            let x = Tensor::<1>::from_floats(values, device).autodiff().require_grad();
            Ok(x.grad(&f(x.clone()).backward()).ok_or("no gradient")?)
        });
    };
    at("relu", &[0.0], &relu);
    at("abs", &[0.0], &|x| x.abs());
    at("leaky_relu", &[0.0], &|x| leaky_relu(x, 0.25));
    at("clamp", &[0.0, 6.0], &|x| x.clamp(0.0, 6.0).sum());
    at("max", &[1.0, 1.0], &|x| x.max());
    at("vector", &[1.0, 2.0], &|x| x * 2.0);
    at("twice", &[1.0], &|x| {
        let loss = x.square();
        loss.backward();
        loss
    });
    probe::attempt("plain", || Ok(samples(device).require_grad()));
    Ok(())
}

fn stopping(device: &Device) -> probe::Result {
    let (x, y) = (samples(device), labels(device));
    let model = fixed_mlp(&device.clone().autodiff());
    let criterion = CrossEntropyLossConfig::new().init(device);
    // ANCHOR: stopping
    let inference = model.valid();
    let frozen = Mlp { fc1: model.fc1.clone().no_grad(), fc2: model.fc2.clone() };
    // ANCHOR_END: stopping
    let logits = model.forward(x.clone());
    let tracked = [logits.is_tracked(), inference.forward(x.clone()).is_tracked()];
    probe::value("tracked", tracked);
    probe::value("intermediate", logits.is_require_grad());
    probe::value("detached_leaf", model.fc1.weight.val().detach().is_tracked());
    let cleared = model.fc1.weight.val().set_require_grad(false);
    probe::value("cleared_leaf", cleared.is_tracked());
    probe::value("thawed", frozen.valid().train().fc1.weight.is_require_grad());
    let grads = criterion.forward(frozen.forward(x), y).backward();
    emit_grads("frozen/", &frozen, &GradientsParams::from_grads(grads, &frozen));
    Ok(())
}

fn custom(device: &Device) -> probe::Result {
    // ANCHOR: backward
    use burn::backend::autodiff::checkpoint::base::Checkpointer;
    use burn::backend::autodiff::checkpoint::strategy::NoCheckpointing;
    use burn::backend::autodiff::grads::Gradients;
    use burn::backend::autodiff::ops::{Backward, Ops, OpsKind, unary};
    use burn::backend::{Autodiff, Flex};

    #[derive(Debug)]
    struct Softplus;

    impl Backward<Flex, 1> for Softplus {
        type State = Tensor<1>;

        fn backward(
            self,
            ops: Ops<Tensor<1>, 1>,
            all: &mut Gradients,
            _: &mut Checkpointer,
        ) {
            unary::<Flex, _>(ops.parents, ops.node, all, |grad| {
                let grad =
                    Tensor::<1>::from_primitive::<Flex>(grad) * sigmoid(ops.state);
                grad.try_into_primitive::<Flex>().expect("on Flex")
            });
        }
    }
    // ANCHOR_END: backward

    // ANCHOR: forward
    fn softplus(input: Tensor<1>) -> Tensor<1> {
        let x = input.clone().without_autodiff();
        let y = relu(x.clone()) + x.clone().abs().neg().exp().log1p();
        if !input.is_autodiff() {
            return y;
        }
        let input = input.try_into_primitive::<Autodiff<Flex>>().expect("on Flex");
        let y = y.try_into_primitive::<Flex>().expect("on Flex");
        let node = Softplus.prepare::<NoCheckpointing>([input.node()]);
        Tensor::from_primitive::<Autodiff<Flex>>(
            match node.compute_bound().stateful() {
                OpsKind::Tracked(node) => node.finish(x, y),
                OpsKind::UnTracked(node) => node.finish(y),
            },
        )
    }
    // ANCHOR_END: forward
    let plain = Tensor::<1>::from_floats([-20.0, -1.0, 0.0, 1.0, 100.0], device);
    let x = plain.clone().autodiff().require_grad();
    let y = softplus(x.clone());
    let grads = (y.clone() * formula([5], 1, device)).sum().backward();
    probe::tensor("y", &y);
    probe::tensor("grad", &x.grad(&grads).ok_or("no gradient")?);
    probe::tensor("untracked", &softplus(plain.clone().autodiff()));
    probe::tensor("plain", &softplus(plain));
    Ok(())
}

probe::snippets! {
    gradients,
    constants: panic("requires a tracked autodiff tensor"),
    audited,
    survey,
    corners,
    stopping,
    custom,
}
