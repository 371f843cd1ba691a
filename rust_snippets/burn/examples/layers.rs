//! Snippets of the chapter "Common layers".

use std::path::PathBuf;

use burn::module::Param;
use burn::nn::conv::Conv2dConfig;
use burn::nn::interpolate::{Interpolate2dConfig, InterpolateMode};
use burn::nn::pool::{AvgPool2dConfig, MaxPool2dConfig};
use burn::nn::{
    BatchNormConfig, DropoutConfig, EmbeddingConfig, GroupNormConfig, LayerNormConfig,
    PaddingConfig2d, RmsNormConfig,
};
use burn::prelude::*;
use burn::store::SafetensorsStore;
use burn::tensor::DType;
use burn::tensor::activation::{gelu, leaky_relu, relu, relu6, silu};
use burn_book::inputs::formula;
use burn_book::layer_check::check;
use burn_book::{activation, batch_norm, embedding, strict};

fn images(device: &Device) -> Tensor<4> {
    formula([2, 4, 6, 7], 50, device)
}

fn points(device: &Device) -> Tensor<1> {
    Tensor::from_data([-2.7, -1.0, 0.0, 1.0, 2.7, 6.0, 7.0], device)
}

fn ids(device: &Device) -> Tensor<2, Int> {
    Tensor::from_data([[3, 1, 3], [2, 0, 0]], device)
}

fn load<M: Module>(layer: M, file: PathBuf) -> probe::Result<M> {
    let store = SafetensorsStore::from_file(file);
    strict::load(layer, store, DType::F32, &["num_batches_tracked"])
}

fn direct(_: &Device) -> probe::Result {
    // ANCHOR: conv
    let device = &Device::flex().autodiff();
    let x = formula([2, 4, 6, 7], 50, device);
    let padding = PaddingConfig2d::Explicit(1, 1, 1, 1); // top, left, bottom, right
    let config = Conv2dConfig::new([4, 6], [3, 3]).with_padding(padding.clone());
    let file = probe::fixture("layers_conv.safetensors");
    let store = SafetensorsStore::from_file(file);
    let conv = strict::load(config.init(device), store, DType::F32, &[])?;
    check("conv", &conv, &x, |x| conv.forward(x));
    // ANCHOR_END: conv
    let strided = config.clone().with_stride([2, 2]).with_groups(2);
    let file = probe::fixture("layers_strided.safetensors");
    let conv = load(strided.init(device), file)?;
    check("strided", &conv, &x, |x| conv.forward(x));
    let same = config.with_dilation([2, 2]).with_padding(PaddingConfig2d::Same);
    let file = probe::fixture("layers_dilated.safetensors");
    let conv = load(same.init(device), file)?;
    check("dilated", &conv, &x, |x| conv.forward(x));

    let pool = MaxPool2dConfig::new([2, 2]).init();
    check("max_pool", &pool, &x, |x| pool.forward(x));
    let pool =
        MaxPool2dConfig::new([3, 3]).with_strides([2, 2]).with_padding(padding).init();
    check("overlapping", &pool, &x, |x| pool.forward(x));
    let pool = AvgPool2dConfig::new([2, 2]).init();
    check("avg_pool", &pool, &x, |x| pool.forward(x));

    let file = probe::fixture("layers_batch_norm.safetensors");
    let norm = load(BatchNormConfig::new(4).init(device), file)?;
    check("batch_norm", &norm, &x, |x| norm.forward(x));
    let file = probe::fixture("layers_group_norm.safetensors");
    let norm = load(GroupNormConfig::new(2, 4).init(device), file)?;
    check("group_norm", &norm, &x, |x| norm.forward(x));
    let file = probe::fixture("layers_layer_norm.safetensors");
    let norm = load(LayerNormConfig::new(7).init(device), file)?;
    check("layer_norm", &norm, &x, |x| norm.forward(x));
    let file = probe::fixture("layers_rms_norm.safetensors");
    let norm = load(RmsNormConfig::new(7).with_epsilon(1e-6).init(device), file)?;
    check("rms_norm", &norm, &x, |x| norm.forward(x));

    let file = probe::fixture("layers_embedding.safetensors");
    let table = load(EmbeddingConfig::new(5, 3).init(device), file)?;
    check("embedding", &table, &x, |_| table.forward(ids(device)));

    let x = points(device);
    check("relu", &nn::Relu, &x, relu);
    check("leaky_relu", &nn::Relu, &x, |x| leaky_relu(x, 0.01));
    check("relu6", &nn::Relu, &x, relu6);
    check("gelu", &nn::Relu, &x, gelu);
    check("silu", &nn::Relu, &x, silu);
    Ok(())
}

fn mended(_: &Device) -> probe::Result {
    let device = &Device::flex().autodiff();
    let x = images(device);
    let padding = PaddingConfig2d::Explicit(2, 2, 2, 2);
    let config = Conv2dConfig::new([4, 6], [3, 3]).with_dilation([2, 2]);
    let file = probe::fixture("layers_dilated.safetensors");
    let conv = load(config.with_padding(padding).init(device), file)?;
    check("dilated", &conv, &x, |x| conv.forward(x));
    let file = probe::fixture("layers_batch_norm.safetensors");
    let mut norm = load(BatchNormConfig::new(4).init(device), file)?;
    check("batch_norm", &norm, &x, |x| batch_norm::forward(&norm, x));
    norm.training = Param::from_bool(false);
    check("batch_norm_eval", &norm, &x, |x| batch_norm::forward(&norm, x));
    let file = probe::fixture("layers_embedding.safetensors");
    let table = load(EmbeddingConfig::new(5, 3).init(device), file)?;
    check("embedding", &table, &x, |_| embedding::lookup(&table, ids(device), 0));
    let x = points(device);
    check("leaky_relu", &nn::Relu, &x, |x| activation::leaky_relu(x, 0.01));
    check("relu6", &nn::Relu, &x, activation::relu6);
    Ok(())
}

fn ties(_: &Device) -> probe::Result {
    let rows = [[1., 2., 5., 5.], [3., 4., 5., 5.], [7., 0., 1., 2.], [0., 7., 9., 3.]];
    let x = Tensor::<4>::from_data([[rows]], &Device::flex().autodiff()).require_grad();
    let y = MaxPool2dConfig::new([2, 2]).init().forward(x.clone());
    probe::tensor("grad", &x.grad(&y.sum().backward()).ok_or("no gradient")?);
    Ok(())
}

fn modes(_: &Device) -> probe::Result {
    // ANCHOR: modes
    let dropout = DropoutConfig::new(0.75).init();
    let plain = Tensor::<1>::ones([2000], &Device::flex());
    let tracked = Tensor::<1>::ones([2000], &Device::flex().autodiff());

    probe::tensor("training", &dropout.forward(tracked.clone()));
    probe::tensor("no_graph", &dropout.forward(plain));
    probe::tensor("eval", &dropout.valid().forward(tracked.clone()));
    probe::tensor("frozen", &dropout.clone().freeze().forward(tracked.clone()));
    // ANCHOR_END: modes
    check("dropout", &dropout, &tracked, |x| dropout.forward(x));
    Ok(())
}

fn running(_: &Device) -> probe::Result {
    let device = &Device::flex().autodiff();
    let [stock, mended] = [(); 2].map(|()| BatchNormConfig::new(1).init(device));
    let (mut stock_history, mut mended_history) = (Vec::new(), Vec::new());
    for step in 0..40 {
        let batch = formula([4, 1], step, device) * 4.0;
        stock.forward(batch.clone());
        batch_norm::forward(&mended, batch);
        stock_history.push(stock.running_var.value_sync());
        mended_history.push(mended.running_var.value_sync());
    }
    probe::tensor("stock", &Tensor::cat(stock_history, 0));
    probe::tensor("mended", &Tensor::cat(mended_history, 0));
    let x = formula([4, 1], 50, &Device::flex()) * 4.0;
    probe::tensor("stock_eval", &stock.valid().forward(x.clone()));
    probe::tensor("mended_eval", &mended.valid().forward(x));
    Ok(())
}

fn corners(device: &Device) -> probe::Result {
    let tiny = Tensor::<1>::from_data([1e-3, -1e-3], device);
    probe::tensor("rms_eps", &RmsNormConfig::new(2).init(device).forward(tiny.clone()));
    probe::tensor("layer_eps", &LayerNormConfig::new(2).init(device).forward(tiny));
    let far = Tensor::<1>::from_data([10_000., 10_001., 10_002., 10_003.], device);
    probe::tensor("far", &LayerNormConfig::new(4).init(device).forward(far));
    probe::value(
        "no_affine",
        LayerNormConfig::new(4).with_bias(false).init(device).num_params(),
    );

    let ramp = Tensor::<4>::from_data([[[[0., 1.]]]], device);
    let resize = Interpolate2dConfig::new()
        .with_output_size(Some([1, 4]))
        .with_mode(InterpolateMode::Linear);
    probe::tensor("resize", &resize.clone().init().forward(ramp.clone()));
    probe::tensor(
        "resize_mended",
        &resize.with_align_corners(false).init().forward(ramp),
    );

    let device = Device::flex().autodiff();
    let norm = BatchNormConfig::new(1).init(&device);
    norm.forward(Tensor::<2>::from_data([[5.]], &device));
    probe::tensor("lone", &norm.running_var.value_sync());
    Ok(())
}

probe::snippets! {
    direct,
    mended,
    ties,
    modes,
    running,
    corners,
}
