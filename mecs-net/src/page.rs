//! What wasm32 imports from its page in place of an operating system. The other side is
//! `web/src/library.ts`.
#![allow(unsafe_code)]

use std::time::Duration;

mod imports {
    #[link(wasm_import_module = "mecs")]
    unsafe extern "C" {
        #[link_name = "page_now"]
        pub safe fn now() -> f64;
        #[link_name = "page_random"]
        pub fn random(start: *mut u8, length: usize);
        #[link_name = "page_send"]
        pub fn send(start: *const u8, length: usize);
        #[link_name = "page_receive"]
        pub fn receive(start: *mut u8, capacity: usize) -> isize;
        #[link_name = "page_panic"]
        pub fn panic(start: *const u8, length: usize);
    }
}

/// The time since the Unix epoch, which never goes back.
pub(crate) fn now() -> Duration {
    Duration::from_secs_f64(imports::now() / 1000.0)
}

pub(crate) fn fill_random(bytes: &mut [u8]) {
    // SAFETY: the page writes only these bytes.
    unsafe { imports::random(bytes.as_mut_ptr(), bytes.len()) }
}

pub(crate) fn send(datagram: &[u8]) {
    // SAFETY: the page only reads these bytes.
    unsafe { imports::send(datagram.as_ptr(), datagram.len()) }
}

/// Copies the next datagram that fits, and gives its length.
pub(crate) fn receive(buffer: &mut [u8]) -> Option<usize> {
    // SAFETY: the page writes only these bytes.
    let length = unsafe { imports::receive(buffer.as_mut_ptr(), buffer.len()) };
    length.try_into().ok()
}

/// A panic stops the instance, and the page would otherwise learn only that it has.
pub(crate) fn report_panics() {
    std::panic::set_hook(Box::new(|panic| {
        let text = panic.to_string();
        // SAFETY: the page only reads these bytes.
        unsafe { imports::panic(text.as_ptr(), text.len()) }
    }));
}
