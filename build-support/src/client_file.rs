//! The C# or TypeScript output, which lies among the user's own files.

use std::path::Path;
use std::{fs, io};

use mecs_codegen::{Diagnostic, Source};

use crate::outputs::unwritable;

/// Leaves an equal file alone, since Unity and a page reload their scripts after every write.
/// All that MECS generates starts with `mark`, and `option` is the builder's method for the file.
pub(crate) fn write(path: &Path, code: &str, mark: &str, option: &str) -> Result<(), Diagnostic> {
    let earlier = match fs::read(path) {
        Ok(bytes) => Source::from_bytes(path.display().to_string(), &bytes)?,
        Err(error) if error.kind() == io::ErrorKind::NotFound => Source::new("", ""),
        Err(error) => return Err(unwritable(path, &error)),
    };
    let earlier = earlier.text();
    if earlier == code {
        return Ok(());
    }
    if !earlier.is_empty() && !earlier.starts_with(mark) {
        let message = format!("`{}` is a file that MECS did not write", path.display());
        let help = format!("move it, or give `{option}` another path");
        return Err(Diagnostic::error(message).with_help(help));
    }
    (path.parent().map_or(Ok(()), fs::create_dir_all))
        .and_then(|()| fs::write(path, code))
        .map_err(|error| unwritable(path, &error))?;
    // If this fails, the only cost is one more run of the script.
    let _ = date_to_start_of_script(path);
    Ok(())
}

/// Cargo watches the file. If it were newer than the script's start, the script would run again.
fn date_to_start_of_script(path: &Path) -> io::Result<()> {
    let out_dir = std::env::var_os("OUT_DIR").unwrap_or_default();
    let stamp = Path::new(&out_dir).with_file_name("invoked.timestamp");
    let start = fs::metadata(stamp)?.modified()?;
    fs::File::options()
        .write(true)
        .open(path)?
        .set_modified(start)
}
