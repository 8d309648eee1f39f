//! Long runs of bytes in the database.

use super::{Database, Transaction, sql};
use crate::failure::{Failure, Result};

const CHUNK_BYTES: usize = 1 << 20;

pub(crate) fn file(sha256: &str) -> String {
    format!("file/{sha256}")
}

pub(crate) fn replay(match_id: &str, epoch: i64) -> String {
    format!("replay/{match_id}/{epoch}")
}

pub(crate) async fn append(
    transaction: &mut Transaction,
    owner: &str,
    mut start: i64,
    bytes: &[u8],
) -> Result<()> {
    for chunk in bytes.chunks(CHUNK_BYTES) {
        sql!(
            "INSERT INTO chunks (owner, start, bytes) VALUES ($1, $2, $3)",
            owner,
            start,
            chunk.to_vec()
        )
        .run(&mut *transaction)
        .await?;
        start += chunk.len() as i64;
    }
    Ok(())
}

/// At least the byte at `from`, and as many after it as one read gives.
pub(crate) async fn read(database: &Database, owner: &str, from: i64) -> Result<Vec<u8>> {
    let chunks: Vec<(i64, Vec<u8>)> = sql!(
        "SELECT start, bytes FROM chunks WHERE owner = $1 AND start < $3
             AND start >= (SELECT MAX(start) FROM chunks WHERE owner = $1 AND start <= $2)
         ORDER BY start LIMIT 1024",
        owner,
        from,
        from + CHUNK_BYTES as i64,
    )
    .all(database)
    .await?;
    let skipped = chunks.first().map_or(0, |chunk| from - chunk.0) as usize;
    let chunks: Vec<_> = chunks.into_iter().map(|chunk| chunk.1).collect();
    let mut bytes = chunks.concat();
    if bytes.len() <= skipped {
        return Err(Failure::missing("such file any more"));
    }
    bytes.drain(..skipped);
    Ok(bytes)
}
