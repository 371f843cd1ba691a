//! What the burn snippets share, and what readers can reuse.

pub mod inputs;
pub mod mlp;
pub mod names;
pub mod rnn;
