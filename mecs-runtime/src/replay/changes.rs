//! One save as its changes from another, frame by frame.
//!
//! Old frames are used in order and once each, so a save grows by no more than its changes hold.

use crate::save::LoadError;
use crate::save::cursor::Cursor;
use crate::save::frames::{END, FileKind, FrameReader, FrameWriter, Put};
use std::borrow::Cow;
use std::collections::HashMap;

/// Takes old frames as they are.
const KEEP: u8 = 0;
/// Skips old frames.
const DROP: u8 = 1;
/// Edits the next old frame.
const EDIT: u8 = 2;
/// Adds a frame.
const ADD: u8 = 3;

/// Fewer equal bytes than this cost more to skip than to repeat.
const GAP_BYTES_MIN: usize = 3;

/// A tag and a payload.
type Frame<'a> = (u8, Cow<'a, [u8]>);

/// A save whose frames can be replaced.
pub(super) struct OpenSave<'a>(Vec<Frame<'a>>);

impl<'a> OpenSave<'a> {
    pub(super) fn new(save: &'a [u8]) -> Result<Self, LoadError> {
        let (mut reader, mut frames) = (FrameReader::new(FileKind::Save, save)?, Vec::new());
        loop {
            match reader.next()? {
                (END, _) => return Ok(Self(frames)),
                (tag, mut input) => frames.push((tag, input.bytes(input.len())?.into())),
            }
        }
    }

    pub(super) fn apply(&mut self, mut input: Cursor<'a>) -> Result<(), LoadError> {
        let mut old = std::mem::take(&mut self.0).into_iter();
        while input.len() > 0 {
            let (operation, number) = (input.u8()?, input.varint()?);
            match operation {
                KEEP if number <= old.len() => self.0.extend(old.by_ref().take(number)),
                DROP if number <= old.len() => old.by_ref().take(number).for_each(drop),
                EDIT if old.len() > 0 => {
                    let (tag, base) = old.next().expect("one is left");
                    self.0
                        .push((tag, edit(base.into_owned(), number, &mut input)?.into()));
                }
                ADD => self.0.push((input.u8()?, input.bytes(number)?.into())),
                _ => return Err(input.corrupt("a change does not fit the state before it")),
            }
        }
        Ok(())
    }

    pub(super) fn close(self) -> Vec<u8> {
        let mut writer = FrameWriter::new(FileKind::Save, Vec::new());
        for (tag, payload) in self.0 {
            writer.frame(tag, |out| out.extend_from_slice(&payload));
        }
        writer.finish()
    }
}

/// Makes a payload of `length` from runs of bytes that stay and bytes that are given.
fn edit(mut payload: Vec<u8>, length: usize, input: &mut Cursor<'_>) -> Result<Vec<u8>, LoadError> {
    let mut at = 0_usize;
    while at < length {
        at = at.saturating_add(input.varint()?);
        let count = input.varint()?;
        let given = input.bytes(count)?;
        let fits = at <= payload.len() && at + count <= length && length <= i32::MAX as usize;
        input.require(fits, "a change reaches outside its frame")?;
        payload.resize(payload.len().max(at + count), 0);
        payload[at..][..count].copy_from_slice(given);
        at += count;
    }
    payload.truncate(length);
    Ok(payload)
}

/// Both saves were written by this process.
pub(super) fn write_changes(out: &mut Vec<u8>, old: &[u8], new: &[u8]) {
    let [old, new] = [old, new].map(|save| OpenSave::new(save).expect("it was just written").0);
    let positions: HashMap<_, usize> = old.iter().map(key).zip(0..old.len()).rev().collect();
    let (mut next, mut kept) = (0, 0);
    for frame in &new {
        if old.get(next) == Some(frame) {
            (next, kept) = (next + 1, kept + 1);
            continue;
        }
        write_count(out, KEEP, std::mem::take(&mut kept));
        match positions
            .get(&key(frame))
            .filter(|&&position| position >= next)
        {
            Some(&position) => {
                write_count(out, DROP, position - next);
                write_edit(out, &old[position].1, &frame.1);
                next = position + 1;
            }
            None => {
                out.push(ADD);
                out.put_varint(frame.1.len());
                out.push(frame.0);
                out.extend_from_slice(&frame.1);
            }
        }
    }
    write_count(out, KEEP, kept);
}

/// What pairs a frame with its old self: the numbers that it starts with. A poor pairing only
/// costs space.
fn key<'a>((tag, payload): &'a Frame<'_>) -> (u8, &'a [u8]) {
    (*tag, &payload[..crate::save::key_bytes(*tag)])
}

fn write_edit(out: &mut Vec<u8>, old: &[u8], new: &[u8]) {
    out.push(EDIT);
    out.put_varint(new.len());
    let stays = |at: usize| old.get(at).is_some_and(|byte| new.get(at) == Some(byte));
    let mut at = 0;
    while at < new.len() {
        let start = (at..new.len()).find(|&at| !stays(at)).unwrap_or(new.len());
        let end = (start..new.len()).find(|&at| (at..at + GAP_BYTES_MIN).all(stays));
        let end = end.unwrap_or(new.len());
        out.put_varint(start - at);
        out.put_varint(end - start);
        out.extend_from_slice(&new[start..end]);
        at = end;
    }
}

fn write_count(out: &mut Vec<u8>, operation: u8, count: usize) {
    if count > 0 {
        out.push(operation);
        out.put_varint(count);
    }
}
