//! The end that plays or watches.

mod background;
mod clock;
mod delayed;
mod erased;
mod error;
mod held;
mod input_queue;
mod join;
mod message_queue;
mod play;
mod prediction;
mod raw;
mod scene;

pub(crate) use erased::Erased;
pub use error::{ClientError, InputError};
pub use join::Join;
pub use prediction::Correction;
pub use scene::Scene;

use crate::link::{Conditions, Link};
use crate::protocol::SeatToken;
use crate::replication::{ComponentTraffic, HashCheck};
use crate::transport::Statistics;
use background::Shared;
use mecs_runtime::delta::{Follower, PredictedSystems, Reader, ViewReader};
use mecs_runtime::primitives::{Entity, Lerp, PlayerId, Tick};
use mecs_runtime::{Component, Input, Schema, ToServer, View, World};
use raw::RawClient;
use std::cell::RefCell;
use std::net::SocketAddr;
use std::sync::OnceLock;
use std::time::Duration;
#[cfg(not(target_family = "wasm"))]
use {crate::link::UdpLink, std::io, std::net::ToSocketAddrs};

/// A connection to a match, and a read-only replica of its world.
///
/// Call [`update`](Self::update) once a frame. If the frame loop stalls, a background thread keeps
/// the connection, and the next update catches up. It needs only a schema's types, not its systems.
///
/// Dropping it leaves the match, after waiting up to two seconds for its reliable inputs to arrive,
/// and for any client of this process that is presenting a ticket to the same server.
///
/// ```no_run
/// # use arena::schema::*;
/// # use mecs_net::{Client, Join};
/// # fn draw(_: &World) {}
/// let mut client = Client::<Schema>::connect("127.0.0.1:7777", Join::default())?;
/// loop {
///     client.update()?;
///     draw(client.world());
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Client<S> {
    world: World<S>,
    view: View<S>,
    /// From when it is first asked for, or the client predicts.
    scene: OnceLock<Scene<S>>,
    /// Whether the world has changes that the next update is to report.
    has_unreported: bool,
    raw: Shared,
    /// What the next update is to return.
    ending: Option<ClientError>,
}

/// A client's figures.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ClientStatistics {
    /// Round trip, loss and bytes.
    pub connection: Statistics,
    /// The state received, by component.
    pub components: Vec<ComponentTraffic>,
    /// How many ticks after the replica's an input of this moment would be applied.
    pub input_lead_ticks: u64,
    /// How far interpolation plays behind the arriving state.
    pub interpolation_delay_ticks: f32,
    /// How often the server's state differed from what a predicted system had made of it.
    pub corrections: u64,
    /// How often the player's entities went back to the server's state: for a correction, for a
    /// change that no predicted system makes, or to give a predicted spawn the server's handle.
    pub rollbacks: u64,
    /// The ticks that those ran again.
    pub rollback_ticks: u64,
    /// The ticks that were predicted for the first time.
    pub predicted_ticks: u64,
}

/// Connecting.
impl<S: Schema> Client<S> {
    /// Starts to connect over UDP. It waits only to look up a name.
    ///
    /// # Errors
    /// If the address is unknown, no socket can be opened, or `join` has a name that is not allowed.
    #[cfg(not(target_family = "wasm"))]
    pub fn connect(server: impl ToSocketAddrs, join: Join<S>) -> Result<Self, ClientError> {
        let server = resolve(server)?;
        Self::new(UdpLink::client(server)?, server, join)
    }

    /// Starts to connect over any link.
    ///
    /// # Errors
    /// If `join` has a name that is not allowed, or the system refuses to start a thread.
    pub fn new(
        link: impl Link + 'static,
        server: SocketAddr,
        join: Join<S>,
    ) -> Result<Self, ClientError> {
        let (mut world, is_pinned) = (World::new(0), join.content.is_some());
        if let Some(content) = join.content {
            world.set_content(content);
        }
        let (content, systems) = (
            (Reader::new(&world).assets(), is_pinned),
            PredictedSystems::of::<S>(),
        );
        let raw = RawClient::new(Box::new(link), server, join.options, content, systems)?;
        Ok(Self {
            raw: Shared::new(raw)?,
            ending: None,
            view: View::new(),
            scene: OnceLock::new(),
            has_unreported: true,
            world,
        })
    }

    /// Takes what has arrived, sends the inputs, predicts, and brings the view, the scene and
    /// interpolation up to now. It never waits.
    ///
    /// # Errors
    /// Why the client has ended, from the call after the one that brought the last state and
    /// messages. The replica stays readable.
    pub fn update(&mut self) -> Result<(), ClientError> {
        let (mut raw, mut world) = (self.raw.write(), Follower::new(&mut self.world));
        raw.update(&mut world);
        let ending = std::mem::replace(&mut self.ending, raw.deliver_messages(&mut world));
        if raw.composer.is_some() {
            self.scene.get_or_init(Scene::new);
        }
        let mut scene = self.scene.get_mut();
        if let Some(scene) = &mut scene {
            raw.compose(&mut Follower::new(&mut scene.world), world.reader());
        }
        drop(raw);
        self.view.update(&mut self.world);
        if let Some(scene) = scene {
            scene.view.update(&mut scene.world);
        }
        self.has_unreported = false;
        ending.map_or(Ok(()), Err)
    }

    /// Exchanges datagrams, and keeps what arrives for the next update. In real time the background
    /// thread does this by itself; in virtual time, call it to simulate a stalled frame loop.
    pub fn keep_alive(&mut self) {
        self.raw.write().exchange();
    }

    /// Blocks until the client [`is_ready`](Self::is_ready). The next update reports all that
    /// arrived meanwhile.
    ///
    /// # Errors
    /// If the client ends first, or is not ready within `timeout`; it may then still become so.
    pub fn wait_until_ready(&mut self, timeout: Duration) -> Result<(), ClientError> {
        let start = std::time::Instant::now();
        while !self.is_ready() {
            if let Some(ending) = &self.ending {
                return Err(ending.clone());
            }
            if start.elapsed() >= timeout {
                return Err(ClientError::NotReady(timeout));
            }
            std::thread::sleep(Duration::from_millis(1));
            self.load();
        }
        Ok(())
    }

    /// Takes what has arrived into the world, and leaves it for the next update to report.
    pub(crate) fn load(&mut self) {
        let mut raw = self.raw.write();
        raw.update(&mut Follower::new(&mut self.world));
        self.ending.clone_from(&raw.ending);
        self.has_unreported = true;
    }

    /// Whether the content and the whole world have arrived, and the client is still connected.
    pub fn is_ready(&self) -> bool {
        let raw = self.raw.read();
        raw.complete_through.is_some() && raw.input_frame().is_some()
    }

    /// Gives up the seat once the reliable inputs have arrived. Keep updating until that fails.
    pub fn leave(&mut self) {
        self.raw.write().leave();
    }

    /// Makes the link behave like a bad network from now on, as [`Join::conditions`] does from the
    /// start. Only the first seed counts. Those that `Host::local` was joined with still apply too.
    pub fn set_conditions(&mut self, conditions: Conditions) {
        self.raw.write().set_conditions(conditions);
    }

    /// The player that this client is, once admitted. A spectator is none.
    pub fn player(&self) -> Option<PlayerId> {
        self.raw.read().player()
    }

    /// What lets another client [`resume`](Join::resume) as this player.
    pub fn seat_token(&self) -> Option<SeatToken> {
        self.raw.read().seat.map(|(_, token)| token)
    }
}

/// Playing.
impl<S: Schema> Client<S> {
    /// The replica: the newest known value of everything replicated, under the server's handles.
    /// Its `now()` is the server's, as last heard. Nothing hands it out mutably.
    pub fn world(&self) -> &World<S> {
        &self.world
    }

    /// What the last update added, changed and removed, and the messages that it brought.
    pub fn view(&self) -> &View<S> {
        &self.view
    }

    /// What to draw, as of the last update. A client keeps its scene from the first call on,
    /// with the last update's messages, or from the start if it predicts.
    pub fn scene(&self) -> &Scene<S> {
        self.scene.get_or_init(|| {
            let (mut scene, mut raw) = (Scene::new(), self.raw.write());
            raw.keep_scene((!self.has_unreported).then(|| ViewReader::new(&self.view)));
            raw.compose(
                &mut Follower::new(&mut scene.world),
                Reader::new(&self.world),
            );
            if !self.has_unreported {
                scene.view.update(&mut scene.world);
            }
            scene
        })
    }

    /// Holds an input; call it each frame, before [`update`](Self::update). Each tick puts the latest
    /// value on the player's entities that have a `T`, with every flag and `bool` that was set since
    /// the tick before. If the calls stop, the last value repeats for a quarter of a second.
    ///
    /// # Errors
    /// If the client is a spectator, or a float in the value is not finite. While the client is not
    /// in a match, the value is simply dropped.
    pub fn set_input<T: Input<Schema = S>>(&mut self, value: T) -> Result<(), InputError> {
        self.raw.write().set_input(T::ID, value.as_wire_bytes())
    }

    /// Queues an input for the next update to send, and returns the tick that it is to be applied
    /// in. One that arrives too late for that is applied in the first tick after it does.
    ///
    /// # Errors
    /// If the client cannot send inputs, has sent too many, or a float in this one is not finite.
    pub fn send<M: ToServer<Schema = S>>(&mut self, input: M) -> Result<Tick, InputError> {
        self.raw.write().send(M::ID, input.as_wire_bytes())
    }

    /// A value of an entity's `T`, blended between two ticks so that it moves smoothly at any frame
    /// rate: as predicted, with corrections smoothed, or else as it was a few ticks ago. `None` if
    /// the entity has no `T`, in the scene or the replica.
    ///
    /// ```
    /// # use arena::schema::*;
    /// fn place(client: &mecs_net::Client<Schema>, unit: Entity) -> Option<Vec2> {
    ///     client.interpolate(unit, |position: &Position| position.value)
    /// }
    /// ```
    pub fn interpolate<T: Component<Schema = S>, V: Lerp>(
        &self,
        entity: Entity,
        value: impl Fn(&T) -> V,
    ) -> Option<V> {
        let scene = self.scene.get().map(|scene| Reader::new(&scene.world));
        let worlds = [Some(Reader::new(&self.world)), scene];
        (self.raw.read()).with_span((entity, T::ID), worlds, |span| span.field(&value))
    }

    /// A whole component, with each field that can be [interpolated](Self::interpolate) blended.
    /// The others, lists and enums with data have the earlier tick's value.
    pub fn interpolate_all<T: Component<Schema = S>>(&self, entity: Entity) -> Option<T> {
        thread_local!(static BYTES: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });
        let scene = self.scene.get().map(|scene| Reader::new(&scene.world));
        let worlds = [Some(Reader::new(&self.world)), scene];
        BYTES.with_borrow_mut(|bytes| {
            let is_found = self.raw.read().interpolate((entity, T::ID), worlds, bytes);
            is_found.then(|| T::from_wire_bytes(bytes).ok())?
        })
    }

    /// The moment of the player's own entities, as the world's `now()` with a fraction. `None` unless
    /// the client is predicting.
    pub fn predicted_tick(&self) -> Option<f64> {
        self.raw.read().predicted_moment().map(|(tick, _)| tick)
    }

    /// The server's handle for an entity of the scene. The two differ for a predicted spawn, which
    /// has none until the server has confirmed it.
    pub fn server_entity(&self, entity: Entity) -> Option<Entity> {
        (self.raw.read().running_prediction())
            .map_or(Some(entity), |it| it.spawns.to_server(entity))
    }

    /// What the last update corrected: each predicted value that the server did not have.
    pub fn audit(&self) -> Vec<Correction> {
        (self.raw.read().running_prediction()).map_or(Vec::new(), |it| it.audit())
    }

    /// The moment of all that is not predicted, as the world's `now()` with a
    /// fraction. It places what is a function of time, such as a projectile on a fixed path.
    pub fn interpolated_tick(&self) -> Option<f64> {
        let raw = self.raw.read();
        let (frame, fraction) = raw.clock.as_ref()?.moment;
        Some(raw.replica.tick_of(frame).get() as f64 + f64::from(fraction))
    }

    /// The tick through which the replica lacks nothing: every change up to it has arrived, or a
    /// later one in its place. `None` until the first whole state is in.
    pub fn complete_through(&self) -> Option<Tick> {
        self.raw.read().complete_through
    }

    /// Hashes the replicated state of the last tick that arrived whole, for comparison with the
    /// server's hash of it. It reads every value. `None` if no recent tick did, as under heavy loss
    /// or a tight budget; a world at rest soon has one.
    pub fn check_hash(&self) -> Option<HashCheck> {
        self.raw.read().replica.check_hash(Reader::new(&self.world))
    }

    /// The figures as of the last update.
    pub fn statistics(&self) -> ClientStatistics {
        let raw = self.raw.read();
        let frames = raw.input_frame().zip(raw.replica.newest_frame());
        let counts = raw
            .prediction
            .as_ref()
            .map(|it| it.counts)
            .unwrap_or_default();
        ClientStatistics {
            corrections: counts.corrections,
            rollbacks: counts.rollbacks,
            rollback_ticks: counts.rollback_ticks,
            predicted_ticks: counts.predicted_ticks,
            connection: raw.connection().map(|c| c.statistics()).unwrap_or_default(),
            components: raw.replica.traffic(),
            input_lead_ticks: frames.map_or(0, |(input, newest)| input.saturating_sub(newest)),
            interpolation_delay_ticks: raw.clock.as_ref().map_or(0.0, |c| c.delay_frames() as f32),
        }
    }
}

/// The first address of a name; IPv4 if it has one, so that both ends agree on `localhost`.
#[cfg(not(target_family = "wasm"))]
pub(crate) fn resolve(address: impl ToSocketAddrs) -> io::Result<SocketAddr> {
    let found = address.to_socket_addrs()?.min_by_key(SocketAddr::is_ipv6);
    found.ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, "the name has no address"))
}
