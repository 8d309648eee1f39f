//! Rows that need everyone compiled for x86-64-v3 run in a second build of this program.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::project::{BENCHMARKS_FOLDER, cargo};
use crate::report::{Outcome, Report};

/// The instructions that a row's contenders are compiled for.
#[derive(Clone, Copy, PartialEq)]
pub enum CpuLevel {
    /// The target's defaults.
    Baseline,
    V3,
}

impl CpuLevel {
    pub fn is_this_build(self) -> bool {
        match self {
            Self::Baseline => !cfg!(target_feature = "avx"),
            Self::V3 => cfg!(all(
                target_feature = "avx2",
                not(target_feature = "avx512f")
            )),
        }
    }
}

/// Measures a row whose level is not this build's.
pub fn measure_elsewhere(level: CpuLevel, row: &str, seconds: Duration) -> Result<Outcome> {
    let skipped = |reason: &str| {
        Ok(Outcome::Skipped {
            reason: reason.into(),
        })
    };
    if level == CpuLevel::Baseline {
        return skipped(
            "it needs default flags, and this build sets `target-cpu` or `target-feature`",
        );
    }
    if !cpu_has_v3() {
        return skipped(NO_V3);
    }
    let output = v3_build(row, seconds)?
        .arg("--json")
        .stderr(Stdio::inherit())
        .output()
        .context("cannot run cargo")?;
    let [report]: [Report; 1] = serde_json::from_slice(&output.stdout)
        .with_context(|| format!("the x86-64-v3 build gave no result ({})", output.status))?;
    Ok(report.outcome)
}

/// Runs one contender of an x86-64-v3 row.
pub fn run_alone_elsewhere(row: &str, contender: &str, seconds: Duration) -> Result<()> {
    ensure!(cpu_has_v3(), NO_V3);
    let status = v3_build(row, seconds)?
        .args(["--alone", contender])
        .status()
        .context("cannot run cargo")?;
    ensure!(status.success(), "the x86-64-v3 build failed ({status})");
    Ok(())
}

const NO_V3: &str = "this CPU cannot run x86-64-v3 code";
/// Set for the second build's run, which must never start a third.
const NESTED: &str = "MECS_BENCHMARKS_NESTED";

fn v3_build(row: &str, seconds: Duration) -> Result<Command> {
    ensure!(
        std::env::var_os(NESTED).is_none(),
        "`target-cpu=x86-64-v3` did not reach the compiler"
    );
    let folder = Path::new(BENCHMARKS_FOLDER);
    let target = folder.join("target/x86-64-v3");
    if !target.exists() {
        eprintln!("Building every contender for x86-64-v3. The first time takes minutes.");
    }
    let mut command = cargo(folder, &target);
    command
        .args([
            "run",
            "--quiet",
            "--release",
            "--no-default-features",
            "--",
            row,
            "--seconds",
        ])
        .arg(seconds.as_secs_f64().to_string())
        .env("RUSTFLAGS", "-C target-cpu=x86-64-v3")
        .env(NESTED, "1");
    Ok(command)
}

#[cfg(target_arch = "x86_64")]
fn cpu_has_v3() -> bool {
    macro_rules! all_detected {
        ($($feature:tt),*) => { $(is_x86_feature_detected!($feature))&&* };
    }
    all_detected!(
        "avx2", "bmi1", "bmi2", "f16c", "fma", "lzcnt", "movbe", "xsave"
    )
}

#[cfg(not(target_arch = "x86_64"))]
fn cpu_has_v3() -> bool {
    false
}
