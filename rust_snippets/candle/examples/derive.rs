//! Snippets of the chapter "burn's derive macros".

use candle_book::mlp::{Mlp, samples, trainable_mlp};
use candle_core::{DType, Device};
use candle_nn::{Module, VarBuilder, VarMap};
use candle_transformers::models::llama::LlamaConfig;
use serde_json::{Value, json};

fn edited_files(_: &Device) -> probe::Result {
    for (name, old_key, new_key) in [
        ("required", "hidden_size", None),
        ("default", "rope_theta", None),
        ("misspelt", "tie_word_embeddings", Some("tie_word_embedings")),
    ] {
        let mut file = json!({
            "hidden_size": 8, "intermediate_size": 16, "vocab_size": 32,
            "num_hidden_layers": 1, "num_attention_heads": 2, "rms_norm_eps": 1e-5,
            "max_position_embeddings": 4, "rope_theta": 500.0, "tie_word_embeddings": true,
        });
        let fields = file.as_object_mut().ok_or("not an object")?;
        let value: Value = fields.remove(old_key).ok_or("no such key")?;
        fields.extend(new_key.map(|key| (key.to_owned(), value)));
        let result = serde_json::from_str::<LlamaConfig>(&file.to_string())
            .map(|config| (config.rope_theta, config.tie_word_embeddings.is_some()));
        probe::value(name, result.map_err(|error| error.to_string()));
    }
    Ok(())
}

fn drawn_at_once(device: &Device) -> probe::Result {
    let vars = VarMap::new();
    Mlp::load(VarBuilder::from_varmap(&vars, DType::F32, device))?;
    probe::value("variables", vars.all_vars().len());
    let refusal = Device::Cpu.set_seed(1).err().ok_or("the CPU took a seed")?;
    probe::value("cpu_seed", refusal.to_string());
    Ok(())
}

fn round_trip(device: &Device) -> probe::Result {
    // ANCHOR: round_trip
    let (_, vars) = trainable_mlp(device)?;
    std::fs::write("net.json", json!({ "temperature": 2.0 }).to_string())?;
    vars.save("net.safetensors")?;

    let config: Value = serde_json::from_slice(&std::fs::read("net.json")?)?;
    let temperature = config["temperature"].as_f64().ok_or("no temperature")?;
    let weights = candle_core::safetensors::load("net.safetensors", device)?;
    let vb = VarBuilder::from_tensors(weights, DType::F32, device);
    let model = Mlp::load(vb)?;
    let logits = (model.forward(&samples(device)?)? / temperature)?;
    // ANCHOR_END: round_trip
    probe::tensor("after", &logits);
    probe::tensor("guessed", &model.forward(&samples(device)?)?);
    Ok(())
}

probe::snippets! {
    edited_files,
    drawn_at_once,
    round_trip,
}
