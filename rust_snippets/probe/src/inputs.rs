//! The inputs that Rust and Python share: a formula, fixtures and model files.

use std::collections::HashMap;
use std::env;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::harness::give_up;

/// `len` numbers in [-0.5, 0.5). Integer arithmetic and one division, so that every platform
/// and Python's `formula` get the same bits.
pub fn formula(len: usize, seed: u64) -> Vec<f32> {
    const PRIME: u64 = 65521;
    let at = |index: u64| {
        let k = (index + 7919 * seed) % PRIME;
        ((k * k * k + 9973 * k) % PRIME) as f64 / PRIME as f64 - 0.5
    };
    (0..len as u64).map(|index| at(index) as f32).collect()
}

/// The path of a hub file listed in `models.toml`, such as `"smollm2/config.json"`.
pub fn model(name: &str) -> PathBuf {
    locate("model", name, model_folder(), "models")
}

/// The path of a data set's file listed in `models.toml`, such as `"digits/digits.csv"`.
pub fn dataset(name: &str) -> PathBuf {
    locate("dataset", name, model_folder(), "models")
}

fn model_folder() -> Option<PathBuf> {
    env::var_os("TORCH2RUST_MODELS").map(PathBuf::from)
}

/// The path of a file in `rust_snippets/fixtures`.
pub fn fixture(name: &str) -> PathBuf {
    locate("fixture", name, None, "rust_snippets/fixtures")
}

pub(crate) fn course_root() -> Option<&'static Path> {
    static ROOT: OnceLock<Option<PathBuf>> = OnceLock::new();
    let find = || {
        let here = env::current_dir().ok()?;
        let root = here.ancestors().find(|at| at.join("_toc.yml").exists())?;
        Some(root.to_owned())
    };
    ROOT.get_or_init(find).as_deref()
}

fn locate(kind: &str, name: &str, folder: Option<PathBuf>, default: &str) -> PathBuf {
    // The runner hands over only what it fingerprinted, so no input can change unnoticed.
    if let Ok(json) = env::var("PROBE_INPUTS") {
        let mut inputs: HashMap<String, PathBuf> =
            serde_json::from_str(&json).unwrap_or_else(|error| give_up(error));
        return inputs.remove(&format!("{kind}:{name}")).unwrap_or_else(|| {
            give_up(format!(
                "the runner did not see this input; write it as probe::{kind}(\"{name}\")"
            ))
        });
    }
    let root =
        course_root().unwrap_or_else(|| give_up("run this inside the course's folder"));
    let path = root.join(folder.unwrap_or(default.into())).join(name);
    if !path.exists() {
        give_up(format!(
            "{} is missing; `make book` downloads the models",
            path.display()
        ));
    }
    path
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_formula_stays_in_range_and_depends_on_the_seed() {
        assert!(formula(70_000, 3).iter().all(|x| (-0.5..0.5).contains(x)));
        assert_ne!(formula(8, 1), formula(8, 2));
    }
}
