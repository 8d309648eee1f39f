//! A client behind a C ABI, which [`export_client!`](crate::export_client) exports from a `cdylib`.
//!
//! Each function here is exported with `mecs_` before its name, and returns a [`Status`].
//!
//! - No panic leaves a function, and no pointer into the library does: results are copied out.
//! - A client is a *handle*, a number that is never 0 and never used twice. Any thread may use it.
//! - A type is a *number*. They count from 0 through the replicated components, the replicated
//!   singletons, the replicated assets, the messages to the server, those to clients, and the held
//!   inputs that are not replicated, each by name.
//! - [`list`], [`search`], [`is_alive`] and [`get`] read the replica, or the [`scene`] if given that handle.
//! - An entity is its [`to_bits`](Entity::to_bits). A type without fields takes one zero byte.
//!
//! # Safety
//! Every pointer is null, or valid for the length given with it or else for its type. None has to
//! be aligned, and no two overlap.
#![allow(unsafe_code)]
#![allow(clippy::missing_safety_doc, reason = "all have the module's contract")]

mod conditions;
mod export;
mod handles;
mod lobby;
mod memory;
mod numbers;
mod request;
mod search;
#[cfg(not(target_family = "wasm"))]
mod server;
mod session;
mod status;

pub use conditions::Conditions;
pub use lobby::{Answer, Attend, Lobby};
pub use request::{Bytes, Request, VERSION};
pub use search::Search;
pub use session::{Hashes, List, Prediction, State};
pub use status::{Ending, Status};

use crate::{Client, Match};
use handles::Handles;
use mecs_runtime::primitives::Entity;
use mecs_runtime::{Schema, Simulation};
use memory::Out;
use session::{Session, Source};
use status::{Failure, guard};
use std::fmt::Display;

static SESSIONS: Handles<Session> = Handles::new();
/// Lobbies, and the questions put to them.
static LOBBIES: Handles<lobby::Item> = Handles::new();
/// Set in a client's handle, it gives its scene's.
const SCENE_BIT: u64 = 1 << 63;

/// Starts to connect over UDP to the address in `request.target`, and stores the new handle.
///
/// As wasm32 it ignores the target, and connects over the page's socket. A module's instance then
/// has one client, and imports what `docs/web.md` lists.
pub unsafe fn connect<S: Schema>(request: *const Request, handle: *mut u64) -> Status {
    // SAFETY: by the module's contract.
    unsafe {
        open::<S>(request, handle, |address, join| {
            #[cfg(not(target_family = "wasm"))]
            let client = Client::connect(address, join);
            #[cfg(target_family = "wasm")]
            let client = {
                use crate::link::{Link, PageLink};
                crate::page::report_panics();
                Client::new(PageLink, PageLink.local_address(), join)
            };
            let client = client.map_err(|error| {
                Failure::of_start(&error, format!("cannot connect to {address:?}: {error}"))
            })?;
            Ok(Session::new(client, None))
        })
    }
}

/// Runs the match that `start` makes of `request.target` in this process, starts to join it, and
/// stores the new handle. Closing that stops the match. After ten seconds without an [`update`],
/// the match pauses until the next.
#[cfg(not(target_family = "wasm"))]
pub unsafe fn host<S: Simulation, M: Into<Match<S>>, E: Display>(
    request: *const Request,
    handle: *mut u64,
    start: impl FnOnce(&str) -> Result<M, E>,
) -> Status {
    let cannot_start = |error: &dyn Display| Failure::new(Status::CannotStart, error);
    // SAFETY: by the module's contract.
    unsafe {
        open::<S>(request, handle, |settings, join| {
            let game = start(settings).map_err(|error| cannot_start(&error))?;
            let server =
                server::LocalServer::start(game.into()).map_err(|error| cannot_start(&error))?;
            let client =
                (server.host.connect(join)).map_err(|error| Failure::of_start(&error, &error))?;
            Ok(Session::new(client, Some(Box::new(server))))
        })
    }
}

/// A browser has no thread for a server.
#[cfg(target_family = "wasm")]
pub unsafe fn host<S: Simulation, M: Into<Match<S>>, E: Display>(
    _: *const Request,
    _: *mut u64,
    _: impl FnOnce(&str) -> Result<M, E>,
) -> Status {
    guard(|| Err(Failure::new(Status::CannotStart, "wasm32 cannot host")))
}

/// What [`host`] is in a library that has no server.
#[doc(hidden)]
pub fn no_host() -> Status {
    let reason = "this library has no server: give `export_client!` a `host`";
    guard(|| Err(Failure::new(Status::CannotStart, reason)))
}

unsafe fn open<S: Schema>(
    request: *const Request,
    handle: *mut u64,
    start: impl FnOnce(&str, crate::Join<S>) -> Result<Session, Failure>,
) -> Status {
    guard(|| {
        // SAFETY: by the module's contract.
        let mut handle = unsafe { Out::new(handle, "handle") }?;
        handle.set(0);
        // SAFETY: by the module's contract.
        let (target, join) = unsafe { Request::read(request) }?;
        handle.set(SESSIONS.insert(start(target, join)?));
        Ok(Status::Ok)
    })
}

fn with(handle: u64, call: impl FnOnce(&mut Session) -> Result<Status, Failure>) -> Status {
    guard(|| SESSIONS.with(handle, call))
}

/// For a function that takes a scene's handle too.
fn with_source(
    handle: u64,
    call: impl FnOnce(&mut Session, Source) -> Result<Status, Failure>,
) -> Status {
    let source = match handle & SCENE_BIT {
        0 => Source::Replica,
        _ => Source::Scene,
    };
    with(handle & !SCENE_BIT, |session| call(session, source))
}

/// Does [`Client::update`], and stores the state even if the client has [`Ended`](Status::Ended).
pub unsafe fn update(handle: u64, state: *mut State) -> Status {
    with(handle, |session| {
        // SAFETY: by the module's contract.
        let mut out = unsafe { Out::new(state, "state") }?;
        let (state, outcome) = session.update();
        out.set(state);
        outcome
    })
}

/// Does [`Client::keep_alive`], for a caller without threads whose frames have stopped or not begun,
/// and stores the state. Until the whole world has arrived it loads that, as
/// [`Client::wait_until_ready`] does. It is [`Ended`](Status::Ended) as soon as the connection is.
pub unsafe fn keep_alive(handle: u64, state: *mut State) -> Status {
    with(handle, |session| {
        // SAFETY: by the module's contract.
        let mut out = unsafe { Out::new(state, "state") }?;
        let (state, outcome) = session.keep_alive();
        out.set(state);
        outcome
    })
}

/// Stores how the connection has ended, if it has.
pub unsafe fn ending(handle: u64, ending: *mut Ending) -> Status {
    with(handle, |session| {
        // SAFETY: by the module's contract.
        unsafe { Out::new(ending, "ending") }?.set(session.ending());
        Ok(Status::Ok)
    })
}

/// Does [`Client::scene`], and stores a handle to read that by. It is closed with the client's.
pub unsafe fn scene(handle: u64, scene: *mut u64) -> Status {
    with(handle, |session| {
        // SAFETY: by the module's contract.
        unsafe { Out::new(scene, "scene") }?.set(handle | SCENE_BIT);
        session.keep_scene();
        Ok(Status::Ok)
    })
}

/// Stores how many bytes a [`List`] takes, and copies it if they fit in `capacity`.
pub unsafe fn list(
    handle: u64,
    list: u32,
    number: u32,
    items: *mut u8,
    capacity: usize,
    length: *mut usize,
) -> Status {
    with_source(handle, |session, source| {
        let bytes = session.list(source, list, number)?;
        // SAFETY: by the module's contract.
        unsafe { memory::offer(bytes, items, capacity, length) }
    })
}

/// Gives the entities that a [`Search`] finds, as [`list`] gives a list. For a cast, each is
/// followed by its distance, an `f32`.
#[inline]
pub unsafe fn search(
    handle: u64,
    search: *const Search,
    items: *mut u8,
    capacity: usize,
    length: *mut usize,
) -> Status {
    // SAFETY: by the module's contract.
    with_source(handle, |session, source| unsafe {
        let search = memory::read_struct(search, "search")?;
        let found = session.collect(source, |world, numbers, out| {
            search.run(world, numbers, out)
        });
        memory::offer(found?, items, capacity, length)
    })
}

/// [`Ok`](Status::Ok) if the entity is there, and otherwise [`Absent`](Status::Absent).
pub fn is_alive(handle: u64, entity: u64) -> Status {
    with_source(handle, |session, source| {
        Ok(match session.is_alive(source, Entity::from_bits(entity)) {
            true => Status::Ok,
            false => Status::Absent,
        })
    })
}

/// Copies the component of the entity `key`, the asset record with the id `key`, or a singleton.
pub unsafe fn get(handle: u64, number: u32, key: u64, value: *mut u8, size: usize) -> Status {
    with_source(handle, |session, source| {
        // SAFETY: by the module's contract.
        unsafe { memory::answer(value, size, || session.get(source, number, key, size)) }
    })
}

/// Copies a component as [`Client::interpolate`] sees it, with every field blended that can be.
/// It takes the client's handle or the scene's. Entities in the value are the scene's either way.
pub unsafe fn interpolate(
    handle: u64,
    number: u32,
    entity: u64,
    value: *mut u8,
    size: usize,
) -> Status {
    with_source(handle, |session, _| {
        let entity = Entity::from_bits(entity);
        // SAFETY: by the module's contract.
        unsafe { memory::answer(value, size, || session.interpolate(number, entity, size)) }
    })
}

/// Stores the state of the client's prediction.
pub unsafe fn prediction(handle: u64, prediction: *mut Prediction) -> Status {
    with(handle, |session| {
        // SAFETY: by the module's contract.
        unsafe { Out::new(prediction, "prediction") }?.set(session.prediction());
        Ok(Status::Ok)
    })
}

/// Stores [`Client::server_entity`]. If there is none, this is [`Absent`](Status::Absent) and stores 0.
pub unsafe fn server_entity(handle: u64, entity: u64, found: *mut u64) -> Status {
    with(handle, |session| {
        // SAFETY: by the module's contract.
        let mut out = unsafe { Out::new(found, "found") }?;
        let found = session.server_entity(Entity::from_bits(entity));
        out.set(found.map_or(0, Entity::to_bits));
        Ok(found.map_or(Status::Absent, |_| Status::Ok))
    })
}

/// Gives [`Client::audit`] as [`last_error`] gives its text, with a line for each correction.
pub unsafe fn audit(handle: u64, text: *mut u8, capacity: usize, length: *mut usize) -> Status {
    with(handle, |session| {
        // SAFETY: by the module's contract.
        unsafe { memory::offer(session.audit().as_bytes(), text, capacity, length) }
    })
}

/// Does [`Client::set_input`].
pub unsafe fn set_input(handle: u64, number: u32, value: *const u8, size: usize) -> Status {
    with(handle, |session| {
        // SAFETY: by the module's contract.
        session.set_input(number, unsafe { memory::read(value, size, "value") }?)?;
        Ok(Status::Ok)
    })
}

/// Does [`Client::send`], and stores the tick.
pub unsafe fn send(
    handle: u64,
    number: u32,
    value: *const u8,
    size: usize,
    tick: *mut u64,
) -> Status {
    with(handle, |session| {
        // SAFETY: by the module's contract.
        let (value, mut tick) =
            unsafe { (memory::read(value, size, "value")?, Out::new(tick, "tick")?) };
        tick.set(session.send(number, value)?.get());
        Ok(Status::Ok)
    })
}

/// Does [`Client::check_hash`]. If that has no answer, this is [`Absent`](Status::Absent) and stores zeros.
pub unsafe fn check_hash(handle: u64, hashes: *mut Hashes) -> Status {
    with(handle, |session| {
        // SAFETY: by the module's contract.
        let mut out = unsafe { Out::new(hashes, "hashes") }?;
        let found = session.check_hash();
        out.set(found.unwrap_or_default());
        Ok(found.map_or(Status::Absent, |_| Status::Ok))
    })
}

/// Does [`Client::set_conditions`].
pub unsafe fn set_conditions(handle: u64, conditions: *const Conditions) -> Status {
    with(handle, |session| {
        // SAFETY: by the module's contract.
        session.set_conditions(unsafe { memory::read_struct(conditions, "conditions") }?.check()?);
        Ok(Status::Ok)
    })
}

/// Does [`Client::leave`].
pub fn leave(handle: u64) -> Status {
    with(handle, |session| {
        session.leave();
        Ok(Status::Ok)
    })
}

/// Drops the client, and stops its server if it has one. The handle is closed whatever happens.
pub fn close(handle: u64) -> Status {
    guard(|| SESSIONS.remove(handle).map(|()| Status::Ok))
}

/// Stores the handle of the lobby that `open` makes of the words in `request.target`. A NUL
/// separates words. The rest of the request is only checked.
pub unsafe fn lobby_open<S: Schema, E: Display>(
    request: *const Request,
    handle: *mut u64,
    open: impl FnOnce(&[&str]) -> Result<Lobby<S>, E>,
) -> Status {
    guard(|| {
        // SAFETY: by the module's contract.
        let mut handle = unsafe { Out::new(handle, "handle") }?;
        handle.set(0);
        // SAFETY: by the module's contract.
        let (settings, _) = unsafe { Request::read::<S>(request) }?;
        let lobby = open(&lobby::words(settings));
        let lobby = lobby.map_err(|error| Failure::new(Status::CannotStart, error))?;
        handle.set(LOBBIES.insert(lobby::Item::of_lobby(lobby)));
        Ok(Status::Ok)
    })
}

/// What [`lobby_open`] is in a library that has no lobby.
#[doc(hidden)]
pub fn no_lobby() -> Status {
    let reason = "this library has no lobby: give `export_client!` a `lobby`";
    guard(|| Err(Failure::new(Status::CannotStart, reason)))
}

/// Puts a question to a lobby, and stores the question's handle. It does not wait.
pub unsafe fn lobby_ask(lobby: u64, words: *const u8, length: usize, question: *mut u64) -> Status {
    let ask = |lobby: &mut lobby::Item| {
        // SAFETY: by the module's contract.
        let (words, mut question) = unsafe {
            (
                memory::read(words, length, "words")?,
                Out::new(question, "question")?,
            )
        };
        question.set(LOBBIES.insert(lobby.ask(words)?));
        Ok(Status::Ok)
    };
    guard(|| LOBBIES.with(lobby, ask))
}

/// [`Absent`](Status::Absent) until a question has its answer. From then on it gives the words as
/// [`last_error`] gives its text, and stores 0 or the handle of a client, which the caller closes.
pub unsafe fn lobby_answer(
    question: u64,
    words: *mut u8,
    capacity: usize,
    length: *mut usize,
    client: *mut u64,
) -> Status {
    let answer = |question: &mut lobby::Item| {
        // SAFETY: by the module's contract.
        let mut client = unsafe { Out::new(client, "client") }?;
        let found = question.answer(|session| SESSIONS.insert(session))?;
        let (text, handle) = found.unwrap_or_default();
        client.set(handle);
        // SAFETY: by the module's contract.
        unsafe { memory::offer(text.as_bytes(), words, capacity, length) }?;
        Ok(found.map_or(Status::Absent, |_| Status::Ok))
    };
    guard(|| LOBBIES.with(question, answer))
}

/// Closes a lobby, whose questions and clients go on, or a question, which is given up.
pub fn lobby_close(handle: u64) -> Status {
    guard(|| LOBBIES.remove(handle).map(|()| Status::Ok))
}

/// Stores the length of the UTF-8 that explains this thread's last failure, and copies it if it
/// fits in `capacity`. It has no NUL at its end.
pub unsafe fn last_error(text: *mut u8, capacity: usize, length: *mut usize) -> Status {
    // SAFETY: by the module's contract.
    guard(|| unsafe { memory::offer(status::last_error().as_bytes(), text, capacity, length) })
}
