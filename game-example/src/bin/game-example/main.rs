//! Skirmish's command line.

mod bots;
mod connect;
#[cfg(feature = "platform")]
mod platform;
mod replay;
mod report;
mod server;
mod simulate;
mod start;
mod stop;
mod view;

use clap::{Parser, Subcommand};
use game_example::schema::Team;
use mecs_runtime::content::ContentErrors;
use mecs_runtime::save::LoadError;
use std::error::Error;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// Skirmish, the example game of MECS. With no command, you play against bots; with no terminal
/// either, bots play a short match.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    new: start::NewMatch,
    #[command(flatten)]
    player: connect::Player,
}

#[derive(Subcommand)]
enum Command {
    /// Host rounds for people and bots, until Ctrl-C
    Server(server::Options),
    /// Play on a server, or in a match that a platform finds
    Join {
        #[command(flatten)]
        venue: connect::Venue,
        #[command(flatten)]
        player: connect::Player,
    },
    /// Send bots to a server, and check their replicas against its hash
    Bots(bots::Options),
    /// Run the matches of the platform that started this
    #[cfg(feature = "platform")]
    Instance(platform::InstanceOptions),
    /// Have a crowd join a platform's matches, and check and time their seats
    #[cfg(feature = "platform")]
    Load(platform::LoadOptions),
    /// Let bots play, then print the outcome, each system's cost and the world's hash
    Simulate(simulate::Options),
    /// Show a recording or a save in the browser, at any tick
    #[cfg(feature = "inspect")]
    Inspect {
        /// A second file is there to compare with the first
        #[arg(value_name = "FILE", required = true, num_args = 1..=2)]
        files: Vec<PathBuf>,
    },
    /// Play a recording and check its hashes, then print the outcome and the last hash
    Replay {
        /// What `simulate --record` wrote
        file: PathBuf,
        /// Show it instead, with pause and seek
        #[arg(long)]
        watch: bool,
        /// Show it as this side saw it, such as `red` [default: everything]
        #[arg(long, value_name = "SIDE", value_parser = replay::side)]
        side: Option<Team>,
        #[command(flatten)]
        view: view::View,
    },
}

type Failure = Box<dyn Error>;

fn main() -> ExitCode {
    let out = &mut io::stdout();
    let Arguments {
        command,
        new,
        player,
    } = Arguments::parse();
    let outcome = match command {
        None if player.view.is_available() => connect::local(&new, &player),
        None => bots::demonstrate(&new, &player.network, out),
        Some(Command::Server(options)) => server::run(&options, out),
        Some(Command::Bots(options)) => bots::run(&options, out),
        Some(Command::Join { venue, player }) => connect::remote(&venue, &player, out),
        #[cfg(feature = "platform")]
        Some(Command::Instance(options)) => platform::serve(&options),
        #[cfg(feature = "platform")]
        Some(Command::Load(options)) => platform::load(&options, out),
        #[cfg(feature = "inspect")]
        Some(Command::Inspect { files }) => {
            mecs_inspector::run::<game_example::schema::Schema>(&files).map_err(Failure::from)
        }
        Some(Command::Simulate(options)) => simulate::run(&options, out),
        Some(Command::Replay {
            file,
            watch,
            side,
            view,
        }) if watch || side.is_some() || view.window => replay::watch(&file, side, &view),
        Some(Command::Replay { file, .. }) => replay::run(&file, out),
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
