//! The `mecs-platform` command.

mod list;
mod operate;
mod serve;

use std::error::Error;
use std::io::{ErrorKind, Write, stdout};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

/// Accounts, matchmaking, game servers, assets, persistence and analytics for MECS games.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Runs the platform until it is interrupted
    Serve(Box<serve::Serve>),
    /// Prints the OpenAPI description
    Openapi,
    #[command(flatten)]
    Operate(operate::Operation),
    /// Copies the database to a new file, while the platform runs
    Backup {
        file: PathBuf,
        /// The folder of the SQLite file
        #[arg(
            long,
            env = "MECS_PLATFORM_DATA",
            value_name = "FOLDER",
            default_value = "platform-data"
        )]
        data: PathBuf,
        /// Backs this up instead, with pg_dump
        #[arg(
            long,
            env = "MECS_PLATFORM_POSTGRES",
            value_name = "URL",
            hide_env_values = true
        )]
        postgres: Option<String>,
        #[command(flatten)]
        signature: operate::Signature,
    },
}

fn main() -> ExitCode {
    match run(Command::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        // A reader such as `head` has had enough.
        Err(error)
            if error
                .downcast_ref()
                .is_some_and(|it: &std::io::Error| it.kind() == ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(command: Command) -> Result {
    match command {
        Command::Serve(flags) => serve::serve(*flags),
        Command::Openapi => Ok(writeln!(stdout(), "{}", mecs_platform::openapi())?),
        Command::Operate(operation) => Ok(writeln!(stdout(), "{}", operation.run()?)?),
        Command::Backup {
            file,
            data,
            postgres,
            signature,
        } => {
            let copied =
                mecs_platform::back_up(&data, postgres.as_deref(), &file, &signature.name());
            copied.map_err(|error| error as Box<dyn Error>)?;
            Ok(writeln!(stdout(), "Backed up to {}.", file.display())?)
        }
    }
}
