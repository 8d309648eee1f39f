//! Puts the library into the Unity project, or runs a server.

use std::env::{self, consts::DLL_PREFIX, consts::DLL_SUFFIX};
use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::Command;

use mecs_net::{Admission, Host};

const PROJECT: &str = env!("CARGO_MANIFEST_DIR");

fn main() -> Result<(), Box<dyn Error>> {
    match &Vec::from_iter(env::args().skip(1))[..] {
        [] => install_library(),
        [command, address] if command == "serve" => serve(address),
        _ => Err("give no arguments, or `serve ADDRESS`".into()),
    }
}

fn install_library() -> Result<(), Box<dyn Error>> {
    // Cargo puts the library beside this program only when it is asked for by name.
    let mut build = Command::new(env!("CARGO"));
    build.current_dir(PROJECT).args(["build", "-q", "--lib"]);
    build.args((!cfg!(debug_assertions)).then_some("--release"));
    if !build.status()?.success() {
        return Err("the library did not build".into());
    }
    let name = format!("{DLL_PREFIX}mecs_game{DLL_SUFFIX}");
    let plugins = Path::new(PROJECT).join("unity/Assets/Plugins");
    fs::create_dir_all(&plugins)?;
    // A rename, since writing over a library would crash an editor that has loaded it.
    let copy = plugins.join(".new");
    fs::copy(env::current_exe()?.with_file_name(&name), &copy)?;
    fs::rename(copy, plugins.join(&name))
        .map_err(|error| format!("cannot replace `{name}`; close Unity first: {error}"))?;
    println!("Open `{PROJECT}/unity` in Unity, or restart it, and press Play.");
    Ok(())
}

fn serve(address: &str) -> Result<(), Box<dyn Error>> {
    let world = mecs_game::new_world(&format!("{PROJECT}/content"))?;
    let (host, _game) = Host::listen(address, Admission::Open, world)?;
    println!("serving {}; Ctrl-C stops it", host.address());
    loop {
        std::thread::park();
    }
}
