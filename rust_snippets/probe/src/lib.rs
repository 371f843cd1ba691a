//! Emits values and tensors from a Rust program, for comparison with PyTorch.
//!
//! No framework is pulled in unless the feature `burn` or `candle` asks for it.

#[cfg(feature = "burn")]
mod burn;
#[cfg(feature = "candle")]
mod candle;
mod emit;
mod harness;
mod inputs;

pub use emit::{Emit, RawTensor, attempt, file, summarise, tensor, value};
pub use harness::{OpenDevice, Snippet, choose, run, two_processes};
pub use inputs::{dataset, fixture, formula, model};

/// What a snippet returns.
pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

// cargo judges freshness by time alone, so two checkouts that share a target folder could be
// given each other's library. Reading this makes it rebuild when the checkout changes.
const _: Option<&str> = option_env!("PROBE_CHECKOUT");
