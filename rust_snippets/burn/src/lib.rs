//! What the burn snippets share, and what readers can reuse.

pub mod clip;
pub mod copy;
pub mod inputs;
pub mod mlp;
pub mod names;
pub mod optim;
pub mod rnn;
pub mod shapes;
