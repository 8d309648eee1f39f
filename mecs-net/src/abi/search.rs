//! Searching an index.

use super::memory;
use super::numbers::{Numbers, Role};
use super::request::Bytes;
use super::status::Failure;
use mecs_runtime::delta::{IndexSearch, Reader};
use mecs_runtime::reflect::{IndexId, Term};

/// The arguments of [`search`](super::search).
///
/// The fingerprint does not cover indexes. So this names one, and says which field the caller takes it to be of.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Search {
    /// The index's name in the schema.
    pub index: Bytes,
    /// The number of its component.
    pub number: u32,
    /// Where its field is in that component.
    pub offset: u32,
    /// For a key index, 0 is `get` and 1 `descendants`. For a grid, 2 is `within`, 3 `nearest`,
    /// 4 `within_box` and 5 `cast`.
    pub method: u32,
    /// An `f32`, an `i32` or a `Fixed`, as the grid's axes are.
    pub radius: [u8; 4],
    /// The key, or the first point.
    pub first: Bytes,
    /// The second point, if the method takes one.
    pub second: Bytes,
}

impl Search {
    /// Appends what it finds. It has the ABI's contract.
    #[inline] // So that only a crate which exports the ABI compiles every kind of search.
    pub(super) unsafe fn run(
        self,
        world: Reader<'_>,
        numbers: &Numbers,
        out: &mut Vec<u8>,
    ) -> Result<(), Failure> {
        // SAFETY: by the contract.
        let read = |bytes: Bytes, name| unsafe { memory::read(bytes.start, bytes.length, name) };
        let name = String::from_utf8_lossy(read(self.index, "index")?);
        let (first, second) = (read(self.first, "first")?, read(self.second, "second")?);
        let search = match self.method {
            0 => IndexSearch::Get(first),
            1 => IndexSearch::Descendants(first),
            2 => IndexSearch::Within(first, self.radius),
            3 => IndexSearch::Nearest(first, self.radius),
            4 => IndexSearch::WithinBox(first, second),
            5 => IndexSearch::Cast(first, second, self.radius),
            other => return Err(Failure::invalid(format!("there is no search {other}"))),
        };
        let found = world.search(self.find(&name, numbers)?, search, |entity, distance| {
            out.extend(entity.to_bits().to_le_bytes());
            out.extend(distance.into_iter().flat_map(f32::to_le_bytes));
        });
        found.ok_or_else(|| {
            Failure::invalid(format!(
                "the index {name:?} has no such search, or its arguments have another size"
            ))
        })
    }

    fn find(&self, name: &str, numbers: &Numbers) -> Result<IndexId, Failure> {
        let (info, role) = (numbers.info, numbers.role(self.number)?);
        let found = info.indexes().find(|(_, index)| {
            (index.name, index.offset) == (name, self.offset)
                && matches!(role, Role::Component(id) if id == index.component)
        });
        let (id, index) = found.ok_or_else(|| {
            Failure::invalid(format!(
                "the library has no index {name:?} of that field: build both from one schema"
            ))
        })?;
        let terms = index.query.map_or(&[][..], |query| info[query].terms);
        let is_missing =
            |term: &&Term| !matches!(term, Term::Optional(_)) && !info[term.component()].replicate;
        match terms.iter().find(is_missing) {
            None => Ok(id),
            Some(term) => Err(Failure::invalid(format!(
                "the index {name:?} depends on `{}`, which is not replicated",
                info[term.component()].name
            ))),
        }
    }
}
