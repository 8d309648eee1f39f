//! Follows a running match.
//!
//! Nothing touches the match until a question comes. Its world then records into memory, and the
//! inspector plays that recording on threads of its own. So no question runs on the match's thread.

use crate::error::{Error, Result, lock};
use crate::history::{Pass, Played};
use mecs_net::{ClientInfo, MatchHandle, MatchStatistics, MatchStatus};
use mecs_runtime::Simulation;
use mecs_runtime::replay::{Game, RecordOptions, Tap};
use mecs_runtime::save::LoadOptions;
use serde_json::{Value, json};
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};
use std::{io, thread};

const POLL_INTERVAL: Duration = Duration::from_millis(50);
const SAMPLE_INTERVAL: Duration = Duration::from_millis(500);
const SAMPLES_MAX: usize = 120;
/// How much of the past is kept. It is forgotten a keyframe at a time.
const KEPT_SECONDS: u64 = 600;
const KEPT_BYTES_MAX: usize = 256 << 20;
const KEYFRAME_SECONDS: u64 = 60;

pub(crate) struct Live {
    game: Game,
    hosted: Arc<dyn Hosted>,
    session: Arc<Mutex<Option<Session>>>,
    pub(crate) linger: Duration,
}

/// A stretch of time for which somebody looks at one world.
struct Session {
    played: Arc<Played>,
    asked_at: Instant,
    samples: VecDeque<Sample>,
}

struct Sample {
    time: Instant,
    status: MatchStatus,
    totals: MatchStatistics,
    clients: Vec<ClientInfo>,
}

/// A match with its types erased. Each call holds it up for its own length.
trait Hosted: Send + Sync {
    fn tap(&self, options: RecordOptions) -> io::Result<Tap>;
    /// `None` if the match has another world by now.
    fn sample(&self, tap: &Tap) -> Option<Sample>;
    fn close(&self, tap: Tap);
}

impl<S: Simulation> Hosted for MatchHandle<S> {
    fn tap(&self, options: RecordOptions) -> io::Result<Tap> {
        self.with(|game| Tap::open(game.world_mut(), options))
    }

    fn sample(&self, tap: &Tap) -> Option<Sample> {
        self.with(|game| {
            tap.follows(game.world()).then(|| Sample {
                time: Instant::now(),
                status: game.status().clone(),
                totals: game.statistics(),
                clients: game.clients().collect(),
            })
        })
    }

    fn close(&self, tap: Tap) {
        self.with(|game| tap.close(game.world_mut()));
    }
}

impl Live {
    pub(crate) fn new<S: Simulation>(game: MatchHandle<S>) -> Self {
        Self {
            game: Game::new(&LoadOptions::<S>::new()),
            hosted: Arc::new(game),
            session: Arc::default(),
            linger: Duration::from_secs(120),
        }
    }

    /// The match since somebody began to look, which may be now.
    pub(crate) fn played(&self) -> Result<Arc<Played>> {
        let mut session = lock(&self.session);
        let session = match &mut *session {
            Some(session) => session,
            empty => empty.insert(self.attach()?),
        };
        session.asked_at = Instant::now();
        Ok(session.played.clone())
    }

    fn attach(&self) -> Result<Session> {
        let failed = |error| Error::new(format_args!("cannot follow the match: {error}"));
        let rate = u64::from(self.game.info().tick_rate);
        let options = RecordOptions::new().hash_interval(rate);
        let tap = (self.hosted).tap(options.keyframe_interval(KEYFRAME_SECONDS * rate));
        let mut follower = Follower {
            tap: Some(tap.map_err(failed)?),
            hosted: self.hosted.clone(),
            session: Arc::downgrade(&self.session),
            linger: self.linger,
        };
        let tap = follower.tap.as_ref().expect("it was just opened");
        let session = Session {
            played: Played::new(self.game.clone(), tap.take())?,
            asked_at: Instant::now(),
            samples: self.hosted.sample(tap).into_iter().collect(),
        };
        let played = session.played.clone();
        let thread = thread::Builder::new().name("mecs-inspector".into());
        (thread.spawn(move || follower.follow(&played, rate))).map_err(failed)?;
        Ok(session)
    }

    /// How the match stands.
    pub(crate) fn status(&self) -> Value {
        let session = lock(&self.session);
        match session
            .as_ref()
            .and_then(|it| it.samples.back())
            .map(|it| &it.status)
        {
            Some(MatchStatus::Ended(reason)) => json!({ "ended": reason }),
            Some(MatchStatus::Crashed(cause)) => json!({ "ended": format!("it crashed: {cause}") }),
            _ => json!({ "ended": null }),
        }
    }

    /// The connections as they are now, with their last minute.
    pub(crate) fn network(&self) -> Option<Value> {
        let session = lock(&self.session);
        let samples = &session.as_ref()?.samples;
        let last = samples.back()?;
        let recent = &samples[samples.len().saturating_sub(5)];
        let seconds = (last.time - recent.time).as_secs_f64();
        let rate = |now: u64, before: u64| (seconds > 0.0).then(|| (now - before) as f64 / seconds);
        let components = (last.totals.components.iter()).zip(&recent.totals.components);
        let components = components.map(|(now, before)| {
            json!({ "name": now.name, "bytes": now.bytes, "rate": rate(now.bytes, before.bytes) })
        });
        Some(json!({
            "tick_rate": rate(last.totals.ticks, recent.totals.ticks),
            "ticks_skipped": last.totals.ticks_skipped,
            "components": Vec::from_iter(components),
            "clients": Vec::from_iter(last.clients.iter().map(|it| client(it, samples))),
        }))
    }
}

fn client(client: &ClientInfo, samples: &VecDeque<Sample>) -> Value {
    let past = Vec::from_iter(samples.iter().filter_map(|sample| {
        let is_same = |it: &&ClientInfo| (it.address, it.player) == (client.address, client.player);
        Some((sample.time, sample.clients.iter().find(is_same)?.connection))
    }));
    let milliseconds = |time: Duration| time.as_secs_f64() * 1000.0;
    let rates = |bytes: fn(&mecs_net::transport::Statistics) -> u64| {
        Vec::from_iter(past.windows(2).map(|pair| {
            let seconds = (pair[1].0 - pair[0].0).as_secs_f64();
            bytes(&pair[1].1).saturating_sub(bytes(&pair[0].1)) as f64 / seconds
        }))
    };
    json!({
        "account": client.account,
        "player": client.player.map(|it| it.get()),
        "address": client.address.to_string(),
        "round_trips_ms": Vec::from_iter(past.iter().filter_map(|it| it.1.round_trip).map(milliseconds)),
        "jitter_ms": milliseconds(client.connection.jitter),
        "loss_down": client.connection.send_loss,
        "loss_up": client.connection.receive_loss,
        "rates_down": rates(|it| it.bytes_sent),
        "rates_up": rates(|it| it.bytes_received),
        "corrections": client.corrections,
        "inputs_late": client.inputs_late,
        "inputs_refused": client.inputs_refused,
    })
}

/// Empties the tap and plays what it gave, until nobody looks any more.
struct Follower {
    tap: Option<Tap>,
    hosted: Arc<dyn Hosted>,
    session: Weak<Mutex<Option<Session>>>,
    linger: Duration,
}

impl Follower {
    fn follow(&mut self, played: &Played, rate: u64) {
        let (mut pass, mut sampled_at) = (Pass::new(), Instant::now());
        while let (Some(tap), Some(shared)) = (&self.tap, self.session.upgrade()) {
            let began = Instant::now();
            let frames = tap.take();
            let mut goes_on = frames.is_empty()
                || (played.extend(&frames, KEPT_SECONDS * rate, KEPT_BYTES_MAX)).is_ok();
            let mut sample = None;
            if sampled_at.elapsed() >= SAMPLE_INTERVAL {
                (sample, sampled_at) = (self.hosted.sample(tap), began);
                goes_on &= sample.is_some();
            }

            let mut session = lock(&shared);
            match &mut *session {
                Some(session) if goes_on && session.asked_at.elapsed() < self.linger => {
                    session.samples.extend(sample);
                    let excess = session.samples.len().saturating_sub(SAMPLES_MAX);
                    session.samples.drain(..excess);
                }
                // The tap is closed under the lock, so that the next question can open another.
                _ => {
                    *session = None;
                    return self.close();
                }
            }
            drop(session);

            while began.elapsed() < POLL_INTERVAL && pass.step(played) {}
            thread::sleep(POLL_INTERVAL.saturating_sub(began.elapsed()));
        }
    }

    fn close(&mut self) {
        if let Some(tap) = self.tap.take() {
            self.hosted.close(tap);
        }
    }
}

impl Drop for Follower {
    fn drop(&mut self) {
        self.close();
    }
}
