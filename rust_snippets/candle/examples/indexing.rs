//! Snippets of the chapter "Indexing, slices and views".

use candle_book::mlp::{labels, samples, trainable_mlp};
use candle_core::{D, DType, Device, IndexOp, Module, Result, Tensor};
use candle_nn::ops::softmax;

fn grid(device: &Device) -> Result<Tensor> {
    Tensor::arange(0f32, 12.0, device)?.reshape((3, 4))
}

fn slices(device: &Device) -> probe::Result {
    // ANCHOR: slices
    let x = grid(device)?;
    let evens = Tensor::arange_step(0u32, 4, 2, device)?;
    probe::attempt("x[1]", || Ok(x.i(1)?));
    probe::attempt("x[:, 1:3]", || Ok(x.i((.., 1..3))?));
    probe::attempt("x[:, -1]", || Ok(x.i((.., x.dim(D::Minus1)? - 1))?));
    probe::attempt("x[:, ::2]", || Ok(x.i((.., &evens))?));
    probe::attempt("x[2:5]", || Ok(x.i(2..5)?));
    probe::attempt("x[5]", || Ok(x.i(5)?));
    // ANCHOR_END: slices
    // ANCHOR: clamped
    let tail = x.i(2..x.dim(0)?.min(5))?;
    // ANCHOR_END: clamped
    probe::tensor("tail", &tail);
    Ok(())
}

fn past_the_end(device: &Device) -> probe::Result {
    grid(device)?.i(2..5)?;
    Ok(())
}

fn picked(device: &Device) -> probe::Result {
    let logits = trainable_mlp(device)?.0.forward(&samples(device)?)?;
    let labels = labels(device)?;
    // ANCHOR: crossed
    let rows = Tensor::arange(0u32, 4, device)?;
    let crossed = logits.i((&rows, &labels))?;
    // ANCHOR_END: crossed
    // ANCHOR: picked
    let picked = logits.gather(&labels.unsqueeze(1)?, 1)?.squeeze(1)?;
    // ANCHOR_END: picked
    probe::tensor("crossed", &crossed);
    probe::tensor("picked", &picked);
    Ok(())
}

fn lookups(device: &Device) -> probe::Result {
    // ANCHOR: lookups
    let ids = |ids: &[i64]| Tensor::new(ids, device);
    let v = Tensor::new(&[10f32, 20.0, 30.0], device)?;
    let new = Tensor::new(&[1f32, 2.0], device)?;
    probe::attempt("select", || Ok(v.index_select(&ids(&[2, 0])?, 0)?));
    probe::attempt("scatter", || Ok(v.scatter(&ids(&[2, 0])?, &new, 0)?));
    probe::attempt("scatter_add", || Ok(v.scatter_add(&ids(&[1, 1])?, &new, 0)?));
    probe::attempt("negative", || Ok(v.index_select(&ids(&[-1])?, 0)?));

    let lut = Tensor::arange(0f32, 256.0, device)?;
    let pixels = Tensor::new(&[254u8, 255], device)?;
    probe::attempt("u8", || Ok(lut.index_select(&pixels, 0)?));

    let cube = grid(device)?.reshape((2, 2, 3))?;
    let zeros = Tensor::zeros((1, 2, 2), DType::U32, device)?;
    probe::attempt("small", || Ok(cube.gather(&zeros, 0)?));
    // ANCHOR_END: lookups
    let wide = pixels.to_dtype(DType::U32)?;
    probe::attempt("u32", || Ok(lut.index_select(&wide, 0)?));
    let narrowed = cube.narrow(2, 0, 2)?.contiguous()?;
    probe::attempt("narrowed", || Ok(narrowed.gather(&zeros, 0)?));
    Ok(())
}

fn masks(device: &Device) -> probe::Result {
    // ANCHOR: masks
    let scores = Tensor::zeros((4, 4), DType::F32, device)?;
    let hidden = Tensor::full(-1e9f32, (4, 4), device)?;
    let keep = Tensor::tril2(4, DType::U8, device)?;
    let masked = keep.where_cond(&scores, &hidden)?;
    // ANCHOR_END: masks
    probe::tensor("weights", &softmax(&masked, 1)?);
    let scalar = Tensor::new(-1e9f32, device)?;
    probe::attempt("broadcast", || Ok(keep.where_cond(&scores, &scalar)?));
    // ANCHOR: mask_select
    let flat = grid(device)?.flatten_all()?;
    let mask = flat.gt(8.0)?.to_vec1::<u8>()?;
    let ids = (0..mask.len() as u32).filter(|&at| mask[at as usize] != 0);
    let large = flat.i(Vec::from_iter(ids))?;
    // ANCHOR_END: mask_select
    probe::tensor("large", &large);
    probe::tensor("as_index", &flat.i(&flat.gt(8.0)?)?);
    Ok(())
}

fn writes(device: &Device) -> probe::Result {
    // ANCHOR: writes
    let x = grid(device)?;
    let (cloned, copied) = (x.clone(), x.copy()?);
    x.i(1)?.zero_set()?;
    // ANCHOR_END: writes
    probe::tensor("x", &x);
    probe::tensor("cloned", &cloned);
    probe::tensor("copied", &copied);
    let x = grid(device)?;
    // ANCHOR: assign
    let ones = Tensor::ones((3, 2), DType::F32, device)?;
    let assigned = x.slice_assign(&[0..3, 1..3], &ones)?; // A new tensor.
    probe::tensor("before", &x);
    x.slice_set(&ones, 1, 1)?; // In place: along dim 1, from offset 1.
    // ANCHOR_END: assign
    probe::tensor("assigned", &assigned);
    probe::tensor("set", &x);
    let one_row = ones.i(..1)?;
    probe::attempt("broadcast", || Ok(x.slice_assign(&[0..3, 1..3], &one_row)?));
    Ok(())
}

fn strides(device: &Device) -> probe::Result {
    let x = grid(device)?;
    let views = [
        ("x", x.clone()),
        ("x[1:]", x.i(1..)?),
        ("x[:, 1:3]", x.i((.., 1..3))?),
        ("x.T", x.t()?),
    ];
    for (name, view) in views {
        let layout =
            (view.stride(), view.layout().start_offset(), view.is_contiguous());
        probe::value(name, layout);
    }
    let ids = Tensor::new(&[3u32, 0], device)?;
    probe::tensor("selected", &x.t()?.contiguous()?.index_select(&ids, 0)?);
    probe::tensor("flat", &x.t()?.reshape(12)?);
    probe::attempt("gather", || Ok(x.t()?.gather(&ids.unsqueeze(0)?, 0)?));
    probe::attempt("slice_set", || {
        x.t()?.slice_set(&Tensor::ones((1, 3), DType::F32, device)?, 0, 0)?;
        Ok(x.clone())
    });
    Ok(())
}

fn strided(device: &Device) -> probe::Result {
    // ANCHOR: strided
    let ids = Tensor::new(&[3u32, 0], device)?;
    grid(device)?.t()?.index_select(&ids, 0)?;
    // ANCHOR_END: strided
    Ok(())
}

fn maybe_copy(device: &Device) -> probe::Result {
    // ANCHOR: maybe_copy
    let (a, b) = (grid(device)?, grid(device)?);
    a.i(1..)?.contiguous()?.zero_set()?;
    b.i((.., 1..3))?.contiguous()?.zero_set()?;
    println!("{a}\n{b}");
    // ANCHOR_END: maybe_copy
    probe::tensor("a", &a);
    probe::tensor("b", &b);
    let c = grid(device)?;
    c.i(1..)?.force_contiguous()?.zero_set()?;
    probe::tensor("forced", &c);
    Ok(())
}

probe::snippets! {
    slices,
    past_the_end: error("narrow invalid args"),
    picked,
    lookups,
    masks,
    writes,
    strides,
    strided: error("only supports contiguous"),
    maybe_copy,
}
