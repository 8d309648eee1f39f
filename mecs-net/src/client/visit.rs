//! All of a client but its world, with no type of any schema in it.

use super::clock::Clock;
use super::join::Terms;
use super::outbox::Outbox;
use super::{ClientError, InputError};
use crate::link::{Conditioned, Link};
use crate::protocol::{Bundle, Catalog, Hello, LEAVING, Listing, SeatToken, Welcome, to_client};
use crate::replication::{BitReader, Malformed, Replica, StateError};
use crate::transport::{Connection, Connector, Event, Time, printable};
use mecs_runtime::delta::{Assets, Follower};
use mecs_runtime::primitives::{PlayerId, Tick};
use mecs_runtime::reflect::{MessageId, Recipient};
use std::net::SocketAddr;

pub(super) struct Visit {
    pub(super) link: Box<dyn Link>,
    stage: Stage,
    pub(super) replica: Replica,
    pub(super) clock: Option<Clock>,
    pub(super) seat: Option<(PlayerId, SeatToken)>,
    pub(super) ending: Option<ClientError>,
    outbox: Outbox,
    events: Catalog,
    is_pinned: bool,
    /// Whether the server has accepted the schema, so that its state can be read.
    is_welcome: bool,
    memory_bytes_max: usize,
    /// What the messages that wait for the view take.
    pub(super) message_bytes: usize,
    /// The client's own time counts from here.
    start: Time,
}

enum Stage {
    Connecting(Box<Connector>),
    Connected(Box<Connection>),
}

impl Visit {
    /// `assets` are those of the world, which are pinned or none.
    pub(super) fn new(
        mut link: Box<dyn Link>,
        server: SocketAddr,
        terms: Terms,
        assets: Assets,
        is_pinned: bool,
    ) -> Result<Self, ClientError> {
        let (info, credentials, start) = (assets.info(), terms.credentials()?, link.now());
        if let Some(conditions) = terms.conditions {
            link = Box::new(Conditioned::new(link, conditions));
        }
        let hello = Hello {
            fingerprint: info.fingerprint,
            content_hash: Bundle::new(assets).hash,
            is_pinned,
            token: terms.token,
        };
        let hello = &hello.to_bytes();
        let connector = Connector::new(
            start,
            server,
            credentials,
            hello,
            terms.connection,
            terms.entropy,
        );
        Ok(Self {
            link,
            stage: Stage::Connecting(Box::new(connector.expect("a hello is short"))),
            replica: Replica::new(info, terms.memory_bytes_max),
            clock: None,
            seat: None,
            ending: None,
            outbox: Outbox::new(info),
            events: Catalog::new(info, Recipient::Clients),
            is_pinned,
            is_welcome: false,
            memory_bytes_max: terms.memory_bytes_max,
            message_bytes: 0,
            start,
        })
    }

    pub(super) fn connection(&self) -> Option<&Connection> {
        match &self.stage {
            Stage::Connecting(_) => None,
            Stage::Connected(connection) => Some(connection),
        }
    }

    fn connection_mut(&mut self) -> Option<&mut Connection> {
        match &mut self.stage {
            Stage::Connecting(_) => None,
            Stage::Connected(connection) => Some(connection),
        }
    }

    /// Takes what has arrived, and sends what is due.
    pub(super) fn exchange(&mut self, world: &mut Follower<'_>) {
        if self.ending.is_none()
            && let Err(error) = self.receive(world).and_then(|()| self.send_inputs())
        {
            if let Some(connection) = self.connection_mut() {
                // A client that lost its link, or needs other content, may be back.
                let may_return = matches!(
                    error,
                    ClientError::Connect(_) | ClientError::ContentMismatch(_)
                );
                connection.abort(if may_return { "interrupted" } else { LEAVING });
            }
            self.ending = Some(error);
        }
        self.flush();
        if let Some(frame) = self.replica.newest_frame() {
            let (rate, now) = (self.events.info().tick_rate, self.link.now() - self.start);
            let clock = self
                .clock
                .get_or_insert_with(|| Clock::new(rate, frame, now));
            clock.advance(frame, now);
        }
    }

    fn receive(&mut self, world: &mut Follower<'_>) -> Result<(), ClientError> {
        self.shake_hands()?;
        let Stage::Connected(connection) = &mut self.stage else {
            return Ok(());
        };
        let mut failure = None;
        connection.receive_from(&*self.link, |_, payload| {
            self.is_welcome
                && failure.is_none()
                && self
                    .replica
                    .receive(world, payload)
                    .unwrap_or_else(|error| {
                        failure = Some(error);
                        false
                    })
        })?;
        if let Some(error) = failure {
            return Err(self.explain(error));
        }
        while let Some(event) = self.connection_mut().and_then(Connection::poll_event) {
            match event {
                Event::Reliable(message) | Event::Unreliable(message) => {
                    self.read(world, &message)?
                }
                Event::Closed(reason) => return Err(ClientError::Closed(reason)),
                Event::Acknowledged(_) | Event::Lost(_) => {}
            }
        }
        Ok(())
    }

    fn shake_hands(&mut self) -> Result<(), ClientError> {
        if let Stage::Connecting(connector) = &mut self.stage
            && let Some((connection, answer)) =
                connector.drive(&*self.link).map_err(ClientError::Connect)?
        {
            self.stage = Stage::Connected(Box::new(connection));
            if !answer.is_empty() {
                let welcome = Welcome::read(&answer).map_err(|cause| self.explain(cause.into()))?;
                (self.seat, self.is_welcome) = (welcome.seat, true);
                self.outbox.inputs_per_tick_max = welcome.inputs_per_tick_max;
            }
        }
        Ok(())
    }

    fn read(&mut self, world: &mut Follower<'_>, message: &[u8]) -> Result<(), ClientError> {
        let outcome = match message {
            [to_client::SCHEMA_DIFFERS, text @ ..] => {
                let listing = Listing::of_schema(self.events.info());
                return Err(ClientError::SchemaMismatch(listing.differences(text)));
            }
            [to_client::CONTENT_DIFFERS, text @ ..] => {
                let listing = Listing::of_assets(&world.reader().assets());
                return Err(ClientError::ContentMismatch(listing.differences(text)));
            }
            [to_client::BUNDLE, records @ ..] if self.is_welcome && !self.is_pinned => {
                let reader = &mut BitReader::new(records);
                self.outbox.report_loaded();
                Bundle::read(self.events.info(), reader, self.memory_bytes_max / 4)
                    .map(|assets| world.set_assets(assets))
            }
            [to_client::MESSAGES, batch @ ..] if self.is_welcome => {
                self.read_messages(world, batch)
            }
            _ => Err(Malformed("a message is unknown or out of place").into()),
        };
        outcome.map_err(|error| self.explain(error))
    }

    fn read_messages(&mut self, world: &mut Follower<'_>, batch: &[u8]) -> Result<(), StateError> {
        let (reader, buffer) = (&mut BitReader::new(batch), &mut Vec::new());
        while !reader.is_empty() {
            let is_private = reader.bits(8)? != 0;
            let recipient = self.seat.filter(|_| is_private).map(|(player, _)| player);
            let message = self.events.read(reader)?;
            let value = self.events.unpack(message, buffer);
            // The world, its feed and the view each have a copy, in buffers that grow by doubling.
            self.message_bytes += 6 * (value.len() + size_of_val(&recipient));
            if self.message_bytes > self.memory_bytes_max / 4 {
                return Err(StateError::TooLarge);
            }
            world.add_message(message.id, recipient, value)?;
        }
        Ok(())
    }

    fn explain(&self, error: StateError) -> ClientError {
        match error {
            StateError::Malformed(cause) => ClientError::Malformed(printable(cause.as_bytes())),
            StateError::TooLarge => ClientError::TooLarge {
                bytes_max: self.memory_bytes_max,
            },
        }
    }

    fn send_inputs(&mut self) -> Result<(), ClientError> {
        match &mut self.stage {
            Stage::Connected(connection) => (self.outbox.send(connection, self.link.now()))
                .map_err(|error| ClientError::Malformed(error.to_string())),
            Stage::Connecting(_) => Ok(()),
        }
    }

    fn flush(&mut self) {
        if let Stage::Connected(connection) = &mut self.stage {
            connection.flush(self.link.now(), &*self.link, |_, _| 0);
        }
    }

    /// The first frame that an input of this moment can aim at.
    pub(super) fn input_frame(&self) -> Option<u64> {
        let connection = self
            .connection()
            .filter(|connection| connection.is_open())?;
        let statistics = connection.statistics();
        let round_trip = statistics.round_trip? + statistics.jitter;
        Some(self.clock.as_ref()?.input_frame(round_trip))
    }

    pub(super) fn send(&mut self, id: MessageId, value: &[u8]) -> Result<Tick, InputError> {
        let earliest = self.input_frame().ok_or(InputError::NotConnected)?;
        self.seat.ok_or(InputError::Spectator)?;
        let frame = self.outbox.push(id, value, earliest)?;
        Ok(self.replica.tick_of(frame))
    }

    /// Begins to close, after the inputs that are queued.
    pub(super) fn leave(&mut self) {
        let _ = self.send_inputs();
        match self.connection_mut() {
            Some(connection) => connection.close(LEAVING),
            None => {
                let reason = crate::transport::CloseReason::Local(LEAVING.into());
                self.ending.get_or_insert(ClientError::Closed(reason));
            }
        }
    }
}

impl Drop for Visit {
    /// Says goodbye once. If that is lost, the server finds out by its time-out.
    fn drop(&mut self) {
        let _ = self.send_inputs();
        self.flush();
        if let Some(connection) = self.connection_mut() {
            connection.abort(LEAVING);
        }
        self.flush();
    }
}
