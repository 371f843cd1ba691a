//! Snippets of the chapter "Data and batches".

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use burn::data::dataloader::batcher::Batcher;
use burn::data::dataloader::{DataLoader, DataLoaderBuilder, Progress};
use burn::data::dataset::InMemDataset;
use burn::nn::attention::{SeqLengthOption, generate_padding_mask};
use burn::nn::loss::CrossEntropyLossConfig;
use burn::prelude::*;
use burn::train::metric::{LossInput, LossMetric, Metric, MetricMetadata, Numeric};
use burn_book::datasets::digits::{self, Digit, DigitBatch, DigitBatcher};
use burn_book::inputs::formula;
use burn_book::torch_rng::Generator;

// ANCHOR: dataset
fn dataset() -> std::io::Result<InMemDataset<Digit>> {
    Ok(InMemDataset::new(digits::read(probe::dataset("digits/digits.csv"))?))
}
// ANCHOR_END: dataset

/// The rows of each batch of one epoch.
fn epoch(loader: &Arc<dyn DataLoader<DigitBatch>>) -> Vec<Vec<usize>> {
    loader.iter().map(|batch| batch.expect("it is in memory").rows).collect()
}

fn batches(device: &Device) -> probe::Result {
    let mut sizes = Vec::new();
    // ANCHOR: batches
    let loader = DataLoaderBuilder::new(DigitBatcher)
        .batch_size(256)
        .set_device(device.clone())
        .build(dataset()?);
    for batch in loader.iter() {
        sizes.push(batch?.images.dims()[0]);
    }
    // ANCHOR_END: batches
    probe::value("sizes", sizes);
    let mut dropped = Vec::new();
    // ANCHOR: drop_last
    for batch in loader.iter() {
        let batch = batch?;
        if batch.rows.len() < 256 {
            continue;
        }
        dropped.push(batch.images.dims()[0]);
    }
    // ANCHOR_END: drop_last
    probe::value("dropped", dropped);
    let last = loader.iter().last().expect("there are digits")?;
    probe::tensor("images", &last.images);
    probe::tensor("labels", &last.labels);
    let unset = DataLoaderBuilder::new(DigitBatcher).build(dataset()?);
    let first = unset.iter().next().expect("there are digits")?;
    probe::value("default_autodiff", first.images.is_autodiff());
    Ok(())
}

fn mean_loss(device: &Device) -> probe::Result {
    let loader = DataLoaderBuilder::new(DigitBatcher).batch_size(256).build(dataset()?);
    let weight = formula([64, 10], 1, device);
    let criterion = CrossEntropyLossConfig::new().init(device);
    let progress = Progress::new(0, loader.num_items(), None);
    let metadata = MetricMetadata { progress, iteration: None, lr: None };
    // ANCHOR: mean_loss
    let (mut plain, mut weighted) = (LossMetric::new(), LossMetric::new());
    for batch in loader.iter() {
        let DigitBatch { rows, images, labels } = batch?;
        let loss =
            criterion.forward(images.flatten(1, 3).matmul(weight.clone()), labels);
        plain.update(&LossInput::new(loss.clone()), &metadata)?;
        weighted.update(&LossInput::new(loss.expand([rows.len()])), &metadata)?;
    }
    // ANCHOR_END: mean_loss
    probe::value("plain", plain.final_value().current());
    probe::value("weighted", weighted.final_value().current());
    Ok(())
}

fn shuffle(device: &Device) -> probe::Result {
    // ANCHOR: shuffle
    let shuffled = |workers| {
        let builder = DataLoaderBuilder::new(DigitBatcher).batch_size(256);
        dataset().map(|digits| builder.shuffle(1).num_workers(workers).build(digits))
    };
    // ANCHOR_END: shuffle
    let loader = shuffled(0)?;
    probe::value("first", &epoch(&loader)[0][..6]);
    probe::value("second", &epoch(&loader)[0][..6]);
    device.seed(2);
    probe::value("rebuilt", &epoch(&shuffled(0)?)[0][..6]);
    probe::value("one_worker", &epoch(&shuffled(1)?)[0][..6]);

    for workers in [0, 2, 4] {
        let loader = shuffled(workers)?;
        let (mut met, mut counts) = (BTreeSet::new(), Vec::new());
        for _ in 0..30 {
            met.extend(
                epoch(&loader).into_iter().filter(|rows| rows.contains(&0)).flatten(),
            );
            counts.push(met.len() - 1);
        }
        probe::value(&format!("met_{workers}"), counts);
    }
    Ok(())
}

fn arrival(_: &Device) -> probe::Result {
    static RELEASED: OnceLock<()> = OnceLock::new();
    /// Holds back the first batch of the file, as a slow disk might.
    struct Slow;
    impl Batcher<Digit, DigitBatch> for Slow {
        fn batch(&self, items: Vec<Digit>, device: &Device) -> DigitBatch {
            if items[0].row == 0 {
                RELEASED.wait();
            }
            DigitBatcher.batch(items, device)
        }
    }
    let loader =
        DataLoaderBuilder::new(Slow).batch_size(256).num_workers(2).build(dataset()?);
    let (mut starts, mut sizes) = (Vec::new(), Vec::new());
    for batch in loader.iter() {
        let rows = batch?.rows;
        starts.push(rows[0]);
        sizes.push(rows.len());
        if starts.len() == 4 {
            RELEASED.get_or_init(|| ());
        }
    }
    println!("first rows: {starts:?}\nsizes:      {sizes:?}");
    probe::value("starts", starts);
    probe::value("sizes", sizes);
    Ok(())
}

fn same_order(device: &Device) -> probe::Result {
    let digits = digits::read(probe::dataset("digits/digits.csv"))?;
    let mut seen = Vec::new();
    // ANCHOR: same_order
    let mut rng = Generator::new(1);
    for _epoch in 0..3 {
        let order = rng.randperm(digits.len());
        for batch in digits::in_order(&digits, &order, 256, device).iter() {
            seen.push(batch?);
        }
    }
    // ANCHOR_END: same_order
    probe::value(
        "sizes",
        seen.iter().map(|batch| batch.rows.len()).collect::<Vec<_>>(),
    );
    let (images, labels) =
        seen.into_iter().map(|batch| (batch.images, batch.labels)).unzip();
    let ink = Tensor::cat(images, 0).flatten::<2>(1, 3).sum_dim(1);
    probe::tensor("ink", &ink.flatten::<1>(0, 1));
    probe::tensor("labels", &Tensor::cat(labels, 0));
    Ok(())
}

fn padding(device: &Device) -> probe::Result {
    // ANCHOR: padding
    let rows = vec![vec![5, 0, 7], vec![3], vec![2, 9]];
    let padded = generate_padding_mask(0, rows.clone(), SeqLengthOption::NoMax, device);
    // ANCHOR_END: padding
    // ANCHOR: by_length
    let [n, longest] = padded.tensor.dims();
    let mask = rows.iter().flat_map(|row| (0..longest).map(|i| i >= row.len()));
    let mask = TensorData::new(mask.collect(), [n, longest]);
    let mask = Tensor::<2, Bool>::from_data(mask, device);
    // ANCHOR_END: by_length
    probe::tensor("tokens", &padded.tensor);
    probe::tensor("by_value", &padded.mask);
    probe::tensor("by_length", &mask);
    Ok(())
}

fn broken(_: &Device) -> probe::Result {
    // ANCHOR: broken
    struct Fragile;
    impl Batcher<Digit, DigitBatch> for Fragile {
        fn batch(&self, items: Vec<Digit>, device: &Device) -> DigitBatch {
            assert!(items.iter().all(|item| item.row != 300), "corrupt image");
            DigitBatcher.batch(items, device)
        }
    }

    let builder = DataLoaderBuilder::new(Fragile).batch_size(256).num_workers(2);
    let loader = builder.build(dataset()?);
    let mut seen = 0;
    for batch in loader.iter() {
        seen += batch?.rows.len();
    }
    println!("the epoch ended after {seen} of {} digits", loader.num_items());
    // ANCHOR_END: broken
    probe::value("seen", seen);
    Ok(())
}

fn unreadable(_: &Device) -> probe::Result {
    use burn::data::dataset::{Dataset, DatasetError};
    struct Checked(InMemDataset<Digit>);
    impl Dataset<Digit> for Checked {
        fn get(&self, index: usize) -> Result<Digit, DatasetError> {
            if index == 300 {
                return Err(DatasetError::new(std::io::Error::other("corrupt image")));
            }
            self.0.get(index)
        }

        fn len(&self) -> usize {
            self.0.len()
        }
    }

    let builder = DataLoaderBuilder::new(DigitBatcher).batch_size(256).num_workers(2);
    for batch in builder.build(Checked(dataset()?)).iter() {
        batch?;
    }
    Ok(())
}

probe::snippets! {
    batches,
    mean_loss,
    shuffle,
    arrival,
    same_order,
    padding,
    broken,
    unreadable: error("corrupt image"),
}
