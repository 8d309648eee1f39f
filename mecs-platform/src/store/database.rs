//! SQLite or Postgres, behind one dialect of SQL.
//!
//! SQLite has a single connection, so code that holds a transaction must not use the pool.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::Path;
use std::time::Duration;

use mecs_platform_client::protocol::Code;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use sqlx::any::AnyPoolOptions;
use sqlx::error::BoxDynError;
use sqlx::migrate::{MigrateError, Migration, MigrationType, Migrator};
use sqlx::{Any, AnyPool, AssertSqlSafe, Connection, SqlSafeStr};

use super::queue::{Queue, Turn};
use crate::StartError;
use crate::failure::{Failure, Result};

/// In Postgres's dialect. One that has been released never changes.
const MIGRATIONS: [(&str, &str); 4] = [
    ("tables", include_str!("../../migrations/0001_tables.sql")),
    (
        "staged events",
        include_str!("../../migrations/0002_staged_events.sql"),
    ),
    (
        "match origins",
        include_str!("../../migrations/0003_match_origins.sql"),
    ),
    (
        "matchmaking and accounts",
        include_str!("../../migrations/0004_matchmaking_and_accounts.sql"),
    ),
];
const SQLITE_WORDS: [(&str, &str); 4] = [
    (
        "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
        "INTEGER PRIMARY KEY AUTOINCREMENT",
    ),
    ("BYTEA", "BLOB"),
    ("JSONB", "TEXT"),
    (" COLLATE \"C\"", ""),
];
const POSTGRES_CONNECTIONS: u32 = 16;
const POSTGRES_TURNS: usize = 12;
const SQLITE_TURNS: usize = 2;
const POSTGRES_ACQUIRE_TIMEOUT: Duration = Duration::from_secs(3);
const STATEMENT_TIMEOUT: Duration = Duration::from_secs(15);

pub(crate) struct Database {
    pub(super) pool: AnyPool,
    pub(super) queue: Queue,
    /// Keeps a second process out of an SQLite file, since the shared store is in this one's memory.
    lock: Option<File>,
}

impl Database {
    pub async fn sqlite(folder: &Path) -> Result<Self, StartError> {
        let fail = |cause: &dyn std::fmt::Display| {
            StartError::new(format!("cannot keep data in {}: {cause}", folder.display()))
        };
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder
            .recursive(true)
            .create(folder)
            .map_err(|error| fail(&error))?;
        let lock = File::create(folder.join("lock")).map_err(|error| fail(&error))?;
        lock.try_lock().map_err(|error| match error {
            fs::TryLockError::WouldBlock => fail(&"another platform is using it"),
            fs::TryLockError::Error(error) => fail(&error),
        })?;
        let url = sqlite_url(folder, "rwc").map_err(|error| fail(&error))?;
        let pool = AnyPoolOptions::new()
            .max_connections(1)
            .acquire_timeout(STATEMENT_TIMEOUT)
            .test_before_acquire(false)
            .after_connect(|connection, _| {
                let pragmas = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON";
                Box::pin(async move { sqlx::Executor::execute(connection, pragmas).await.map(drop) })
            });
        Self::open(pool, &url, Some(lock))
            .await
            .map_err(|error| fail(&error))
    }

    pub async fn postgres(url: &str) -> Result<Self, StartError> {
        if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
            return Err(StartError::new(
                "the address of Postgres must start with `postgres://`",
            ));
        }
        let pool = AnyPoolOptions::new()
            .max_connections(POSTGRES_CONNECTIONS)
            .acquire_timeout(POSTGRES_ACQUIRE_TIMEOUT)
            .after_connect(|connection, _| {
                // A replica that vanishes must not keep its rows locked.
                let setting = "SET idle_in_transaction_session_timeout = '30s'";
                Box::pin(
                    async move { sqlx::Executor::execute(connection, setting).await.map(drop) },
                )
            });
        let fail = |error| StartError::new(format!("cannot use Postgres: {error}"));
        let url = resolve_certificates(url).map_err(fail)?;
        Self::open(pool, &url, None).await.map_err(fail)
    }

    async fn open(
        pool: AnyPoolOptions,
        url: &str,
        lock: Option<File>,
    ) -> Result<Self, BoxDynError> {
        sqlx::any::install_default_drivers();
        let words = if lock.is_some() {
            &SQLITE_WORDS[..]
        } else {
            &[]
        };
        let migrations = MIGRATIONS.iter().zip(1..).map(|(&(name, text), version)| {
            let text = words
                .iter()
                .fold(text.replace('\r', ""), |text, (from, to)| {
                    text.replace(from, to)
                });
            let text = AssertSqlSafe(text).into_sql_str();
            Migration::new(version, name.into(), MigrationType::Simple, text, false)
        });
        // A connection of its own reports the cause of a failure, where a pool would only time out.
        let connect = tokio::time::timeout(STATEMENT_TIMEOUT, sqlx::AnyConnection::connect(url));
        let mut connection = connect.await??;
        let migrator = Migrator::with_migrations(migrations.collect());
        migrator.run(&mut connection).await.map_err(explain)?;
        connection.close().await?;
        Ok(Self {
            pool: pool.connect(url).await?,
            queue: Queue::new(if lock.is_some() {
                SQLITE_TURNS
            } else {
                POSTGRES_TURNS
            }),
            lock,
        })
    }

    /// The type that holds JSON.
    pub fn json_type(&self) -> &'static str {
        if self.lock.is_some() { "TEXT" } else { "JSONB" }
    }

    pub async fn begin(&self) -> Result<Transaction> {
        let _turn = self.queue.turn().await?;
        let inner = bounded(self.pool.begin()).await?;
        Ok(Transaction { inner, _turn })
    }

    pub async fn close(&self) {
        let _ = tokio::time::timeout(POSTGRES_ACQUIRE_TIMEOUT, self.pool.close()).await;
        // A child between fork and exec shares the file, so closing it would not be enough.
        let _ = self.lock.as_ref().map(File::unlock);
    }
}

/// The address of the file in a data folder.
pub(crate) fn sqlite_url(folder: &Path, mode: &str) -> Result<String, BoxDynError> {
    let file = std::path::absolute(folder.join("platform.sqlite"))?;
    let file = file.to_str().ok_or("its path is not UTF-8")?;
    Ok(format!(
        "sqlite:{}?mode={mode}",
        utf8_percent_encode(file, NON_ALPHANUMERIC)
    ))
}

/// Gives `sslrootcert=system` the meaning that it has in Postgres's own tools, and names a missing
/// file. sqlx takes every value for a path, and does not say which one it could not open.
pub(crate) fn resolve_certificates(url: &str) -> Result<String, BoxDynError> {
    let mut url = url::Url::parse(url)?;
    let given: HashMap<String, String> = url.query_pairs().into_owned().collect();
    let setting = |key: &str| {
        let variable = || std::env::var(format!("PG{}", key.to_uppercase())).ok();
        given.get(key).cloned().or_else(variable)
    };
    if setting("sslrootcert").is_some_and(|value| value == "system") {
        if setting("sslmode").is_some_and(|mode| mode != "verify-full") {
            return Err("`sslrootcert=system` needs `sslmode=verify-full`".into());
        }
        let file = openssl_probe::probe().cert_file;
        let file = file.ok_or("`sslrootcert=system` finds no certificates: set `SSL_CERT_FILE`")?;
        // The last value of a key wins.
        (url.query_pairs_mut())
            .append_pair("sslrootcert", &file.to_string_lossy())
            .append_pair("sslmode", "verify-full");
    }
    for key in ["sslrootcert", "sslcert", "sslkey"] {
        if let Some(path) = given.get(key).filter(|&path| path != "system") {
            File::open(path).map_err(|error| format!("`{key}` names {path:?}: {error}"))?;
        }
    }
    Ok(url.into())
}

fn explain(error: MigrateError) -> String {
    match error {
        MigrateError::VersionMissing(version) => format!(
            "a later mecs-platform has migrated the database to version {version}, and this one knows only up to {}",
            MIGRATIONS.len()
        ),
        error => error.to_string(),
    }
}

/// Dropping it rolls it back.
pub(crate) struct Transaction {
    pub(super) inner: sqlx::Transaction<'static, Any>,
    _turn: Turn,
}

impl Transaction {
    pub async fn commit(self) -> Result<()> {
        bounded(self.inner.commit()).await
    }
}

/// Gives up on a slow statement, and says whose fault a failure is.
pub(super) async fn bounded<T>(work: impl Future<Output = sqlx::Result<T>>) -> Result<T> {
    let unavailable = |cause: &dyn std::fmt::Display| Failure::unavailable("the database", cause);
    match tokio::time::timeout(STATEMENT_TIMEOUT, work).await {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(sqlx::Error::Database(error))) if error.is_unique_violation() => {
            Err(Failure::new(Code::Conflict, "that exists already"))
        }
        Ok(Err(sqlx::Error::Database(error))) if is_our_fault(&*error) => {
            Err(Failure::internal(error))
        }
        Ok(Err(error)) => Err(unavailable(&error)),
        Err(elapsed) => Err(unavailable(&elapsed)),
    }
}

/// Whether trying again is no use: a broken constraint, or bad data or SQL. By contrast, a shutdown,
/// a deadlock or a full disk may be over by the next try.
fn is_our_fault(error: &dyn sqlx::error::DatabaseError) -> bool {
    let code = error.code().unwrap_or_default();
    error.kind() != sqlx::error::ErrorKind::Other
        || code == "1"
        || (code.len() == 5 && (code.starts_with("22") || code.starts_with("42")))
}
