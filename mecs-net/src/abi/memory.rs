//! The caller's memory, which may be unaligned, and uninitialised where it is written.
//!
//! Each `unsafe fn` has the contract of [the ABI](super).

use super::status::{Failure, Status};

pub(super) fn check<T>(pointer: *const T, name: &str) -> Result<(), Failure> {
    match pointer.is_null() {
        true => Err(Failure::new(
            Status::NullPointer,
            format!("`{name}` is null"),
        )),
        false => Ok(()),
    }
}

/// A place for a result.
pub(super) struct Out<T>(*mut T);

impl<T: Copy> Out<T> {
    pub(super) unsafe fn new(pointer: *mut T, name: &str) -> Result<Self, Failure> {
        check(pointer, name).map(|()| Self(pointer))
    }

    pub(super) fn set(&mut self, value: T) {
        // SAFETY: `new` was given a valid pointer, and saw that it is not null.
        unsafe { self.0.write_unaligned(value) }
    }
}

pub(super) unsafe fn read_struct<T: Copy>(pointer: *const T, name: &str) -> Result<T, Failure> {
    check(pointer, name)?;
    // SAFETY: it is not null, and so valid.
    Ok(unsafe { pointer.read_unaligned() })
}

pub(super) unsafe fn read<'a>(
    start: *const u8,
    length: usize,
    name: &str,
) -> Result<&'a [u8], Failure> {
    if length == 0 {
        return Ok(&[]);
    }
    check(start, name)?;
    if isize::try_from(length).is_err() {
        return Err(Failure::invalid(format!("`{name}` has a negative length")));
    }
    // SAFETY: it is not null, and so valid for `length` bytes.
    Ok(unsafe { std::slice::from_raw_parts(start, length) })
}

/// Stores the length of `bytes`, and copies them if they fit.
pub(super) unsafe fn offer(
    bytes: &[u8],
    buffer: *mut u8,
    capacity: usize,
    length: *mut usize,
) -> Result<Status, Failure> {
    if capacity > 0 {
        check(buffer, "buffer")?;
    }
    // SAFETY: by the contract.
    unsafe { Out::new(length, "length") }?.set(bytes.len());
    if (1..=capacity).contains(&bytes.len()) {
        // SAFETY: it is not null, and so valid for `capacity` bytes.
        unsafe { buffer.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    }
    Ok(Status::Ok)
}

/// Copies the value that `find` gives with its status.
pub(super) unsafe fn answer<'a>(
    value: *mut u8,
    size: usize,
    find: impl FnOnce() -> Result<(Status, &'a [u8]), Failure>,
) -> Result<Status, Failure> {
    check(value, "value")?;
    let (status, bytes) = find()?;
    // SAFETY: by the contract.
    unsafe { offer(bytes, value, size, &mut 0) }?;
    Ok(status)
}
