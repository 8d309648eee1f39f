//! The `instances` table. Deleting a row takes its server's token away.

use mecs_platform_client::protocol::InstanceState;
use sqlx::any::AnyRow;
use sqlx::{FromRow, Row};

use super::{Database, sql, state};
use crate::clock;
use crate::failure::Result;

#[derive(Clone)]
pub(crate) struct Instance {
    pub id: String,
    pub game: String,
    pub ticket_key: String,
    pub state: InstanceState,
    pub region: Option<String>,
    pub handle: Option<String>,
    pub address: Option<String>,
    pub changed_at: i64,
    /// The last heartbeat.
    pub seen_at: Option<i64>,
}

impl FromRow<'_, AnyRow> for Instance {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        let host: Option<String> = row.try_get("host")?;
        let port: Option<i64> = row.try_get("port")?;
        Ok(Self {
            id: row.try_get("id")?,
            game: row.try_get("game")?,
            ticket_key: row.try_get("ticket_key")?,
            state: state(row)?,
            region: row.try_get("region")?,
            handle: row.try_get("handle")?,
            address: host
                .zip(port)
                .map(|(host, port)| match host.parse::<std::net::Ipv6Addr>() {
                    Ok(_) => format!("[{host}]:{port}"),
                    Err(_) => format!("{host}:{port}"),
                }),
            changed_at: row.try_get("changed_at")?,
            seen_at: row.try_get("seen_at")?,
        })
    }
}

impl Instance {
    pub async fn find(database: &Database, id: &str) -> Result<Option<Self>> {
        sql!("SELECT * FROM instances WHERE id = $1", id)
            .first(database)
            .await
    }

    /// Tells a server to checkpoint and exit.
    pub async fn request_stop(database: &Database, id: &str) -> Result<bool> {
        sql!(
            "UPDATE instances SET state = 'stopping', changed_at = $2 WHERE id = $1 AND state <> 'stopping'",
            id,
            clock::now(),
        )
        .run(database)
        .await
    }
}
