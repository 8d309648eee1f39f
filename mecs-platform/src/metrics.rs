//! What `/metrics` shows.

use prometheus::core::Collector;
use prometheus::{
    HistogramOpts, HistogramVec, IntCounterVec, IntGaugeVec, Opts, Registry, TextEncoder,
};

use crate::failure::{Failure, Result};

pub(crate) struct Metrics {
    registry: Registry,
    pub requests: IntCounterVec,
    pub request_seconds: HistogramVec,
    pub instances: IntGaugeVec,
    pub matches: IntGaugeVec,
    pub launches: IntCounterVec,
    pub deaths: IntCounterVec,
    pub events: IntCounterVec,
}

impl Metrics {
    pub fn new() -> prometheus::Result<Self> {
        let registry = Registry::new();
        let counter = |name, help, labels: &[&str]| {
            add(
                &registry,
                IntCounterVec::new(Opts::new(name, help), labels)?,
            )
        };
        let gauge = |name, help| {
            add(
                &registry,
                IntGaugeVec::new(Opts::new(name, help), &["game", "state"])?,
            )
        };
        let seconds = HistogramOpts::new("mecs_request_seconds", "Time to answer a request.");
        Ok(Self {
            requests: counter(
                "mecs_requests_total",
                "Requests answered.",
                &["method", "route", "status"],
            )?,
            request_seconds: add(&registry, HistogramVec::new(seconds, &["method", "route"])?)?,
            instances: gauge("mecs_instances", "Game servers, of all replicas.")?,
            matches: gauge(
                "mecs_matches",
                "Matches that have not ended, of all replicas.",
            )?,
            launches: counter("mecs_launches_total", "Game servers launched.", &["game"])?,
            deaths: counter(
                "mecs_deaths_total",
                "Game servers that failed to start, or died.",
                &["game"],
            )?,
            events: counter("mecs_events_total", "Events stored.", &["game"])?,
            registry,
        })
    }

    pub fn text(&self) -> Result<String> {
        TextEncoder::new()
            .encode_to_string(&self.registry.gather())
            .map_err(Failure::internal)
    }
}

fn add<M: Collector + Clone + 'static>(registry: &Registry, metric: M) -> prometheus::Result<M> {
    registry.register(Box::new(metric.clone()))?;
    Ok(metric)
}
