//! Decides whether bytes from outside are a value.

use core::fmt;
use core::ops::Range;

use super::walk::{Column, unsigned};
use super::{Kind, TypeId, TypeInfo, Types};

impl Types<'_> {
    /// Checks that `bytes` are exactly one valid value, in time linear in their length.
    ///
    /// # Errors
    ///
    /// On a wrong length, an invalid `bool`, variant, flag, tag, list length or text, and on
    /// padding or unused capacity that is not zero. Of several faults it reports the first.
    pub fn check(self, id: TypeId, bytes: &[u8]) -> Result<(), InvalidBytes> {
        let root = self.get(id);
        let invalid = |path, cause| InvalidBytes {
            type_name: root.name.escape_debug().to_string(),
            path,
            cause,
        };
        if bytes.len() != root.size {
            let cause = Cause::Size {
                found: bytes.len(),
                expected: root.size,
            };
            return Err(invalid(String::new(), cause));
        }
        let mut first: Option<Fault> = None;
        self.walk_all(id, bytes, &mut |info, column, _| {
            if let Some(fault) = self.first_fault(info, column, bytes)
                && first.is_none_or(|first| fault.0 < first.0)
            {
                first = Some(fault);
            }
        });
        first.map_or(Ok(()), |(offset, cause)| {
            Err(invalid(self.locate(id, offset).path, cause))
        })
    }

    /// Checks any whole number of consecutive values.
    #[doc(hidden)]
    pub fn check_each(self, id: TypeId, bytes: &[u8]) -> Result<(), InvalidBytes> {
        let size = self.get(id).size;

        let mut faulty = None;
        self.walk_all(id, bytes, &mut |info, column, _| {
            faulty = faulty.or_else(|| Some(self.first_fault(info, column, bytes)?.0 / size));
        });
        faulty.map_or(Ok(()), |index| {
            self.check(id, &bytes[index * size..][..size])
        })
    }

    /// Whether all bytes of the right length pass `check`.
    #[doc(hidden)]
    pub fn takes_any_bytes(self, id: TypeId) -> bool {
        let info = self.get(id);
        match info.kind {
            Kind::Bool | Kind::Enum(_) | Kind::OneOf(_) | Kind::Flags(_) | Kind::Str => false,
            Kind::Struct(fields) => {
                let types = fields.iter().map(|field| field.type_id);
                types.clone().map(|id| self.get(id).size).sum::<usize>() == info.size
                    && types.into_iter().all(|id| self.takes_any_bytes(id))
            }
            _ => (info.items()).is_none_or(|it| it.offset == 0 && self.takes_any_bytes(it.item)),
        }
    }

    /// Checks what a type adds to its parts.
    fn first_fault(self, info: &TypeInfo<'_>, column: Column, bytes: &[u8]) -> Option<Fault> {
        let mut values = column
            .offsets()
            .map(|start| (start, &bytes[start..start + info.size]));
        let over = |mut values: core::iter::Map<_, _>, highest: u64| {
            values.find_map(|(start, value): (usize, &[u8])| {
                let number = unsigned(value);
                (number > highest).then_some((start, number))
            })
        };
        match info.kind {
            Kind::Bool => over(values, 1).map(|(start, byte)| (start, Cause::Bool(byte))),
            Kind::Enum(variants) => {
                let count = variants.len();
                over(values, (count as u64).saturating_sub(1))
                    .map(|(start, index)| (start, Cause::Variant { index, count }))
            }
            Kind::OneOf(variants) => values.find_map(|(start, value)| {
                let (tag, rest) = value.split_at(info.align);
                let (index, count) = (unsigned(tag), variants.len());
                if index >= count as u64 {
                    return Some((start, Cause::Variant { index, count }));
                }
                let used = (variants[index as usize].payload).map_or(0, |id| self.get(id).size);
                (!is_zero(&rest[used..])).then_some((start, Cause::Unused))
            }),
            Kind::Flags(flags) => {
                let known = u64::MAX.unbounded_shr(64_usize.saturating_sub(flags.len()) as u32);
                over(values, known).map(|(start, bits)| (start, Cause::Flags(bits & !known)))
            }
            Kind::Str => values.find_map(|(start, value)| Some((start, text_fault(value)?))),
            Kind::Struct(fields) => {
                let ends = fields
                    .iter()
                    .map(|field| field.offset + self.get(field.type_id).size);
                let starts = fields.iter().map(|field| field.offset);
                let gaps = [0].into_iter().chain(ends).zip(starts.chain([info.size]));
                gaps.filter_map(|(from, to)| first_nonzero(column, from..to, bytes))
                    .min()
                    .map(|offset| (offset, Cause::Padding))
            }
            _ => {
                let items = info.items().filter(|items| items.offset > 0)?;
                let (item_size, capacity) = (self.get(items.item).size, items.capacity);
                values.find_map(|(start, value)| {
                    let (header, rest) = value.split_at(items.offset);
                    let length = unsigned(header);
                    let cause = match info.kind {
                        Kind::Opt { .. } if length > 1 => Cause::Tag(length),
                        _ if length > capacity as u64 => Cause::Length { length, capacity },
                        _ if !is_zero(&rest[length as usize * item_size..]) => Cause::Unused,
                        _ => return None,
                    };
                    Some((start, cause))
                })
            }
        }
    }
}

/// A byte offset, and what is wrong there.
type Fault = (usize, Cause);

fn text_fault(bytes: &[u8]) -> Option<Cause> {
    let length = bytes
        .iter()
        .position(|&byte| byte == 0)
        .unwrap_or(bytes.len());
    let (text, unused) = bytes.split_at(length);
    if str::from_utf8(text).is_err() {
        Some(Cause::Utf8)
    } else {
        (!is_zero(unused)).then_some(Cause::Unused)
    }
}

/// Where `gap` begins in the first value in which it is not all zero.
fn first_nonzero(column: Column, gap: Range<usize>, bytes: &[u8]) -> Option<usize> {
    if gap.is_empty() {
        return None;
    }
    column
        .shifted(gap.start)
        .offsets()
        .find(|&start| !is_zero(&bytes[start..start + gap.len()]))
}

/// Has no early exit, so that it vectorises.
#[inline]
fn is_zero(bytes: &[u8]) -> bool {
    bytes.iter().fold(0, |all, byte| all | byte) == 0
}

/// Bytes are not a value of their type. The message names the field and the cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InvalidBytes {
    type_name: String,
    path: String,
    cause: Cause,
}

impl InvalidBytes {
    /// The field at fault, such as `slots[2].count`. It is empty for the value as a whole.
    pub fn path(&self) -> &str {
        &self.path
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Cause {
    Size { found: usize, expected: usize },
    Bool(u64),
    Variant { index: u64, count: usize },
    Flags(u64),
    Tag(u64),
    Length { length: u64, capacity: usize },
    Utf8,
    Padding,
    Unused,
}

impl fmt::Display for InvalidBytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "invalid `{}`", self.type_name)?;
        if !self.path.is_empty() {
            write!(f, " at `{}`", self.path)?;
        }
        f.write_str(": ")?;
        match self.cause {
            Cause::Size { found, expected } => write!(f, "it takes {expected} bytes, not {found}"),
            Cause::Bool(byte) => write!(f, "a bool is 0 or 1, not {byte}"),
            Cause::Variant { index, count } => {
                write!(f, "there is no variant {index} in an enum of {count}")
            }
            Cause::Flags(bits) => write!(f, "bits {bits:#x} belong to no flag"),
            Cause::Tag(tag) => write!(f, "an Opt's tag is 0 or 1, not {tag}"),
            Cause::Length { length, capacity } => {
                write!(f, "a length of {length} is over the capacity of {capacity}")
            }
            Cause::Utf8 => f.write_str("the text is not UTF-8"),
            Cause::Padding => f.write_str("padding is not zero"),
            Cause::Unused => f.write_str("unused capacity is not zero"),
        }
    }
}

impl core::error::Error for InvalidBytes {}
