//! Runs cargo: on the benchmarks' own programs, and on projects in temporary folders.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

pub const BENCHMARKS_FOLDER: &str = env!("CARGO_MANIFEST_DIR");

/// The root of the MECS checkout.
pub fn repository() -> &'static Path {
    Path::new(BENCHMARKS_FOLDER)
        .parent()
        .expect("the benchmarks are inside the repository")
}

/// A cargo command without the flags, wrappers and caches that the environment may set.
pub fn cargo(folder: &Path, target: &Path) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command
        .current_dir(folder)
        .env("CARGO_TARGET_DIR", target)
        .env("CARGO_BUILD_BUILD_DIR", target);
    command.env("RUSTC_WRAPPER", "").env("RUSTFLAGS", "");
    command
        .env_remove("CARGO_ENCODED_RUSTFLAGS")
        .env_remove("CARGO_INCREMENTAL");
    command
}

/// Builds and runs one of the network rows' programs, and returns what it printed.
pub fn output_of(package: &str, arguments: &str) -> Result<String> {
    let folder = Path::new(BENCHMARKS_FOLDER);
    let target = std::env::var_os("CARGO_TARGET_DIR").map_or(folder.join("target"), Into::into);
    let output = cargo(folder, &target)
        .args([
            "run",
            "--quiet",
            "--profile",
            "network",
            "-p",
            package,
            "--",
        ])
        .args(arguments.split(' '))
        .stderr(Stdio::inherit())
        .output()
        .context("cannot run cargo")?;
    ensure!(
        output.status.success(),
        "`{package}` failed ({})",
        output.status
    );
    Ok(String::from_utf8(output.stdout)?)
}

/// A project that is deleted on drop, build output and all.
pub struct Project {
    folder: TempDir,
}

impl Project {
    /// Copies `source`, leaving out history, build output and the benchmarks.
    pub fn copy_of(source: &Path) -> Result<Self> {
        let folder =
            TempDir::with_prefix("mecs-benchmark-").context("cannot make a temporary folder")?;
        let is_wanted = |entry: &walkdir::DirEntry| {
            entry.depth() == 0
                || [".git", "benchmarks", "target"]
                    .iter()
                    .all(|&name| entry.file_name() != name)
        };
        let project = Self { folder };
        for entry in walkdir::WalkDir::new(source)
            .into_iter()
            .filter_entry(is_wanted)
        {
            let entry = entry?;
            if entry.file_type().is_file() {
                project.write(entry.path().strip_prefix(source)?, fs::read(entry.path())?)?;
            }
        }
        Ok(project)
    }

    /// Copies a folder of `projects/`, and gives it a manifest that ends in `dependencies`.
    ///
    /// It starts from the benchmarks' lock file, so it builds the same versions every time.
    pub fn from_template(name: &str, dependencies: &str) -> Result<Self> {
        let benchmarks = Path::new(BENCHMARKS_FOLDER);
        let project = Self::copy_of(&benchmarks.join("projects").join(name))?;
        let package = "[workspace]\n\n[package]\nname = \"game\"\nedition = \"2024\"\n";
        project.write("Cargo.toml", format!("{package}\n{dependencies}"))?;
        project.write("Cargo.lock", fs::read(benchmarks.join("Cargo.lock"))?)?;
        Ok(project)
    }

    pub fn path(&self, file: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(file)
    }

    pub fn write(&self, file: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> Result<()> {
        let path = self.path(file);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(&path, contents).with_context(|| format!("cannot write {}", path.display()))
    }

    /// Runs cargo here.
    pub fn cargo(&self, arguments: &[&str]) -> Result<Run> {
        let start = Instant::now();
        let output = cargo(self.folder.path(), &self.path("target"))
            .args(arguments)
            .output();
        let seconds = start.elapsed().as_secs_f64();
        let output = output.context("cannot run cargo")?;
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        ensure!(
            output.status.success(),
            "`cargo {}` failed:\n{stderr}",
            arguments.join(" ")
        );
        Ok(Run {
            seconds,
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        })
    }
}

/// A cargo command that succeeded.
pub struct Run {
    pub seconds: f64,
    pub stdout: String,
}
