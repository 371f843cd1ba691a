//! What the candle snippets share, and what readers can reuse.

pub mod clip;
pub mod inputs;
pub mod mlp;
pub mod optim;
pub mod schedule;
pub mod shapes;
