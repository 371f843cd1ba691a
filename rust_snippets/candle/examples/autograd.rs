//! Snippets of the chapter "Automatic differentiation".

use candle_book::audit::{Finding, audit};
use candle_book::inputs::formula;
use candle_book::mlp::{Mlp, fixed_weights, labels, samples, trainable_mlp};
use candle_core::backprop::GradStore;
use candle_core::{DType, Device, Result, Tensor, Var};
use candle_nn::loss::cross_entropy;
use candle_nn::{Module, Optimizer, SGD, VarBuilder, VarMap, ops};

/// Emits the gradient of each variable that has one, as `<prefix><name>`.
fn emit_grads(prefix: &str, vars: &VarMap, grads: &GradStore) {
    for (name, var) in vars.data().lock().unwrap().iter() {
        if let Some(grad) = grads.get(var) {
            probe::tensor(&format!("{prefix}{name}"), grad);
        }
    }
}

fn verdicts(findings: &[Finding]) -> Vec<String> {
    findings.iter().map(|finding| format!("{:?}", finding.verdict)).collect()
}

fn gradients(device: &Device) -> probe::Result {
    let (x, y) = (samples(device)?, labels(device)?);
    // ANCHOR: gradients
    let (model, vars) = trainable_mlp(device)?;
    let loss = cross_entropy(&model.forward(&x)?, &y)?;
    let grads = loss.backward()?;
    let grad: Option<&Tensor> = grads.get(model.fc2.weight());
    // ANCHOR_END: gradients
    probe::value("found", grad.is_some());
    emit_grads("whole/", &vars, &grads);

    // ANCHOR: accumulate
    let mut total = GradStore::default();
    for (x, y) in x.chunk(2, 0)?.iter().zip(y.chunk(2, 0)?) {
        let loss = cross_entropy(&model.forward(x)?, &y)?;
        total.extend((loss / 2.0)?.backward()?)?;
    }
    // ANCHOR_END: accumulate
    emit_grads("halves/", &vars, &total);
    Ok(())
}

fn constants(device: &Device) -> probe::Result {
    let (x, y) = (samples(device)?, labels(device)?);
    // ANCHOR: constants
    let vb = VarBuilder::from_tensors(fixed_weights(device)?, DType::F32, device);
    let model = Mlp::load(vb)?;
    let grads = cross_entropy(&model.forward(&x)?, &y)?.backward()?;
    println!("{:?}", grads.get(model.fc2.weight()));
    // ANCHOR_END: constants
    probe::value("found", grads.get(model.fc2.weight()).is_some());
    Ok(())
}

// ANCHOR: residual
fn residual(model: &Mlp, x: &Tensor) -> Result<Tensor> {
    let h = model.fc1.forward(x)?.relu()?;
    model.fc2.forward(&(&h + ops::softmax_last_dim(&h)?)?)
}
// ANCHOR_END: residual

// ANCHOR: mended
fn mended(model: &Mlp, x: &Tensor) -> Result<Tensor> {
    let h = model.fc1.forward(x)?.relu()?;
    model.fc2.forward(&(&h + ops::softmax(&h, 1)?)?)
}
// ANCHOR_END: mended

fn hidden_cut(device: &Device) -> probe::Result {
    type Forward = fn(&Mlp, &Tensor) -> Result<Tensor>;
    let (x, y) = (samples(device)?, labels(device)?);
    for (name, forward) in [("cut", residual as Forward), ("mended", mended)] {
        let (model, vars) = trainable_mlp(device)?;
        let loss = || cross_entropy(&forward(&model, &x)?, &y);
        emit_grads(&format!("{name}/"), &vars, &loss()?.backward()?);
        probe::value(&format!("{name}/verdicts"), verdicts(&audit(&vars, loss)?));

        let mut sgd = SGD::new(vars.all_vars(), 0.2)?;
        let mut curve = Vec::new();
        for _ in 0..100 {
            let loss = loss()?;
            curve.push(loss.detach());
            sgd.backward_step(&loss)?;
        }
        probe::tensor(&format!("{name}/curve"), &Tensor::stack(&curve, 0)?);
    }
    Ok(())
}

fn audited(device: &Device) -> probe::Result {
    let (x, y) = (samples(device)?, labels(device)?);
    let (model, vars) = trainable_mlp(device)?;
    // ANCHOR: audited
    let findings = audit(&vars, || cross_entropy(&residual(&model, &x)?, &y))?;
    for finding in &findings {
        println!("{finding}");
    }
    // ANCHOR_END: audited
    probe::value("verdicts", verdicts(&findings));
    Ok(())
}

fn survey(device: &Device) -> probe::Result {
    use candle_core::quantized::{GgmlDType, QMatMul, QTensor};
    use candle_nn::attention::{AttnMask, flash_attn};
    use candle_nn::kv_cache::KvCache;
    use candle_nn::{LayerNorm, RmsNorm, rotary_emb};

    let x = Var::from_tensor(&formula((1, 2, 4, 4), 6, device)?)?;
    let vars = VarMap::new();
    vars.data().lock().unwrap().insert("x".into(), x.clone());
    let score = |t: &Tensor, seed| (t * formula(t.shape(), seed, device)?)?.sum_all();
    let check = |name: &str, op: &dyn Fn(&Tensor) -> Result<Tensor>| {
        for path in ["alone", "bypassed", "swapped"] {
            probe::attempt(&format!("{name}/{path}"), || {
                let findings = audit(&vars, || match path {
                    "alone" => score(&op(&x)?, 7),
                    "bypassed" => score(&op(&x)?, 7)? + score(&x, 8)?,
                    _ => score(&x, 8)? + score(&op(&x)?, 7)?,
                })?;
                probe::value(
                    &format!("{name}/{path}/verdict"),
                    &verdicts(&findings)[0],
                );
                let gradient = findings[0].gradient.clone().unwrap_or(vec![0.0; 32]);
                Ok(Tensor::from_vec(gradient, x.shape(), device)?)
            });
        }
    };

    let (gamma, beta) = ((formula(4, 9, device)? + 1.0)?, formula(4, 10, device)?);
    let layer_norm = LayerNorm::new(gamma.clone(), beta.clone(), 1e-5);
    let rms_norm = RmsNorm::new(gamma.clone(), 1e-5);
    let angles = Tensor::arange(0f32, 4.0, device)?.unsqueeze(1)?;
    let angles = angles.broadcast_mul(&Tensor::new(&[[1f32, 0.01]], device)?)?;
    let (cos, sin) = (angles.cos()?, angles.sin()?);
    let weight = QTensor::quantize(&formula((32, 32), 11, device)?, GgmlDType::Q8_0)?;
    let quantized = QMatMul::from_qtensor(weight)?;
    let index = Tensor::new(&[0u32, 2, 2, 3], device)?.broadcast_as(x.shape())?;
    let (index, source) = (index.contiguous()?, x.ones_like()?);
    let by_position = |x: &Tensor| x.transpose(1, 2)?.contiguous();

    check("softmax_last_dim", &ops::softmax_last_dim);
    check("LayerNorm", &|x| layer_norm.forward(x));
    check("RmsNorm", &|x| rms_norm.forward(x));
    check("rope", &|x| rotary_emb::rope(x, &cos, &sin));
    check("rope_i", &|x| rotary_emb::rope_i(x, &cos, &sin));
    check("rope_thd", &|x| {
        rotary_emb::rope_thd(&by_position(x)?, &cos, &sin)?.transpose(1, 2)
    });
    check("flash_attn", &|x| {
        let x = by_position(x)?;
        flash_attn::<f32>(&x, &x, &x, 0.5, AttnMask::None, None, None)
    });
    check("QMatMul", &|x| quantized.forward(&x.reshape((1, 32))?));
    check("KvCache::append", &|x| Ok(KvCache::new(2, 4).append(x, x)?.0));
    check("softmax", &|x| ops::softmax(x, 3));
    check("layer_norm_slow", &|x| ops::layer_norm_slow(x, &gamma, &beta, 1e-5));
    check("RmsNorm::forward_diff", &|x| rms_norm.forward_diff(x));
    check("rope_slow", &|x| rotary_emb::rope_slow(x, &cos, &sin));
    check("rope_i_slow", &|x| rotary_emb::rope_i_slow(x, &cos, &sin));
    check("strided LayerNorm", &|x| layer_norm.forward(&x.t()?));
    let columns = Tensor::new(&[0u32, 2, 2, 3], device)?;
    check("index_add", &|x| x.index_add(&columns, &source, 3));
    check("max_pool2d", &|x| x.max_pool2d(2));
    check("scatter", &|x| x.scatter(&index, &source, 3));
    check("scatter_add", &|x| x.scatter_add(&index, &source, 3));
    check("upsample_nearest2d", &|x| x.upsample_nearest2d(8, 8));
    Ok(())
}

fn order(device: &Device) -> probe::Result {
    // ANCHOR: order
    let x = Var::ones((1, 1, 1, 1), DType::F32, device)?;
    let (up, skip) = (x.upsample_nearest2d(2, 2)?.sum_all()?, x.sum_all()?);
    let losses = [(&up + &skip)?, (&skip + &up)?];
    // ANCHOR_END: order
    for (name, loss) in ["up + skip", "skip + up"].into_iter().zip(losses) {
        probe::tensor(name, loss.backward()?.get(&x).ok_or("no gradient")?);
    }
    Ok(())
}

fn corners(device: &Device) -> probe::Result {
    let at = |name, values: &[f32], f: &dyn Fn(&Var) -> Result<Tensor>| {
        probe::attempt(name, || {
            let x = Var::new(values, device)?;
            Ok(f(&x)?.backward()?.remove(&x).ok_or("no gradient")?)
        });
    };
    at("relu", &[0.0], &|x| x.relu());
    at("abs", &[0.0], &|x| x.abs());
    at("leaky_relu", &[0.0], &|x| ops::leaky_relu(x, 0.25));
    at("clamp", &[0.0, 6.0], &|x| x.clamp(0f32, 6f32)?.sum_all());
    at("max", &[1.0, 1.0], &|x| x.max_all());
    at("norm", &[0.0, 0.0], &|x| x.norm());
    at("vector", &[1.0, 2.0], &|x| x.affine(2.0, 0.0));
    at("twice", &[1.0], &|x| {
        let loss = x.sqr()?;
        loss.backward()?;
        Ok(loss)
    });
    at("overwritten", &[1.0], &|x| {
        let loss = x.sqr()?;
        x.set(&Tensor::new(&[2f32], device)?)?;
        Ok(loss)
    });
    Ok(())
}

fn stopping(device: &Device) -> probe::Result {
    let (x, y) = (samples(device)?, labels(device)?);
    let (model, vars) = trainable_mlp(device)?;
    // ANCHOR: stopping
    let detaching = |prefix: &str| {
        let mut weights = std::collections::HashMap::new();
        for (name, var) in vars.data().lock().unwrap().iter() {
            let weight = var.as_tensor().clone();
            let stop = name.starts_with(prefix);
            weights.insert(name.clone(), if stop { weight.detach() } else { weight });
        }
        Mlp::load(VarBuilder::from_tensors(weights, DType::F32, device))
    };
    let inference = detaching("")?;
    let frozen = detaching("fc1.")?;
    // ANCHOR_END: stopping
    let tracked = [model.forward(&x)?.track_op(), inference.forward(&x)?.track_op()];
    probe::value("tracked", tracked);
    probe::value("detached_leaf", model.fc1.weight().detach().track_op());
    let grads = cross_entropy(&frozen.forward(&x)?, &y)?.backward()?;
    emit_grads("frozen/", &vars, &grads);

    probe::tensor("before_step", &inference.forward(&x)?);
    SGD::new(vars.all_vars(), 1.0)?.step(&grads)?;
    probe::tensor("after_step", &inference.forward(&x)?);
    probe::tensor("trained", &model.forward(&x)?);

    let one = || Tensor::ones(1, DType::F32, device);
    let norm = candle_nn::BatchNorm::new(1, one()?, one()?, one()?, one()?, 1e-5)?;
    let pixel = one()?.reshape((1, 1, 1, 1))?;
    let conv = candle_nn::Conv2d::new(pixel.clone(), None, Default::default());
    let outputs = [conv.forward(&pixel)?, conv.absorb_bn(&norm)?.forward(&pixel)?];
    probe::value("folded", outputs.map(|output| output.track_op()));
    Ok(())
}

fn custom(device: &Device) -> probe::Result {
    use candle_core::{CpuStorage, CustomOp1, Layout, Shape, bail};
    // ANCHOR: custom
    struct Softplus;

    impl CustomOp1 for Softplus {
        fn name(&self) -> &'static str {
            "softplus"
        }

        fn cpu_fwd(
            &self,
            x: &CpuStorage,
            layout: &Layout,
        ) -> Result<(CpuStorage, Shape)> {
            let Some((start, end)) = layout.contiguous_offsets() else {
                bail!("softplus needs a contiguous tensor")
            };
            let softplus = |x: &f32| x.max(0.0) + (-x.abs()).exp().ln_1p();
            let y = x.as_slice::<f32>()?[start..end].iter().map(softplus);
            Ok((CpuStorage::F32(y.collect()), layout.shape().clone()))
        }

        fn bwd(
            &self,
            x: &Tensor,
            _y: &Tensor,
            grad: &Tensor,
        ) -> Result<Option<Tensor>> {
            Ok(Some((grad * ops::sigmoid(x)?)?))
        }
    }

    let x = Var::new(&[-20f32, -1.0, 0.0, 1.0, 100.0], device)?;
    let y = x.apply_op1(Softplus)?;
    // ANCHOR_END: custom
    let grads = (&y * formula(5, 1, device)?)?.sum_all()?.backward()?;
    probe::tensor("y", &y);
    probe::tensor("grad", grads.get(&x).ok_or("no gradient")?);
    probe::value("no_bwd", x.apply_op1_no_bwd(&Softplus)?.track_op());
    Ok(())
}

probe::snippets! {
    gradients,
    constants,
    hidden_cut,
    audited,
    survey,
    order,
    corners,
    stopping,
    custom,
}
