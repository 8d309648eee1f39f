//! Running a match for clients.

use crate::bot;
use crate::schema::*;
use mecs_net::Match;
use mecs_runtime::content::Watcher;
use std::path::Path;
use std::sync::mpsc::{Receiver, channel};

/// A match in which bots play the sides that no client does, and which follows edits of the content
/// in `folder`. The receiver gets lines of news for whoever runs it.
pub fn open(world: World, folder: &Path) -> (Match<Schema>, Receiver<String>) {
    let (news, receiver) = channel();
    let mut watcher = Watcher::new(folder);
    let mut bots = Vec::new();
    let game = Match::from(world).after_tick(move |game| {
        let has_guests = game.seats().next().is_some();
        let world = game.world_mut();
        match watcher.poll() {
            Some(Ok(content)) => world.set_content(content),
            Some(Err(errors)) => drop(news.send(errors.to_string())),
            None => {}
        }
        if has_guests && bots.is_empty() {
            bots.extend((1..world.singleton::<Setup>().teams).map(|_| world.join()));
        }
        for &player in &bots {
            for action in bot::decide(world, player, world.seed()) {
                action.input(world, player);
            }
        }
    });
    (game, receiver)
}
