//! What the candle snippets share, and what readers can reuse.

pub mod activation;
pub mod attention;
pub mod audit;
pub mod checkpoint;
pub mod clip;
pub mod collate;
pub mod conv;
pub mod datasets;
pub mod embedding;
pub mod inputs;
pub mod layer_check;
pub mod losses;
pub mod mlp;
pub mod mlp_training;
pub mod norm;
pub mod optim;
pub mod pool;
pub mod precision;
pub mod rnn;
pub mod rope;
pub mod schedule;
pub mod seeded;
pub mod shapes;
pub mod strict;
pub mod torch_init;
pub mod torch_rng;
