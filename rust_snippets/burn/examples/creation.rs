//! Snippets of the chapter "Creation and shapes".

use burn::prelude::*;
use burn::tensor::{DType, IntDType};
use burn_book::mlp::fixed_mlp;
use burn_book::shapes::repeat_interleave;

fn literals(device: &Device) -> probe::Result {
    // ANCHOR: literals
    let sample = Tensor::<2>::from_data([[0.5, -1.0, 2.0, 0.25]], device);
    let label = Tensor::<1, Int>::from_data([2], device);
    println!("{sample}");
    // ANCHOR_END: literals
    probe::tensor("logits", &fixed_mlp(device).forward(sample.clone()));
    probe::tensor("float", &sample);
    probe::tensor("int", &label);
    probe::tensor("f64", &Tensor::<1>::from_data([0.5f64], device));
    probe::tensor("i64", &Tensor::<1, Int>::from_data([2i64], device));
    probe::tensor("compared", &label.equal_scalar(2));
    Ok(())
}

fn stamp(device: &Device) -> probe::Result {
    // ANCHOR: stamp
    Tensor::<1, Int>::from_data([1_700_000_000_000i64], device);
    // ANCHOR_END: stamp
    Ok(())
}

fn wide_stamp(device: &Device) -> probe::Result {
    // ANCHOR: wide_stamp
    let options = (device, DType::I64);
    let stamp = Tensor::<1, Int>::from_data([1_700_000_000_000i64], options);
    // ANCHOR_END: wide_stamp
    probe::tensor("stamp", &stamp);
    // ANCHOR: round_trip
    let back = stamp.float().int();
    println!("{:?} {}", back.dtype(), back.to_data());
    // ANCHOR_END: round_trip
    probe::tensor("back", &back);
    Ok(())
}

fn read_back(device: &Device) -> probe::Result {
    // ANCHOR: read_back
    let labels = Tensor::<1, Int>::from_data([0i64, 2, 1, 2], device);
    let strict = labels.to_data().try_into_vec::<i64>();
    let converted = labels.try_to_vec_as::<i64>()?;
    let first: i64 = labels.narrow(0, 0, 1).into_scalar();
    println!("{strict:?}\n{converted:?}\n{first}");
    // ANCHOR_END: read_back
    probe::value("strict_fails", strict.is_err());
    probe::value("converted", converted);
    probe::value("first", first);
    Ok(())
}

fn ranges(device: &Device) -> probe::Result {
    // ANCHOR: ranges
    let scaled = Tensor::arange(0..10_000, device).float() * 0.1;
    // ANCHOR_END: ranges
    probe::tensor("scaled", &scaled);
    Ok(())
}

fn unsqueeze(device: &Device) -> probe::Result {
    // ANCHOR: unsqueeze
    let v = Tensor::<1>::from_data([1.0, 2.0, 3.0], device);
    let row = v.clone().unsqueeze::<2>();
    let column = v.unsqueeze_dim::<2>(1);
    println!("{:?} {:?}", row.dims(), column.dims());
    // ANCHOR_END: unsqueeze
    probe::tensor("row", &row);
    probe::tensor("column", &column);
    Ok(())
}

fn squeeze(device: &Device) -> probe::Result {
    // ANCHOR: squeeze
    for batch in [2, 1] {
        let pooled = Tensor::<4>::ones([batch, 4, 1, 1], device);
        println!("{:?}", pooled.squeeze::<2>().dims());
    }
    // ANCHOR_END: squeeze
    Ok(())
}

fn named_axes(device: &Device) -> probe::Result {
    let pooled = Tensor::<4>::ones([1, 4, 1, 1], device);
    // ANCHOR: named_axes
    let squeezed: Tensor<2> = pooled.clone().squeeze_dims(&[2, 3]);
    let flattened: Tensor<2> = pooled.flatten(1, -1);
    // ANCHOR_END: named_axes
    probe::tensor("squeezed", &squeezed);
    probe::tensor("flattened", &flattened);
    probe::tensor("two", &Tensor::<4>::ones([2, 4, 1, 1], device).squeeze::<2>());
    Ok(())
}

fn shapes(device: &Device) -> probe::Result {
    // ANCHOR: shapes
    let x = || Tensor::arange(1..7, device).float().reshape([2, 3]);
    probe::attempt("reshape", || Ok(x().reshape([3, -1])));
    probe::attempt("cat", || Ok(Tensor::cat(vec![x(), x()], 1)));
    probe::attempt("stack", || Ok(Tensor::stack::<3>(vec![x(), x()], 1)));
    probe::attempt("expand", || Ok(x().expand([4, 2, 3])));
    probe::attempt("repeat", || Ok(x().repeat(&[1, 2])));
    probe::attempt("repeat_short", || Ok(x().repeat(&[2])));
    probe::attempt("squeeze", || Ok(x().squeeze_dim::<1>(0)));
    probe::attempt("reshape_zero", || Ok(x().reshape([0, 3])));
    // ANCHOR_END: shapes
    probe::tensor("interleaved", &repeat_interleave(x(), 2, 1));
    Ok(())
}

fn pad(device: &Device) -> probe::Result {
    let x = Tensor::arange(1..7, device).float().reshape([2, 3]);
    // ANCHOR: pad
    let tuple = x.clone().pad((1, 0, 0, 0), 0.0);
    let pairs = x.pad([(1, 0), (0, 0)], 0.0);
    // ANCHOR_END: pad
    probe::tensor("tuple", &tuple);
    probe::tensor("pairs", &pairs);
    Ok(())
}

fn chunk(device: &Device) -> probe::Result {
    let sizes = |pieces: Vec<Tensor<1, Int>>| {
        let sizes: Vec<_> = pieces.iter().map(|piece| piece.dims()[0] as i64).collect();
        Tensor::<1, Int>::from_data(sizes.as_slice(), device)
    };
    for len in [8, 10, 9] {
        let x = Tensor::arange(0..len as i64, device);
        probe::attempt(&format!("chunk {len}"), || Ok(sizes(x.clone().chunk(4, 0))));
        // ANCHOR: split
        let pieces = x.split(usize::div_ceil(len, 4), 0);
        // ANCHOR_END: split
        probe::tensor(&format!("split {len}"), &sizes(pieces));
    }
    Ok(())
}

fn casts(device: &Device) -> probe::Result {
    // ANCHOR: casts
    let floats = |values: [f32; 2]| Tensor::<1>::from_data(values, device);
    let ints = Tensor::<1, Int>::from_data([-1, 300], device);
    probe::tensor("truncated", &floats([-1.7, 2.7]).int());
    probe::tensor("int_to_u8", &ints.cast(DType::U8));
    probe::tensor("float_to_u8", &floats([-1.0, 300.0]).cast(IntDType::U8));
    // ANCHOR_END: casts
    Ok(())
}

probe::snippets! {
    literals,
    stamp: panic("Element cannot be represented"),
    wide_stamp,
    read_back,
    ranges,
    unsqueeze,
    squeeze: panic("Squeeze"),
    named_axes,
    shapes,
    pad,
    chunk,
    casts,
}
