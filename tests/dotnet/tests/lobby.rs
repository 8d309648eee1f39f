//! The lobby's functions, with a lobby of the test's own. `.ci/dotnet` runs them on the platform.
#![allow(unsafe_code)]
#![allow(
    clippy::undocumented_unsafe_blocks,
    reason = "every pointer is null or leads to a local"
)]

#[allow(dead_code, reason = "the other tests use the rest")]
mod caller;

use caller::{Open, fails, request};
use mecs_net::abi::{self, Answer, Status};
use mecs_net::{Host, Join};
use shapes::schema::Schema;
use shapes::*;
use std::sync::mpsc::{Sender, channel};
use std::time::{Duration, Instant};

/// `wait` says on `given_up` when it is cancelled, and `join` gives a client whose first update is a rejoining one.
fn open(given_up: Sender<()>) -> u64 {
    let lobby: abi::Lobby<Schema> = Box::new(move |words, is_cancelled| {
        let mut answer = Answer {
            words: words.iter().map(|word| format!("{word}\0")).collect(),
            client: None,
        };
        match words {
            ["panic"] => panic!("asked to panic"),
            ["wait"] => {
                while !is_cancelled() {
                    std::thread::sleep(Duration::from_millis(1));
                }
                given_up.send(()).unwrap();
            }
            ["join"] => {
                let (host, _) = Host::local(world()).unwrap();
                let (client, mut is_first) = (host.connect(Join::default()).unwrap(), true);
                let attend: abi::Attend<Schema> = Box::new(move |client| {
                    let _running = &host;
                    client.update().map_err(|error| error.to_string())?;
                    Ok(std::mem::take(&mut is_first))
                });
                answer.client = Some((client, attend));
            }
            _ => {}
        }
        answer
    });
    let (mut handle, open) = (0, |_: &[&str]| Ok::<_, String>(lobby));
    let status = unsafe { abi::lobby_open(&request(""), &mut handle, open) };
    assert_eq!(status, Status::Ok);
    handle
}

fn ask(lobby: u64, words: &[u8]) -> (Status, u64) {
    let mut question = 0;
    let status = unsafe { mecs_lobby_ask(lobby, words.as_ptr(), words.len(), &mut question) };
    (status, question)
}

fn poll(question: u64) -> (Status, String, u64) {
    let (mut text, mut length, mut client) = ([0; 64], 0, 0);
    let into = text.as_mut_ptr();
    let status = unsafe { mecs_lobby_answer(question, into, 64, &mut length, &mut client) };
    let text = String::from_utf8(text[..length].to_vec()).unwrap();
    (status, text, client)
}

fn wait(question: u64) -> (Status, String, u64) {
    let start = Instant::now();
    loop {
        match poll(question) {
            (Status::Absent, ..) if start.elapsed().as_secs() < 60 => {
                std::thread::sleep(Duration::from_millis(1));
            }
            answer => return answer,
        }
    }
}

#[test]
fn words_cross_both_ways_and_a_nul_in_an_answer_makes_no_new_word() {
    let (_, question) = ask(open(channel().0), "é\0\0b".as_bytes());
    let expected = "é\u{fffd}\0\u{fffd}\0b\u{fffd}".to_owned();
    assert_eq!(wait(question), (Status::Ok, expected, 0));
}

#[test]
fn a_question_gives_one_client_which_outlives_it_and_its_lobby() {
    let lobby = open(channel().0);
    let (_, question) = ask(lobby, b"join");
    let client = Open(wait(question).2);
    assert_eq!(poll(question).2, client.0);
    assert_eq!([lobby, question].map(abi::lobby_close), [Status::Ok; 2]);
    let status = unsafe { mecs_update(client.0, &mut abi::State::default()) };
    assert_eq!(status, Status::Rejoining);
    client.update_until(|status, state| status == Status::Ok && state.is_ready == 1);
}

#[test]
fn closing_a_question_cancels_it_without_waiting() {
    let (sender, given_up) = channel();
    let (_, question) = ask(open(sender), b"wait");
    assert_eq!(poll(question).0, Status::Absent);
    assert_eq!(abi::lobby_close(question), Status::Ok);
    given_up.recv_timeout(Duration::from_secs(60)).unwrap();
}

#[test]
fn misuse_and_panics_are_errors() {
    let status = unsafe { mecs_lobby_open(&request(""), &mut 0) };
    fails(status, Status::CannotStart, "has no lobby");
    let lobby = open(channel().0);
    let (_, question) = ask(lobby, b"panic");
    fails(
        ask(question, b"").0,
        Status::InvalidArgument,
        "a question's",
    );
    fails(poll(lobby).0, Status::InvalidArgument, "a lobby's");
    fails(ask(lobby, &[0xff]).0, Status::InvalidArgument, "UTF-8");
    fails(wait(question).0, Status::Panicked, "asked to panic");
    assert_eq!(wait(ask(lobby, b"").1).0, Status::Ok);
}
