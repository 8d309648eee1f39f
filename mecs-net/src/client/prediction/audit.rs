//! Where a prediction differs from the server's base for the same frame.

use super::Prediction;
use crate::protocol::{Row, Snapshot};
use mecs_runtime::delta::Held;
use mecs_runtime::primitives::{Entity, Tick};
use mecs_runtime::reflect::{ComponentId, SystemInfo};
use std::fmt;

/// One thing that a client predicted wrongly.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Correction {
    /// The tick after which it differed. The cause may lie a few ticks earlier, if state was lost.
    pub tick: Tick,
    /// The system that writes the component, or that spawns or despawns such an entity.
    pub system: Option<&'static str>,
    /// The server's handle, or none for a spawn that it never made.
    pub entity: Entity,
    /// The component. It is empty if the entity was there on one side only.
    pub component: &'static str,
    /// A path such as `slots[2].count`. It is empty for the component as a whole.
    pub field: String,
    /// What the client had, as text.
    pub predicted: String,
    /// What the server had.
    pub actual: String,
    /// Whether the server ran that tick without its input.
    pub input_was_late: bool,
}

impl fmt::Display for Correction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "tick {}: ", self.tick.get())?;
        match (self.component, &*self.field) {
            ("", _) => Ok(()),
            (component, "") => write!(f, "`{component}` of "),
            (component, field) => write!(f, "`{component}.{field}` of "),
        }?;
        match self.entity.is_some() {
            true => write!(f, "{}", self.entity),
            false => f.write_str("a spawn"),
        }?;
        self.system
            .iter()
            .try_for_each(|system| write!(f, ", from `{system}`,"))?;
        write!(
            f,
            " was predicted as {}, and is {}",
            self.predicted, self.actual
        )?;
        f.write_str(if self.input_was_late {
            "; an input was late"
        } else {
            ""
        })
    }
}

/// An entity on both sides, or on one.
type Pair<'a> = [Option<Row<'a>>; 2];
/// One of its components, likewise.
type Cell<'a> = (ComponentId, [Option<Held<'a>>; 2]);

/// Stands for a spawn that came and went between two bases, so that the client never learnt its handle.
const UNPAIRED: Entity = Entity::new(u32::MAX - 1, u32::MAX);

fn adopt_unpaired(value: &mut [u8], actual: &[u8]) {
    let unpaired = UNPAIRED.to_bits().to_le_bytes();
    for at in (0..value.len()).step_by(align_of::<Entity>()) {
        if value[at..].starts_with(&unpaired) {
            value[at..][..unpaired.len()].copy_from_slice(&actual[at..][..unpaired.len()]);
        }
    }
}

impl Prediction {
    /// What the last update corrected.
    pub(in crate::client) fn audit(&self) -> Vec<Correction> {
        let mut found = Vec::new();
        if self.was_corrected {
            self.compare(&mut Vec::new(), &mut |rows, cell| {
                found.push(self.describe(rows, cell))
            });
        }
        found
    }

    /// Reports each difference between `replaced` and `base` that prediction answers for: in a
    /// predicted component, or with `None` in whether an entity exists.
    pub(super) fn compare(
        &self,
        value: &mut Vec<u8>,
        report: &mut dyn FnMut(Pair<'_>, Option<Cell<'_>>),
    ) {
        let (columns, info) = (&self.columns, self.columns.info);
        let handle = |entity| match self.counterpart(entity) {
            Some(row) => row.entity,
            None if self.spawns.is_temporary(entity) && self.replaced.row(entity).is_none() => {
                UNPAIRED
            }
            None => entity,
        };
        for predicted in self.replaced.rows() {
            let Some(actual) = self.counterpart(predicted.entity) else {
                if self.is_simulated(predicted) {
                    report([Some(predicted), None], None);
                }
                continue;
            };
            let cells = predicted.columns(columns).zip(actual.columns(columns));
            for ((id, ours), (_, theirs)) in
                cells.filter(|it| self.writers[it.0.0.index()].is_some())
            {
                let ours = ours.map(|held| {
                    if !columns.has_entities(id) {
                        return held;
                    }
                    held.bytes.clone_into(value);
                    info.types.map_entities(info[id].ty, value, &handle);
                    theirs.inspect(|theirs| adopt_unpaired(value, theirs.bytes));
                    Held {
                        bytes: value,
                        ..held
                    }
                });
                if !self.are_alike(id, [ours, theirs]) {
                    report([Some(predicted), Some(actual)], Some((id, [ours, theirs])));
                }
            }
        }
        for actual in self
            .base
            .rows()
            .filter(|row| self.replaced.row(row.entity).is_none())
        {
            let was_despawned = self.former_base.row(actual.entity).is_some();
            if was_despawned
                || actual.origin(columns).is_some() && self.twin(&self.replaced, actual).is_none()
            {
                report([None, Some(actual)], None);
            }
        }
    }

    fn is_simulated(&self, row: Row<'_>) -> bool {
        let origin = self.columns.info.origin;
        (row.cells()).any(|(id, _)| self.writers[id.index()].is_some() || Some(id) == origin)
    }

    /// All NaNs are alike, since their bits differ between processors.
    fn are_alike(&self, id: ComponentId, cells: [Option<Held<'_>>; 2]) -> bool {
        let info = self.columns.info;
        match cells {
            [Some(ours), Some(theirs)] => {
                ours.enabled == theirs.enabled
                    && (ours.bytes == theirs.bytes
                        || info.types.find_nan(info[id].ty, ours.bytes).is_some()
                            && info
                                .types
                                .first_difference(info[id].ty, ours.bytes, theirs.bytes)
                                .is_none())
            }
            [ours, theirs] => ours.is_none() && theirs.is_none(),
        }
    }

    /// The base's copy of a predicted entity.
    pub(super) fn counterpart(&self, entity: Entity) -> Option<Row<'_>> {
        match self.spawns.is_temporary(entity) {
            true => self.twin(&self.base, self.replaced.row(entity)?),
            false => self.base.row(entity),
        }
    }

    /// The row of a snapshot that has the same origin.
    fn twin<'a>(&self, snapshot: &'a Snapshot, row: Row<'_>) -> Option<Row<'a>> {
        let origin = row.origin(&self.columns)?;
        snapshot
            .rows()
            .find(|it| it.origin(&self.columns) == Some(origin))
    }

    fn describe(&self, rows: Pair<'_>, cell: Option<Cell<'_>>) -> Correction {
        let (info, mut field) = (self.columns.info, String::new());
        let state = |held: Option<Held<'_>>| {
            held.map_or(
                "absent",
                |it| if it.enabled { "present" } else { "disabled" },
            )
        };
        let [predicted, actual] = match cell {
            Some((id, [Some(ours), Some(theirs)])) if ours.enabled == theirs.enabled => {
                let difference = info
                    .types
                    .first_difference(info[id].ty, ours.bytes, theirs.bytes);
                let difference = difference.expect("the two were found to differ");
                field = difference.path;
                [difference.left, difference.right]
            }
            Some((_, cells)) => cells.map(|it| state(it).into()),
            None => rows.map(|row| row.map_or("absent", |_| "present").into()),
        };
        let row = rows[1].or(rows[0]).expect("it is on one side at least");
        let is_new = self.former_base.row(row.entity).is_none();
        let could_spawn = |system: &SystemInfo<'_>| {
            let has =
                |&id: &ComponentId| row.get(id).is_some() || !self.columns.ids().any(|it| it == id);
            system
                .spawns
                .iter()
                .any(|&id| info[id].components.iter().all(has))
        };
        let is_to_blame =
            |it: &&SystemInfo<'_>| it.predict && if is_new { could_spawn(it) } else { it.despawns };
        Correction {
            tick: Tick::new(self.base.tick().saturating_sub(1)),
            system: match cell {
                Some((id, _)) => self.writers[id.index()],
                None => info.systems.iter().find(is_to_blame).map(|it| it.name),
            },
            entity: Some(row.entity)
                .filter(|&it| !self.spawns.is_temporary(it))
                .unwrap_or(Entity::NONE),
            component: cell.map_or("", |(id, _)| info[id].name),
            field,
            predicted,
            actual,
            input_was_late: self.header.input_frame + 1 < self.header.frame,
        }
    }
}
