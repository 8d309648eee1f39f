//! Redis and Postgres going away and coming back.

use std::io::{BufRead, BufReader};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use mecs_platform::Stores;
use mecs_platform_client::protocol::{Code, JoinMatch, MatchResult, Paging};

use crate::instances::checkpoint;
use crate::persistence::add;
use crate::rig::{GAME, Kind, Rig, eventually, listed, refusal, until};
use crate::stores::{redis_command, select};

/// Passes loopback connections on to a target. With none, it drops them.
pub struct Relay {
    pub address: SocketAddr,
    state: Arc<Mutex<(String, Vec<TcpStream>)>>,
}

impl Relay {
    pub fn start(target: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let relay = Self {
            address: listener.local_addr().unwrap(),
            state: Arc::new(Mutex::new((target.to_owned(), Vec::new()))),
        };
        let state = Arc::downgrade(&relay.state);
        std::thread::spawn(move || {
            for near in listener.incoming().flatten() {
                let Some(state) = state.upgrade() else { return };
                let (target, streams) = &mut *state.lock().unwrap();
                let Ok(far) = TcpStream::connect(target.as_str()) else {
                    continue;
                };
                for (from, to) in [(&near, &far), (&far, &near)] {
                    let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                    to.set_nodelay(true).unwrap();
                    std::thread::spawn(move || {
                        (
                            std::io::copy(&mut from, &mut to),
                            to.shutdown(Shutdown::Both),
                        )
                    });
                }
                streams.push(near);
            }
        });
        relay
    }

    /// Stands between the platform and the server in `url`, and gives that server's address.
    fn intercept(url: &mut String) -> (Self, String) {
        let server = url
            .split('/')
            .nth(2)
            .unwrap()
            .rsplit('@')
            .next()
            .unwrap()
            .to_owned();
        let relay = Self::start(&server);
        *url = url.replace(&server, &relay.address.to_string());
        (relay, server)
    }

    /// Also cuts every connection so far.
    pub fn point_at(&self, target: &str) {
        let mut state = self.state.lock().unwrap();
        state.0 = target.to_owned();
        state
            .1
            .drain(..)
            .for_each(|stream| drop(stream.shutdown(Shutdown::Both)));
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.point_at("");
        self.state = Arc::default();
        let _ = TcpStream::connect(self.address);
    }
}

fn urls(rig: &mut Rig) -> [&mut String; 2] {
    let Stores::External { redis, postgres } = &mut rig.settings.stores else {
        unreachable!()
    };
    [redis, postgres]
}

fn survives_the_loss_of(store: usize) {
    let mut rig = Rig::prepare(Kind::External, "liveness_seconds = 3");
    let (relay, address) = Relay::intercept(urls(&mut rig)[store]);
    let rig = rig.start();
    let (player, seat, server, tenure) = rig.play();
    let fake = rig.fakes.at(&seat.address);
    fake.seats
        .lock()
        .unwrap()
        .insert(seat.match_id.clone(), vec![seat.account.clone()]);
    server
        .save_checkpoint(&tenure, &checkpoint(&seat, 1))
        .unwrap();

    relay.point_at("");
    for replica in 0..2 {
        let platform = rig.replica(replica);
        assert_eq!(refusal(platform.ready()), Code::Unavailable);
        let error = platform.guest("Ada").unwrap_err();
        assert!(
            error.code() == Some(Code::Unavailable) && error.retry_after().is_some(),
            "{error}"
        );
    }
    assert_eq!(
        refusal(player.join(&seat.match_id, &JoinMatch::default())),
        Code::Unavailable
    );
    assert_eq!(rig.request("GET /healthz", &[], b"").status, 200);
    // Longer than the server may be silent.
    std::thread::sleep(Duration::from_millis(3500));

    relay.point_at(&address);
    until(|| (0..2).all(|replica| rig.replica(replica).ready().is_ok()));
    let again = eventually(|| player.join(&seat.match_id, &JoinMatch::default()).ok());
    assert_eq!((again.epoch, &again.address), (seat.epoch, &seat.address));
    assert_eq!(listed(&player), std::slice::from_ref(&seat.match_id));
    assert_eq!(
        server.checkpoint(&tenure).unwrap(),
        Some(checkpoint(&seat, 1))
    );
    let result = MatchResult {
        scores: vec![add("wins", &seat.account, 1)],
        ..Default::default()
    };
    server.finish(&tenure, &result).unwrap();
    assert_eq!(
        player
            .leaderboard(GAME, "wins", &Paging::default())
            .unwrap()
            .items[0]
            .score,
        1
    );
}

/// Had one been stored, the checked tokens in Redis would outlive it.
#[test]
#[ignore = "needs Redis and Postgres: run .ci/services"]
fn redis_and_postgres_no_ban_or_revocation_is_stored_behind_the_back_of_redis() {
    let mut rig = Rig::prepare(Kind::External, "");
    let (relay, address) = Relay::intercept(urls(&mut rig)[0]);
    let rig = rig.start();
    let (operator, player) = (rig.operator(), rig.guest(0));
    let id = &player.me().unwrap().id;
    relay.point_at("");
    let answers = [
        operator.ban(id, &Default::default()),
        operator.revoke(id),
        operator.delete_account(id),
    ];
    assert_eq!(answers.map(refusal), [Code::Unavailable; 3]);
    relay.point_at(&address);
    let stored = "SELECT account FROM bans UNION ALL SELECT account FROM logins WHERE revoked = 1";
    assert_eq!(select(&rig.settings.stores, stored), [""; 0]);
}

/// A Redis of the test's own, which loads the snapshot in its folder.
struct OwnRedis(Child, String);

impl OwnRedis {
    fn start(folder: &Path) -> Self {
        eventually(|| {
            let address = TcpListener::bind("127.0.0.1:0")
                .unwrap()
                .local_addr()
                .unwrap();
            let mut command = Command::new("redis-server");
            command
                .args([
                    "--bind",
                    "127.0.0.1",
                    "--port",
                    &address.port().to_string(),
                    "--save",
                    "",
                    "--dir",
                ])
                .arg(folder);
            let mut redis = Self(
                command.stdout(Stdio::piped()).spawn().unwrap(),
                address.to_string(),
            );
            let mut lines = BufReader::new(redis.0.stdout.as_mut().unwrap()).lines();
            lines
                .any(|line| line.unwrap().contains("Ready to accept"))
                .then_some(redis)
        })
    }
}

impl Drop for OwnRedis {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

mod redis_and_postgres {
    use super::*;

    #[test]
    #[ignore = "needs Redis and Postgres: run .ci/services"]
    fn match_goes_on_while_redis_is_away() {
        survives_the_loss_of(0);
    }

    #[test]
    #[ignore = "needs Redis and Postgres: run .ci/services"]
    fn match_goes_on_while_postgres_is_away() {
        survives_the_loss_of(1);
    }

    #[test]
    #[ignore = "needs Redis and Postgres: run .ci/services"]
    fn a_redis_that_is_full_is_not_ready() {
        let mut rig = Rig::prepare(Kind::External, "");
        let redis = OwnRedis::start(rig.path());
        let url = format!("redis://{}", redis.1);
        urls(&mut rig)[0].clone_from(&url);
        let rig = rig.start();
        rig.replica(0).ready().unwrap();
        redis_command::<()>(&url, &["CONFIG", "SET", "maxmemory", "1"]);
        assert_eq!(refusal(rig.replica(0).ready()), Code::Unavailable);
    }

    #[test]
    #[ignore = "needs Redis and Postgres: run .ci/services"]
    fn redis_from_an_old_snapshot_revives_nothing_and_loses_nothing() {
        let mut rig = Rig::prepare(Kind::External, "players_max = 1");
        let redis = OwnRedis::start(rig.path());
        let relay = Relay::start(&redis.1);
        *urls(&mut rig)[0] = format!("redis://{}", relay.address);
        let rig = rig.start();
        let ((stays, kept, ..), (leaves, seat, server, tenure)) = (rig.play(), rig.play());
        rig.fakes
            .at(&kept.address)
            .seats
            .lock()
            .unwrap()
            .insert(kept.match_id.clone(), vec![kept.account.clone()]);
        redis_command::<()>(&format!("redis://{}", redis.1), &["SAVE"]);
        let result = MatchResult {
            scores: vec![add("wins", &seat.account, 1)],
            ..Default::default()
        };
        server.finish(&tenure, &result).unwrap();
        leaves.log_out(false).unwrap();
        let stranger = rig.guest(0);
        // Orders without the finished match answer a heartbeat that came after the seats were set.
        until(|| {
            rig.fakes
                .at(&kept.address)
                .assignments
                .lock()
                .unwrap()
                .len()
                == 1
        });

        drop(redis);
        let redis = OwnRedis::start(rig.path());
        assert!(redis_command::<u32>(&format!("redis://{}", redis.1), &["DBSIZE"]) > 0);
        relay.point_at(&redis.1);
        until(|| (0..2).all(|replica| rig.replica(replica).ready().is_ok()));
        assert_eq!(refusal(leaves.me()), Code::Unauthenticated);
        assert_eq!(
            refusal(stranger.join(&kept.match_id, &JoinMatch::default())),
            Code::MatchFull
        );
        assert_eq!(crate::rig::quick_join(&stays).match_id, kept.match_id);
        assert_eq!(listed(&stays), [kept.match_id]);
        assert_eq!(
            stays
                .standing(GAME, "wins", &seat.account)
                .unwrap()
                .unwrap()
                .score,
            1
        );
    }
}
