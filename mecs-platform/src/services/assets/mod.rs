//! Files by their hashes, and the versions of a game that name them.

mod configured;

use std::collections::BTreeMap;

use mecs_platform_client::protocol::ReleaseFields;
use mecs_platform_client::protocol::limits::{FILE_BYTES_MAX, FILES_MAX};
use mecs_platform_client::protocol::{FileInfo, NewRelease, Release};

use super::{ANY_TOKEN, OPERATOR};
use crate::clock;
use crate::failure::{Failure, Result, at_most};
use crate::store::{Database, chunks, sql};
use crate::text::{check_name, check_shown};
use crate::web::{Api, Call, Download, Json, Raw};
pub(crate) use configured::publish_configured;

const PATH_CHARACTERS_MAX: usize = 255;
const RELEASE_BYTES_MAX: usize = 8 << 20;

type Files = BTreeMap<String, FileInfo>;

pub(super) fn routes(api: &mut Api) {
    api.route(
        "PUT /v1/files/{sha256}",
        OPERATOR,
        upload,
        "Stores a file under its hash",
    );
    api.route(
        "GET /v1/files/{sha256}",
        ANY_TOKEN,
        download,
        "A file, or a range of it",
    );
    api.route(
        "POST /v1/games/{game}/assets",
        OPERATOR,
        publish,
        "Makes stored files the version of new matches",
    );
    api.route(
        "GET /v1/games/{game}/assets/{version}",
        ANY_TOKEN,
        release,
        "The files of a version, or of `latest`",
    );
}

async fn upload(call: Call, Raw(bytes): Raw<FILE_BYTES_MAX>) -> Result<()> {
    let (file, bytes) = tokio::task::spawn_blocking(|| (FileInfo::of(&bytes), bytes)).await?;
    if file.sha256 != call.path("sha256") {
        return Err(Failure::invalid(format!(
            "the body's SHA-256 is {}",
            file.sha256
        )));
    }
    store(&call.database, &file, &bytes).await
}

async fn download(call: Call, (): ()) -> Result<Download> {
    let sha256 = call.path("sha256").to_owned();
    let size = size(&call.database, &sha256)
        .await?
        .ok_or_else(|| Failure::missing(format!("file `{sha256}`")))?;
    let cache_control = "private, max-age=31536000, immutable";
    Ok(Download {
        call,
        owner: chunks::file(&sha256),
        size,
        version: sha256,
        cache_control,
    })
}

async fn publish(
    call: Call,
    Json(NewRelease { files }): Json<NewRelease, RELEASE_BYTES_MAX>,
) -> Result<Json<Release>> {
    at_most(files.len(), FILES_MAX, "files")?;
    for (path, file) in &files {
        check_path(path)?;
        check_name(&file.sha256, "`sha256`")?;
        if size(&call.database, &file.sha256)
            .await?
            .map(i64::unsigned_abs)
            != Some(file.bytes)
        {
            return Err(Failure::invalid(format!(
                "no file with the hash and size of `{path}` has been uploaded"
            )));
        }
    }
    let version = add_release(&call.database, call.path("game"), &files, "operator").await?;
    Ok(Json(ReleaseFields { version, files }.into()))
}

async fn release(call: Call, (): ()) -> Result<Json<Release>> {
    let (game, wanted) = (call.path("game"), call.path("version"));
    let found = if wanted == "latest" {
        latest(&call.database, game).await?
    } else {
        sql!(
            "SELECT version, files FROM releases WHERE game = $1 AND version = $2",
            game,
            call.path_number("version")?
        )
        .first(&call.database)
        .await?
    };
    let (version, files) = found
        .ok_or_else(|| Failure::missing(format!("version `{wanted}` of the assets of `{game}`")))?;
    Ok(Json(
        ReleaseFields {
            version: version as u32,
            files: serde_json::from_str(&files)?,
        }
        .into(),
    ))
}

async fn store(database: &Database, file: &FileInfo, bytes: &[u8]) -> Result<()> {
    let mut transaction = database.begin().await?;
    let insert = sql!(
        "INSERT INTO files (sha256, size) VALUES ($1, $2) ON CONFLICT DO NOTHING",
        &file.sha256,
        file.bytes.cast_signed(),
    );
    if insert.run(&mut transaction).await? {
        chunks::append(&mut transaction, &chunks::file(&file.sha256), 0, bytes).await?;
    }
    transaction.commit().await
}

async fn size(database: &Database, sha256: &str) -> Result<Option<i64>> {
    sql!("SELECT size FROM files WHERE sha256 = $1", sha256)
        .value(database)
        .await
}

async fn latest(database: &Database, game: &str) -> Result<Option<(i64, String)>> {
    sql!(
        "SELECT version, files FROM releases WHERE game = $1 ORDER BY version DESC LIMIT 1",
        game
    )
    .first(database)
    .await
}

async fn add_release(database: &Database, game: &str, files: &Files, origin: &str) -> Result<u32> {
    let files = serde_json::to_string(files)?;
    // It repeats only if another publisher took the number.
    loop {
        let version = match latest(database, game).await? {
            Some((version, same)) if same == files => return Ok(version as u32),
            other => other.map_or(1, |latest| latest.0 + 1),
        };
        let insert = sql!(
            "INSERT INTO releases (game, version, files, origin, created_at) VALUES ($1, $2, $3, $4, $5)
             ON CONFLICT DO NOTHING",
            game,
            version,
            &files,
            origin,
            clock::now(),
        );
        if insert.run(database).await? {
            tracing::info!(game, version, "assets published");
            return Ok(version as u32);
        }
    }
}

/// Clients may join a path to a folder of theirs, so it must stay inside.
fn check_path(path: &str) -> Result<()> {
    check_shown(path, PATH_CHARACTERS_MAX, "a file's path")?;
    if path.contains(['\\', ':']) || path.split('/').any(|part| matches!(part, "" | "." | "..")) {
        let rule = "it must be relative, with `/` between folders, and no `.`, `..`, `\\` or `:`";
        return Err(Failure::invalid(format!(
            "`{path}` is not a file's path: {rule}"
        )));
    }
    Ok(())
}
