//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use lexopt::prelude::*;

use crate::row::Row;

pub const USAGE: &str = "\
Usage: cargo run --release --manifest-path benchmarks/Cargo.toml -- [OPTIONS] [NAME]...

  NAME               Run the row of this name, or else the rows whose names contain it
  --list             List the rows instead of running them
  --json             Print the results as JSON
  --chart FILE       Also draw them, as SVG
  --seconds N        Time each row for about N seconds [default: 1.5]
  --alone CONTENDER  Run one contender of one row and nothing else, for a profiler

Cargo's `--no-default-features` skips the wide schemas, which are slow to compile.
The exit status is 1 if contenders disagree or a build fails. A missed target leaves it 0.
";

pub struct Options {
    pub filters: Vec<String>,
    pub help: bool,
    pub list: bool,
    pub json: bool,
    pub chart: Option<PathBuf>,
    pub seconds: Duration,
    pub alone: Option<String>,
}

impl Options {
    pub fn parse(arguments: impl Iterator<Item = OsString>) -> Result<Self> {
        let mut options = Self {
            filters: Vec::new(),
            help: false,
            list: false,
            json: false,
            chart: None,
            seconds: Duration::from_millis(1500),
            alone: None,
        };
        let mut parser = lexopt::Parser::from_args(arguments);
        while let Some(argument) = parser.next()? {
            match argument {
                Short('h') | Long("help") => options.help = true,
                Long("list") => options.list = true,
                Long("json") => options.json = true,
                Long("chart") => options.chart = Some(parser.value()?.into()),
                Long("seconds") => {
                    let seconds = parser
                        .value()?
                        .parse()
                        .ok()
                        .and_then(|s| Duration::try_from_secs_f64(s).ok());
                    options.seconds =
                        seconds.context("`--seconds` takes a number that is not negative")?;
                }
                Long("alone") => options.alone = Some(parser.value()?.string()?),
                Value(filter) => options.filters.push(filter.string()?),
                _ => anyhow::bail!("{}; `--help` lists the options", argument.unexpected()),
            }
        }
        ensure!(
            !(options.json && (options.list || options.alone.is_some())),
            "`--json` prints results, so it cannot go with `--list` or `--alone`"
        );
        Ok(options)
    }
}

/// Keeps the rows that any filter picks, or all rows if there is no filter.
pub fn select(mut rows: Vec<Row>, filters: &[String]) -> Result<Vec<Row>> {
    let mut picked = Vec::new();
    for filter in filters {
        let names = rows.iter().map(|row| &row.name);
        if names.clone().any(|name| name == filter) {
            picked.push(filter.clone());
        } else {
            let before = picked.len();
            picked.extend(names.filter(|name| name.contains(filter)).cloned());
            ensure!(
                picked.len() > before,
                "no row's name contains {filter:?}; `--list` shows them"
            );
        }
    }
    rows.retain(|row| filters.is_empty() || picked.contains(&row.name));
    Ok(rows)
}
