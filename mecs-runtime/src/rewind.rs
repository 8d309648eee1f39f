//! The world as one player's client drew it.

use crate::access::{Reads, System};
use crate::blend::Span;
use crate::declared::{Component, HasHistory, Schema};
use crate::index::kind::{Index, IndexKind};
use crate::index::{Grid, Point};
use crate::primitives::{Entity, Lerp, PlayerId};
use crate::reflect::{ComponentId, IndexId, SchemaInfo};
use crate::run::Run;
use bytemuck::Pod;
use std::marker::PhantomData;

/// Where things were on a player's screen when they gave this tick's input. See
/// [`Context::as_seen_by`](crate::Context::as_seen_by).
pub struct AsSeenBy<'a, S> {
    pub(crate) run: Run<'a>,
    pub(crate) player: PlayerId,
    pub(crate) system: PhantomData<fn(S) -> S>,
}

impl<S: System> AsSeenBy<'_, S> {
    /// What `Client::interpolate` gave that player. The entity may have despawned since, and is
    /// `None` if it had no `T` then.
    pub fn interpolate<T: Component + HasHistory, V: Lerp>(
        &self,
        entity: Entity,
        value: impl Fn(&T) -> V,
    ) -> Option<V>
    where
        S: Reads<T>,
    {
        match past(self.run, S::Schema::info(), self.player, T::ID, entity) {
            Some(span) => span?.field(value),
            None => self.run.store.get(entity).map(value),
        }
    }

    /// A grid of those places. It has today's entities of the index, less those that did not yet
    /// exist. It is built anew at a cost that follows their number, so ask only when a shot is fired.
    pub fn index<I>(&self) -> I::Kind
    where
        I: Index<Kind: Rewind> + HasHistory,
        S: Reads<I>,
    {
        I::Kind::rewound(self, I::ID)
    }
}

/// A kind of index that can be rewound: a grid.
pub trait Rewind: IndexKind {
    #[doc(hidden)]
    fn rewound<S: System>(seen: &AsSeenBy<'_, S>, id: IndexId) -> Self;
}

impl<P: Point + Pod> Rewind for Grid<P>
where
    Self: for<'w> IndexKind<View<'w> = &'w Self>,
{
    fn rewound<S: System>(seen: &AsSeenBy<'_, S>, id: IndexId) -> Self {
        let (info, mut value) = (S::Schema::info(), Vec::new());
        let (component, offset) = (info[id].component, info[id].offset as usize);
        Self::view(seen.run.indexes.refreshed(id)).moved(|entity, now| {
            let Some(span) = past(seen.run, info, seen.player, component, entity) else {
                return Some(now);
            };
            span?.write(info.types, info[component].ty, &mut value);
            Some(bytemuck::pod_read_unaligned(
                &value[offset..][..size_of::<P>()],
            ))
        })
    }
}

/// What the player drew of an entity, or the outer `None` if that was its present value.
fn past<'a>(
    run: Run<'a>,
    info: &SchemaInfo<'_>,
    player: PlayerId,
    id: ComponentId,
    entity: Entity,
) -> Option<Option<Span<'a>>> {
    let (column, behind) = (run.history.column(id), run.held.viewpoint(player)?);
    let is_own =
        run.sight.owner(entity.slot()) == Some(player) && run.store.entities.is_alive(entity);
    (!(is_own && column.is_predicted)).then(|| column.span(info, entity, (run.now.get(), behind)))
}
