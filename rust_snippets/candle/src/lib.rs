//! What the candle snippets share, and what readers can reuse.

pub mod inputs;
pub mod mlp;
