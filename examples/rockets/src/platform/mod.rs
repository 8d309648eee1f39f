//! Rated matches of two against two, through the platform's queues.

mod local;
pub mod server;
pub mod session;

use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::thread;
use std::time::{Duration, Instant};

use mecs_net::link::Conditions;
use mecs_platform_client::Platform;
use rockets::bots;

use crate::{Flags, LOOPBACK, Result, headless};
use local::LocalPlatform;
use session::Session;

/// Where the logins, the cache and a local platform's database are kept.
fn data_folder() -> PathBuf {
    std::env::var_os("ROCKETS_DATA").map_or("platform-data".into(), PathBuf::from)
}

/// Queues on the platform of `--join`, or else starts one and has bots queue there too.
pub fn run(queue: &str, flags: &Flags, conditions: Conditions) -> Result {
    let play = |platform: &Platform| {
        let session = Session::log_in(platform, &flags.name, queue, conditions.clone())?;
        if let Some(friend) = &flags.party {
            session.form_party(friend.as_deref())?;
        }
        match flags.headless {
            Some(seconds) => play_headless(&session, seconds),
            #[cfg(feature = "window")]
            None => crate::window::open(crate::window::queue::rounds(session)),
            #[cfg(not(feature = "window"))]
            None => Err(crate::NO_WINDOW.into()),
        }
    };
    match &flags.join {
        Some(url) if url.contains("://") => return play(&Platform::new(url)?),
        Some(address) => return play(&Platform::new(&format!("http://{address}"))?),
        None => {}
    }

    let address = flags.host.as_deref().unwrap_or(LOOPBACK);
    let local = LocalPlatform::start(address)
        .map_err(|error| format!("cannot start a platform on `{address}`: {error}"))?;
    println!("hosting on {}", local.platform.url());
    let platform = &local.platform;
    thread::scope(|scope| {
        // The bots leave once this is dropped, and the platform stops after them.
        let running = Arc::new(());
        for number in 1..=flags.bots {
            let (name, running) = (format!("Bot {number}"), Arc::downgrade(&running));
            scope.spawn(move || {
                if let Err(error) = play_bot(platform, &name, queue, &running) {
                    eprintln!("{name} has stopped: {error}");
                }
            });
        }
        if flags.dedicated {
            loop {
                thread::park();
            }
        }
        play(platform)
    })
}

/// Plays one match, or as much of the queue and the match as fits in `seconds`.
fn play_headless(session: &Session, seconds: Option<u32>) -> Result {
    let length = seconds.map_or(Duration::MAX, |it| Duration::from_secs(it.into()));
    let start = Instant::now();
    let found = session.find_match(|words| println!("{words}"), || start.elapsed() >= length)?;
    let Some((mut client, mut seat)) = found else {
        println!("{}", session::CANCELLED);
        return Ok(());
    };
    let rest = length.saturating_sub(start.elapsed());
    let ending = headless::play(&mut client, rest, |client| seat.update(client));
    println!("{}", session.finish(client, &seat, ending)?);
    Ok(())
}

/// A bot is a guest like any other, with a rating of its own. It queues again after each match.
fn play_bot(platform: &Platform, name: &str, queue: &str, running: &Weak<()>) -> Result {
    let is_closing = || running.strong_count() == 0;
    let session = Session::log_in(platform, name, queue, Conditions::default())?;
    while !is_closing()
        && let Some((mut client, mut seat)) = session.find_match(|_| {}, is_closing)?
    {
        let mut ending = Ok(());
        while ending.is_ok() && !is_closing() {
            thread::sleep(Duration::from_millis(16));
            let me = client.player().unwrap_or_default();
            client.set_input(bots::controls(client.scene(), me))?;
            ending = seat.update(&mut client);
        }
        session.finish(client, &seat, ending)?;
    }
    Ok(())
}
