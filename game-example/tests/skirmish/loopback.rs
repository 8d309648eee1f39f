//! The commands that use the network, over loopback.

use crate::command_line::{assert_refused, printed, program};
use std::io::{BufRead, BufReader, Lines};
use std::net::UdpSocket;
use std::process::{Child, ChildStdout, Stdio};

/// A running `server` command, which is killed when this is dropped.
struct Server {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
    address: String,
}

impl Server {
    fn start(flags: &[&str]) -> Self {
        let mut command = program(&[&["server", "--listen", "127.0.0.1:0"], flags].concat());
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut server = Self {
            child,
            lines,
            address: String::new(),
        };
        server.address = server.line().strip_prefix("Listening on ").unwrap().into();
        server
    }

    fn line(&mut self) -> String {
        self.lines.next().unwrap().unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// A copy of the content, with one text replaced.
fn edit_content(folder: &std::path::Path, from: &str, to: &str) {
    for file in std::fs::read_dir("content").unwrap().map(Result::unwrap) {
        let text = std::fs::read_to_string(file.path()).unwrap();
        std::fs::write(folder.join(file.file_name()), text.replace(from, to)).unwrap();
    }
}

#[test]
fn eight_bots_get_seats_and_match_the_servers_hash() {
    let server = Server::start(&[]);
    let text = printed(&["bots", &server.address, "--count", "8", "--ticks", "90"]);
    assert_eq!(text.matches("hashes matched").count(), 8, "{text}");
    assert!(!text.contains("no seat"), "{text}");
    assert!(printed(&["bots", &server.address, "--ticks", "0"]).contains("1 of 1 hashes matched"));
}

#[test]
fn bots_stay_past_a_victory() {
    let folder = tempfile::tempdir().unwrap();
    edit_content(folder.path(), "score_to_win = 200", "score_to_win = 0");
    let mut server = Server::start(&[
        "--players",
        "2",
        "--content",
        folder.path().to_str().unwrap(),
    ]);
    printed(&["bots", &server.address, "--count", "3", "--ticks", "900"]);
    server.child.kill().unwrap();
    assert!(
        server
            .lines
            .any(|line| line.unwrap().contains(" wins at tick "))
    );
}

#[test]
fn a_server_follows_its_content_and_outlives_a_mistake_in_it() {
    let folder = tempfile::tempdir().unwrap();
    edit_content(folder.path(), "cost = 35", "cost = 35");
    let mut server = Server::start(&["--content", folder.path().to_str().unwrap()]);
    edit_content(folder.path(), "cost = 35", "cots = 35");
    assert!(server.line().contains("cots"));
    edit_content(folder.path(), "cost = 35", "cost = 77");
    while server.line() != "The content was reloaded." {}
    let session = game_example::play::Session::join(&server.address, mecs_net::Join::default(), "");
    assert_eq!(session.unwrap().offers()[2].cost, 77);
}

#[cfg(unix)]
#[test]
fn ctrl_c_stops_a_server_cleanly_and_its_bots_fail_with_the_reason() {
    let mut server = Server::start(&[]);
    let bots = program(&["bots", &server.address])
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    assert!(server.line().ends_with(" joined."));
    let interrupt = format!("kill -INT {}", server.child.id());
    assert!(
        std::process::Command::new("sh")
            .args(["-c", &interrupt])
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(server.line(), "Stopped.");
    assert!(server.child.wait().unwrap().success());

    let output = bots.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("the server is stopping"));
}

#[test]
fn a_port_in_use_and_a_silent_server_get_plain_messages() {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    let address = socket.local_addr().unwrap().to_string();
    assert_refused(&["server", "--listen", &address], "cannot listen on");
    assert_refused(&["bots", &address], &address);
}

#[test]
fn joining_needs_a_terminal_and_a_network_needs_sense() {
    let server = Server::start(&[]);
    assert_refused(&["join", &server.address], "no terminal");
    assert_refused(&["join"], "<ADDRESS>");
    #[cfg(not(feature = "platform"))]
    assert_refused(&["bots", "--platform", "x"], "`--features platform`");
    #[cfg(feature = "platform")]
    assert_refused(&["bots", "--platform", "x"], "not a platform's address");
    assert_refused(&["--loss", "101"], "from 0 to 50");
    assert_refused(&["--latency", "soon"], "--latency");
}
