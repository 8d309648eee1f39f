//! Skirmish as a native library: a client, a server for it in the same process, and a lobby.

use game_example::schema::{Content, Schema, Setup};
use game_example::{host, new_match};
use mecs_net::Match;
use mecs_platform_client::play::open_lobby;
use std::error::Error;

mecs_net::export_client!(Schema, host = against_bots, lobby = open_lobby);

/// Four sides with twelve units each, on the content in `folder`.
fn against_bots(folder: &str) -> Result<Match<Schema>, Box<dyn Error>> {
    let world = new_match(
        host::secret_seed(),
        Setup::new(4, 48),
        Content::from_folder(folder)?,
    )?;
    Ok(host::open(world, folder.as_ref()).0)
}
