//! A dedicated server.

use crate::start::NewMatch;
use crate::{Failure, report, stop};
use clap::Args;
use game_example::host;
use game_example::schema::{MAX_TEAMS, Phase, Standing};
use mecs_net::{Admission, Host, MatchStatus};
use std::collections::BTreeSet;
use std::io::Write;
use std::time::Duration;

const LOOK_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Args)]
pub struct Options {
    /// Where to listen: `[::]:7777` serves every network, and port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7777")]
    listen: String,
    /// How many times a second to send the state, from 10 to 60
    #[arg(long, value_name = "N", default_value_t = 60, value_parser = clap::value_parser!(u32).range(10..=60))]
    send_rate: u32,
    #[command(flatten)]
    new: NewMatch,
    /// Offer the inspector's page to this machine, on this port [default: a free one]
    #[cfg(feature = "inspect")]
    #[arg(long, value_name = "PORT", num_args = 0..=1, default_missing_value = "0")]
    inspect: Option<u16>,
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<(), Failure> {
    let Options {
        listen,
        send_rate,
        new,
        ..
    } = options;
    let is_stopped = stop::on_signal()?;
    let (game, news) = host::open(
        new.world(MAX_TEAMS as u8, host::secret_seed())?,
        new.folder(),
    );
    let game = game.send_rate(*send_rate);
    let (host, game) = Host::listen(listen.as_str(), Admission::Open, game)
        .map_err(|error| format!("cannot listen on {listen:?}: {error}"))?;
    writeln!(out, "Listening on {}", host.address())?;
    #[cfg(feature = "inspect")]
    let page = options
        .inspect
        .map(|port| mecs_inspector::Inspector::of_match(game.clone()).serve(port))
        .transpose()?;
    #[cfg(feature = "inspect")]
    page.iter().try_for_each(|page| writeln!(out, "{page}"))?;

    let (mut guests, mut was_over) = (BTreeSet::new(), false);
    while !is_stopped() {
        std::thread::sleep(LOOK_INTERVAL);
        // The match waits for this closure, so it must not wait for whoever reads the output.
        let mut log = Vec::new();
        game.with(|game| -> Result<(), Failure> {
            if let MatchStatus::Crashed(cause) = game.status() {
                return Err(format!("the match has crashed: {cause}").into());
            }
            let present: BTreeSet<_> = game.clients().map(|client| client.address).collect();
            present
                .difference(&guests)
                .try_for_each(|guest| writeln!(log, "{guest} joined."))?;
            guests
                .difference(&present)
                .try_for_each(|guest| writeln!(log, "{guest} left."))?;
            guests = present;
            let is_over = game.world().singleton::<Standing>().phase == Phase::Over;
            if is_over && !was_over {
                report::outcome(game.world(), &mut log)?;
            }
            was_over = is_over;
            Ok(())
        })?;
        news.try_iter()
            .try_for_each(|text| writeln!(log, "{text}"))?;
        // The players' game goes on if the log's reader has gone.
        let _ = out.write_all(&log);
    }
    host.stop();
    Ok(writeln!(out, "Stopped.")?)
}
