//! The platform over HTTP. Most scenarios run twice: on the embedded stores, and with two replicas
//! on Redis and Postgres, which `.ci/services` starts. Game servers are shell scripts that lend the
//! test their credentials.
#![cfg(unix)]

/// Makes two tests of each function that takes a `Kind`.
macro_rules! on_both_stores {
    ($($scenario:ident),* $(,)?) => {
        mod embedded {$(
            #[test]
            fn $scenario() {
                super::$scenario(crate::rig::Kind::Embedded);
            }
        )*}

        mod redis_and_postgres {$(
            #[test]
            #[ignore = "needs Redis and Postgres: run .ci/services"]
            fn $scenario() {
                super::$scenario(crate::rig::Kind::External);
            }
        )*}
    };
}

mod accounts;
mod agones;
mod analytics;
mod assets;
mod browsers;
mod command;
mod credentials;
mod directory;
mod fake_server;
mod hidden;
mod instances;
mod kills;
mod kubernetes;
mod moderation;
mod operating;
mod outages;
mod parties;
mod persistence;
mod queues;
mod requests;
mod rig;
mod shares;
mod sign_ins;
mod stores;
mod upgrade;
