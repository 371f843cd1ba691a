//! Snippets of the chapter "Common layers".

use candle_book::inputs::formula;
use candle_book::layer_check::{check, weights};
use candle_book::{activation, conv, embedding, import, norm, pool};
use candle_core::{DType, Device, Module, ModuleT, Result, Tensor, Var};
use candle_nn::{
    Activation, Conv2d, Conv2dConfig, Dropout, LayerNormConfig, VarBuilder, VarMap,
    batch_norm, conv2d, group_norm, layer_norm, ops, rms_norm,
};

fn images(device: &Device) -> Result<Tensor> {
    formula((2, 4, 6, 7), 50, device)
}

fn points(device: &Device) -> Result<Tensor> {
    Tensor::new(&[-2.7f32, -1.0, 0.0, 1.0, 2.7, 6.0, 7.0], device)
}

fn ids(device: &Device) -> Result<Tensor> {
    Tensor::new(&[[3u32, 1, 3], [2, 0, 0]], device)
}

fn builder(vars: &VarMap, device: &Device) -> VarBuilder<'static> {
    VarBuilder::from_varmap(vars, DType::F32, device)
}

fn affine(size: usize, device: &Device) -> Result<VarMap> {
    weights(&[("weight", &[size]), ("bias", &[size])], device)
}

fn strided(device: &Device) -> Result<(Conv2d, VarMap)> {
    let file = probe::fixture("layers_strided.safetensors");
    let config =
        Conv2dConfig { padding: 1, stride: 2, groups: 2, ..Default::default() };
    import::trainable(file, device, |vb| conv2d(4, 6, 3, config, vb))
}

fn direct(device: &Device) -> probe::Result {
    // ANCHOR: conv
    let x = formula((2, 4, 6, 7), 50, device)?;
    let file = probe::fixture("layers_conv.safetensors");
    let config = Conv2dConfig { padding: 1, ..Default::default() };
    let (conv, vars) =
        import::trainable(file, device, |vb| conv2d(4, 6, 3, config, vb))?;
    check("conv", &vars, &x, |x| conv.forward(x))?;
    // ANCHOR_END: conv
    let config = Conv2dConfig { padding: 2, dilation: 2, ..config };
    let file = probe::fixture("layers_dilated.safetensors");
    let (conv, vars) =
        import::trainable(file, device, |vb| conv2d(4, 6, 3, config, vb))?;
    check("dilated", &vars, &x, |x| conv.forward(x))?;
    let (conv, vars) = strided(device)?;
    check("strided", &vars, &x, |x| conv.forward(x))?;

    let none = VarMap::new();
    check("max_pool", &none, &x, |x| x.max_pool2d(2))?;
    check("overlapping", &none, &x, |x| {
        x.pad_with_zeros(2, 1, 1)?.pad_with_zeros(3, 1, 1)?.max_pool2d_with_stride(3, 2)
    })?;
    check("avg_pool", &none, &x, |x| x.avg_pool2d(2))?;

    let file = probe::fixture("layers_group_norm.safetensors");
    let (layer, vars) =
        import::trainable(file, device, |vb| group_norm(2, 4, 1e-5, vb))?;
    check("group_norm", &vars, &x, |x| layer.forward(x))?;
    let file = probe::fixture("layers_batch_norm.safetensors");
    let (layer, vars) = import::trainable(file, device, |vb| batch_norm(4, 1e-5, vb))?;
    check("batch_norm", &vars, &x, |x| layer.forward_t(x, true))?;
    check("batch_norm_eval", &vars, &x, |x| layer.forward_t(x, false))?;
    let file = probe::fixture("layers_layer_norm.safetensors");
    let (layer, vars) = import::trainable(file, device, |vb| layer_norm(7, 1e-5, vb))?;
    check("layer_norm", &vars, &x, |x| layer.forward(x))?;
    let file = probe::fixture("layers_rms_norm.safetensors");
    let (layer, vars) = import::trainable(file, device, |vb| rms_norm(7, 1e-6, vb))?;
    check("rms_norm", &vars, &x, |x| layer.forward(x))?;

    let file = probe::fixture("layers_embedding.safetensors");
    let (table, vars) =
        import::trainable(file, device, |vb| candle_nn::embedding(5, 3, vb))?;
    check("embedding", &vars, &x, |_| table.forward(&ids(device)?))?;

    let x = points(device)?;
    check("relu", &none, &x, Tensor::relu)?;
    check("leaky_relu", &none, &x, |x| ops::leaky_relu(x, 0.01))?;
    check("relu6", &none, &x, |x| Activation::Relu6.forward(x))?;
    check("gelu", &none, &x, Tensor::gelu)?;
    check("silu", &none, &x, Tensor::silu)?;
    Ok(())
}

fn mended(device: &Device) -> probe::Result {
    let (x, none) = (images(device)?, VarMap::new());
    let (layer, vars) = strided(device)?;
    check("strided", &vars, &x, |x| conv::forward(&layer, x))?;
    check("max_pool", &none, &x, |x| pool::max_pool2d(x, 2, 2, 0))?;
    check("overlapping", &none, &x, |x| pool::max_pool2d(x, 3, 2, 1))?;
    check("avg_pool", &none, &x, |x| pool::avg_pool2d(x, 2, 2, 0))?;

    let file = probe::fixture("layers_layer_norm.safetensors");
    let (layer, vars) =
        import::trainable(file, device, |vb| norm::layer_norm(7, 1e-5, vb))?;
    check("layer_norm", &vars, &x, |x| layer.forward(x))?;
    let file = probe::fixture("layers_rms_norm.safetensors");
    let (layer, vars) =
        import::trainable(file, device, |vb| norm::rms_norm(7, 1e-6, vb))?;
    check("rms_norm", &vars, &x, |x| layer.forward(x))?;

    let file = probe::fixture("layers_embedding.safetensors");
    let (table, vars) =
        import::trainable(file, device, |vb| candle_nn::embedding(5, 3, vb))?;
    check("embedding", &vars, &x, |_| embedding::lookup(&table, &ids(device)?, 0))?;

    let x = points(device)?;
    check("relu", &none, &x, activation::relu)?;
    check("leaky_relu", &none, &x, |x| activation::leaky_relu(x, 0.01))?;
    check("relu6", &none, &x, activation::relu6)?;
    check("gelu", &none, &x, |x| Activation::Gelu.forward(x))?;
    Ok(())
}

fn ties(device: &Device) -> probe::Result {
    let rows =
        [[1f32, 2., 5., 5.], [3., 4., 5., 5.], [7., 0., 1., 2.], [0., 7., 9., 3.]];
    // ANCHOR: ties
    let image = Var::new(&[[rows]], device)?;
    let grads = image.max_pool2d(2)?.sum_all()?.backward()?;
    probe::tensor("grad", grads.get(&image).ok_or("no gradient")?);
    // ANCHOR_END: ties
    let grads = pool::max_pool2d(&image, 2, 2, 0)?.sum_all()?.backward()?;
    probe::tensor("mended", grads.get(&image).ok_or("no gradient")?);
    Ok(())
}

fn leftover(device: &Device) -> probe::Result {
    // ANCHOR: leftover
    let image = Var::ones((1, 1, 2, 3), DType::F32, device)?;
    let grads = image.avg_pool2d(2)?.sum_all()?.backward()?;
    let grad = grads.get(&image).ok_or("no gradient")?;
    println!("{:?}", grad.reshape((2, 3))?.to_vec2::<f32>()?);
    // ANCHOR_END: leftover
    probe::tensor("grad", grad);
    Ok(())
}

fn fused(device: &Device) -> probe::Result {
    let vb = builder(&affine(7, device)?, device);
    // ANCHOR: fused
    let layer = layer_norm(7, 1e-5, vb)?;
    let x = Var::from_tensor(&formula((7, 7), 50, device)?)?;
    for (name, input) in [("x", x.as_tensor()), ("x.t()", &x.t()?)] {
        let grads = layer.forward(input)?.sum_all()?.backward()?;
        let found = [&x, layer.weight()].map(|leaf| grads.get(leaf).is_some());
        println!("{name}: gradients for x and weight: {found:?}");
        probe::value(name, found);
    }
    // ANCHOR_END: fused
    Ok(())
}

fn modes(device: &Device) -> probe::Result {
    // ANCHOR: modes
    let dropout = Dropout::new(0.75);
    let ones = Tensor::ones(2000, DType::F32, device)?;

    probe::tensor("no_graph", &dropout.forward_t(&ones, true)?);
    probe::tensor("eval", &dropout.forward_t(&ones, false)?);
    // ANCHOR_END: modes
    check("dropout", &VarMap::new(), &ones, |x| dropout.forward_t(x, true))?;
    Ok(())
}

fn running(device: &Device) -> probe::Result {
    let layer = batch_norm(1, 1e-5, builder(&VarMap::new(), device))?;
    let mut history = Vec::new();
    for step in 0..40 {
        layer.forward_t(&(formula((4, 1), step, device)? * 4.0)?, true)?;
        history.push(layer.running_var().to_vec1::<f32>()?[0]);
    }
    probe::tensor("stock", &Tensor::new(history, device)?);
    let x = (formula((4, 1), 50, device)? * 4.0)?;
    probe::tensor("stock_eval", &layer.forward_t(&x, false)?);
    Ok(())
}

fn corners(device: &Device) -> probe::Result {
    let fresh = || builder(&VarMap::new(), device);
    let tiny = Tensor::new(&[1e-3f32, -1e-3], device)?;
    let layer = layer_norm(2, LayerNormConfig::default(), fresh())?;
    probe::tensor("layer_eps", &layer.forward(&tiny)?);
    let far = Tensor::new(&[10_000f32, 10_001., 10_002., 10_003.], device)?;
    probe::tensor("far", &layer_norm(4, 1e-5, fresh())?.forward(&far)?);
    probe::tensor("far_mended", &norm::layer_norm(4, 1e-5, fresh())?.forward(&far)?);

    let vars = VarMap::new();
    let config = LayerNormConfig { affine: false, ..Default::default() };
    layer_norm(4, config, builder(&vars, device))?;
    let sizes = vars.all_vars().into_iter().map(|var| var.elem_count());
    probe::value("no_affine", sizes.sum::<usize>());

    let layer = batch_norm(1, 1e-5, fresh())?;
    layer.forward_t(&Tensor::new(&[[5f32]], device)?, true)?;
    probe::tensor("lone", layer.running_var());
    Ok(())
}

fn zero_padding(device: &Device) -> probe::Result {
    let negative = Tensor::full(-1f32, (1, 1, 2, 2), device)?;
    let padded = negative.pad_with_zeros(2, 1, 1)?.pad_with_zeros(3, 1, 1)?;
    probe::tensor("pooled", &padded.max_pool2d_with_stride(3, 2)?);
    Ok(())
}

fn even(device: &Device) -> probe::Result {
    let x = images(device)?.narrow(3, 0, 6)?;
    check("avg_pool", &VarMap::new(), &x, |x| x.avg_pool2d(2))?;
    Ok(())
}

fn stock_resnet(device: &Device) -> probe::Result {
    let vars = VarMap::new();
    let model =
        candle_transformers::models::resnet::resnet18(10, builder(&vars, device))?;
    model.forward(&formula((2, 3, 32, 32), 50, device)?)?;
    let named = vars.data().lock().expect("no panic holds it");
    probe::tensor("running_mean", named["bn1.running_mean"].as_tensor());
    Ok(())
}

#[cfg(false)]
fn sequential(_: &Device) -> probe::Result {
    candle_nn::seq().add(Dropout::new(0.5));
    Ok(())
}

probe::snippets! {
    direct,
    mended,
    ties,
    leftover,
    fused,
    modes,
    running,
    corners,
    zero_padding,
    even,
    stock_resnet,
    sequential: compile_error(E0277),
}
