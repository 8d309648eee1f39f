//! Judges readings against targets, and prints them.

use std::fmt;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::row::{Baseline, Bound, Role, Target};

pub const PREAMBLE: &str = "\
A time is the lower quartile of interleaved rounds; +N% says how far above it the median lies.
Limits and asides do not count as peers. A row fails unless its contenders' results are equal.

";

/// The result of one row.
#[derive(Serialize, Deserialize)]
pub struct Report {
    pub name: String,
    pub title: String,
    #[serde(flatten)]
    pub outcome: Outcome,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum Outcome {
    Measured {
        unit: String,
        readings: Vec<Reading>,
        verdicts: Vec<Verdict>,
    },
    Skipped {
        reason: String,
    },
    Failed {
        reason: String,
    },
}

impl Outcome {
    pub fn judge(unit: &str, readings: Vec<Reading>, targets: &[Target]) -> Result<Self> {
        let verdicts = targets
            .iter()
            .map(|target| Verdict::new(target, &readings))
            .collect::<Result<_>>()?;
        Ok(Self::Measured {
            unit: unit.into(),
            readings,
            verdicts,
        })
    }
}

/// One contender's figure. Lower is better.
#[derive(Debug, Serialize, Deserialize)]
pub struct Reading {
    pub name: String,
    pub role: Role,
    pub value: f64,
    pub samples: usize,
    pub median: f64,
    /// Unlike `value`, it includes costs that fall on few of the samples.
    pub mean: f64,
}

impl Reading {
    pub fn single(name: &str, role: Role, value: f64) -> Self {
        Self {
            name: name.into(),
            role,
            value,
            samples: 1,
            median: value,
            mean: value,
        }
    }

    /// Reads the lower quartile, because whatever else a machine does can only add time.
    pub fn sampled(name: &str, role: Role, mut samples: Vec<f64>) -> Self {
        samples.sort_by(f64::total_cmp);
        let count = samples.len();
        Self {
            samples: count,
            median: samples[count / 2],
            mean: samples.iter().sum::<f64>() / count as f64,
            ..Self::single(name, role, samples[count / 4])
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Verdict {
    subject: String,
    baseline: Option<String>,
    /// The subject's reading, over the baseline's if there is one.
    value: f64,
    target: Bound,
    met: Option<bool>,
}

impl Verdict {
    fn new(target: &Target, readings: &[Reading]) -> Result<Self> {
        let lowest = |counts: &dyn Fn(&Reading) -> bool| {
            let candidates = readings.iter().filter(|reading| counts(reading));
            candidates
                .min_by(|a, b| a.value.total_cmp(&b.value))
                .context("a target names no contender")
        };
        let subject = lowest(&|reading| reading.name == target.subject)?;
        let baseline = match target.baseline {
            Baseline::FastestPeer => Some(lowest(&|reading| reading.role == Role::Peer)?),
            Baseline::Named(name) => Some(lowest(&|reading| {
                reading.name == name || reading.name.split('/').next() == Some(name)
            })?),
            Baseline::Absolute => None,
        };
        let value = subject.value / baseline.map_or(1.0, |baseline| baseline.value);
        let met = match target.bound {
            Bound::AtMost(limit) => Some(value <= limit),
            Bound::Below(limit) => Some(value < limit),
            Bound::None => None,
        };
        let baseline = baseline.map(|baseline| baseline.name.clone());
        Ok(Self {
            subject: subject.name.clone(),
            baseline,
            value,
            target: target.bound,
            met,
        })
    }
}

/// Every target on a line of its own, then a count.
pub fn summary(reports: &[Report]) -> String {
    let mut text = String::new();
    let mut results = Vec::new();
    for Report { name, outcome, .. } in reports {
        match outcome {
            Outcome::Measured { verdicts, .. } => {
                text.extend(
                    verdicts
                        .iter()
                        .map(|verdict| format!("{name:<24}{verdict}\n")),
                );
                results.extend(verdicts.iter().filter_map(|verdict| verdict.met));
            }
            Outcome::Skipped { .. } => text += &format!("{name:<24}skipped\n"),
            Outcome::Failed { .. } => text += &format!("{name:<24}FAILED\n"),
        }
    }
    let met = results.iter().filter(|&&met| met).count();
    format!("{text}\n{met} of {} measured targets met", results.len())
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{}: {}", self.name, self.title)?;
        match &self.outcome {
            Outcome::Skipped { reason } => writeln!(f, "  skipped: {reason}"),
            Outcome::Failed { reason } => writeln!(f, "  FAILED: {reason}"),
            Outcome::Measured {
                unit,
                readings,
                verdicts,
            } => {
                for reading in readings {
                    write!(
                        f,
                        "  {:<32}{:>9} {unit}",
                        reading.name,
                        figure(reading.value)
                    )?;
                    if reading.samples > 1 {
                        write!(
                            f,
                            " {:+.0}%",
                            (reading.median / reading.value - 1.0) * 100.0
                        )?;
                    }
                    match reading.role {
                        Role::Aside => writeln!(f, " (aside)")?,
                        Role::Limit => writeln!(f, " (limit)")?,
                        Role::Mecs | Role::Peer => writeln!(f)?,
                    }
                }
                verdicts
                    .iter()
                    .try_for_each(|verdict| writeln!(f, "  {verdict}"))
            }
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let result = self
            .met
            .map_or("", |met| if met { "met" } else { "MISSED" });
        let target = match self.target {
            Bound::AtMost(limit) => format!("≤ {limit}"),
            Bound::Below(limit) => format!("< {limit}"),
            Bound::None => "no target".into(),
        };
        write!(
            f,
            "{result:<7}{:>9} {target:<10} {}",
            figure(self.value),
            self.subject
        )?;
        self.baseline
            .iter()
            .try_for_each(|baseline| write!(f, " ÷ {baseline}"))
    }
}

/// Prints at least three significant digits.
fn figure(value: f64) -> String {
    if value == 0.0 {
        return "0".into();
    }
    let decimals = (2.0 - value.log10().floor()).clamp(0.0, 7.0) as usize;
    format!("{value:.decimals$}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(bound: Bound, baseline: Baseline) -> (f64, Option<bool>) {
        let readings = [
            Reading::single("mecs", Role::Mecs, 2.0),
            Reading::single("hecs/slow", Role::Peer, 16.0),
            Reading::single("hecs/fast", Role::Peer, 8.0),
            Reading::single("gecs", Role::Peer, 4.0),
            Reading::single("gecs/marker", Role::Aside, 1.0),
            Reading::single("vectors", Role::Limit, 0.5),
        ];
        let verdict = Verdict::new(
            &Target {
                subject: "mecs",
                bound,
                baseline,
            },
            &readings,
        )
        .unwrap();
        (verdict.value, verdict.met)
    }

    #[test]
    fn the_fastest_peer_is_neither_a_limit_nor_an_aside() {
        assert_eq!(
            verdict(Bound::AtMost(0.5), Baseline::FastestPeer),
            (0.5, Some(true))
        );
    }

    #[test]
    fn a_library_is_judged_by_its_fastest_variant() {
        assert_eq!(
            verdict(Bound::Below(0.25), Baseline::Named("hecs")),
            (0.25, Some(false))
        );
    }
}
