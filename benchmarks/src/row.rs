//! What a benchmark is made of: contenders, a way to measure them, and targets.

use anyhow::Result;
use bench_workloads::Workload;
use serde::{Deserialize, Serialize};

use crate::cpu_level::CpuLevel;
use crate::report::Reading;

/// The contender that a target judges unless it names another.
pub const MECS: &str = "mecs";

/// One line of the table.
pub struct Row {
    pub name: String,
    pub title: String,
    pub method: Method,
    pub targets: Vec<Target>,
}

impl Row {
    pub fn new(
        name: impl Into<String>,
        title: impl Into<String>,
        method: impl Into<Method>,
    ) -> Self {
        Self {
            name: name.into(),
            title: title.into(),
            method: method.into(),
            targets: Vec::new(),
        }
    }

    /// Adds the target that [`MECS`] reads at most `limit` times `baseline`.
    pub fn at_most(self, limit: f64, baseline: Baseline) -> Self {
        self.target(Target {
            subject: MECS,
            bound: Bound::AtMost(limit),
            baseline,
        })
    }

    /// Adds the target that [`MECS`] reads less than `limit` times `baseline`.
    pub fn below(self, limit: f64, baseline: Baseline) -> Self {
        self.target(Target {
            subject: MECS,
            bound: Bound::Below(limit),
            baseline,
        })
    }

    pub fn target(mut self, target: Target) -> Self {
        self.targets.push(target);
        self
    }
}

/// How a row's readings are taken.
pub enum Method {
    Timed(Timed),
    /// By a function of the row's own, for what is not a loop to time.
    Measured {
        unit: &'static str,
        measure: Box<dyn Fn() -> Result<Vec<Reading>>>,
    },
    /// Not at all, for this reason.
    Skipped(String),
}

impl Method {
    pub fn measured(
        unit: &'static str,
        measure: impl Fn() -> Result<Vec<Reading>> + 'static,
    ) -> Self {
        Self::Measured {
            unit,
            measure: Box::new(measure),
        }
    }
}

/// Contenders to race against each other.
pub struct Timed {
    pub contenders: Vec<Contender>,
    pub unit: &'static str,
    /// What a step's nanoseconds are divided by to give `unit`.
    pub divisor: f64,
    /// Steps that each contender takes before any is timed.
    pub settling_steps: usize,
    /// About the most that each takes after those, for work that changes as it goes on.
    pub steps_max: usize,
    pub cpu_level: CpuLevel,
}

impl Timed {
    /// For steps that each handle `count` entities.
    pub fn per_entity(count: usize, contenders: Vec<Contender>) -> Self {
        Self {
            unit: "ns an entity",
            divisor: count as f64,
            ..Self::per_step(contenders)
        }
    }

    pub fn per_step(contenders: Vec<Contender>) -> Self {
        Self {
            contenders,
            unit: "µs a step",
            divisor: 1e3,
            settling_steps: 3,
            steps_max: usize::MAX,
            cpu_level: CpuLevel::Baseline,
        }
    }
}

impl From<Timed> for Method {
    fn from(timed: Timed) -> Self {
        Self::Timed(timed)
    }
}

/// One way to do a row's work.
pub struct Contender {
    pub name: &'static str,
    pub role: Role,
    /// Contenders of one group must compute the same result.
    pub group: usize,
    pub build: Box<dyn Fn() -> Box<dyn Workload>>,
}

impl Contender {
    pub fn new<I: Copy + 'static>(
        name: &'static str,
        role: Role,
        build: fn(I) -> Box<dyn Workload>,
        input: I,
    ) -> Self {
        Self {
            name,
            role,
            group: 0,
            build: Box::new(move || build(input)),
        }
    }
}

/// A contender's name, role and constructor.
pub type Entrant<I> = (&'static str, Role, fn(I) -> Box<dyn Workload>);

/// Makes contenders that all start from `input`.
pub fn contenders<I: Copy + 'static>(input: I, entrants: &[Entrant<I>]) -> Vec<Contender> {
    entrants
        .iter()
        .map(|&(name, role, build)| Contender::new(name, role, build, input))
        .collect()
}

/// What a contender stands for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Mecs,
    /// Another library, doing the row's work in an ordinary way.
    Peer,
    /// Another library doing more or less than that. It counts only where a target names it.
    Aside,
    /// No library at all.
    Limit,
}

pub struct Target {
    pub subject: &'static str,
    pub bound: Bound,
    pub baseline: Baseline,
}

/// What a target divides its subject's reading by.
#[derive(Clone, Copy)]
pub enum Baseline {
    /// The lowest reading of any [`Role::Peer`].
    FastestPeer,
    /// The contender of this name or, given a library's name, the lowest of its variants, which
    /// are named `library/variant`.
    Named(&'static str),
    /// Nothing: the bound is on the reading itself.
    Absolute,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Bound {
    AtMost(f64),
    Below(f64),
    /// The ratio is only shown.
    None,
}
