//! Snippets of the chapter "dtypes and numerical drift".

use burn::module::Param;
use burn::nn::{LayerNormConfig, RmsNorm};
use burn::prelude::*;
use burn::store::{ModuleStore, SafetensorsStore, bridge};
use burn::tensor::activation::{log_softmax, silu, softmax};
use burn::tensor::{DType, FloatDType, IntDType};
use burn_book::inputs::formula;
use burn_book::precision::widened;

const DTYPES: [DType; 4] = [DType::F64, DType::F32, DType::F16, DType::BF16];

/// Emits `op` of `x` in each dtype.
fn in_each_dtype(name: &str, x: &Tensor<2>, op: impl Fn(Tensor<2>) -> Tensor<2>) {
    for dtype in DTYPES {
        let name = format!("{name}.{}", dtype.name());
        probe::attempt(&name, || Ok(op(x.clone().cast(dtype))));
    }
}

// ANCHOR: rms_norm
fn rms_norm_f64(x: Tensor<2>, weight: Tensor<1>) -> Tensor<2> {
    let rms = (x.clone().square().mean_dim(1) + 1e-5).sqrt();
    x / rms * weight.unsqueeze()
}
// ANCHOR_END: rms_norm

fn literal(device: &Device) -> probe::Result {
    // ANCHOR: literal
    let values = [1.0 + 1e-10_f64];
    let default = Tensor::<1>::from_data(values, device);
    let asked = Tensor::<1>::from_data(values, (device, DType::F64));
    for x in [&default, &asked] {
        println!("{:?} {}", x.dtype(), x.clone().into_scalar::<f64>());
    }
    // ANCHOR_END: literal
    probe::tensor("default", &default);
    probe::tensor("asked", &asked);
    let late = device.clone().configure((FloatDType::F64, IntDType::I64));
    probe::value("late", format!("{late:?}"));
    Ok(())
}

fn configured(_: &Device) -> probe::Result {
    let mut device = Device::flex();
    device.configure((FloatDType::F64, IntDType::I64))?;
    probe::tensor("from_data", &Tensor::<1>::from_data([1.0 + 1e-10], &device));
    probe::tensor("from_floats", &Tensor::<1>::from_floats([1.0 + 1e-10], &device));
    Ok(())
}

fn mixed(device: &Device) -> probe::Result {
    let x = Tensor::<2>::from_data([[0.1, 0.2]], device);
    let half = x.clone().cast(DType::BF16);
    probe::attempt("add", || Ok(x.clone() + half.clone()));
    probe::attempt("matmul", || Ok(x.clone().matmul(half.clone().transpose())));
    probe::attempt("cast", || Ok(x.clone() + half.cast(x.dtype())));
    Ok(())
}

fn ones(device: &Device) -> probe::Result {
    for dtype in [DType::F16, DType::BF16] {
        let ones = Tensor::<1>::ones([4096], (device, dtype));
        let total = softmax(ones.clone(), 0).cast(DType::F32).sum();
        probe::value(
            dtype.name(),
            [ones.sum().into_scalar::<f32>(), total.into_scalar()],
        );
    }
    Ok(())
}

fn lengths(device: &Device) -> probe::Result {
    let x = formula([8, 1 << 16], 1, device) + 0.5;
    in_each_dtype("sum", &x, |x| {
        let sum = |power: usize| x.clone().narrow(1, 0, 1 << power).sum_dim(1);
        Tensor::cat((2..=16).map(sum).collect(), 1).transpose()
    });
    Ok(())
}

fn operations(device: &Device) -> probe::Result {
    probe::value("arch", std::env::consts::ARCH);
    let x = formula([4, 4096], 1, device) * 8.0 + 1.0;
    let weight = |dtype: DType| (formula([4096], 2, device) + 1.0).cast(dtype);
    let bias = |dtype: DType| formula([4096], 3, device).cast(dtype);
    let matrix = |dtype: DType| formula([4096, 16], 4, device).cast(dtype);
    // Of each row, the first 64 results are kept.
    let emit = |name: &str, op: &dyn Fn(Tensor<2>, DType) -> Tensor<2>| {
        in_each_dtype(name, &x, |x| {
            let y = op(x.clone(), x.dtype());
            let width = y.dims()[1].min(64);
            y.narrow(1, 0, width)
        })
    };
    // ANCHOR: operations
    emit("exp", &|x, _| x.exp());
    emit("matmul", &|x, dtype| x.matmul(matrix(dtype)));
    emit("sum", &|x, _| x.sum_dim(1));
    emit("var", &|x, _| x.var(1));
    emit("softmax", &|x, _| softmax(x, 1));
    emit("log_softmax", &|x, _| log_softmax(x, 1));
    emit("layer_norm", &|x, dtype| {
        let mut norm = LayerNormConfig::new(4096).init(device);
        norm.gamma = Param::from_tensor(weight(dtype));
        norm.beta = Some(Param::from_tensor(bias(dtype)));
        norm.forward(x)
    });
    emit("rms_norm", &|x, dtype| {
        RmsNorm { gamma: Param::from_tensor(weight(dtype)), epsilon: 1e-5 }.forward(x)
    });
    // ANCHOR_END: operations
    let fixed = rms_norm_f64(x.cast(DType::F64), weight(DType::F64));
    probe::tensor("fixed.rms_norm.f64", &fixed.narrow(1, 0, 64));
    Ok(())
}

fn offset(device: &Device) -> probe::Result {
    let rows = [
        [0f32, 1., 2., 3.],
        [10000., 10001., 10002., 10003.],
        [1000., 1000.1, 1000.2, 1000.3],
    ];
    let norm = LayerNormConfig::new(4).init(device);
    probe::tensor("y", &norm.forward(Tensor::<2>::from_data(rows, device)));
    Ok(())
}

fn smollm2(device: &Device) -> probe::Result {
    let mut store =
        SafetensorsStore::from_file(probe::model("smollm2/model.safetensors"));
    let mut read = |name: &str| -> probe::Result<TensorData> {
        let name = format!("model.{name}.weight");
        Ok(bridge::to_data(store.get_tensor(&name)?.ok_or(name)?)?)
    };
    let stored = (device, DType::BF16);
    let table = Tensor::<2>::from_data(read("embed_tokens")?, stored);
    let gamma =
        Tensor::<1>::from_data(read("layers.0.post_attention_layernorm")?, stored);
    let gate = Tensor::<2>::from_data(read("layers.0.mlp.gate_proj")?, stored);
    let up = Tensor::<2>::from_data(read("layers.0.mlp.up_proj")?, stored);
    let down = Tensor::<2>::from_data(read("layers.0.mlp.down_proj")?, stored);
    let ids = Tensor::<1, Int>::from_data([1000, 2000, 3000, 4000], device);

    // ANCHOR: smollm2
    let project = |x: &Tensor<2>, w: &Tensor<2>| {
        x.clone().matmul(w.clone().cast(x.dtype()).transpose())
    };
    let mlp =
        |h: Tensor<2>| project(&(silu(project(&h, &gate)) * project(&h, &up)), &down);
    let tokens = table.clone().select(0, ids);
    in_each_dtype("feed_forward", &tokens, |x| {
        let gamma = Param::from_tensor(gamma.clone().cast(x.dtype()));
        mlp(RmsNorm { gamma, epsilon: 1e-5 }.forward(x))
    });
    let h = rms_norm_f64(tokens.clone().cast(DType::F64), gamma.cast(DType::F64));
    probe::tensor("fixed.feed_forward.f64", &mlp(h));

    in_each_dtype("total", &tokens, |x| {
        softmax(project(&x, &table), 1).cast(DType::F64).sum_dim(1)
    });

    let flat = table.narrow(0, 0, 8192).reshape([1, -1]);
    in_each_dtype("var", &flat, |t| t.var(1));
    in_each_dtype("fixed.var", &flat, |t| widened(t, |t| t.var(1)));
    // ANCHOR_END: smollm2
    Ok(())
}

fn tall(device: &Device) -> probe::Result {
    let x = Tensor::<2>::ones([20_000_000, 2], device);
    probe::tensor("down", &x.sum_dim(0).flatten::<1>(0, 1));
    let wide = Tensor::<2>::ones([2, 20_000_000], device);
    probe::tensor("across", &wide.sum_dim(1).flatten::<1>(0, 1));
    Ok(())
}

probe::snippets! {
    literal,
    configured,
    mixed,
    ones,
    lengths,
    operations,
    offset,
    smollm2,
    tall,
}
