//! Times MECS beside other entity component systems, and holds it to its targets.
//!
//! [`rows`] lists the benchmarks; a new one is an entry there and a function in each contender's
//! crate. [`timing`] and [`allocator`] measure them, [`builds`] times the compiler, and [`report`]
//! judges and prints.

mod allocator;
mod builds;
mod chart;
mod cpu_level;
mod options;
mod project;
mod report;
mod row;
mod rows;
mod timing;

use std::io::{self, Write, stdout};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};

use crate::cpu_level::CpuLevel;
use crate::options::{Options, USAGE};
use crate::report::{Outcome, Report};
use crate::row::{Method, Row};

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.downcast_ref().is_some_and(is_closed_pipe) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn is_closed_pipe(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::BrokenPipe
}

fn run() -> Result<()> {
    let options = Options::parse(std::env::args_os().skip(1))?;
    if options.help {
        return Ok(write!(stdout(), "{USAGE}")?);
    }
    let rows = options::select(rows::all(), &options.filters)?;
    if options.list {
        return Ok(rows
            .iter()
            .try_for_each(|row| writeln!(stdout(), "{:<24}{}", row.name, row.title))?);
    }
    ensure!(
        !cfg!(debug_assertions),
        "a debug build's timings mean nothing; add `--release`"
    );
    match &options.alone {
        Some(contender) => run_alone(rows, contender, &options),
        None => run_rows(rows, &options),
    }
}

fn run_rows(rows: Vec<Row>, options: &Options) -> Result<()> {
    if !options.json {
        write!(stdout(), "{}", report::PREAMBLE)?;
    }
    let mut reports = Vec::new();
    for row in rows {
        let outcome = measure(&row, options).unwrap_or_else(|error| Outcome::Failed {
            reason: format!("{error:#}"),
        });
        let report = Report {
            name: row.name,
            title: row.title,
            outcome,
        };
        if !options.json {
            writeln!(stdout(), "{report}")?;
        }
        reports.push(report);
    }
    if options.json {
        writeln!(stdout(), "{}", serde_json::to_string_pretty(&reports)?)?;
    } else {
        writeln!(stdout(), "{}", report::summary(&reports))?;
    }
    if let Some(path) = &options.chart {
        let context = || format!("cannot write {}", path.display());
        std::fs::write(path, chart::draw(&reports)).with_context(context)?;
    }
    let failed = reports
        .iter()
        .filter(|report| matches!(report.outcome, Outcome::Failed { .. }));
    let failed: Vec<_> = failed.map(|report| report.name.as_str()).collect();
    ensure!(
        failed.is_empty(),
        "these rows could not be measured: {}",
        failed.join(", ")
    );
    Ok(())
}

fn measure(row: &Row, options: &Options) -> Result<Outcome> {
    let (unit, readings) = match &row.method {
        Method::Skipped(reason) => {
            return Ok(Outcome::Skipped {
                reason: reason.clone(),
            });
        }
        Method::Timed(timed) if !timed.cpu_level.is_this_build() => {
            return cpu_level::measure_elsewhere(timed.cpu_level, &row.name, options.seconds);
        }
        Method::Timed(timed) => (timed.unit, timing::race(timed, options.seconds)?),
        Method::Measured { unit, measure } => (*unit, measure()?),
    };
    Outcome::judge(unit, readings, &row.targets)
}

fn run_alone(rows: Vec<Row>, name: &str, options: &Options) -> Result<()> {
    let [row] = rows.as_slice() else {
        bail!(
            "`--alone` needs the name of one row, and {} match; `--list` shows them",
            rows.len()
        );
    };
    let timed = match &row.method {
        Method::Timed(timed) => timed,
        Method::Skipped(reason) => bail!("`{}` is skipped: {reason}", row.name),
        Method::Measured { .. } => bail!("`{}` is not a timed loop", row.name),
    };
    let contender = timed
        .contenders
        .iter()
        .find(|contender| contender.name == name)
        .with_context(|| {
            let names: Vec<_> = timed
                .contenders
                .iter()
                .map(|contender| format!("`{}`", contender.name))
                .collect();
            format!(
                "`{}` has no contender `{name}`, only {}",
                row.name,
                names.join(", ")
            )
        })?;
    if timed.cpu_level == CpuLevel::V3 && !timed.cpu_level.is_this_build() {
        return cpu_level::run_alone_elsewhere(&row.name, name, options.seconds);
    }
    let mean = timing::alone(timed, contender, options.seconds);
    Ok(writeln!(stdout(), "{name}: {mean:.3} {}", timed.unit)?)
}
