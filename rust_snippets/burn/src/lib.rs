//! What the burn snippets share, and what readers can reuse.

pub mod activation;
pub mod attention;
pub mod audit;
pub mod batch_norm;
pub mod checkpoint;
pub mod clip;
pub mod copy;
pub mod datasets;
pub mod eager;
pub mod embedding;
pub mod inputs;
pub mod layer_check;
pub mod losses;
pub mod mlp;
pub mod mlp_training;
pub mod names;
pub mod optim;
pub mod precision;
pub mod quiet;
pub mod rnn;
pub mod rope;
pub mod schedule;
pub mod shapes;
pub mod strict;
pub mod torch_init;
pub mod torch_rng;
