//! Snippets of the chapter "Data and batches".

use candle_book::collate;
use candle_book::datasets::digits;
use candle_book::inputs::formula;
use candle_book::torch_rng::Generator;
use candle_core::{Device, Tensor};
use candle_nn::loss::cross_entropy;

fn batches(device: &Device) -> probe::Result {
    let mut sizes = Vec::new();
    // ANCHOR: batches
    let digits = digits::read(probe::dataset("digits/digits.csv"), device)?;
    let order: Vec<usize> = (0..digits.labels.dim(0)?).collect();
    for rows in order.chunks(256) {
        let batch = digits.select(rows)?;
        sizes.push(batch.images.dim(0)?);
    }
    // ANCHOR_END: batches
    probe::value("sizes", sizes);
    probe::value(
        "dropped",
        order.chunks_exact(256).map(<[_]>::len).collect::<Vec<_>>(),
    );
    let last = digits.select(order.chunks(256).last().expect("there are digits"))?;
    probe::tensor("images", &last.images);
    probe::tensor("labels", &last.labels);
    Ok(())
}

fn mean_loss(device: &Device) -> probe::Result {
    let digits = digits::read(probe::dataset("digits/digits.csv"), device)?;
    let order: Vec<usize> = (0..digits.labels.dim(0)?).collect();
    let weight = formula((64, 10), 1, device)?;
    let (mut losses, mut total) = (Vec::new(), 0.0);
    for rows in order.chunks(256) {
        let batch = digits.select(rows)?;
        let logits = batch.images.flatten_from(1)?.matmul(&weight)?;
        let loss = cross_entropy(&logits, &batch.labels)?.to_scalar::<f32>()?;
        total += loss * rows.len() as f32;
        losses.push(loss);
    }
    probe::value("plain", losses.iter().sum::<f32>() / losses.len() as f32);
    probe::value("weighted", total / order.len() as f32);
    Ok(())
}

fn same_order(device: &Device) -> probe::Result {
    let digits = digits::read(probe::dataset("digits/digits.csv"), device)?;
    let mut seen = Vec::new();
    // ANCHOR: same_order
    let mut rng = Generator::new(1);
    for _epoch in 0..3 {
        for rows in rng.randperm(digits.labels.dim(0)?).chunks(256) {
            seen.push(digits.select(rows)?);
        }
    }
    // ANCHOR_END: same_order
    let (mut ink, mut labels) = (Vec::new(), Vec::new());
    for batch in seen {
        ink.push(batch.images.sum((1, 2, 3))?);
        labels.push(batch.labels);
    }
    probe::value("sizes", labels.iter().map(Tensor::elem_count).collect::<Vec<_>>());
    probe::tensor("ink", &Tensor::cat(&ink, 0)?);
    probe::tensor("labels", &Tensor::cat(&labels, 0)?);
    Ok(())
}

fn padding(device: &Device) -> probe::Result {
    let rows = [vec![5, 0, 7], vec![3], vec![2, 9]];
    probe::attempt("stacked", || {
        let rows =
            [Tensor::new(&rows[0][..], device)?, Tensor::new(&rows[1][..], device)?];
        Ok(Tensor::stack(&rows, 0)?)
    });
    let (tokens, mask) = collate::pad(&rows, 0, device)?;
    probe::value("tokens", tokens.to_vec2::<u32>()?);
    probe::value("mask", mask.to_vec2::<u8>()?);
    Ok(())
}

probe::snippets! {
    batches,
    mean_loss,
    same_order,
    padding,
}
