//! Snippets of the chapter "Broadcasting, matmul and reductions".

use candle_book::inputs::formula;
use candle_book::mlp::labels;
use candle_core::{DType, Device, Result, Tensor};

fn logits(device: &Device) -> Result<Tensor> {
    Tensor::new(&[[2f32, 0., 1.], [0., 1., 5.], [1., 4., 1.], [6., 1., 2.]], device)
}

fn plus(device: &Device) -> probe::Result {
    let logits = logits(device)?;
    // ANCHOR: plus
    let bias = Tensor::new(&[10f32, 20., 30.], device)?;
    (logits + bias)?;
    // ANCHOR_END: plus
    Ok(())
}

fn bias(device: &Device) -> probe::Result {
    let logits = logits(device)?;
    let bias = Tensor::new(&[10f32, 20., 30.], device)?;
    // ANCHOR: bias
    let shifted = logits.broadcast_add(&bias)?;
    // ANCHOR_END: bias
    probe::tensor("shifted", &shifted);
    Ok(())
}

fn accuracy(device: &Device) -> probe::Result {
    let (logits, labels) = (logits(device)?, labels(device)?);
    // ANCHOR: accuracy
    let hits = logits.argmax(1)?.eq(&labels)?;
    println!("hits {:?}", hits.to_vec1::<u8>()?);
    println!("mean {}", hits.mean_all()?.to_scalar::<u8>()?);
    // ANCHOR_END: accuracy
    probe::tensor("hits", &hits);
    probe::tensor("mean", &hits.mean_all()?);
    Ok(())
}

fn counted(device: &Device) -> probe::Result {
    let hits = logits(device)?.argmax(1)?.eq(&labels(device)?)?;
    // ANCHOR: counted
    let hits = hits.repeat(100)?;
    let wrapped = hits.sum_all()?.to_scalar::<u8>()?;
    let count = hits.to_dtype(DType::U32)?.sum_all()?.to_scalar::<u32>()?;
    let accuracy = hits.to_dtype(DType::F32)?.mean_all()?;
    println!("as u8 {wrapped}, as u32 {count}");
    println!("accuracy {}", accuracy.to_scalar::<f32>()?);
    // ANCHOR_END: counted
    probe::value("wrapped", wrapped);
    probe::value("count", count);
    probe::tensor("accuracy", &accuracy);
    Ok(())
}

fn integers(device: &Device) -> probe::Result {
    let x = Tensor::new(&[7i64, -7, 0], device)?;
    let twos = Tensor::new(&[2i64, 2, 2], device)?;
    let pixels = Tensor::new(&[51u8, 204, 255], device)?;
    for (prefix, cast) in [("", None), ("float.", Some(DType::F32))] {
        let emit = |name: &str, x: &Tensor, op: &dyn Fn(Tensor) -> Result<Tensor>| {
            let x = x.to_dtype(cast.unwrap_or(x.dtype()));
            probe::attempt(&format!("{prefix}{name}"), || Ok(op(x?)?));
        };
        emit("by_scalar", &x, &|x| x / 2.0);
        emit("by_tensor", &x, &|x| &x / twos.to_dtype(x.dtype())?);
        emit("times", &x, &|x| x * 1.5);
        emit("compare", &x, &|x| x.ge(0.5));
        emit("pixels", &pixels, &|x| x / 255.0);
        emit("sum", &pixels, &|x| x.sum_keepdim(0));
    }
    let levels = Tensor::arange(0f32, 256., device)?;
    probe::tensor("levels", &(&levels / 255.0)?);
    probe::tensor("divided", &levels.broadcast_div(&Tensor::new(255f32, device)?)?);
    Ok(())
}

fn shapes(device: &Device) -> probe::Result {
    let x = logits(device)?;
    probe::attempt("sum", || Ok(x.sum(1)?));
    probe::attempt("keepdim", || Ok(x.sum_keepdim(1)?));
    probe::attempt("argmax", || Ok(x.argmax(1)?));
    probe::attempt("var", || Ok(x.var(1)?));
    probe::attempt("all", || Ok(x.sum_all()?));
    Ok(())
}

fn centered(device: &Device) -> probe::Result {
    let x = Tensor::new(&[[1f32, 3.], [5., 9.]], device)?;
    probe::tensor("literal", &x.broadcast_sub(&x.mean(1)?)?);
    probe::tensor("kept", &x.broadcast_sub(&x.mean_keepdim(1)?)?);
    Ok(())
}

fn products(device: &Device) -> probe::Result {
    // ANCHOR: products
    let v = formula(4, 1, device)?;
    let m = formula((3, 4), 2, device)?;
    let x = formula((2, 3, 4), 3, device)?;
    let w = formula((4, 5), 4, device)?;
    probe::tensor("v @ v", &v.dot(&v)?);
    probe::tensor("m @ v", &m.mv(&v)?);
    probe::tensor("x @ w", &x.broadcast_matmul(&w)?);
    // ANCHOR_END: products
    probe::attempt("plain v @ v", || Ok(v.matmul(&v)?));
    probe::attempt("plain m @ v", || Ok(m.matmul(&v)?));
    probe::attempt("plain x @ w", || Ok(x.matmul(&w)?));
    probe::attempt("plain x @ w[None]", || Ok(x.matmul(&w.unsqueeze(0)?)?));
    Ok(())
}

fn swapped(device: &Device) -> probe::Result {
    // ANCHOR: swapped
    let q = formula((2, 3, 5, 4), 1, device)?;
    let k = formula((3, 2, 4, 5), 2, device)?;
    let scores = q.matmul(&k)?;
    println!("{:?}", scores.dims());
    // ANCHOR_END: swapped
    probe::tensor("scores", &scores);
    probe::attempt("checked", || Ok(q.broadcast_matmul(&k)?));
    probe::attempt("fixed", || Ok(q.matmul(&k.transpose(0, 1)?.contiguous()?)?));
    Ok(())
}

fn extremes(device: &Device) -> probe::Result {
    let nan = f32::NAN;
    for (name, row) in
        [("tie", [3., 1., 3.]), ("middle", [1., nan, 3.]), ("first", [nan, 1., 3.])]
    {
        let x = Tensor::new(&row, device)?;
        probe::attempt(&format!("{name}.max"), || Ok(x.max(0)?));
        probe::attempt(&format!("{name}.argmax"), || Ok(x.argmax(0)?));
    }
    let (one, nan) = (Tensor::new(&[1f32], device)?, Tensor::new(&[nan], device)?);
    probe::attempt("right", || Ok(one.maximum(&nan)?));
    probe::attempt("left", || Ok(nan.maximum(&one)?));
    probe::attempt("relu", || Ok(nan.relu()?));
    Ok(())
}

fn poisoned(device: &Device) -> probe::Result {
    use candle_book::mlp::{Mlp, fixed_weights};
    use candle_nn::{Module, VarBuilder};
    let weights = VarBuilder::from_tensors(fixed_weights(device)?, DType::F32, device);
    let model = Mlp::load(weights)?;
    // ANCHOR: poisoned
    let x = Tensor::new(&[[0.1, f32::NAN, 0.3, 0.4]], device)?;
    let logits = model.forward(&x)?;
    println!("{:.4?}", logits.to_vec2::<f32>()?);
    // ANCHOR_END: poisoned
    probe::tensor("logits", &logits);
    // ANCHOR: has_nan
    let has_nan = x.ne(&x)?.flatten_all()?.max(0)?.to_scalar::<u8>()? == 1;
    // ANCHOR_END: has_nan
    probe::value("has_nan", has_nan);
    probe::tensor("clean", &logits.ne(&logits)?);
    Ok(())
}

probe::snippets! {
    plus: error("shape mismatch in add"),
    bias,
    accuracy,
    counted,
    integers,
    shapes,
    centered,
    products,
    swapped,
    extremes,
    poisoned,
}
