//! Skirmish's command line.

mod replay;
mod report;
mod simulate;
mod start;

use clap::{Parser, Subcommand};
use mecs_runtime::content::ContentErrors;
use mecs_runtime::save::LoadError;
use std::error::Error;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// Skirmish, the example game of MECS. With no command, bots play a short match.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Let bots play, then print the outcome, each system's cost and the world's hash
    Simulate(simulate::Options),
    /// Play a recording and check its hashes, then print the outcome and the last hash
    Replay {
        /// What `simulate --record` wrote
        file: PathBuf,
    },
}

type Failure = Box<dyn Error>;

fn main() -> ExitCode {
    let out = &mut io::stdout().lock();
    let outcome = match Arguments::parse().command {
        None => simulate::demonstrate(out),
        Some(Command::Simulate(options)) => simulate::run(&options, out),
        Some(Command::Replay { file }) => replay::run(&file, out),
    };
    match outcome {
        Err(failure) if !is_closed_pipe(&failure) => {
            // Each of the content's errors has a heading of its own.
            let heading = if failure.is::<ContentErrors>() {
                ""
            } else {
                "error: "
            };
            // There is nowhere left to report that this failed too.
            let _ = writeln!(io::stderr(), "{heading}{failure}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

/// Whether the reader, such as `head`, has seen all that it wants.
fn is_closed_pipe(failure: &Failure) -> bool {
    let error = failure.downcast_ref::<io::Error>();
    error.is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

/// Names the file, where the error does not.
fn unreadable(path: &Path, error: LoadError) -> Failure {
    match error {
        LoadError::Io { .. } => error.into(),
        _ => format!("cannot open {path:?}: {error}").into(),
    }
}
