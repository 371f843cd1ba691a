//! Handwritten digits of 8×8 pixels, from scikit-learn's `digits.csv`.

use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use burn::data::dataloader::batcher::Batcher;
use burn::data::dataloader::{DataLoader, DataLoaderBuilder};
use burn::data::dataset::InMemDataset;
use burn::prelude::*;

// ANCHOR: item
#[derive(Clone, Debug)]
pub struct Digit {
    /// Its line in the file, from 0.
    pub row: usize,
    /// From 0 to 1.
    pub pixels: [f32; 64],
    pub label: u8,
}
// ANCHOR_END: item

/// Reads lines of 64 pixels from 0 to 16 and a label.
pub fn read(path: impl AsRef<Path>) -> io::Result<Vec<Digit>> {
    parse(&fs::read_to_string(path)?)
}

fn parse(text: &str) -> io::Result<Vec<Digit>> {
    let digit = |(row, line)| {
        let complaint = || format!("line {} is not 64 pixels and a label", row + 1);
        parse_line(row, line)
            .ok_or_else(|| io::Error::new(io::ErrorKind::InvalidData, complaint()))
    };
    text.lines().enumerate().map(digit).collect()
}

fn parse_line(row: usize, line: &str) -> Option<Digit> {
    let cells: Vec<u8> =
        line.split(',').map(|cell| cell.parse().ok()).collect::<Option<_>>()?;
    let (&label, pixels) = cells.split_last()?;
    let pixels: [u8; 64] = pixels.try_into().ok()?;
    let in_range = label < 10 && pixels.iter().all(|&pixel| pixel <= 16);
    in_range.then(|| Digit {
        row,
        pixels: pixels.map(|pixel| f32::from(pixel) / 16.0),
        label,
    })
}

// ANCHOR: batcher
#[derive(Clone, Debug)]
pub struct DigitBatch {
    pub rows: Vec<usize>,
    pub images: Tensor<4>,
    pub labels: Tensor<1, Int>,
}

pub struct DigitBatcher;

impl Batcher<Digit, DigitBatch> for DigitBatcher {
    fn batch(&self, items: Vec<Digit>, device: &Device) -> DigitBatch {
        let n = items.len();
        let pixels = items.iter().flat_map(|item| item.pixels).collect();
        let labels = items.iter().map(|item| i32::from(item.label)).collect();
        DigitBatch {
            rows: items.iter().map(|item| item.row).collect(),
            images: Tensor::from_data(TensorData::new(pixels, [n, 1, 8, 8]), device),
            labels: Tensor::from_data(TensorData::new(labels, [n]), device),
        }
    }
}
// ANCHOR_END: batcher

/// A loader that gives `digits[i]` for each `i` of `order`, in that order.
///
/// Panics if `batch_size` is 0 or an index is out of range.
pub fn in_order(
    digits: &[Digit],
    order: &[usize],
    batch_size: usize,
    device: &Device,
) -> Arc<dyn DataLoader<DigitBatch>> {
    assert!(batch_size > 0, "a batch holds at least one digit");
    // ANCHOR: in_order
    let chosen = order.iter().map(|&i| digits[i].clone()).collect();
    DataLoaderBuilder::new(DigitBatcher)
        .batch_size(batch_size)
        .set_device(device.clone())
        .build(InMemDataset::new(chosen))
    // ANCHOR_END: in_order
}

#[cfg(test)]
mod tests {
    use super::{Device, in_order, parse};

    fn line(pixel: u8, label: u8) -> String {
        format!("{}{label}\n", format!("{pixel},").repeat(64))
    }

    #[test]
    fn batches_follow_the_order_and_keep_the_short_one() {
        let digits = parse(&[line(0, 7), line(8, 8), line(16, 9)].concat()).unwrap();
        let loader = in_order(&digits, &[2, 0, 1], 2, &Device::flex().autodiff());
        let batches: Vec<_> = loader.iter().map(Result::unwrap).collect();
        assert_eq!(batches[0].rows, [2, 0]);
        assert_eq!(batches[1].images.dims(), [1, 1, 8, 8]);
        assert!(batches[1].images.is_autodiff());
        assert_eq!(batches[1].images.clone().mean().into_scalar::<f32>(), 0.5);
        assert_eq!(batches[1].labels.clone().into_scalar::<i32>(), 8);
    }

    #[test]
    fn a_bad_line_is_named() {
        for bad in [line(17, 0), line(0, 10), "1,2\n".into(), "x\n".into()] {
            let error = parse(&(line(0, 0) + &bad)).unwrap_err();
            assert!(error.to_string().contains("line 2"));
        }
    }
}
