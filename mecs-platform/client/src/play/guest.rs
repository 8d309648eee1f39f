//! A guest who is the same one next time.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::protocol::{Code, Login};
use crate::{Error, Platform, Player};

#[derive(Serialize, Deserialize)]
struct Kept {
    /// Tokens go to no other.
    platform: String,
    login: Login,
}

impl Platform {
    /// Logs in as the guest whose tokens are in `file`, and keeps them there as they change. If
    /// there is no file, or the platform has ended that login, this makes a new guest.
    ///
    /// # Errors
    /// If the platform fails, or the file is damaged, is for another address or cannot be written.
    pub fn kept_guest(&self, name: &str, file: impl Into<PathBuf>) -> Result<Player, Error> {
        let (file, platform) = (file.into(), self.url().to_owned());
        let unusable = |cause: &dyn std::fmt::Display| {
            Error::Setup(format!("cannot keep a login in {file:?}: {cause}"))
        };
        let keep = {
            let (file, platform) = (file.clone(), platform.clone());
            move |login: &Login| {
                let (platform, login) = (platform.clone(), login.clone());
                write(&file, &Kept { platform, login })
            }
        };
        let keep_up = |player: Player| {
            keep(&player.login()).map_err(|error| unusable(&error))?;
            let keep = keep.clone();
            // A later failure must not end a match. It costs the login only at the next start.
            Ok::<_, Error>(player.keep_login(move |login| drop(keep(login))))
        };
        match std::fs::read_to_string(&file) {
            Ok(text) => {
                let kept: Kept = serde_json::from_str(text.trim_start_matches('\u{feff}'))
                    .map_err(|_| unusable(&"it holds something else"))?;
                if kept.platform != platform {
                    return Err(unusable(&format!("it is for {}", kept.platform)));
                }
                let player = keep_up(self.resume(kept.login))?;
                match player.me() {
                    Err(error) if error.code() == Some(Code::Unauthenticated) => {}
                    answer => return answer.map(|_| player),
                }
            }
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => return Err(unusable(&error)),
        }
        keep_up(self.guest(name)?)
    }
}

/// Replaces the file whole, with one that only its owner can read.
fn write(path: &Path, kept: &Kept) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    let folder = path.parent().ok_or(ErrorKind::IsADirectory)?;
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(&serde_json::to_vec(kept)?)?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    Ok(())
}
