//! Times how long 10,000 queued players take to be matched two against two, and to hear of it.
//!
//! It runs the platform in this process: on the embedded stores or, under `.ci/services`, as two
//! replicas on Redis and Postgres. No game server runs. The argument is the queue's `window`.

use std::collections::HashMap;
use std::error::Error;
use std::time::{Duration, Instant};

use mecs_platform::{Config, Server, Settings, Stores};
use mecs_platform_client::protocol::{Login, MatchId, QueueWish};
use mecs_platform_client::{Platform, Player};
use sqlx::{AnyConnection, AssertSqlSafe, Connection};

const PLAYERS: usize = 10_000;
/// The first fifth come in pairs.
const PAIRED: usize = PLAYERS / 5;
const THREADS: usize = 16;
/// The first pass comes this long after a start, by when everyone has shown that they are there.
const PASS_SECONDS: u32 = 8;
/// The least time between two of a player's questions.
const SWEEP: Duration = Duration::from_millis(250);

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

struct Deployment {
    platforms: Vec<Platform>,
    /// When its matchers began to wait.
    start: Instant,
    _servers: Vec<Server>,
}

impl Deployment {
    fn start(stores: &Stores, matching_seconds: u32, window: &str) -> Result<Self> {
        let text = format!(
            "[game.arena]
             command = ['true']
             matches_per_server = 1024
             startup_seconds = 3600
             matching_seconds = {matching_seconds}
             queue.doubles = {{ team_size = 2, window = {window} }}
             [limits]
             sign_ups_per_address = 1000000"
        );
        let mut settings = Settings::embedded("");
        (settings.stores, settings.config) = (stores.clone(), Config::from_toml(&text, ".")?);
        let count = if matches!(stores, Stores::Embedded(_)) {
            1
        } else {
            2
        };
        let (mut platforms, mut _servers, start) = (Vec::new(), Vec::new(), Instant::now());
        for _ in 0..count {
            let server = Server::start(settings.clone())?;
            platforms.push(server.url());
            _servers.push(server);
        }
        // Each thread has its own connection.
        let urls = platforms.iter().cycle().take(THREADS);
        let platforms = urls
            .map(|url| Ok(Platform::new(url)?))
            .collect::<Result<_>>()?;
        Ok(Self {
            platforms,
            start,
            _servers,
        })
    }

    fn each<I: Sync, T: Send>(
        &self,
        items: &[I],
        job: impl Fn(&Platform, &I) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let (shares, job) = (items.chunks(items.len().div_ceil(THREADS)), &job);
        std::thread::scope(|scope| {
            let threads = shares.zip(&self.platforms).map(|(share, platform)| {
                scope.spawn(move || Vec::from_iter(share.iter().map(|item| job(platform, item))))
            });
            let threads = Vec::from_iter(threads).into_iter();
            threads
                .flat_map(|thread| thread.join().expect("no job panics"))
                .collect()
        })
    }
}

/// Gives everyone a rating, with a spread of 300 points.
fn rate(database: &str, logins: &[Login]) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    let rows = logins.iter().map(|login| {
        let rating: i64 = (0..12).map(|_| random.i64(0..300_000)).sum::<i64>() - 300_000;
        format!(
            "('{}', 'arena', 'doubles', {rating}, 100000, 50)",
            login.account.id
        )
    });
    let insert = format!(
        "INSERT INTO ratings VALUES {}",
        Vec::from_iter(rows).join(", ")
    );
    tokio::runtime::Runtime::new()?.block_on(async {
        let mut connection = AnyConnection::connect(database).await?;
        sqlx::raw_sql(AssertSqlSafe(insert))
            .execute(&mut connection)
            .await?;
        Ok(connection.close().await?)
    })
}

fn main() -> Result<()> {
    let (folder, window) = (
        tempfile::tempdir()?,
        std::env::args().nth(1).unwrap_or("100".into()),
    );
    let (stores, database) = match ["MECS_TEST_REDIS", "MECS_TEST_POSTGRES"].map(std::env::var) {
        [Ok(redis), Ok(postgres)] => (
            Stores::External {
                redis,
                postgres: postgres.clone(),
            },
            postgres,
        ),
        _ => (
            Stores::Embedded(folder.path().into()),
            format!("sqlite://{}/platform.sqlite", folder.path().display()),
        ),
    };

    // The matcher sleeps while the queue fills.
    let filling = Deployment::start(&stores, 3600, &window)?;
    let logins = filling.each(&[(); PLAYERS], |platform, ()| {
        Ok(platform.guest("Bot")?.login())
    })?;
    rate(&database, &logins)?;
    filling.each(
        logins[..PAIRED].as_chunks().0,
        |platform, pair: &[Login; 2]| {
            let [leader, member]: [Player; 2] = pair.clone().map(|login| platform.resume(login));
            let party = leader.invite(member.account().id.as_str())?.party;
            Ok(member.accept_invitation(&party.ok_or("there is no party")?.id)?)
        },
    )?;
    let start = Instant::now();
    filling.each(&logins, |platform, login| {
        Ok(platform
            .resume(login.clone())
            .enter_queue("arena", &QueueWish::default())?)
    })?;
    println!(
        "{PLAYERS} players entered the queue in {:.2?}",
        start.elapsed()
    );
    drop(filling);

    let matching = Deployment::start(&stores, PASS_SECONDS, &window)?;
    let ask =
        |platform: &Platform, login: &Login| Ok(platform.resume(login.clone()).queue_status()?);
    matching.each(&logins, ask)?;
    let start = matching.start + Duration::from_secs(PASS_SECONDS.into());
    let early = start.checked_duration_since(Instant::now());
    std::thread::sleep(
        early.ok_or("the machine is too busy: the pass began before all had asked")?,
    );
    let watcher = matching.platforms[0].resume(logins[0].clone());
    while watcher.queues("arena")?[0].players > PLAYERS as u64 / 100 {
        std::thread::sleep(SWEEP / 2);
    }
    println!(
        "{:>6} had a match after {:.2?}",
        PLAYERS * 99 / 100,
        start.elapsed()
    );
    let (mut waiting, mut times) = (Vec::from_iter(0..PLAYERS), Vec::new());
    let mut seats: Vec<Option<(MatchId, u32)>> = vec![None; PLAYERS];
    while !waiting.is_empty() {
        let next = Instant::now() + SWEEP;
        let answers = matching.each(&waiting, |platform, &index| {
            let status = ask(platform, &logins[index])?;
            assert!(
                status.waiting.is_some() || status.matched.is_some(),
                "a player was dropped"
            );
            Ok((index, status.matched, start.elapsed()))
        })?;
        for (index, seat, time) in answers {
            times.extend(seat.is_some().then_some(time));
            seats[index] = seat.map(|seat| (seat.match_id, seat.team));
        }
        waiting.retain(|&index| seats[index].is_none());
        std::thread::sleep(next.saturating_duration_since(Instant::now()));
    }
    times.sort();
    for count in [
        PLAYERS / 2,
        PLAYERS * 99 / 100,
        PLAYERS * 999 / 1000,
        PLAYERS,
    ] {
        println!("{count:>6} knew their match after {:.2?}", times[count - 1]);
    }

    let mut teams: HashMap<_, u32> = HashMap::new();
    seats
        .iter()
        .for_each(|seat| *teams.entry(seat).or_default() += 1);
    assert!(teams.values().all(|&size| size == 2), "a team is not whole");
    assert!(
        seats[..PAIRED].chunks(2).all(|pair| pair[0] == pair[1]),
        "a party was split"
    );
    Ok(())
}
