//! Data sets, read from their files.

pub mod digits;
