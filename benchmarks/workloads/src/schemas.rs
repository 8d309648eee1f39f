//! The text of schemas too wide to keep by hand.

/// Declares `count` components that nothing uses, `Unused0` and up.
pub fn unused_components(count: usize) -> String {
    (0..count)
        .map(|n| {
            format!("[component.Unused{n}]\nfields = {{ amount = \"f32\", count = \"u32\", place = \"Vec3\" }}\n\n")
        })
        .collect()
}

/// Declares `count` systems, `Watch0` and up, each with its own query and component.
///
/// `WatchN` reads `Position`, which the caller declares, and writes `MirrorN`.
pub fn watchers(count: usize) -> String {
    (0..count)
        .map(|n| {
            format!(
                "[component.Mirror{n}]\nfields = {{ x = \"f32\" }}\n\n\
                 [query.Mirrored{n}]\nfetch = [\"Position\", \"Mirror{n}\"]\n\n\
                 [system.Watch{n}]\neach = \"Mirrored{n}\"\nwrites = [\"Mirror{n}\"]\n\n"
            )
        })
        .collect()
}
