//! PyTorch's CPU random number generator.

#[path = "../../common/twister.rs"]
mod twister;

pub use twister::Generator;
