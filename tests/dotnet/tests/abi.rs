//! The exported functions, called as a C program would. It needs no .NET.
#![allow(unsafe_code)]
#![allow(
    clippy::undocumented_unsafe_blocks,
    reason = "every pointer is null or leads to a local"
)]

mod caller;

use caller::{Open, bytes, fails, last_error, request};
use mecs_net::abi::{self, Bytes, List as Listed, Request, State, Status};
use mecs_net::{Admission, Host, Match};
use shapes::schema::*;
use shapes::*;
use std::ptr::{null, null_mut};
use std::time::Duration;

const MARKED: u32 = 0;
const SPECIMEN: u32 = 2;
const TOGGLES: u32 = 3;
const EXPLODE: u32 = 6;
const PROBE: u32 = 7;
const VERDICT: u32 = 10;

#[track_caller]
fn refuses_to_host(request: Request, expected: Status, cause: &str) {
    let mut handle = 99;
    fails(unsafe { mecs_host(&request, &mut handle) }, expected, cause);
    assert_eq!(handle, 0);
}

impl Open {
    fn hosted() -> Self {
        Self::ready(mecs_host, request(""))
    }

    fn specimen(&self) -> u64 {
        u64::from_le_bytes(self.list(Listed::Holders, SPECIMEN).try_into().unwrap())
    }
}

#[test]
fn values_cross_in_both_directions_at_any_alignment() {
    let client = Open::hosted();
    let mut buffer = [0; size_of::<Specimen>() + 1];
    let (value, specimen) = (&mut buffer[1..], client.specimen());
    assert_eq!(client.get(SPECIMEN, specimen, value), Status::Ok);
    assert_eq!(value, sample().as_wire_bytes());
    assert_eq!(client.get(MARKED, specimen, &mut [9]), Status::Disabled);
    for stale in [0, specimen + (1 << 32), u64::MAX] {
        assert_eq!(client.get(SPECIMEN, stale, value), Status::Absent);
        assert_eq!(unsafe { mecs_is_alive(client.0, stale) }, Status::Absent);
    }
    let probe = Probe::new(sample());
    assert_eq!(client.send(PROBE, probe.as_wire_bytes()), Status::Ok);
    let state = client.update_until(|_, _| !client.list(Listed::Messages, VERDICT).is_empty());
    let verdict = Verdict::new(true, PlayerId::new(state.player));
    assert_eq!(
        client.list(Listed::Messages, VERDICT),
        verdict.as_wire_bytes()
    );
}

#[test]
fn a_hosted_game_waits_for_a_caller_that_has_stalled() {
    let client = Open::hosted();
    let before = client.update_until(|_, _| true).now;
    std::thread::sleep(Duration::from_secs(13));
    let after = client.update_until(|_, _| true).now;
    // It runs on for ten seconds at most, of which a busy machine may skip some.
    assert!((60..700).contains(&(after - before)), "{before} {after}");
    client.update_until(|status, state| status == Status::Ok && state.now > after + 30);
}

#[test]
fn a_buffer_that_is_too_small_is_left_alone() {
    let client = Open::hosted();
    let (mut items, mut length) = ([7; 16], 0);
    let status = unsafe { mecs_list(client.0, 0, 0, items.as_mut_ptr(), 15, &mut length) };
    assert_eq!((status, length, items), (Status::Ok, 16, [7; 16]));
}

#[test]
fn every_null_pointer_is_an_error() {
    let client = Open::hosted();
    let (open, mut buffer) = (client.0, [0; 8]);
    let some = buffer.as_mut_ptr();
    let is_null = |status, name| fails(status, Status::NullPointer, &format!("`{name}` is null"));
    unsafe {
        for start in [mecs_connect, mecs_host] {
            is_null(start(null(), &mut 0), "request");
            is_null(start(&request(""), null_mut()), "handle");
        }
        is_null(mecs_update(open, null_mut()), "state");
        is_null(mecs_list(open, 0, 0, null_mut(), 8, &mut 0), "buffer");
        is_null(mecs_list(open, 0, 0, some, 8, null_mut()), "length");
        is_null(mecs_get(open, MARKED, 0, null_mut(), 1), "value");
        is_null(mecs_interpolate(open, MARKED, 0, null_mut(), 1), "value");
        is_null(mecs_send(open, EXPLODE, null(), 4, &mut 0), "value");
        is_null(mecs_send(open, EXPLODE, some, 4, null_mut()), "tick");
        is_null(mecs_set_input(open, MARKED, null(), 1), "value");
        is_null(mecs_server_entity(open, 0, null_mut()), "found");
        is_null(mecs_audit(open, null_mut(), 8, &mut 0), "buffer");
        is_null(mecs_audit(open, some, 8, null_mut()), "length");
        is_null(mecs_search(open, null(), some, 8, &mut 0), "search");
        is_null(mecs_set_conditions(open, null()), "conditions");
        is_null(mecs_scene(open, null_mut()), "scene");
        is_null(mecs_prediction(open, null_mut()), "prediction");
        is_null(mecs_check_hash(open, null_mut()), "hashes");
        is_null(mecs_last_error(null_mut(), 8, &mut 0), "buffer");
        is_null(mecs_last_error(some, 8, null_mut()), "length");
    }
    let mut lying = request("");
    lying.account = Bytes {
        start: null(),
        length: 3,
    };
    refuses_to_host(lying, Status::NullPointer, "`account` is null");
}

#[test]
fn a_closed_or_made_up_handle_is_an_error() {
    let closed = Open::hosted().0;
    let _newer = Open::hosted();
    let mut buffer = [0; 8];
    let some = buffer.as_mut_ptr();
    for handle in [closed, 0, u64::MAX] {
        let statuses = unsafe {
            [
                mecs_update(handle, &mut State::default()),
                mecs_list(handle, 0, 0, some, 8, &mut 0),
                mecs_is_alive(handle, 0),
                mecs_get(handle, MARKED, 0, some, 1),
                mecs_interpolate(handle, MARKED, 0, some, 1),
                mecs_send(handle, EXPLODE, some, 4, &mut 0),
                mecs_set_input(handle, MARKED, some, 1),
                mecs_server_entity(handle, 0, &mut 0),
                mecs_audit(handle, some, 8, &mut 0),
                mecs_scene(handle, &mut 0),
                mecs_prediction(handle, &mut abi::Prediction::default()),
                mecs_check_hash(handle, &mut abi::Hashes::default()),
                mecs_search(handle, &abi::Search::default(), some, 8, &mut 0),
                mecs_set_conditions(handle, &abi::Conditions::default()),
                mecs_lobby_ask(handle, some, 8, &mut 0),
                mecs_lobby_answer(handle, some, 8, &mut 0, &mut 0),
                mecs_lobby_close(handle),
                mecs_leave(handle),
                mecs_close(handle),
            ]
        };
        assert_eq!(statuses, [Status::ClosedHandle; 19]);
    }
}

#[test]
fn another_fingerprint_or_an_unknown_version_is_an_error() {
    let mut other = request("127.0.0.1:0");
    other.fingerprint = 0xabc;
    let cause = "fingerprint 0000000000000abc";
    refuses_to_host(other, Status::Mismatch, cause);
    fails(
        unsafe { mecs_connect(&other, &mut 0) },
        Status::Mismatch,
        cause,
    );
    for version in [0, abi::VERSION + 1] {
        let cause = format!("the caller has version {version} of the C ABI");
        refuses_to_host(
            Request {
                version,
                ..request("")
            },
            Status::Mismatch,
            &cause,
        );
    }
}

#[test]
fn a_caller_of_version_1_is_served_and_its_structs_have_not_grown() {
    let client = Open::ready(
        mecs_host,
        Request {
            version: 1,
            ..request("")
        },
    );
    let mut state = [7_u8; 49];
    assert_eq!(
        unsafe { mecs_update(client.0, state.as_mut_ptr().cast()) },
        Status::Ok
    );
    // `is_ready`, and the byte after the struct.
    assert_eq!((state[28], state[48]), (1, 7));
}

#[test]
fn a_request_that_cannot_be_met_names_its_cause() {
    let invalid = |edit: fn(&mut Request), cause| {
        let mut request = request("");
        edit(&mut request);
        refuses_to_host(request, Status::InvalidArgument, cause);
    };
    invalid(|r| r.ticket = bytes("no ticket"), "ticket");
    invalid(|r| r.seat_token = bytes("short"), "16 bytes");
    invalid(|r| r.account = bytes(&[0xff]), "`account` is not UTF-8");
    invalid(|r| r.match_name = bytes(&[b'a'; 300]), "name");
    invalid(|r| r.target.length = usize::MAX, "negative length");
    refuses_to_host(
        request("fast"),
        Status::CannotStart,
        "unknown settings: fast",
    );
    let status = unsafe { mecs_connect(&request("no port"), &mut 0) };
    fails(status, Status::CannotStart, "cannot connect to \"no port\"");
    fails(abi::no_host(), Status::CannotStart, "has no server");
}

#[test]
fn wrong_numbers_sizes_and_values_are_errors() {
    let client = Open::hosted();
    let invalid = |status, cause| fails(status, Status::InvalidArgument, cause);
    let list = |list, number| unsafe { mecs_list(client.0, list, number, null_mut(), 0, &mut 0) };
    invalid(client.get(u32::MAX, 0, &mut [0]), "no type has the number");
    invalid(client.get(TOGGLES, 0, &mut [0; 4]), "takes 12 bytes, not 4");
    invalid(
        client.get(EXPLODE, 0, &mut [0; 4]),
        "is not a replicated component",
    );
    invalid(
        client.send(VERDICT, &[0; 8]),
        "is not a message to the server",
    );
    invalid(list(99, 0), "no list 99");
    invalid(
        list(Listed::Values as u32, TOGGLES),
        "is not a replicated component",
    );
    invalid(
        list(Listed::Messages as u32, PROBE),
        "is not a message to clients",
    );
    let mut probe = Probe::default().as_wire_bytes().to_vec();
    probe[0] = 2;
    invalid(client.send(PROBE, &probe), "`every.yes`: a bool is 0 or 1");
}

#[test]
fn a_search_is_refused_unless_the_client_has_that_very_index() {
    let (client, blue) = (Open::ready(mecs_host, request("row")), [Team::Blue as u8]);
    let sound = abi::Search {
        index: bytes("MarkedByTeam"),
        number: SPECIMEN,
        offset: std::mem::offset_of!(Every, team) as u32,
        first: bytes(&blue),
        ..abi::Search::default()
    };
    let run = |edit: fn(&mut abi::Search)| {
        let (mut search, mut length) = (sound, 0);
        edit(&mut search);
        let status = unsafe { mecs_search(client.0, &search, null_mut(), 0, &mut length) };
        (status, length)
    };
    assert_eq!(run(|_| ()), (Status::Ok, 5 * 8));
    let invalid = |edit, cause| fails(run(edit).0, Status::InvalidArgument, cause);
    invalid(|it| it.index = bytes("Absent"), "no index \"Absent\"");
    invalid(|it| it.offset += 1, "of that field");
    invalid(|it| it.number = MARKED, "of that field");
    invalid(|it| it.index = bytes("ShownByTeam"), "depends on `Hidden`");
    invalid(|it| it.first = bytes("ab"), "another size");
    invalid(|it| it.method = 1, "no such search");
    invalid(|it| it.method = 2, "no such search");
    invalid(|it| it.method = 6, "no search 6");
}

#[test]
fn a_panic_while_starting_is_an_error() {
    refuses_to_host(request("panic"), Status::Panicked, "asked to panic");
    Open::hosted();
}

#[test]
fn a_panic_in_a_system_ends_the_client_with_its_message() {
    let client = Open::hosted();
    assert_eq!(client.send(EXPLODE, &[0; 4]), Status::Ok);
    client.update_until(|status, _| status == Status::Ended);
    assert!(last_error().ends_with("has crashed: told to explode"));
    assert_eq!(
        client.list(Listed::Values, SPECIMEN),
        sample().as_wire_bytes()
    );
    fails(
        client.send(EXPLODE, &[0; 4]),
        Status::CannotSend,
        "not in a match",
    );
}

#[test]
fn a_panic_while_closing_is_an_error_and_closes_all_the_same() {
    struct Grudge;
    impl Drop for Grudge {
        fn drop(&mut self) {
            panic!("dropped");
        }
    }
    let grudge = Grudge;
    let game = Match::from(world()).after_tick(move |_| _ = std::hint::black_box(&grudge));
    let mut handle = 0;
    let status = unsafe { abi::host(&request(""), &mut handle, |_| Ok::<_, String>(game)) };
    assert_eq!(status, Status::Ok);
    fails(abi::close(handle), Status::Panicked, "dropped");
    assert_eq!(abi::close(handle), Status::ClosedHandle);
}

#[test]
fn over_udp_a_seat_is_resumed_and_a_spectator_only_watches() {
    let game = Match::new("canyon", world());
    let (host, _game) = Host::listen("127.0.0.1:0", Admission::Open, game).unwrap();
    let address = host.address().to_string();
    let mut how = request(&address);
    how.match_name = bytes("canyon");
    let first = Open::ready(mecs_connect, how);
    let seat = first.update_until(|_, _| true);
    let seat_token = bytes(&seat.seat_token);
    let second = Open::ready(mecs_connect, Request { seat_token, ..how });
    assert_eq!(second.update_until(|_, _| true).player, seat.player);
    first.update_until(|status, _| status == Status::Ended);

    how.is_spectator = 1;
    let watcher = Open::ready(mecs_connect, how);
    fails(
        watcher.send(EXPLODE, &[0; 4]),
        Status::CannotSend,
        "spectator",
    );
}
