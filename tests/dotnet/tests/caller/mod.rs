//! Calls the exported functions of the game that the test has imported.

use super::{Schema, mecs_close, mecs_get, mecs_last_error, mecs_list, mecs_send, mecs_update};
use mecs_net::abi::{self, Bytes, List, Request, State, Status};
use mecs_runtime::Schema as _;
use std::time::{Duration, Instant};

pub fn bytes(text: &(impl AsRef<[u8]> + ?Sized)) -> Bytes {
    let (start, length) = (text.as_ref().as_ptr(), text.as_ref().len());
    Bytes { start, length }
}

pub fn request(target: &str) -> Request {
    Request {
        version: abi::VERSION,
        fingerprint: Schema::info().fingerprint,
        target: bytes(target),
        ..Request::default()
    }
}

pub fn last_error() -> String {
    let (mut text, mut length) = ([0; 500], 0);
    let status = unsafe { mecs_last_error(text.as_mut_ptr(), text.len(), &mut length) };
    assert_eq!(status, Status::Ok);
    String::from_utf8(text[..length].to_vec()).unwrap()
}

#[track_caller]
pub fn fails(status: Status, expected: Status, cause: &str) {
    let text = last_error();
    assert!(
        status == expected && text.contains(cause),
        "{status:?}: {text}"
    );
}

/// A handle, which is closed when this is dropped.
pub struct Open(pub u64);

impl Open {
    pub fn ready(
        open: unsafe extern "C" fn(*const Request, *mut u64) -> Status,
        how: Request,
    ) -> Self {
        let mut client = Self(0);
        assert_eq!(unsafe { open(&how, &mut client.0) }, Status::Ok);
        client.update_until(|_, state| state.is_ready == 1);
        client
    }

    #[track_caller]
    pub fn update_until(&self, mut is_done: impl FnMut(Status, &State) -> bool) -> State {
        let (mut state, start) = (State::default(), Instant::now());
        while !is_done(unsafe { mecs_update(self.0, &mut state) }, &state) {
            assert!(start.elapsed().as_secs() < 60, "{}", last_error());
            std::thread::sleep(Duration::from_millis(2));
        }
        state
    }

    pub fn list(&self, list: List, number: u32) -> Vec<u8> {
        let (mut items, mut length) = (vec![0; 4096], 0);
        let into = items.as_mut_ptr();
        let status = unsafe { mecs_list(self.0, list as u32, number, into, 4096, &mut length) };
        assert_eq!(status, Status::Ok, "{}", last_error());
        items[..length].to_vec()
    }

    pub fn get(&self, number: u32, key: u64, value: &mut [u8]) -> Status {
        unsafe { mecs_get(self.0, number, key, value.as_mut_ptr(), value.len()) }
    }

    pub fn send(&self, number: u32, value: &[u8]) -> Status {
        unsafe { mecs_send(self.0, number, value.as_ptr(), value.len(), &mut 0) }
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        unsafe { mecs_close(self.0) };
    }
}
