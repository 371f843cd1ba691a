//! Snippets of the chapter "dtypes and numerical drift".

use candle_book::inputs::formula;
use candle_book::precision::widened;
use candle_core::safetensors::MmapedSafetensors;
use candle_core::{DType, Device, Result, Tensor};
use candle_nn::ops::{log_softmax, softmax_last_dim};
use candle_nn::{LayerNorm, Module, RmsNorm};

const DTYPES: [DType; 4] = [DType::F64, DType::F32, DType::F16, DType::BF16];

/// Emits `op` of `x` in each dtype. The cast is part of the attempt: a device may lack f64.
fn in_each_dtype(name: &str, x: &Tensor, op: impl Fn(&Tensor) -> Result<Tensor>) {
    for dtype in DTYPES {
        let name = format!("{name}.{}", dtype.as_str());
        probe::attempt(&name, || Ok(op(&x.to_dtype(dtype)?)?));
    }
}

fn literal(device: &Device) -> probe::Result {
    // ANCHOR: literal
    let x = Tensor::new(&[0.1, 0.2], device)?;
    let bias = Tensor::zeros(2, DType::F32, device)?;
    (x + bias)?;
    // ANCHOR_END: literal
    Ok(())
}

fn mixed(device: &Device) -> probe::Result {
    let x = Tensor::new(&[[0.1f32, 0.2]], device)?;
    let half = x.to_dtype(DType::BF16)?;
    probe::attempt("add", || Ok((&x + &half)?));
    probe::attempt("matmul", || Ok(x.matmul(&half.t()?)?));
    probe::attempt("cast", || Ok((&x + half.to_dtype(x.dtype())?)?));
    Ok(())
}

fn ones(device: &Device) -> probe::Result {
    // ANCHOR: ones
    for dtype in [DType::F16, DType::BF16] {
        let ones = Tensor::ones(4096, dtype, device)?;
        let sum = ones.sum_all()?.to_dtype(DType::F32)?;
        let total = softmax_last_dim(&ones)?.to_dtype(DType::F32)?.sum_all()?;
        let [sum, total] = [sum.to_scalar::<f32>()?, total.to_scalar::<f32>()?];
        println!("{dtype:?}: sum {sum}, probabilities add up to {total}");
        probe::value(dtype.as_str(), [sum, total]);
    }
    // ANCHOR_END: ones
    Ok(())
}

fn lengths(device: &Device) -> probe::Result {
    let x = (formula((8, 1 << 16), 1, device)? + 0.5)?;
    let sums = |x: &Tensor| {
        let sum = |power: usize| x.narrow(1, 0, 1 << power)?.contiguous()?.sum(1);
        Tensor::stack(&(2..=16).map(sum).collect::<Result<Vec<_>>>()?, 0)
    };
    in_each_dtype("sum", &x, sums);
    in_each_dtype("fixed", &x, |x| widened(x, sums));
    Ok(())
}

fn operations(device: &Device) -> probe::Result {
    let x = formula((4, 4096), 1, device)?.affine(8.0, 1.0)?;
    let weight = (formula(4096, 2, device)? + 1.0)?;
    let bias = formula(4096, 3, device)?;
    let matrix = formula((4096, 16), 4, device)?;
    let like = |t: &Tensor, x: &Tensor| t.to_dtype(x.dtype());
    // Of each row, the first 64 results are kept.
    let emit = |name: &str, op: &dyn Fn(&Tensor) -> Result<Tensor>| {
        in_each_dtype(name, &x, |x| {
            let y = op(x)?;
            y.narrow(1, 0, y.dim(1)?.min(64))?.contiguous()
        })
    };
    // ANCHOR: operations
    emit("exp", &|x| x.exp());
    emit("matmul", &|x| x.matmul(&like(&matrix, x)?));
    emit("sum", &|x| x.sum_keepdim(1));
    emit("var", &|x| x.var_keepdim(1));
    emit("softmax", &softmax_last_dim);
    emit("log_softmax", &|x| log_softmax(x, 1));
    emit("layer_norm", &|x| {
        LayerNorm::new(like(&weight, x)?, like(&bias, x)?, 1e-5).forward(x)
    });
    emit("rms_norm", &|x| RmsNorm::new(like(&weight, x)?, 1e-5).forward(x));
    // ANCHOR_END: operations

    emit("fixed.sum", &|x| widened(x, |x| x.sum_keepdim(1)));
    emit("fixed.var", &|x| widened(x, |x| x.var_keepdim(1)));
    emit("fixed.softmax", &|x| widened(x, softmax_last_dim));
    emit("fixed.log_softmax", &|x| widened(x, |x| log_softmax(x, 1)));
    emit("fixed.layer_norm", &|x| layer_norm(x, like(&weight, x)?, &like(&bias, x)?));
    emit("fixed.rms_norm", &|x| RmsNorm::new(like(&weight, x)?, 1e-5).forward_diff(x));
    Ok(())
}

// ANCHOR: two_pass
fn layer_norm(x: &Tensor, weight: Tensor, bias: &Tensor) -> Result<Tensor> {
    LayerNorm::new_no_bias(weight, 1e-5).forward(x)?.broadcast_add(bias)
}
// ANCHOR_END: two_pass

fn offset(device: &Device) -> probe::Result {
    // ANCHOR: offset
    let rows = [
        [0f32, 1., 2., 3.],
        [10000., 10001., 10002., 10003.],
        [1000., 1000.1, 1000.2, 1000.3],
    ];
    let x = Tensor::new(&rows, device)?;
    let weight = Tensor::ones(4, DType::F32, device)?;
    let bias = weight.zeros_like()?;
    let y = LayerNorm::new(weight.clone(), bias.clone(), 1e-5).forward(&x)?;
    for row in y.to_vec2::<f32>()? {
        println!("{row:.4?}");
    }
    // ANCHOR_END: offset
    probe::tensor("y", &y);
    probe::tensor("fixed", &layer_norm(&x, weight, &bias)?);
    Ok(())
}

fn smollm2(device: &Device) -> probe::Result {
    use candle_core::utils::{with_avx, with_neon};
    probe::value("vectorised", with_avx() || with_neon());
    // SAFETY: nothing writes to the model's file while it is mapped.
    let file =
        unsafe { MmapedSafetensors::new(probe::model("smollm2/model.safetensors"))? };
    let table = file.load("model.embed_tokens.weight", device)?;
    let ids = Tensor::new(&[1000u32, 2000, 3000, 4000], device)?;

    // ANCHOR: smollm2
    let feed_forward = |x: &Tensor, fused: bool| {
        let get = |name: &str| {
            file.load(&format!("model.layers.0.{name}.weight"), device)?
                .to_dtype(x.dtype())
        };
        let norm = RmsNorm::new(get("post_attention_layernorm")?, 1e-5);
        let h = if fused { norm.forward(x)? } else { norm.forward_diff(x)? };
        let gate = h.matmul(&get("mlp.gate_proj")?.t()?)?.silu()?;
        let up = h.matmul(&get("mlp.up_proj")?.t()?)?;
        (gate * up)?.matmul(&get("mlp.down_proj")?.t()?)
    };
    let tokens = table.index_select(&ids, 0)?;
    in_each_dtype("feed_forward", &tokens, |x| feed_forward(x, true));
    probe::attempt("fixed.feed_forward.f64", || {
        Ok(feed_forward(&tokens.to_dtype(DType::F64)?, false)?)
    });

    let scores = |table: &Tensor| table.index_select(&ids, 0)?.matmul(&table.t()?);
    let total = |p: Tensor| p.to_device(&Device::Cpu)?.to_dtype(DType::F64)?.sum(1);
    in_each_dtype("total", &table, |t| total(softmax_last_dim(&scores(t)?)?));
    in_each_dtype("fixed.total", &table, |t| {
        total(widened(&scores(t)?, softmax_last_dim)?)
    });

    let var = |t: &Tensor| t.var(1);
    let flat = table.narrow(0, 0, 8192)?.reshape((1, ()))?;
    in_each_dtype("var", &flat, var);
    in_each_dtype("fixed.var", &flat, |t| widened(t, var));
    // ANCHOR_END: smollm2
    Ok(())
}

fn tall(device: &Device) -> probe::Result {
    // ANCHOR: tall
    let x = Tensor::ones((20_000_000, 2), DType::F32, device)?;
    let down = x.sum(0)?;
    let across = x.t()?.contiguous()?.sum(1)?;
    // ANCHOR_END: tall
    probe::tensor("down", &down);
    probe::tensor("across", &across);
    Ok(())
}

probe::snippets! {
    literal: error("dtype mismatch in add, lhs: F64, rhs: F32"),
    mixed,
    ones,
    lengths,
    operations,
    offset,
    smollm2,
    tall,
}
