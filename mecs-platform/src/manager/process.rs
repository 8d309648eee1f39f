//! The driver that runs game servers as child processes.

use std::collections::HashSet;
use std::net::{SocketAddr, TcpListener, UdpSocket};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use mecs_platform_client::protocol::{BIND_VARIABLE, TOKEN_VARIABLE, URL_VARIABLE};
use parking_lot::Mutex;
use tokio::process::Command;

use super::launch::Launch;
use crate::app::Phase;
use crate::config::Game;
use crate::failure::{Failure, Result};
use crate::store::instances::Instance;
use crate::store::{Topic, sql};

/// How long a process that has signed off, or been replaced, has to exit by itself.
const EXIT_GRACE: Duration = Duration::from_secs(2);

/// How often the system is asked for a UDP port whose TCP twin is free too.
const PORT_TRIES: usize = 64;

/// How the variables start that hold the operator's token, and the stores' passwords and authorities.
const OWN_VARIABLES: [&str; 3] = ["MECS_PLATFORM_", "PG", "SSL_CERT_"];

/// The ports that this replica's children have been given.
#[derive(Default)]
pub(super) struct Ports(Mutex<HashSet<u16>>);

/// Runs a server to its end, and says how that came. The platform kills it only once it has lost its
/// token, or has had its time to stop.
pub(super) async fn run(launch: &Launch, ports: &Ports) -> Result<()> {
    let settings = &launch.app.settings;
    let has_web = launch.app.game(&launch.game)?.web_address.is_some();
    // A server for browsers needs one number for both protocols, which the system cannot choose.
    let free = |port| {
        let address = UdpSocket::bind((settings.game_bind, port))
            .ok()?
            .local_addr()
            .ok()?;
        (!has_web || TcpListener::bind(address).is_ok()).then_some(address.port())
    };
    let candidates = match settings.game_ports.clone() {
        Some(range) => Vec::from_iter(range),
        None if has_web => vec![0; PORT_TRIES],
        None => return supervise(launch, SocketAddr::new(settings.game_bind, 0)).await,
    };
    let port = {
        let mut taken = ports.0.lock();
        // Trying a port that a child is about to bind could make that fail.
        let mut found = candidates
            .into_iter()
            .filter(|port| !taken.contains(port))
            .filter_map(free);
        let port = found.find(|port| !taken.contains(port));
        let port =
            port.ok_or_else(|| Failure::invalid("every port of `--game-ports` is in use"))?;
        taken.insert(port);
        port
    };
    let ended = supervise(launch, SocketAddr::new(settings.game_bind, port)).await;
    ports.0.lock().remove(&port);
    ended
}

async fn supervise(launch: &Launch, bind: SocketAddr) -> Result<()> {
    let Launch { app, id, .. } = launch;
    let game = app.game(&launch.game)?;
    let mut child = command(launch, game, bind)
        .spawn()
        .map_err(|error| Failure::invalid(format!("cannot run `{}`: {error}", game.command[0])))?;
    let handle = child.id().map(|pid| pid.to_string());
    let note_handle = sql!(
        "UPDATE instances SET handle = $2 WHERE id = $1",
        id,
        handle.as_deref()
    );
    if let Err(failure) = note_handle.run(&app.database).await {
        tracing::warn!(instance = id, %failure, "cannot note a server's process id");
    }
    let retired = async {
        let mut listener = app.shared.listen(Topic::Instance(id));
        while !matches!(Instance::find(&app.database, id).await, Ok(None)) {
            listener.wait(game.liveness).await;
        }
        tokio::time::sleep(EXIT_GRACE).await;
    };
    let platform_stopped = async {
        app.reached(Phase::StoppingServers).await;
        let ask = async {
            while Instance::request_stop(&app.database, id).await.is_err() {
                tokio::time::sleep(game.heartbeat).await;
            }
            app.shared.announce(Topic::Instance(id)).await;
            // One that has never sent a heartbeat has nothing to save, and is killed at once.
            if !matches!(
                Instance::find(&app.database, id).await,
                Ok(Some(Instance { seen_at: None, .. }))
            ) {
                std::future::pending::<()>().await;
            }
        };
        let _ = tokio::time::timeout(game.stop, ask).await;
    };
    tokio::select! {
        status = child.wait() => {
            let status = status.map_err(Failure::internal)?;
            return Err(Failure::invalid(format!("its process ended with {status}")));
        }
        () = retired => {}
        () = platform_stopped => {}
    }
    child.kill().await.map_err(Failure::internal)?;
    Err(Failure::invalid("its process was killed"))
}

/// Catches a wrong path at the start, and not when the first player is waiting.
pub(super) fn check(folder: &Path, game: &Game) -> Result<(), String> {
    match program_path(folder, game) {
        Some(path)
            if !path.is_file()
                && !path
                    .with_extension(std::env::consts::EXE_EXTENSION)
                    .is_file() =>
        {
            Err(format!("there is no file {}", path.display()))
        }
        _ => Ok(()),
    }
}

/// Where the program is, unless it is a bare name for the system to search for.
fn program_path(folder: &Path, game: &Game) -> Option<PathBuf> {
    let program = Path::new(game.command.first()?);
    (program.components().count() > 1).then(|| folder.join(program))
}

fn command(launch: &Launch, game: &Game, bind: SocketAddr) -> Command {
    let folder = &launch.app.config().folder;
    let mut command =
        Command::new(program_path(folder, game).unwrap_or_else(|| PathBuf::from(&game.command[0])));
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        if OWN_VARIABLES.iter().any(|start| text.starts_with(start)) {
            command.env_remove(&name);
        }
    }
    command
        .args(&game.command[1..])
        .current_dir(folder)
        .envs(&game.environment)
        .env(URL_VARIABLE, &launch.app.url)
        .env(TOKEN_VARIABLE, &launch.token)
        .env(BIND_VARIABLE, bind.to_string())
        .stdin(Stdio::null())
        .kill_on_drop(true);
    // Ctrl-C must reach the platform alone, which then lets its servers checkpoint.
    #[cfg(unix)]
    command.process_group(0);
    command
}
