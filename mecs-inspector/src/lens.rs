//! A state, whole or as one player's client has it.

use crate::error::{Error, Result};
use crate::field::{Field, Part};
use crate::history::Frame;
use mecs_runtime::ComponentRef;
use mecs_runtime::primitives::{Entity, PlayerId};
use mecs_runtime::probe::Probe;
use mecs_runtime::reflect::ComponentId;
use serde::Serialize;

#[derive(Clone, Copy)]
pub(crate) struct Lens<'w> {
    pub(crate) world: Probe<'w>,
    player: Option<PlayerId>,
}

/// What to call an entity.
#[derive(Serialize)]
pub(crate) struct Label<'w> {
    entity: String,
    archetype: Option<&'w str>,
    name: Option<&'w str>,
}

impl<'w> Lens<'w> {
    pub(crate) fn whole(world: Probe<'w>) -> Self {
        let player = None;
        Self { world, player }
    }

    /// Player 0 is a spectator.
    pub(crate) fn new(frame: &'w Frame, player: Option<u32>) -> Result<Self> {
        if player.is_some() && !frame.has_game() {
            return Err(Error::without_game("a file does not say who sees what"));
        }
        let (world, player) = (frame.probe(), player.map(PlayerId::new));
        Ok(Self { world, player })
    }

    pub(crate) fn is_whole(self) -> bool {
        self.player.is_none()
    }

    #[inline]
    pub(crate) fn has(self, entity: Entity) -> bool {
        match self.player {
            None => self.world.is_alive(entity),
            Some(player) => self.world.sees(player, entity),
        }
    }

    /// Who has a component, or with `None` every entity; in order.
    pub(crate) fn entities(self, id: Option<ComponentId>) -> impl Iterator<Item = Entity> + 'w {
        self.world.entities(id).filter(move |&entity| {
            self.is_whole() || self.has(entity) && id.is_none_or(|id| self.shows(entity, id))
        })
    }

    fn shows(self, entity: Entity, id: ComponentId) -> bool {
        let component = &self.world.info()[id];
        self.player.is_none_or(|player| {
            component.replicate
                && (!component.owner_only || self.world.owner(entity) == Some(player))
        })
    }

    /// A component of an entity that it `has`, or a singleton.
    #[inline]
    pub(crate) fn component(self, entity: Entity, id: ComponentId) -> Option<ComponentRef<'w>> {
        (self.world.component(entity, id)).filter(|_| self.shows(entity, id))
    }

    #[inline]
    pub(crate) fn part(self, entity: Entity, field: &Field) -> Option<Part<'w>> {
        field.within(self.component(entity, field.component)?.value)
    }

    pub(crate) fn label(self, entity: Entity) -> Label<'w> {
        let archetype = self.world.archetype(entity);
        Label {
            entity: entity.to_string(),
            archetype: archetype.map(|id| self.world.info()[id].name),
            name: self.world.name(entity),
        }
    }
}
