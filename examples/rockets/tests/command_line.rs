//! The program itself, without a window.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

fn rockets(flags: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rockets"));
    command.args(flags.split_whitespace());
    command.current_dir(env!("CARGO_TARGET_TMPDIR"));
    command
}

#[test]
fn a_second_process_joins_over_udp_and_reports() {
    let mut host = rockets("--headless 60 --host 127.0.0.1:0 --bots 1");
    let mut host = host.stdout(Stdio::piped()).spawn().unwrap();
    let first_line = BufReader::new(host.stdout.as_mut().unwrap()).lines().next();
    let address = first_line.unwrap().unwrap().replace("hosting on ", "");
    let guest = rockets(&format!("--headless 2 --latency 200 --join {address}")).output();
    host.kill().unwrap();
    host.wait().unwrap();

    let guest = guest.unwrap();
    assert!(guest.status.success(), "{guest:?}");
    let report = String::from_utf8(guest.stdout).unwrap();
    let figure = |label| -> u32 {
        let (_, rest) = report.split_once(label).unwrap();
        rest.split_whitespace().next().unwrap().parse().unwrap()
    };
    assert!(figure("round trip") >= 190, "{report}");
    assert!(figure("predicted") > 0, "{report}");
    assert_eq!(report.matches("player ").count(), 3, "{report}");
}

#[cfg(feature = "inspect")]
#[test]
fn the_inspector_follows_a_match_and_plays_its_replay() {
    use std::io::{Read, Write};

    let recorded = rockets("--headless 1 --record inspected.replay").output();
    assert!(recorded.unwrap().status.success());
    for flags in ["--inspect --headless 60", "--inspect inspected.replay"] {
        let mut game = rockets(flags).stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(game.stdout.as_mut().unwrap()).lines().next();
        let answer = line.and_then(|line| {
            let line = line.ok()?;
            let (host, path) = line.split_once("http://")?.1.split_once('/')?;
            let mut stream = std::net::TcpStream::connect(host).ok()?;
            let head = format!("POST /{path}ask HTTP/1.0\r\nHost: {host}\r\nContent-Length: 17");
            write!(stream, "{head}\r\n\r\n{{\"ask\":\"systems\"}}").ok()?;
            let mut answer = String::new();
            stream.read_to_string(&mut answer).ok().map(|_| answer)
        });
        game.kill().unwrap();
        game.wait().unwrap();
        assert!(answer.unwrap().contains("\"Detonate\""), "{flags}");
    }
}

#[test]
fn bad_flags_are_explained() {
    for (flags, expected) in [
        ("--latency -5", "-5 is not in 0..=1000"),
        (
            "--latency soon",
            "invalid value 'soon' for '--latency <MS>'",
        ),
        ("--jitter 5000", "5000 is not in 0..=200"),
        ("--loss 100", "100 is not in 0..=50"),
        ("--bots 99", "99 is not in 0..=15"),
        ("--headless 0", "invalid value '0' for '--headless"),
        ("--web", "--host"),
        (
            "--headless --host 127.0.0.1:0 --web 127.0.0.1:0 --origin example.com",
            "is not an origin",
        ),
        ("--host --join", "cannot be used with"),
        ("--headless --host 127.0.0.1", "cannot host on `127.0.0.1`"),
        ("--headless --join 127.0.0.1", "cannot join `127.0.0.1`"),
        (
            "--headless --record absent/a",
            "cannot record to `absent/a`",
        ),
        #[cfg(feature = "platform")]
        ("--party", "--queue"),
        #[cfg(feature = "platform")]
        ("--queue --host 0.0.0.0:7777", "at which players reach"),
        #[cfg(feature = "platform")]
        ("--queue --join ftp://127.0.0.1", "not a platform's address"),
        #[cfg(feature = "platform")]
        ("--managed", "MECS_"),
    ] {
        let output = rockets(flags).output().unwrap();
        let error = String::from_utf8_lossy(&output.stderr);
        assert!(
            matches!(output.status.code(), Some(1 | 2)),
            "{flags}: {error}"
        );
        assert!(error.contains(expected), "{flags}: {error}");
    }
}

#[cfg(all(feature = "window", target_os = "linux"))]
#[test]
fn a_missing_display_is_explained() {
    let output = rockets("").env_remove("DISPLAY").output().unwrap();
    let error = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(1));
    assert!(error.contains("error: cannot open a window"), "{error}");
}
