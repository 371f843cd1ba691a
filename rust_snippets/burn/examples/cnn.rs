//! Snippets of the chapter "Training a convolutional network".

use std::sync::Arc;

use burn::data::dataloader::DataLoader;
use burn::data::dataloader::batcher::Batcher;
use burn::module::Param;
use burn::nn::conv::{Conv2d, Conv2dConfig};
use burn::nn::loss::CrossEntropyLossConfig;
use burn::nn::pool::{MaxPool2d, MaxPool2dConfig};
use burn::nn::{BatchNorm, BatchNormConfig, Linear, PaddingConfig2d};
use burn::optim::GradientsParams;
use burn::optim::lr_scheduler::step::StepLrSchedulerConfig;
use burn::prelude::*;
use burn::tensor::DType;
use burn::tensor::activation::relu;
use burn::train::logger::{FileMetricLogger, MetricLogger};
use burn::train::metric::store::Split;
use burn::train::metric::{
    AccuracyMetric, LearningRateMetric, LossMetric, NumericEntry,
};
use burn::train::{
    ClassificationOutput, InferenceStep, Learner, SupervisedTraining, TrainOutput,
    TrainStep,
};
use burn_book::datasets::digits::{self, DigitBatch, DigitBatcher, in_order};
use burn_book::inputs::formula;
use burn_book::optim::sgd;
use burn_book::quiet::Quiet;

// ANCHOR: model
#[derive(Module, Debug)]
struct Cnn {
    blocks: [(Conv2d, BatchNorm); 2],
    pool: MaxPool2d,
    fc: Linear,
}

impl Cnn {
    fn forward(&self, mut x: Tensor<4>) -> Tensor<2> {
        for (conv, norm) in &self.blocks {
            x = self.pool.forward(relu(norm.forward(conv.forward(x))));
        }
        self.fc.forward(x.flatten(1, 3))
    }

    fn classify(&self, batch: DigitBatch) -> ClassificationOutput {
        let logits = self.forward(batch.images);
        let criterion = CrossEntropyLossConfig::new().init(&logits.device());
        let loss = criterion.forward(logits.clone(), batch.labels.clone());
        ClassificationOutput::new(loss, logits, batch.labels)
    }
}
// ANCHOR_END: model

// ANCHOR: init
fn fixed_cnn(device: &Device) -> Cnn {
    let block = |weight: Tensor<4>| {
        let [c_out, c_in, ..] = weight.dims();
        let mut conv = Conv2dConfig::new([c_in, c_out], [3, 3])
            .with_padding(PaddingConfig2d::Same)
            .with_bias(false)
            .init(device);
        conv.weight = Param::from_tensor(weight);
        (conv, BatchNormConfig::new(c_out).init(device))
    };
    let fc = formula([10, 128], 3, device) / 8.0;
    Cnn {
        blocks: [
            block(formula([16, 1, 3, 3], 1, device) / 2.0),
            block(formula([32, 16, 3, 3], 2, device) / 8.0),
        ],
        pool: MaxPool2dConfig::new([2, 2]).init(),
        fc: Linear { weight: Param::from_tensor(fc.transpose()), bias: None },
    }
}
// ANCHOR_END: init

// ANCHOR: data
type Loader = Arc<dyn DataLoader<DigitBatch>>;

struct Data {
    train: Loader,
    valid: Loader,
    /// What `valid` holds, as one batch.
    held_out: DigitBatch,
}

fn data(device: &Device) -> probe::Result<Data> {
    let all = digits::read(probe::dataset("digits/digits.csv"))?;
    let (held, kept): (Vec<_>, Vec<_>) = (0..all.len()).partition(|row| row % 5 == 4);
    let items = held.iter().map(|&row| all[row].clone()).collect();
    Ok(Data {
        train: in_order(&all, &kept, 32, &device.clone().autodiff()),
        valid: in_order(&all, &held, 32, device),
        held_out: DigitBatcher.batch(items, device),
    })
}
// ANCHOR_END: data

fn guesses(logits: Tensor<2>) -> Tensor<1, Int> {
    logits.argmax(1).squeeze_dim(1).cast(DType::U8)
}

fn by_hand(device: &Device) -> probe::Result {
    let Data { train, held_out, .. } = data(device)?;
    let autodiff = device.clone().autodiff();

    let fresh = fixed_cnn(&autodiff);
    let first = train.iter().next().ok_or("no batch")??;
    let grads = fresh.classify(first).loss.backward();
    let [(conv1, _), (conv2, norm)] = &fresh.blocks;
    probe::tensor("conv1", &conv1.weight.grad(&grads).ok_or("no gradient")?);
    probe::tensor("conv2", &conv2.weight.grad(&grads).ok_or("no gradient")?);
    probe::tensor(
        "fc",
        &fresh.fc.weight.grad(&grads).ok_or("no gradient")?.transpose(),
    );
    probe::tensor("running_var", &norm.valid().running_var.value());

    let (mut losses, mut logits) = (Vec::<f32>::new(), Vec::new());
    // ANCHOR: by_hand
    let mut model = fixed_cnn(&device.clone().autodiff());
    let mut optimizer = sgd(0.9).init();
    let mut scheduler = StepLrSchedulerConfig::new(0.02, 6).init()?;
    for _epoch in 0..8 {
        let lr = scheduler.step();
        for batch in train.iter() {
            let loss = model.classify(batch?).loss;
            let grads = GradientsParams::from_grads(loss.backward(), &model);
            model = optimizer.step(lr.clone(), model, grads);
            losses.push(loss.into_scalar());
        }
        logits.push(model.valid().forward(held_out.images.clone()));
    }
    // ANCHOR_END: by_hand
    probe::tensor("losses", &Tensor::<1>::from_data(losses.as_slice(), device));
    probe::tensor("logits", &logits[7]);
    let per_epoch = logits.into_iter().map(guesses).collect();
    probe::tensor("guesses", &Tensor::stack::<2>(per_epoch, 0));

    let alone = |model: &Cnn, images: Tensor<4>| {
        let each = images.iter_dim(0).map(|image| model.forward(image));
        Tensor::cat(each.collect(), 0)
    };
    probe::tensor("alone", &alone(&model.valid(), held_out.images.clone()));
    let on_autodiff = Tensor::from_data(held_out.images.to_data(), &autodiff);
    probe::tensor("alone_training", &alone(&model, on_autodiff));
    probe::tensor("afterwards", &model.valid().forward(held_out.images));
    Ok(())
}

// ANCHOR: steps
impl TrainStep for Cnn {
    type Input = DigitBatch;
    type Output = ClassificationOutput;

    fn step(&self, batch: DigitBatch) -> TrainOutput<ClassificationOutput> {
        let output = self.classify(batch);
        TrainOutput::new(self, output.loss.backward(), output)
    }
}

impl InferenceStep for Cnn {
    type Input = DigitBatch;
    type Output = ClassificationOutput;

    fn step(&self, batch: DigitBatch) -> ClassificationOutput {
        self.classify(batch)
    }
}
// ANCHOR_END: steps

fn learn(
    schedule: StepLrSchedulerConfig,
    data: Data,
    device: &Device,
) -> probe::Result {
    let Data { train, valid, held_out } = data;
    // ANCHOR: learner
    let model = fixed_cnn(&device.clone().autodiff());
    let result = SupervisedTraining::new("logs", train, valid)
        .metrics((LossMetric::new(), AccuracyMetric::new()))
        .metric_train_numeric(LearningRateMetric::new())
        .renderer(Box::new(Quiet))
        .num_epochs(8)
        .launch(Learner::new(model, sgd(0.9).init(), schedule.init()?));
    if let Some(error) = result.error {
        return Err(error.into());
    }
    let logits = result.model.forward(held_out.images);
    // ANCHOR_END: learner
    probe::tensor("logits", &logits);
    probe::value("autodiff", result.model.fc.weight.val().is_autodiff());

    let mut logs = FileMetricLogger::new("logs");
    for name in ["Loss", "Learning Rate"] {
        let mut values = Vec::new();
        for epoch in 1..=8 {
            let entries = logs.read_numeric(name, epoch, &Split::Train)?;
            let batches =
                entries.iter().filter(|e| !matches!(e, NumericEntry::Final(_)));
            values.extend(batches.map(NumericEntry::current));
        }
        probe::tensor(
            name,
            &Tensor::<1>::from_data(values.as_slice(), (device, DType::F64)),
        );
    }
    Ok(())
}

fn per_epoch(device: &Device) -> probe::Result {
    // ANCHOR: per_epoch
    let schedule = StepLrSchedulerConfig::new(0.02, 6);
    // ANCHOR_END: per_epoch
    learn(schedule, data(device)?, device)
}

fn per_batch(device: &Device) -> probe::Result {
    let data = data(device)?;
    // ANCHOR: per_batch
    let batches = data.train.num_items().div_ceil(32);
    let schedule = StepLrSchedulerConfig::new(0.02, 6 * batches);
    // ANCHOR_END: per_batch
    learn(schedule, data, device)
}

probe::snippets! {
    by_hand,
    per_epoch,
    per_batch,
}
