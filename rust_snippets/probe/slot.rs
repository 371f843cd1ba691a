//! The binary into which the runner compiles one program at a time.

// A snippet is cut from its chapter's file, and uses only some of what the file shares.
#![allow(unused)]

include!(env!("PROBE_PROGRAM"));
