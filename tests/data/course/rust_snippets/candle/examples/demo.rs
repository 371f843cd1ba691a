use candle_book::inputs::formula;
use candle_core::Device;

fn double(device: &Device) -> probe::Result {
    let factor: f64 = std::fs::read_to_string(probe::fixture("factor.txt"))?.trim().parse()?;
    // ANCHOR: double
    let y = (formula((2, 3), 1, device)? * factor)?;
    println!("doubled");
    // ANCHOR_END: double
    probe::tensor("y", &y);
    probe::value("label", "plain");
    Ok(())
}

fn markup(_: &Device) -> probe::Result {
    let text = "<script>window.ran = 1</script> `code` **bold** {glue}`x` [a](#b)";
    println!("```\n:::\n{text}\n````\n:::::\n</details>");
    probe::value("text", text);
    Ok(())
}

probe::snippets! {
    double,
    markup,
}
