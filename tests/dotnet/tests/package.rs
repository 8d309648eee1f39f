//! The files of the Unity package. Unity cannot write to one that it has fetched from a git URL, and
//! ignores each file and folder there that has no `.meta`.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

/// What Unity imports, which is all but names that start with `.` or end with `~`.
fn imported(folder: &Path, found: &mut BTreeSet<PathBuf>) {
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if !name.starts_with('.') && !name.ends_with('~') {
            found.insert(entry.path());
            if entry.path().is_dir() {
                imported(&entry.path(), found);
            }
        }
    }
}

#[test]
fn each_file_and_folder_has_a_meta_file_with_a_guid_of_its_own() {
    let package = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../unity");
    let (mut paths, mut guids) = (BTreeSet::new(), HashSet::new());
    imported(&package, &mut paths);
    assert!(paths.contains(&package.join("Runtime/Client.cs")));
    for path in &paths {
        if path.extension().is_some_and(|it| it == "meta") {
            let asset = path.with_extension("");
            assert!(paths.contains(&asset), "delete {path:?}: its file is gone");
            continue;
        }
        let meta = fs::read_to_string(path.with_added_extension("meta")).unwrap_or_else(|_| {
            panic!("{path:?} has no `.meta`: copy a neighbour's, and give it a new `guid`")
        });
        let guid = meta.strip_prefix("fileFormatVersion: 2\nguid: ");
        let guid = guid.and_then(|rest| hex::decode(rest.lines().next()?).ok());
        let is_sound = guid.is_some_and(|guid| guid.len() == 16 && guids.insert(guid));
        assert!(
            is_sound,
            "{path:?} needs 32 hex digits of its own as `guid`"
        );
        let is_folder = meta.contains("\nfolderAsset: yes\n");
        assert_eq!(is_folder, path.is_dir(), "{path:?}");
    }
}
