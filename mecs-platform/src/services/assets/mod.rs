//! Files by their hashes, and the versions of a game that name them.
//!
//! A game's content has prefabs and values that only servers may know, so players get none of those
//! files. A game server sends them the part that they need.

pub(crate) mod collect;
mod configured;

use std::collections::BTreeMap;

use mecs_platform_client::protocol::limits::{FILE_BYTES_MAX, FILES_MAX};
use mecs_platform_client::protocol::{
    FileInfo, NewRelease, Page, Paging, Release, ReleaseFields, ReleaseInfo, ReleaseInfoFields,
};

use super::{ANY_TOKEN, OPERATOR};
use crate::clock;
use crate::failure::{Failure, Result, at_most};
use crate::store::{Database, chunks, sql};
use crate::text::{check_name, check_shown};
use crate::web::{Api, Call, Download, Json, Pager, Query, Raw, routes};
pub(crate) use configured::publish_configured;
pub use configured::read_asset_files;

const PATH_CHARACTERS_MAX: usize = 255;
const RELEASE_BYTES_MAX: usize = 8 << 20;

type Files = BTreeMap<String, FileInfo>;

pub(super) fn routes(api: &mut Api) {
    routes! { api,
        /// Stores a file under its hash
        uploadFile: "PUT /v1/files/{sha256}" for OPERATOR => upload,
        /// A file, or a range of it
        downloadFile: "GET /v1/files/{sha256}" for ANY_TOKEN => download,
        /// Makes stored files the version of new matches
        publishAssets: "POST /v1/games/{game}/assets" for OPERATOR => publish,
        /// The versions that are kept, oldest first
        listAssets: "GET /v1/games/{game}/assets" for OPERATOR => list,
        /// The files of a version, or of `latest`. Players are not shown the content
        getAssets: "GET /v1/games/{game}/assets/{version}" for ANY_TOKEN => release,
    }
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
    let is_public = sql!("SELECT 1 FROM public_files WHERE sha256 = $1", &sha256);
    let is_allowed = !call.is_player() || is_public.first::<()>(&call.database).await?.is_some();
    let size = size(&call.database, &sha256)
        .await?
        .filter(|_| is_allowed)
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
    }
    collect::spare(
        &call.database,
        Vec::from_iter(files.values().map(|file| &file.sha256)),
    )
    .await?;
    for (path, file) in &files {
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

async fn list(call: Call, Query(paging): Query<Paging>) -> Result<Json<Page<ReleaseInfo>>> {
    let pager = Pager::new(paging.after, paging.limit)?;
    let select = sql!(
        "SELECT version, created_at,
             (SELECT COUNT(*) FROM matches WHERE game = $1 AND state <> 'ended' AND assets = version)
         FROM releases WHERE game = $1 AND version > $2 ORDER BY version LIMIT $3",
        call.path("game"),
        pager.after_number::<u32>()?,
        pager.wanted(),
    );
    let info = |(version, created_at, matches): (i64, i64, i64)| {
        let fields = ReleaseInfoFields {
            version: version as u32,
            created_at: created_at.unsigned_abs(),
            matches: matches.unsigned_abs(),
        };
        (version.to_string(), fields.into())
    };
    Ok(Json(pager.page(
        select.all(&call.database).await?.into_iter().map(info),
    )))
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
    let (version, mut files): (_, Files) = (version as u32, serde_json::from_str(&files)?);
    files.retain(|path, _| !call.is_player() || is_public(path));
    Ok(Json(ReleaseFields { version, files }.into()))
}

/// Whether a file holds no content, and is no stray copy of some, such as `rules.toml.orig`.
fn is_public(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    ![".toml", ".bundle", ".save", ".replay"]
        .iter()
        .any(|it| name.contains(it))
}

/// Lets players download those of a version's files that are not content.
pub(crate) async fn list_public_files(database: &Database, files: &Files) -> Result<()> {
    let public = files.iter().filter(|file| is_public(file.0));
    let hashes: Vec<_> = public.map(|file| file.1.sha256.clone()).collect();
    if !hashes.is_empty() {
        let insert =
            sql!("INSERT INTO public_files SELECT sha256 FROM files WHERE sha256 IN").among(hashes);
        insert
            .followed_by("ON CONFLICT DO NOTHING")
            .run(database)
            .await?;
    }
    Ok(())
}

async fn store(database: &Database, file: &FileInfo, bytes: &[u8]) -> Result<()> {
    let mut transaction = database.begin().await?;
    let touch = sql!(
        "UPDATE files SET used_at = $2 WHERE sha256 = $1",
        &file.sha256,
        clock::now()
    );
    let insert = sql!(
        "INSERT INTO files (sha256, size, used_at) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
        &file.sha256,
        file.bytes.cast_signed(),
        clock::now(),
    );
    if !touch.run(&mut transaction).await? && insert.run(&mut transaction).await? {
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
    list_public_files(database, files).await?;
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
