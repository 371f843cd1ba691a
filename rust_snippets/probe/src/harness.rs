//! Runs one snippet and reports how it ended.

use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::process::{self, ExitCode};
use std::{env, fs};

use crate::{Result, emit, inputs};

/// A framework's device, opened by the name `cpu`, `metal` or `cuda`.
pub trait OpenDevice: Sized {
    fn open(name: &str) -> Result<Self>;
}

pub type Snippet<Device> = fn(&Device) -> Result;

/// Stops without a report, so that a fault of the machine is never taken for the snippet's.
pub(crate) fn give_up(cause: impl Display) -> ! {
    eprintln!("probe: {cause}");
    process::exit(75)
}

/// Runs `snippet` on the device that `PROBE_DEVICE` names; the CPU when it is not set.
pub fn run<Device: OpenDevice>(snippet: Snippet<Device>) -> ExitCode {
    let name = env::var("PROBE_DEVICE").unwrap_or("cpu".into());
    let device = Device::open(&name).unwrap_or_else(|error| {
        give_up(format!("cannot open the device {name}: {error}"))
    });
    let (outcome, status) =
        match panic::catch_unwind(AssertUnwindSafe(|| snippet(&device))) {
            Ok(Ok(())) => ("ran", 0),
            Ok(Err(error)) => {
                eprintln!("Error: {error}");
                ("error", 1)
            }
            Err(_) => ("panic", 101),
        };
    if let Some(folder) = env::var_os("PROBE_OUT") {
        emit::write(Path::new(&folder), outcome).unwrap_or_else(|error| give_up(error));
    }
    ExitCode::from(status)
}

/// Runs the snippet that the command line names.
pub fn choose<Device: OpenDevice>(
    snippets: &[(&str, Option<Snippet<Device>>)],
) -> ExitCode {
    let wanted = env::args().nth(1).unwrap_or_default();
    match snippets.iter().find(|(name, _)| *name == wanted) {
        Some((_, Some(snippet))) => {
            // A scratch folder, so that what a snippet saves overwrites no file of the reader's.
            inputs::course_root();
            let scratch = env::temp_dir().join(format!("probe-{}", process::id()));
            fs::create_dir(&scratch)
                .and_then(|()| env::set_current_dir(&scratch))
                .unwrap_or_else(|error| give_up(error));
            let status = run(*snippet);
            fs::remove_dir_all(scratch).ok();
            status
        }
        Some((_, None)) => give_up(format!(
            "`{wanted}` does not compile; remove its #[cfg(false)] to see why"
        )),
        None => {
            let names: Vec<_> = snippets.iter().map(|(name, _)| *name).collect();
            give_up(format!("name one snippet of: {}", names.join(", ")))
        }
    }
}

/// Lists a file's snippets, with how each must end, and makes `main`.
///
/// An entry is `name`, `name: error("text")`, `name: panic("text")`, `name: expanded()` or
/// `name: compile_error(E0308)`. The last kind of function carries `#[cfg(false)]`.
#[macro_export]
macro_rules! snippets {
    (@function $name:ident compile_error) => { None };
    (@function $name:ident $(error)? $(panic)? $(expanded)?) => { Some($name as $crate::Snippet<_>) };
    ($($name:ident $(: $outcome:ident $expected:tt)?),+ $(,)?) => {
        fn main() -> std::process::ExitCode {
            $crate::choose(&[$((stringify!($name), $crate::snippets!(@function $name $($outcome)?))),+])
        }
    };
}

/// Runs `first` in a process of its own and, once that has ended, `second` in this one.
pub fn two_processes(
    first: impl FnOnce() -> Result,
    second: impl FnOnce() -> Result,
) -> Result {
    if let Some(folder) = env::var_os("PROBE_FIRST_PROCESS_IN") {
        env::set_current_dir(folder)?;
        return first();
    }
    let status = process::Command::new(env::current_exe()?)
        .args(env::args_os().skip(1))
        .env_remove("PROBE_OUT")
        .env("PROBE_FIRST_PROCESS_IN", env::current_dir()?)
        .status()?;
    if !status.success() {
        return Err(format!("the first process ended with {status}").into());
    }
    second()
}
