//! The `mecs-platform` program.

use std::fs;
use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use mecs_platform::Stores;
use mecs_platform_client::Platform;
use mecs_platform_client::protocol::{Heartbeat, InstanceState, JoinMatch, MatchReport};
use serde_json::Value;

use crate::fake_server::FakeServers;
use crate::instances::checkpoint;
use crate::rig::{OPERATOR_TOKEN, config, quick_join, tenure, until};

fn program(folder: &Path) -> Command {
    // As `nohup` starts it, with few file descriptors.
    let mut command = Command::new("sh");
    command
        .args(["-c", r#"trap '' HUP; ulimit -n 128; exec "$0" "$@""#])
        .arg(env!("CARGO_BIN_EXE_mecs-platform"))
        .current_dir(folder)
        .arg("serve")
        .env("MECS_PLATFORM_LISTEN", "127.0.0.1:0");
    command
}

pub struct Running {
    child: Child,
    pub platform: Platform,
}

impl Running {
    fn start(folder: &Path) -> Self {
        Self::start_with(folder, &[])
    }

    pub fn start_with(folder: &Path, flags: &[&str]) -> Self {
        let mut command = program(folder);
        command
            .args(flags)
            .args(["--config", "platform.toml", "--log-json"])
            .env("SSL_CERT_FILE", "redis-authority.pem")
            .env("MECS_PLATFORM_OPERATOR_TOKEN", OPERATOR_TOKEN);
        let mut child = command
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let lines = BufReader::new(child.stderr.as_mut().unwrap())
            .lines()
            .map(Result::unwrap);
        let mut entries = lines.map(|line| serde_json::from_str::<Value>(&line).expect(&line));
        let serving = entries.find(|entry| entry["message"] == "serving").unwrap();
        Self {
            child,
            platform: Platform::new(serving["url"].as_str().unwrap()).unwrap(),
        }
    }

    /// For one that logs more than a pipe holds.
    pub fn draining_its_log(mut self) -> Self {
        let mut log = self.child.stderr.take().unwrap();
        std::thread::spawn(move || std::io::copy(&mut log, &mut std::io::sink()));
        self
    }

    fn signal(&self, name: &str) {
        let mut kill = Command::new("sh");
        kill.args(["-c", "kill -s $0 $1", name, &self.child.id().to_string()]);
        assert!(kill.status().unwrap().success());
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}

#[test]
fn termination_stops_the_game_servers_and_they_never_see_the_platforms_secrets() {
    let folder = tempfile::tempdir().unwrap();
    // As Windows PowerShell saves it.
    let text = format!("\u{feff}{}", config("").replace('\n', "\r\n"));
    fs::write(
        folder.path().join("platform.toml"),
        text.encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    )
    .unwrap();
    let (fakes, mut running) = (
        FakeServers::new(folder.path()),
        Running::start(folder.path()),
    );
    let fake = fakes.at(&quick_join(&running.platform.guest("Ada").unwrap()).address);
    assert!(
        fake.environment
            .values()
            .all(|value| value != OPERATOR_TOKEN)
    );
    assert!(!fake.environment.contains_key("SSL_CERT_FILE"));

    let second = program(folder.path()).output().unwrap();
    assert_eq!(
        second.stderr,
        b"error: cannot keep data in platform-data: another platform is using it\n"
    );

    running.signal("TERM");
    assert!(running.child.wait().unwrap().success());
    assert!(!fake.is_alive());
}

#[test]
fn under_nohup_it_outlives_the_terminal() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("platform.toml"), "").unwrap();
    let running = Running::start(folder.path());
    running.signal("HUP");
    for _ in 0..50 {
        running.platform.ready().unwrap();
    }
}

#[test]
fn silent_connections_neither_block_new_ones_nor_cut_a_request_off() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("platform.toml"), "").unwrap();
    let running = Running::start(folder.path());
    let connect =
        || TcpStream::connect(running.platform.url().trim_start_matches("http://")).unwrap();
    let first_line = |stream: &TcpStream| BufReader::new(stream).lines().next().unwrap().unwrap();
    let mut busy = connect();
    let head = "POST /v1/guests HTTP/1.1\r\nexpect: 100-continue\r\ncontent-length: 12\r\n\r\n";
    busy.write_all(head.as_bytes()).unwrap();
    assert_eq!(first_line(&busy), "HTTP/1.1 100 Continue");

    let silent: Vec<_> = (0..150).map(|_| connect()).collect();
    running.platform.ready().unwrap();
    // Had the answer waited for a time-out, these would be closed too.
    for stream in &silent[90..] {
        stream.set_nonblocking(true).unwrap();
        assert_eq!(
            stream.peek(&mut [0]).unwrap_err().kind(),
            ErrorKind::WouldBlock
        );
    }
    busy.write_all(br#"{"name":"A"}"#).unwrap();
    assert_eq!(first_line(&busy), "HTTP/1.1 200 OK");
}

#[test]
fn killed_platform_keeps_what_it_acknowledged_and_takes_its_servers_back() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("platform.toml"), config("")).unwrap();
    let (fakes, running) = (
        FakeServers::new(folder.path()),
        Running::start(folder.path()),
    );
    let player = running.platform.guest("Ada").unwrap();
    let seat = quick_join(&player);
    let fake = fakes.at(&seat.address);
    fake.client
        .save_checkpoint(&tenure(&seat), &checkpoint(&seat, 1))
        .unwrap();
    drop(running);
    fake.is_silent
        .store(true, std::sync::atomic::Ordering::SeqCst);

    let mut running = Running::start(folder.path());
    let server = running.platform.game_server(fake.token());
    let report = MatchReport {
        tenure: tenure(&seat),
        seats: vec![seat.account.clone()],
    };
    server
        .heartbeat(&Heartbeat {
            matches: vec![report],
            waits_on: None,
        })
        .unwrap();
    assert_eq!(
        server.checkpoint(&tenure(&seat)).unwrap(),
        Some(checkpoint(&seat, 1))
    );
    let again = running
        .platform
        .resume(player.login())
        .join(&seat.match_id, &JoinMatch::default())
        .unwrap();
    assert_eq!((again.epoch, again.address), (seat.epoch, seat.address));

    // It is no child of this platform, which stops it all the same.
    running.signal("TERM");
    until(|| server.heartbeat(&Heartbeat::default()).unwrap().state == InstanceState::Stopping);
    server.sign_off().unwrap();
    assert!(running.child.wait().unwrap().success());
}

#[test]
fn data_folder_may_have_any_name() {
    let folder = tempfile::tempdir().unwrap();
    let data = folder.path().join("da ta?#%41é");
    mecs_platform::Server::start(mecs_platform::Settings::embedded(&data))
        .unwrap()
        .stop();
    assert!(data.join("platform.sqlite").is_file());
}

#[test]
fn mistakes_in_the_set_up_are_named() {
    let folder = tempfile::tempdir().unwrap();
    let game = |keys: &str| format!("[game.arena]\ncommand = ['server']\n{keys}");
    let cases: [(String, &[&str], &str); 14] = [
        (
            String::new(),
            &["--behind-proxy"],
            "name the proxies instead",
        ),
        (
            String::new(),
            &["--trusted-proxies", "10.0.0.1,nginx"],
            "like 10.0.0.0/8",
        ),
        (
            "game.arena.command = ['bin/server']".to_owned(),
            &[],
            "cannot run the servers of `arena`: there is no file /",
        ),
        (
            game("player_max = 2"),
            &[],
            "unknown field `player_max`, expected one of",
        ),
        (
            game("players_max = 0"),
            &[],
            "platform.toml: [game.arena]: `players_max` must be from 1 to 1024",
        ),
        (game("ticket_seconds = nan"), &[], "this must be from 0.01"),
        (
            game("liveness_seconds = 2"),
            &[],
            "at least 3 times `heartbeat_seconds`",
        ),
        (
            game("fleet = 'x'"),
            &[],
            "give either a `command` or an Agones `fleet`",
        ),
        (
            "game.'a b'.command = ['x']".to_owned(),
            &[],
            "a game's name must be",
        ),
        (
            "retention.events_days = 0".to_owned(),
            &[],
            "more than 0 days, or `inf`",
        ),
        (
            String::new(),
            &["--services", "auth"],
            "only with Redis and Postgres",
        ),
        (
            String::new(),
            &["--redis", "redis://127.0.0.1"],
            "--postgres <URL>",
        ),
        (
            String::new(),
            &["--game-host", "example.com:7777"],
            "with no port",
        ),
        (
            String::new(),
            &["--game-ports", "9-1"],
            "write a range like",
        ),
    ];
    for (text, flags, cause) in cases {
        fs::write(folder.path().join("platform.toml"), text).unwrap();
        let output = program(folder.path())
            .args(["--config", "platform.toml"])
            .args(flags)
            .output()
            .unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(
            !output.status.success() && message.contains(cause),
            "{message}"
        );
    }
}

#[test]
fn files_in_the_guide_and_the_manifests_are_valid() {
    let guide = concat!(
        include_str!("../../../docs/hosting.md"),
        include_str!("../../../docs/matchmaking.md"),
        include_str!("../../../docs/accounts.md"),
    );
    let guide = guide.split("```toml").skip(1);
    let files: Vec<_> = guide
        .map(|block| block.split("```").next().unwrap())
        .collect();
    assert!(!files.is_empty());
    for text in files
        .into_iter()
        .chain([include_str!("../../deploy/platform.toml")])
    {
        mecs_platform::Config::from_toml(text, ".").unwrap();
    }
}

#[test]
#[ignore = "needs Redis and Postgres: run .ci/services"]
fn platform_and_its_backup_verify_certificates_on_redis_and_postgres() {
    let (folder, read) = (tempfile::tempdir().unwrap(), |name| {
        std::env::var(name).unwrap()
    });
    let Stores::External { redis, postgres } = crate::stores::fresh() else {
        unreachable!()
    };
    let postgres = crate::stores::own_database(&postgres);
    let (postgres, authority) = (
        postgres.replace("sslmode=disable", "application_name=test"),
        read("MECS_TEST_AUTHORITY"),
    );
    // The first line that it logs. Here the system's authority is the test server's, or none.
    let start = |keys: &str, system_file: &str| {
        let mut command = program(folder.path());
        command.args([
            "--redis",
            &redis,
            "--postgres",
            &format!("{postgres}&{keys}"),
        ]);
        let mut child = command
            .env("SSL_CERT_FILE", system_file)
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let line = BufReader::new(child.stderr.take().unwrap()).lines().next();
        let _ = (child.kill(), child.wait());
        line.unwrap().unwrap()
    };
    for (keys, system_file, expected) in [
        ("sslrootcert=system", &*authority, "serving"),
        ("sslrootcert=system", "/dev/null", "UnknownIssuer"),
        (
            "sslrootcert=system&sslmode=require",
            &authority,
            "needs `sslmode=verify-full`",
        ),
        (
            "sslrootcert=typo.pem",
            &authority,
            "`sslrootcert` names \"typo.pem\"",
        ),
    ] {
        let line = start(keys, system_file);
        assert!(line.contains(expected), "{keys}: {line}");
    }

    let backs_up = |keys: &str, system_file: &str| {
        let mut backup = Command::new(env!("CARGO_BIN_EXE_mecs-platform"));
        backup
            .args(["backup", keys])
            .current_dir(folder.path())
            .env("SSL_CERT_FILE", system_file);
        let url = format!("{postgres}&{keys}").replace("mecs@", "mecs:p%40ss@");
        backup
            .env("MECS_PLATFORM_POSTGRES", url)
            .output()
            .unwrap()
            .status
            .success()
    };
    assert!(!backs_up("sslrootcert=system", "/dev/null"));
    assert!(backs_up("sslrootcert=system", &authority));
    assert!(backs_up("sslmode=require", "/dev/null"));
}
