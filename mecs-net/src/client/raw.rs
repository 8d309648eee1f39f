//! The part of a client that has no schema types and no thread: its connection, replica and queues.
//!
//! [`RawClient::exchange`] sends and receives without needing the world, so it can run while the
//! game's frame loop is stalled. What arrives then waits in the replica, the message queue and
//! `new_assets`, each within a limit, and only [`RawClient::update`] and
//! [`RawClient::deliver_messages`] change the world. Once `ending` is set, nothing more is
//! received.

use super::ClientError;
use super::clock::Clock;
use super::held::HeldInput;
use super::input_queue::InputQueue;
use super::join::JoinOptions;
use super::message_queue::MessageQueue;
use super::prediction::Prediction;
use super::scene::Composer;
use crate::link::{Conditioned, Conditions, Link};
use crate::protocol::{
    BASE_MARK, Bundle, HeldHeader, Hello, LEAVING, Listing, SeatToken, Welcome, to_client,
    to_server,
};
use crate::replication::{BitReader, Malformed, Replica, StateError, send_interval_max};
use crate::transport::{CloseReason, Connection, Connector, Event, Time, printable};
use crate::varint::put_varint;
use mecs_runtime::delta::{Assets, Follower, PredictedSystems};
use mecs_runtime::primitives::{PlayerId, Tick};
use mecs_runtime::reflect::SchemaInfo;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

const REPORT_INTERVAL: Duration = Duration::from_secs(1);

pub(super) struct RawClient {
    pub(super) link: Arc<dyn Link>,
    /// The link again, if it simulates conditions.
    conditioned: Option<Arc<Conditioned<Arc<dyn Link>>>>,
    pub(super) server: SocketAddr,
    pub(super) has_ticket: bool,
    /// That of the seat which it asks to resume.
    pub(super) resumed_token: Option<SeatToken>,
    pub(super) info: &'static SchemaInfo<'static>,
    stage: Stage,
    pub(super) replica: Replica,
    /// What the replica's `complete_through` was when the world last caught up with it.
    pub(super) complete_through: Option<Tick>,
    pub(super) clock: Option<Clock>,
    /// State comes only for the frames that are multiples of this.
    pub(super) send_interval: u64,
    pub(super) seat: Option<(PlayerId, SeatToken)>,
    pub(super) ending: Option<ClientError>,
    messages: MessageQueue,
    pub(super) inputs: InputQueue,
    pub(super) held: HeldInput,
    /// Whether the newest base lacked its input.
    pub(super) is_input_late: bool,
    systems: Option<PredictedSystems>,
    /// If it has a seat and predicted systems. It then has a scene too.
    pub(super) prediction: Option<Box<Prediction>>,
    pub(super) composer: Option<Composer>,
    /// Kept only for its memory.
    pub(super) value: Vec<u8>,
    pinned_assets: Option<Assets>,
    /// Content that the world has yet to get.
    new_assets: Option<Assets>,
    /// What has arrived of a bundle that comes in parts.
    bundle_start: Vec<u8>,
    /// Whether the server has accepted the schema, so that its state can be read.
    is_accepted: bool,
    /// Whether the connection is to close once it has taken all reliable inputs.
    is_leaving: bool,
    pub(super) memory_bytes_max: usize,
    /// The client's own time counts from here.
    start: Time,
    updated_at: Time,
    /// When the server was last told of the corrections.
    reported_at: Time,
}

enum Stage {
    Connecting(Box<Connector>),
    Connected(Box<Connection>),
}

impl RawClient {
    /// `assets` are those of the world, which are pinned or none.
    pub(super) fn new(
        link: Box<dyn Link>,
        server: SocketAddr,
        options: JoinOptions,
        (assets, is_pinned): (Assets, bool),
        systems: Option<PredictedSystems>,
    ) -> Result<Self, ClientError> {
        let (info, credentials, start) = (assets.info(), options.credentials()?, link.now());
        let link = Arc::from(link);
        let conditioned =
            (options.conditions).map(|it| Arc::new(Conditioned::new(Arc::clone(&link), it)));
        let bundle = Bundle::new(assets);
        let hello = Hello {
            fingerprint: info.fingerprint,
            content_hash: bundle.hash,
            is_pinned,
            token: options.token,
        };
        let hello = &hello.to_bytes();
        let connector = Connector::new(
            start,
            server,
            credentials,
            hello,
            options.connection,
            options.entropy,
        );
        Ok(Self {
            link: conditioned.clone().map_or(link, |it| it as Arc<dyn Link>),
            conditioned,
            server,
            has_ticket: options.ticket.is_some(),
            resumed_token: options.token,
            info,
            stage: Stage::Connecting(Box::new(connector.expect("a hello is short"))),
            replica: Replica::new(info, options.memory_bytes_max),
            complete_through: None,
            clock: None,
            send_interval: 1,
            seat: None,
            ending: None,
            inputs: InputQueue::new(info),
            held: HeldInput::new(info),
            is_input_late: false,
            systems,
            prediction: None,
            composer: None,
            value: Vec::new(),
            messages: MessageQueue::new(info, options.memory_bytes_max / 4),
            pinned_assets: is_pinned.then_some(bundle.assets),
            new_assets: None,
            bundle_start: Vec::new(),
            is_accepted: false,
            is_leaving: false,
            memory_bytes_max: options.memory_bytes_max,
            start,
            updated_at: start,
            reported_at: start,
        })
    }

    pub(super) fn set_conditions(&mut self, conditions: Conditions) {
        let wrap = || Arc::new(Conditioned::new(self.link.clone(), conditions.clone()));
        let conditioned = self.conditioned.get_or_insert_with(wrap);
        conditioned.set_conditions(&conditions);
        self.link = conditioned.clone();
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

    fn is_connecting(&self) -> bool {
        self.connection().is_none() && self.ending.is_none()
    }

    pub(super) fn is_connecting_to(&self, server: SocketAddr) -> bool {
        self.is_connecting() && self.server == server
    }

    /// The server and token of a seat that closing would give up.
    pub(super) fn held_seat(&self) -> Option<(SocketAddr, SeatToken)> {
        let (_, token) = self
            .seat
            .filter(|_| self.ending.is_none() && !self.is_leaving)?;
        Some((self.server, token))
    }

    pub(super) fn time_since_update(&self) -> Duration {
        self.link.now() - self.updated_at
    }

    /// Exchanges datagrams, and brings the world's state and content, the clock and the prediction up to now.
    pub(super) fn update(&mut self, world: &mut Follower<'_>) {
        let outcome = self.replica.catch_up(world);
        self.check(outcome);
        self.receive_all(Some(world));
        self.replica.shrink(world);
        let drawn = self.clock.as_ref().map(|clock| clock.moment);
        if let Some(assets) = self.new_assets.take() {
            world.set_assets(assets);
        }
        self.complete_through = self.replica.complete_through();
        self.updated_at = self.link.now();
        if let Some(frame) = self.replica.newest_frame() {
            let (rate, now) = (self.info.tick_rate, self.updated_at - self.start);
            let clock = self
                .clock
                .get_or_insert_with(|| Clock::new((rate, self.send_interval), frame, now));
            clock.advance(frame, now);
        }
        self.sample_input(drawn);
        self.send_all();
        self.predict(world.reader());
    }

    /// Gives the world the messages that have arrived. Returns why the client has ended, once no
    /// more are waiting.
    pub(super) fn deliver_messages(&mut self, world: &mut Follower<'_>) -> Option<ClientError> {
        self.replica.report_hidden(world);
        world.clear_messages();
        let (player, newest) = (self.player(), self.replica.newest_frame().unwrap_or(0));
        let outcome = self.messages.deliver(world, player, &mut |arrival| {
            if let Some(composer) = &mut self.composer {
                composer.add_message(
                    arrival,
                    self.prediction.as_deref_mut(),
                    (newest, self.send_interval),
                );
            }
        });
        self.check(outcome);
        world.publish_messages();
        self.ending.clone().filter(|_| self.messages.is_empty())
    }

    pub(super) fn player(&self) -> Option<PlayerId> {
        self.seat.map(|(player, _)| player)
    }

    /// Takes what has arrived, and sends what is due. State waits for `update`.
    pub(super) fn exchange(&mut self) {
        self.receive_all(None);
        self.send_all();
    }

    fn receive_all(&mut self, world: Option<&mut Follower<'_>>) {
        if self.ending.is_none()
            && let Err(error) = self.receive(world)
        {
            self.fail(error);
        }
    }

    fn send_all(&mut self) {
        if self.ending.is_none()
            && let Err(error) = self.send_inputs()
        {
            self.fail(error);
        }
        self.flush();
    }

    /// Ends the client if its state cannot go on.
    pub(super) fn check(&mut self, outcome: Result<(), StateError>) {
        if let Err(error) = outcome {
            self.fail(self.explain(error));
        }
    }

    fn fail(&mut self, error: ClientError) {
        // A client that lost its link, or needs other content, may be back.
        self.abort(matches!(
            error,
            ClientError::Connect(_) | ClientError::ContentMismatch(_)
        ));
        self.ending = Some(error);
    }

    fn abort(&mut self, may_return: bool) {
        if let Some(connection) = self.connection_mut() {
            connection.abort(if may_return { "interrupted" } else { LEAVING });
        }
    }

    fn receive(&mut self, mut world: Option<&mut Follower<'_>>) -> Result<(), ClientError> {
        self.drive_handshake()?;
        let Stage::Connected(connection) = &mut self.stage else {
            return Ok(());
        };
        let mut outcome = Ok(false);
        connection.receive_from(&*self.link, |_, payload| {
            if self.is_accepted && outcome.is_ok() {
                outcome =
                    take_base(self.prediction.as_deref_mut(), payload).and_then(
                        |state| match state {
                            [] if !payload.is_empty() => Ok(true),
                            _ => self.replica.receive_into(world.as_deref_mut(), state),
                        },
                    );
            }
            outcome == Ok(true)
        })?;
        outcome.map_err(|error| self.explain(error))?;
        while let Some(event) = self.connection_mut().and_then(Connection::poll_event) {
            match event {
                Event::Reliable(message) => self.read(message, true)?,
                Event::Unreliable(message) => self.read(message, false)?,
                Event::Closed(reason) => return Err(ClientError::Closed(reason)),
                Event::Acknowledged(number) => self.held.answer(number.get(), true),
                Event::Lost(number) => self.held.answer(number.get(), false),
            }
        }
        Ok(())
    }

    fn drive_handshake(&mut self) -> Result<(), ClientError> {
        if let Stage::Connecting(connector) = &mut self.stage
            && let Some((connection, answer)) =
                connector.drive(&*self.link).map_err(ClientError::Connect)?
        {
            self.stage = Stage::Connected(Box::new(connection));
            if !answer.is_empty() {
                let welcome = Welcome::read(&answer).map_err(|cause| self.explain(cause.into()))?;
                (self.seat, self.is_accepted) = (welcome.seat, true);
                self.send_interval =
                    (welcome.send_interval).clamp(1, send_interval_max(self.info.tick_rate));
                self.inputs.inputs_per_tick_max = welcome.inputs_per_tick_max;
                if let Some((systems, player)) = self.systems.zip(self.player()) {
                    let prediction =
                        Prediction::new((self.info, systems), player, &mut self.replica);
                    self.prediction = Some(Box::new(prediction));
                    self.keep_scene(None);
                }
            }
        }
        Ok(())
    }

    fn read(&mut self, message: Vec<u8>, is_reliable: bool) -> Result<(), ClientError> {
        let outcome = match (&message[..], &self.pinned_assets) {
            ([to_client::SCHEMA_DIFFERS, text @ ..], _) => {
                let listing = Listing::of_schema(self.info);
                return Err(ClientError::SchemaMismatch(listing.differences(text)));
            }
            ([to_client::CONTENT_DIFFERS, text @ ..], Some(assets)) => {
                let listing = Listing::of_assets(assets);
                return Err(ClientError::ContentMismatch(listing.differences(text)));
            }
            (
                [
                    kind @ (to_client::BUNDLE | to_client::BUNDLE_PART),
                    part @ ..,
                ],
                None,
            ) if self.is_accepted => self.read_bundle(part, *kind == to_client::BUNDLE),
            ([to_client::MESSAGES | to_client::TIMED_MESSAGES, ..], _) if self.is_accepted => {
                self.messages.push(message, is_reliable)
            }
            _ => Err(Malformed("a message is unknown or out of place").into()),
        };
        outcome.map_err(|error| self.explain(error))
    }

    fn read_bundle(&mut self, part: &[u8], is_last: bool) -> Result<(), StateError> {
        let bytes_max = self.memory_bytes_max / 4;
        if self.bundle_start.len() + part.len() > bytes_max {
            return Err(StateError::TooLarge);
        }
        self.bundle_start.extend_from_slice(part);
        if is_last {
            let records = std::mem::take(&mut self.bundle_start);
            self.new_assets = Some(Bundle::read(
                self.info,
                &mut BitReader::new(&records),
                bytes_max,
            )?);
        }
        self.inputs.report_loaded();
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
        if let Stage::Connected(connection) = &mut self.stage {
            (self.inputs.send(connection, self.link.now()))
                .map_err(|error| ClientError::Malformed(error.to_string()))?;
            let corrections = (self.prediction.as_ref()).map_or(0, |it| it.counts.corrections);
            if corrections > 0 && self.link.now() >= self.reported_at + REPORT_INTERVAL {
                self.reported_at = self.link.now();
                let mut message = vec![to_server::CORRECTIONS];
                put_varint(&mut message, corrections);
                // The next report makes up for one that is not sent.
                let _ = connection.send_unreliable(&message);
            }
            if self.is_leaving && !self.inputs.has_reliable() {
                connection.close(LEAVING);
            }
        }
        Ok(())
    }

    pub(super) fn has_undelivered_inputs(&self) -> bool {
        let is_unacknowledged =
            |connection: &Connection| connection.statistics().reliable_bytes_queued > 0;
        self.ending.is_none()
            && (self.inputs.has_reliable() || self.connection().is_some_and(is_unacknowledged))
    }

    fn flush(&mut self) {
        if let Stage::Connected(connection) = &mut self.stage {
            let jitter = connection.statistics().jitter;
            let slack = self.clock.as_ref().map_or(0, |it| it.slack_frames(jitter));
            connection.flush(self.link.now(), &*self.link, |number, payload| {
                let prediction = self.prediction.as_deref();
                let header = HeldHeader {
                    column_count: prediction.map_or(0, |it| it.columns.ids().len()),
                    base_frame: prediction.map_or(0, |it| it.bases.header.frame),
                    first_frame: 0,
                };
                self.held.write(header, (number.get(), slack), payload)
            });
        }
    }

    /// What an input must allow for on its way, unless none can be sent.
    pub(super) fn round_trip(&self) -> Option<Duration> {
        let connection = self
            .connection()
            .filter(|connection| connection.is_open() && !self.is_leaving)?;
        let statistics = connection.statistics();
        Some(statistics.round_trip? + statistics.jitter)
    }

    /// Begins to close, after the inputs that are queued.
    pub(super) fn leave(&mut self) {
        self.is_leaving = true;
        if self.is_connecting() {
            self.ending = Some(ClientError::Closed(CloseReason::Local(LEAVING.into())));
        }
    }

    /// Sends the last inputs and a close, once. If that is lost, the server finds out by its time-out.
    pub(super) fn close(&mut self, may_return: bool) {
        let _ = self.send_inputs();
        self.flush();
        self.abort(may_return && !self.is_leaving);
        self.flush();
    }
}

/// Takes the part of a base that a payload may start with, and returns the state that follows.
fn take_base<'a>(
    prediction: Option<&mut Prediction>,
    payload: &'a [u8],
) -> Result<&'a [u8], StateError> {
    let (Some(prediction), [BASE_MARK, rest @ ..]) = (prediction, payload) else {
        return Ok(payload);
    };
    let reader = &mut BitReader::new(rest);
    prediction.receive(reader)?;
    Ok(&rest[reader.position() / 8..])
}
