//! What saves, bundles and replays share: a header, then frames with chained checksums.
//!
//! Each checksum is seeded with the one before, so a frame that is missing, repeated or moved fails
//! like one that is damaged. A frame's length is stored twice, which tells a cut from damage.

use super::LoadError;
use super::cursor::Cursor;
use twox_hash::XxHash3_64;

/// The newest format that this version reads. A file is written in the oldest that can hold it.
pub(crate) const FORMAT: u32 = 2;

const HEADER_BYTES: usize = 16;
/// A tag, a length and its complement.
const PREFIX_BYTES: usize = 9;
pub(crate) const CHECKSUM_BYTES: usize = 8;
pub(crate) const FRAME_OVERHEAD_BYTES: usize = PREFIX_BYTES + CHECKSUM_BYTES;

/// The last frame of a whole file.
pub(crate) const END: u8 = b'E';

/// What a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileKind {
    /// A world.
    Save,
    /// Packed content.
    Bundle,
    /// A recording.
    Replay,
}

impl FileKind {
    /// The kind of file that starts with these bytes, of which 8 are enough.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        [Self::Save, Self::Bundle, Self::Replay]
            .into_iter()
            .find(|kind| bytes.starts_with(kind.magic()))
    }

    /// The first byte is not text, and the last two show a conversion of line ends.
    fn magic(self) -> &'static [u8; 8] {
        match self {
            Self::Save => b"\x89MECSS\r\n",
            Self::Bundle => b"\x89MECSB\r\n",
            Self::Replay => b"\x89MECSR\r\n",
        }
    }
}

impl std::fmt::Display for FileKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Save => "save",
            Self::Bundle => "content bundle",
            Self::Replay => "replay",
        })
    }
}

pub(crate) struct FrameWriter {
    /// Whole frames. They may be taken away between frames.
    pub(crate) bytes: Vec<u8>,
    checksum: u64,
}

impl FrameWriter {
    /// Starts a file of format 1 in `bytes`, whose capacity it keeps.
    pub(crate) fn new(kind: FileKind, bytes: Vec<u8>) -> Self {
        Self::of_format(kind, 1, bytes)
    }

    pub(crate) fn of_format(kind: FileKind, format: u32, mut bytes: Vec<u8>) -> Self {
        bytes.clear();
        bytes.extend_from_slice(kind.magic());
        bytes.put_u32(format);
        let checksum = XxHash3_64::oneshot(&bytes);
        bytes.put_u32(checksum as u32);
        Self { bytes, checksum }
    }

    /// Adds a frame of what `fill` appends, which is less than 4 GiB.
    #[inline]
    pub(crate) fn frame(&mut self, tag: u8, fill: impl FnOnce(&mut Vec<u8>)) {
        let start = self.bytes.len();
        self.bytes.extend_from_slice(&[tag; PREFIX_BYTES]);
        fill(&mut self.bytes);
        self.seal(start);
    }

    fn seal(&mut self, start: usize) {
        let frame = &mut self.bytes[start..];
        let length = u32::try_from(frame.len() - PREFIX_BYTES).expect("writers split long data");
        frame[1..5].copy_from_slice(&length.to_le_bytes());
        frame[5..9].copy_from_slice(&(!length).to_le_bytes());
        self.checksum = XxHash3_64::oneshot_with_seed(self.checksum, frame);
        self.bytes.put_u64(self.checksum);
    }

    pub(crate) fn finish(mut self) -> Vec<u8> {
        self.frame(END, |_| {});
        self.bytes
    }
}

/// Appends the numbers and text that a [`Cursor`] reads.
pub(crate) trait Put {
    fn put_u32(&mut self, number: u32);
    fn put_u64(&mut self, number: u64);
    /// A count, size or position.
    fn put_size(&mut self, size: usize);
    /// The same in unsigned LEB128.
    fn put_varint(&mut self, size: usize);
    fn put_text(&mut self, text: &str);
}

impl Put for Vec<u8> {
    fn put_u32(&mut self, number: u32) {
        self.extend_from_slice(&number.to_le_bytes());
    }

    fn put_u64(&mut self, number: u64) {
        self.extend_from_slice(&number.to_le_bytes());
    }

    fn put_size(&mut self, size: usize) {
        self.put_u32(u32::try_from(size).expect("no count in a world reaches 2^32"));
    }

    fn put_varint(&mut self, mut size: usize) {
        while size >= 0x80 {
            self.push(size as u8 | 0x80);
            size >>= 7;
        }
        self.push(size as u8);
    }

    fn put_text(&mut self, text: &str) {
        self.put_size(text.len());
        self.extend_from_slice(text.as_bytes());
    }
}

#[derive(Clone)]
pub(crate) struct FrameReader<'a> {
    file: &'a [u8],
    /// Where the next frame starts, and the checksum before it.
    offset: usize,
    checksum: u64,
}

impl<'a> FrameReader<'a> {
    pub(crate) fn new(expected: FileKind, file: &'a [u8]) -> Result<Self, LoadError> {
        let found = FileKind::of(file);
        if found != Some(expected) && !expected.magic().starts_with(file) {
            return Err(LoadError::WrongKind { expected, found });
        }
        let header = file.get(..HEADER_BYTES).ok_or(LoadError::Cut)?;
        let mut fields = Cursor::new(&header[8..], 8);
        let (format, check) = (fields.u32()?, fields.u32()?);
        let checksum = XxHash3_64::oneshot(&header[..12]);
        if check != checksum as u32 || format == 0 {
            return Err(LoadError::corrupt(8, "the header is damaged"));
        }
        if format > FORMAT {
            return Err(LoadError::Newer { format });
        }
        let offset = HEADER_BYTES;
        Ok(Self {
            file,
            offset,
            checksum,
        })
    }

    /// Goes on at another frame. The checksum that seeds it is in the bytes just before.
    pub(crate) fn skip_to(&mut self, offset: usize) {
        let before = self.file[..offset].last_chunk();
        self.checksum = u64::from_le_bytes(*before.expect("a frame comes before"));
        self.offset = offset;
    }

    pub(crate) fn bytes_left(&self) -> usize {
        self.file.len() - self.offset
    }

    /// The tag of the next frame, which has yet to be checked.
    pub(crate) fn peek(&self) -> Option<u8> {
        self.file.get(self.offset).copied()
    }

    /// The next frame's tag and payload.
    pub(crate) fn next(&mut self) -> Result<(u8, Cursor<'a>), LoadError> {
        let start = self.offset;
        let mut rest = Cursor::new(&self.file[start..], start);
        if rest.len() < PREFIX_BYTES {
            return Err(LoadError::Cut);
        }
        let (tag, length, complement) = (rest.u8()?, rest.u32()?, rest.u32()?);
        if length != !complement {
            return Err(LoadError::corrupt(start, "a frame's length is damaged"));
        }
        if (rest.len() as u64) < u64::from(length) + CHECKSUM_BYTES as u64 {
            return Err(LoadError::Cut);
        }
        let payload = rest.bytes(length as usize)?;
        let end = start + PREFIX_BYTES + payload.len();
        prefetch(&self.file[start..end]);
        let checksum = XxHash3_64::oneshot_with_seed(self.checksum, &self.file[start..end]);
        if checksum != rest.u64()? {
            return Err(LoadError::corrupt(start, "a frame fails its checksum"));
        }
        (self.offset, self.checksum) = (end + CHECKSUM_BYTES, checksum);
        Ok((tag, Cursor::new(payload, start + PREFIX_BYTES)))
    }

    /// Whether a power cut explains why the next frame fails. A file can reach its new length
    /// before its data reaches the disk, and what was never written then reads as zeros: everything
    /// from some byte on, or the rest of any sector. A finished file was synced, and has no such holes.
    pub(crate) fn is_torn(&self) -> bool {
        const SECTOR_BYTES: usize = 512;
        const LAST_PREFIX: [u8; PREFIX_BYTES] = [END, 0, 0, 0, 0, 255, 255, 255, 255];
        let rest = &self.file[self.offset..];
        let zeros = rest.iter().rev().take_while(|&&byte| byte == 0).count();
        let written = &rest[..rest.len() - zeros];
        let mut prefix = Cursor::new(written, self.offset);
        let (Ok(_), Ok(length), Ok(complement)) = (prefix.u8(), prefix.u32(), prefix.u32()) else {
            return true;
        };
        let frame_bytes = match length == !complement {
            true => (length as usize).saturating_add(FRAME_OVERHEAD_BYTES),
            false => PREFIX_BYTES,
        };
        let last_frame = rest
            .len()
            .checked_sub(FRAME_OVERHEAD_BYTES)
            .map(|at| &rest[at..]);
        let is_finished = last_frame.is_some_and(|frame| frame.starts_with(&LAST_PREFIX));
        let (head, tail) =
            written.split_at(written.len().min(SECTOR_BYTES - self.offset % SECTOR_BYTES));
        let sectors = frame_bytes
            .saturating_sub(head.len())
            .div_ceil(SECTOR_BYTES);
        let mut pieces = [head]
            .into_iter()
            .chain(tail.chunks(SECTOR_BYTES).take(sectors));
        frame_bytes > written.len()
            || !is_finished && pieces.any(|it| it.iter().all(|&byte| byte == 0))
    }

    /// The next frame, if it has this tag.
    pub(crate) fn take(&mut self, tag: u8) -> Result<Option<Cursor<'a>>, LoadError> {
        if self.peek() != Some(tag) {
            return Ok(None);
        }
        Ok(Some(self.next()?.1))
    }

    pub(crate) fn expect(&mut self, tag: u8) -> Result<Cursor<'a>, LoadError> {
        match self.next()? {
            (found, payload) if found == tag => Ok(payload),
            (found, payload) => Err(payload.corrupt(format_args!(
                "frame {:?} stands where frame {:?} belongs",
                char::from(found),
                char::from(tag)
            ))),
        }
    }

    /// Reads the last frame.
    pub(crate) fn finish(&mut self) -> Result<(), LoadError> {
        self.expect(END)?.finish()?;
        if self.peek().is_some() {
            let offset = self.offset;
            return Err(LoadError::corrupt(offset, "bytes follow the last frame"));
        }
        Ok(())
    }
}

/// Asks for the start of a frame all at once. The checksum alone would wait for it line by line.
#[inline]
fn prefetch(frame: &[u8]) {
    const LINE_BYTES: usize = 64;
    const LINES_MAX: usize = 256;
    for line in frame.iter().step_by(LINE_BYTES).take(LINES_MAX) {
        crate::cpu::prefetch(line);
    }
}
