//! What there is to look at, which changes as a match runs and as the pass over a recording goes on.

use super::Subject;
use crate::error::lock;
use crate::history::History;
use serde::Deserialize;
use serde_json::{Value, json};

const BUCKETS_MAX: usize = 600;
/// A host that sets the state anew in each tick makes a keyframe each time.
const KEYFRAMES_LISTED_MAX: usize = 1000;

pub(super) fn status(subject: &Subject<'_>, other: Option<&Subject<'_>>) -> Value {
    let history = &subject.history;
    let (start, end) = history.span();
    let keyframes = history.reel(|it| Vec::from_iter(it.keyframes().take(KEYFRAMES_LISTED_MAX)));
    let mut status = json!({
        "name": subject.name,
        "kind": subject.kind,
        "start": start,
        "end": end,
        "keyframes": keyframes.unwrap_or_default(),
        "is_cut": subject.kind == "replay" && history.reel(|it| it.is_finished()) == Some(false),
        "has_game": history.has_game(),
        "other": other.map(|it| status(it, None)),
    });
    match history {
        History::Played(played) => {
            let findings = lock(&played.findings);
            status["checked"] = json!(findings.counts.back().map_or(start, |it| it.0));
            status["problem"] = json!(findings.problem);
        }
        History::Stored(_) => {
            let stills = history.ticks(start..=end);
            if (stills.len() as u64) <= end - start {
                status["stills"] = json!(stills);
            }
        }
        History::Single(_) => {}
    }
    #[cfg(feature = "net")]
    if let Some(live) = subject.live {
        status["live"] = live.status();
    }
    status
}

/// The number of entities over time.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Activity {
    from: u64,
    to: u64,
}

impl Activity {
    pub(super) fn answer(self, history: &History) -> Value {
        let History::Played(played) = history else {
            return json!({ "counts": [] });
        };
        let counts = &lock(&played.findings).counts;
        let start = counts.partition_point(|it| it.0 < self.from);
        let end = counts.partition_point(|it| it.0 <= self.to).max(start);
        let step = (end - start).div_ceil(BUCKETS_MAX).max(1);
        json!({ "counts": Vec::from_iter(counts.range(start..end).step_by(step)) })
    }
}
