//! Matches a file's names with today's.

use std::collections::BTreeMap;

/// For each old name, the position of the new entry that takes it over. An entry takes one at most:
/// its own name, or else the first of its former names that the file has.
pub(super) fn pair_names<'a>(
    old: impl Iterator<Item = &'a str>,
    new: impl Iterator<Item = (&'a str, &'a [&'a str])>,
) -> Vec<Option<usize>> {
    let mut unclaimed: BTreeMap<&str, usize> = old.zip(0..).collect();
    let mut pairs = vec![None; unclaimed.len()];
    let mut renamed = Vec::new();
    for (position, (name, former_names)) in new.enumerate() {
        match unclaimed.remove(name) {
            Some(old) => pairs[old] = Some(position),
            None => renamed.push((position, former_names)),
        }
    }
    for (position, former_names) in renamed {
        if let Some(old) = former_names.iter().find_map(|name| unclaimed.remove(name)) {
            pairs[old] = Some(position);
        }
    }
    pairs
}
