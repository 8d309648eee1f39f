//! A platform on this machine, for as long as the game runs.
//!
//! It is a program of its own, as it is in production, so the game links none of its services.

use std::env;
use std::net::{SocketAddr, TcpListener};
use std::path::{Path, absolute};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use mecs_platform_client::Platform;

use crate::Result;

/// What Cargo builds, unless `ROCKETS_PLATFORM` names a `mecs-platform` that is built already.
const PLATFORM_MANIFEST: &str = "../../mecs-platform/Cargo.toml";

pub struct LocalPlatform {
    pub platform: Platform,
    child: Child,
}

impl LocalPlatform {
    /// Returns once it serves.
    pub fn start(address: &str) -> Result<Self> {
        let address: SocketAddr = address.parse()?;
        if address.ip().is_unspecified() || address.port() == 0 {
            return Err("give the address and the port at which players reach this machine".into());
        }
        // Otherwise another platform at that address would pass for this one.
        drop(TcpListener::bind(address)?);

        let (folder, data) = (
            Path::new(env!("CARGO_MANIFEST_DIR")),
            absolute(super::data_folder())?,
        );
        let mut command =
            env::var_os("ROCKETS_PLATFORM").map_or_else(|| cargo_run(folder), Command::new);
        // `platform.toml` names the server `rockets`, which must be this very program.
        let mut path = vec![env::current_exe()?.with_file_name("")];
        path.extend(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
        command
            .args(["serve", "--stop-with-stdin", "--log", "warn"])
            .args(["--listen", &address.to_string()])
            .args(["--game-host", &address.ip().to_string()])
            .env("MECS_PLATFORM_CONFIG", folder.join("platform.toml"))
            .env("MECS_PLATFORM_DATA", &data)
            .env("ROCKETS_DATA", &data)
            .env("PATH", env::join_paths(path)?)
            .stdin(Stdio::piped());
        let platform = Platform::new(&format!("http://{address}"))?;
        let child = command.spawn();
        let child =
            child.map_err(|error| format!("cannot run {:?}: {error}", command.get_program()))?;
        let mut local = Self { platform, child };
        while local.platform.ready().is_err() {
            if let Some(status) = local.child.try_wait()? {
                return Err(format!("it ended with {status}").into());
            }
            std::thread::sleep(Duration::from_millis(100));
        }
        Ok(local)
    }
}

impl Drop for LocalPlatform {
    fn drop(&mut self) {
        // `wait` first closes the platform's input, at which it stops its servers and exits.
        _ = self.child.wait();
    }
}

fn cargo_run(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.args(["run", "--manifest-path"]);
    command.arg(folder.join(PLATFORM_MANIFEST)).arg("--");
    // `cargo run` has set these for the game. `ring` is built again whenever they differ.
    for (name, _) in env::vars_os() {
        let is_set = |start| name.to_string_lossy().starts_with(start);
        if ["CARGO_PKG_", "CARGO_MANIFEST_", "OUT_DIR"]
            .into_iter()
            .any(is_set)
        {
            command.env_remove(&name);
        }
    }
    command
}
