//! State that replicas share and that may be lost: Redis, or this process's memory.
//!
//! Both run the same few operations, a batch at a time and atomically. Every key expires.

mod memory;
mod redis;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use tokio::sync::watch;

use crate::failure::Result;
use crate::{StartError, clock, secrets};

/// An operation, with the texts that it replies. `ops.lua` reads these as JSON.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "op")]
pub(crate) enum Op {
    /// The value, if there is one.
    Get {
        key: String,
    },
    Put {
        key: String,
        value: String,
        life: Span,
    },
    /// Puts unless there is a value. Replies `1` if it did.
    PutNew {
        key: String,
        value: String,
        life: Span,
    },
    /// Deletes, if `only` is empty or is the value.
    Delete {
        key: String,
        only: String,
    },
    /// Adds one to a counter that lasts `window` from its first. The count, and the milliseconds left.
    Count {
        key: String,
        window: Span,
    },
    /// Gives a member of a set a lease, or lengthens the one it has. A newcomer to a set with
    /// `capacity` leases is refused. Replies `1` if the member has a lease.
    Hold {
        key: String,
        member: String,
        life: Span,
        capacity: u32,
    },
    /// Gives members leases in the first set with room for all. The set at `key` lists those to try, in
    /// the order of their names, each as `NAME/CAPACITY` for the set at `prefix` and `NAME`. Full ones
    /// are struck off. If none will do, `spare` is listed for `spare_life`. Replies the entry.
    HoldAny {
        key: String,
        prefix: String,
        members: Vec<String>,
        life: Span,
        spare: String,
        spare_life: Span,
    },
    Release {
        key: String,
        member: String,
    },
    /// The members with leases, in no order.
    Holders {
        key: String,
    },
    /// How many members have leases.
    Held {
        key: String,
    },
    /// Sets scores in a ranking and moves its revision to `to`, if that is `from`. The revision of
    /// a ranking that does not exist is empty. An empty score removes its member.
    Rank {
        key: String,
        from: String,
        to: String,
        scores: Vec<(String, String)>,
        life: Span,
    },
    /// A ranking's revision, then the member and score of each place from `start`, best first.
    Places {
        key: String,
        start: u32,
        count: u32,
    },
    /// A ranking's revision, then the member's place from 0 and its score, if it has one.
    Place {
        key: String,
        member: String,
    },
}

impl Op {
    pub fn get(key: String) -> Self {
        Self::Get { key }
    }

    pub fn delete(key: String) -> Self {
        let only = String::new();
        Self::Delete { key, only }
    }

    pub fn holders(key: String) -> Self {
        Self::Holders { key }
    }

    pub fn held(key: String) -> Self {
        Self::Held { key }
    }
}

/// Milliseconds, and at least one.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Span(i64);

impl From<Duration> for Span {
    fn from(duration: Duration) -> Self {
        Self(clock::millis(duration).max(1))
    }
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Reply(pub Vec<String>);

impl Reply {
    pub fn text(&self) -> Option<&str> {
        self.0.first().map(String::as_str)
    }

    pub fn number(&self, index: usize) -> i64 {
        self.0
            .get(index)
            .and_then(|text| text.parse().ok())
            .unwrap_or(0)
    }

    pub fn is_yes(&self) -> bool {
        self.number(0) == 1
    }
}

/// What a change is announced under.
#[derive(Clone, Copy)]
pub(crate) enum Topic<'a> {
    /// A match has started or ended.
    Match(&'a str),
    /// A server's orders differ.
    Instance(&'a str),
    /// A player has a match, or has left their queue.
    Player(&'a str),
    /// The manager has work.
    Manager,
}

impl<'a> Topic<'a> {
    fn name(self) -> &'a str {
        match self {
            Self::Match(id) | Self::Instance(id) | Self::Player(id) => id,
            Self::Manager => "manager",
        }
    }
}

pub(crate) struct Shared {
    backend: Backend,
    notifier: Arc<Notifier>,
}

enum Backend {
    Memory(parking_lot::Mutex<memory::Memory>),
    Redis(Box<redis::Redis>),
}

impl Shared {
    pub fn memory() -> Self {
        Self {
            backend: Backend::Memory(Default::default()),
            notifier: Arc::default(),
        }
    }

    pub async fn redis(url: &str) -> Result<Self, StartError> {
        let notifier: Arc<Notifier> = Arc::default();
        let backend = Backend::Redis(Box::new(
            redis::Redis::connect(url, notifier.clone()).await?,
        ));
        Ok(Self { backend, notifier })
    }

    pub async fn batch(&self, ops: Vec<Op>) -> Result<Vec<Reply>> {
        match &self.backend {
            Backend::Memory(memory) => {
                let mut memory = memory.lock();
                Ok(memory.apply(ops, std::time::Instant::now()))
            }
            Backend::Redis(redis) => redis.apply(&ops).await,
        }
    }

    pub async fn one(&self, op: Op) -> Result<Reply> {
        Ok(self.batch(vec![op]).await?.pop().unwrap_or_default())
    }

    /// Takes a lock that lapses after `life`, and gives the operation that releases it.
    pub async fn try_lock(&self, name: &str, life: Duration) -> Result<Option<Op>> {
        let (key, value) = (format!("lock/{name}"), secrets::id());
        let take = Op::PutNew {
            key: key.clone(),
            value: value.clone(),
            life: life.into(),
        };
        Ok(self
            .one(take)
            .await?
            .is_yes()
            .then_some(Op::Delete { key, only: value }))
    }

    /// Wakes those who wait on a topic, in every replica. It may be lost, so they also poll.
    pub async fn announce(&self, topic: Topic<'_>) {
        self.announce_all([topic]).await;
    }

    pub async fn announce_all<'a>(&self, topics: impl IntoIterator<Item = Topic<'a>>) {
        let names = Vec::from_iter(topics.into_iter().map(Topic::name)).join(" ");
        match &self.backend {
            Backend::Memory(_) => self.notifier.notify(&names),
            Backend::Redis(redis) => redis.publish(&names).await,
        }
    }

    /// Listen before reading, so that no change slips between the two.
    pub fn listen(&self, topic: Topic<'_>) -> Listener {
        let mut channels = self.notifier.0.lock();
        // Sweeping only when the table would grow keeps the cost of an insert constant.
        if channels.len() == channels.capacity() {
            channels.retain(|_, sender| !sender.is_closed());
            let live = channels.len();
            channels.reserve(live);
        }
        let sender = channels.entry(topic.name().to_owned()).or_default();
        Listener(sender.subscribe())
    }
}

pub(crate) struct Listener(watch::Receiver<()>);

impl Listener {
    /// Returns on an announcement or after `limit`.
    pub async fn wait(&mut self, limit: Duration) {
        let _ = tokio::time::timeout(limit, self.0.changed()).await;
    }
}

#[derive(Default)]
struct Notifier(parking_lot::Mutex<HashMap<String, watch::Sender<()>>>);

impl Notifier {
    /// `topics` has a space between names.
    fn notify(&self, topics: &str) {
        let channels = self.0.lock();
        for sender in topics.split(' ').filter_map(|topic| channels.get(topic)) {
            sender.send_replace(());
        }
    }
}

#[cfg(test)]
mod tests;
