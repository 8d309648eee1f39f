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
    pub queued: IntGaugeVec,
    pub queue_seconds: HistogramVec,
    pub matching_seconds: HistogramVec,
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
        let gauge = |name, help, label| {
            add(
                &registry,
                IntGaugeVec::new(Opts::new(name, help), &["game", label])?,
            )
        };
        let seconds = HistogramOpts::new("mecs_request_seconds", "Time to answer a request.");
        let waits = HistogramOpts::new(
            "mecs_queue_seconds",
            "Time that a player waited for a match.",
        );
        let waits = waits.buckets(prometheus::exponential_buckets(0.5, 2.0, 11)?);
        let passes = HistogramOpts::new(
            "mecs_matching_seconds",
            "Time for a pass over a game's queues.",
        );
        Ok(Self {
            requests: counter(
                "mecs_requests_total",
                "Requests answered.",
                &["method", "route", "status"],
            )?,
            request_seconds: add(&registry, HistogramVec::new(seconds, &["method", "route"])?)?,
            instances: gauge("mecs_instances", "Game servers, of all replicas.", "state")?,
            matches: gauge(
                "mecs_matches",
                "Matches that have not ended, of all replicas.",
                "state",
            )?,
            launches: counter("mecs_launches_total", "Game servers launched.", &["game"])?,
            deaths: counter(
                "mecs_deaths_total",
                "Game servers that failed to start, or died.",
                &["game"],
            )?,
            events: counter("mecs_events_total", "Events stored.", &["game"])?,
            queued: gauge("mecs_queued", "Players who wait, of all replicas.", "queue")?,
            queue_seconds: add(&registry, HistogramVec::new(waits, &["game", "queue"])?)?,
            matching_seconds: add(&registry, HistogramVec::new(passes, &["game"])?)?,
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
