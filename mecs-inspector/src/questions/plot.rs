//! Numbers over time. Every tick counts, so a spike of one tick shows at any scale.

use super::PATIENCE;
use crate::error::{Error, Result};
use crate::field::{Field, entity_or_world};
use crate::history::History;
use crate::lens::Lens;
use serde::Deserialize;
use serde_json::{Value, json};
use std::time::Instant;

const BUCKETS_MAX: usize = 800;
const SERIES_MAX: usize = 8;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Plot {
    from: u64,
    to: u64,
    /// Each an entity, or none for a singleton, and a field.
    series: Vec<(Option<String>, String)>,
}

impl Plot {
    pub(super) fn answer(self, history: &History) -> Result<Value> {
        if self.series.len() > SERIES_MAX {
            return Err(Error::new(format_args!(
                "a plot has at most {SERIES_MAX} fields"
            )));
        }
        let (ticks, began) = (history.ticks(self.from..=self.to), Instant::now());
        let per_bucket = ticks.len().div_ceil(BUCKETS_MAX);
        // By series and bucket: the least and the most.
        let mut ranges = vec![Vec::<Option<[f64; 2]>>::new(); self.series.len()];
        let (mut starts, mut count) = (Vec::new(), 0);
        history.scan(&ticks, &mut |world| {
            if count % per_bucket == 0 {
                starts.push(world.now());
                ranges.iter_mut().for_each(|it| it.push(None));
            }
            count += 1;
            for ((entity, path), ranges) in self.series.iter().zip(&mut ranges) {
                let entity = entity_or_world(entity.as_deref())?;
                let field = Field::of(world.info(), entity, path)?;
                if !field.is_number(world.info()) {
                    return Err(Error::new(format_args!("`{}` is not a number", field.path)));
                }
                let number = Lens::whole(world)
                    .part(entity, &field)
                    .and_then(|it| it.number());
                if let (Some(number), Some(last)) =
                    (number.filter(|it| it.is_finite()), ranges.last_mut())
                {
                    let [least, most] = last.unwrap_or([number; 2]);
                    *last = Some([least.min(number), most.max(number)]);
                }
            }
            Ok(began.elapsed() < PATIENCE)
        })?;
        Ok(
            json!({ "ticks": starts, "end": ticks[..count].last(), "series": ranges, "is_complete": count == ticks.len() }),
        )
    }
}
