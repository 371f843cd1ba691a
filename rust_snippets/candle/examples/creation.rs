//! Snippets of the chapter "Creation and shapes".

use candle_book::mlp::trainable_mlp;
use candle_book::shapes::{repeat_interleave, split};
use candle_core::{DType, Device, Module, Tensor};

fn unsuffixed(device: &Device) -> probe::Result {
    let (model, _) = trainable_mlp(device)?;
    // ANCHOR: unsuffixed
    let sample = Tensor::new(&[[0.5, -1.0, 2.0, 0.25]], device)?;
    model.forward(&sample)?;
    // ANCHOR_END: unsuffixed
    Ok(())
}

fn literals(device: &Device) -> probe::Result {
    let (model, _) = trainable_mlp(device)?;
    // ANCHOR: literals
    let sample = Tensor::new(&[[0.5f32, -1.0, 2.0, 0.25]], device)?;
    let logits = model.forward(&sample)?;
    // ANCHOR_END: literals
    probe::tensor("logits", &logits);
    probe::attempt("float", || Ok(Tensor::new(&[0.5], device)?));
    probe::attempt("int", || Ok(Tensor::new(&[2], device)?));
    probe::attempt("f64", || Ok(Tensor::new(&[0.5f64], device)?));
    probe::attempt("i64", || Ok(Tensor::new(&[2i64], device)?));
    probe::attempt("compared", || Ok(Tensor::new(&[2i64], device)?.eq(2i64)?));
    Ok(())
}

fn unsuffixed_ids(device: &Device) -> probe::Result {
    let sample = Tensor::new(&[[0.5f32, -1.0, 2.0, 0.25]], device)?;
    // ANCHOR: unsuffixed_ids
    sample.index_select(&Tensor::new(&[0, 2], device)?, 1)?;
    // ANCHOR_END: unsuffixed_ids
    Ok(())
}

fn read_back(device: &Device) -> probe::Result {
    // ANCHOR: read_back
    let labels = Tensor::new(&[0u32, 2, 1, 2], device)?;
    let strict = labels.to_vec1::<i64>().unwrap_err();
    let converted = labels.to_dtype(DType::I64)?.to_vec1::<i64>()?;
    let one_element = labels.narrow(0, 0, 1)?.to_scalar::<u32>().unwrap_err();
    let first = labels.get(0)?.to_scalar::<u32>()?;
    println!("{strict}\n{converted:?}\n{one_element}\n{first}");
    // ANCHOR_END: read_back
    probe::value("errors", [strict.to_string(), one_element.to_string()]);
    probe::value("converted", converted);
    probe::value("first", first);
    Ok(())
}

fn tenths(device: &Device) -> probe::Result {
    // ANCHOR: tenths
    let grid = Tensor::arange_step(0.0, 1.0, 0.1, device)?.to_vec1::<f64>()?;
    println!("{} values, the last {:?}", grid.len(), grid[grid.len() - 1]);
    // ANCHOR_END: tenths
    probe::value("grid", grid);
    Ok(())
}

fn ranges(device: &Device) -> probe::Result {
    // ANCHOR: ranges
    let added = Tensor::arange_step(0f32, 1000.0, 0.1, device)?;
    let scaled = (Tensor::arange(0u32, 10_000, device)?.to_dtype(DType::F32)? * 0.1)?;
    // ANCHOR_END: ranges
    probe::tensor("added", &added);
    probe::tensor("scaled", &scaled);
    Ok(())
}

fn shapes(device: &Device) -> probe::Result {
    // ANCHOR: shapes
    let x = Tensor::arange(1f32, 7.0, device)?.reshape((2, 3))?;
    probe::attempt("reshape", || Ok(x.reshape((3, ()))?));
    probe::attempt("cat", || Ok(Tensor::cat(&[&x, &x], 1)?));
    probe::attempt("stack", || Ok(Tensor::stack(&[&x, &x], 1)?));
    probe::attempt("expand", || Ok(x.expand((4, 2, 3))?));
    probe::attempt("repeat", || Ok(x.repeat((1, 2))?));
    probe::attempt("repeat_short", || Ok(x.repeat(2)?));
    probe::attempt("squeeze", || Ok(x.squeeze(0)?));
    probe::attempt("reshape_zero", || Ok(x.reshape((0, 3))?));
    // ANCHOR_END: shapes
    probe::tensor("interleaved", &repeat_interleave(&x, 2, 1)?);
    probe::tensor("column", &x.get(0)?.unsqueeze(1)?);
    // ANCHOR: pad
    let padded = x.pad_with_zeros(1, 1, 0)?; // dim, before, after
    // ANCHOR_END: pad
    probe::tensor("padded", &padded);
    Ok(())
}

fn chunk(device: &Device) -> probe::Result {
    let sizes = |pieces: Vec<Tensor>| {
        Tensor::from_iter(pieces.iter().map(|piece| piece.elem_count() as i64), device)
    };
    for len in [8, 10, 9] {
        let x = Tensor::arange(0, len as u32, device)?;
        probe::tensor(&format!("chunk {len}"), &sizes(x.chunk(4, 0)?)?);
        let pieces = split(&x, usize::div_ceil(len, 4), 0)?;
        probe::tensor(&format!("split {len}"), &sizes(pieces)?);
    }
    Ok(())
}

fn casts(device: &Device) -> probe::Result {
    // ANCHOR: casts
    let floats = Tensor::new(&[-1f32, 300.0], device)?;
    let ints = floats.to_dtype(DType::I64)?;
    let fractions = Tensor::new(&[-1.7f32, 2.7], device)?;
    probe::tensor("truncated", &fractions.to_dtype(DType::I64)?);
    probe::tensor("int_to_u8", &ints.to_dtype(DType::U8)?);
    probe::tensor("float_to_u8", &floats.to_dtype(DType::U8)?);
    // ANCHOR_END: casts
    Ok(())
}

probe::snippets! {
    unsuffixed: error("dtype mismatch"),
    literals,
    unsuffixed_ids: error("unsupported dtype F32"),
    read_back,
    tenths,
    ranges,
    shapes,
    chunk,
    casts,
}
