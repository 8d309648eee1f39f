//! Copies the database to a file while the platform runs. It migrates nothing, so it can come
//! before an upgrade.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use sqlx::error::BoxDynError;
use sqlx::{AnyConnection, Connection};
use url::Url;

use crate::clock;
use crate::store::{operator_log, resolve_certificates, sqlite_url};
use crate::text::tidy;

/// Backs up Postgres if it is named, or else the data folder. Only the file's owner can read it,
/// and it appears whole or not at all.
pub fn back_up(
    data: &Path,
    postgres: Option<&str>,
    file: &Path,
    operator: &str,
) -> Result<(), BoxDynError> {
    if file.symlink_metadata().is_ok() {
        return Err(format!("{} exists already", file.display()).into());
    }
    let url = match postgres {
        Some(url) => resolve_certificates(url)?,
        None if data.join("platform.sqlite").is_file() => sqlite_url(data, "rw")?,
        None => {
            return Err(format!(
                "{} has no platform.sqlite: give `--data` or `--postgres`",
                data.display()
            )
            .into());
        }
    };
    let file = std::path::absolute(file)?;
    let unwritable = |error: std::io::Error| format!("cannot write {}: {error}", file.display());
    let partial =
        tempfile::NamedTempFile::new_in(file.parent().unwrap_or(&file)).map_err(unwritable)?;
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    runtime.block_on(async {
        sqlx::any::install_default_drivers();
        let mut connection = AnyConnection::connect(&url).await?;
        if postgres.is_some() {
            dump(&url, partial.path())?;
        } else {
            let path = partial
                .path()
                .to_str()
                .ok_or("the backup's path is not UTF-8")?;
            sqlx::query("VACUUM INTO $1")
                .bind(path)
                .execute(&mut connection)
                .await?;
        }
        partial.as_file().sync_all().map_err(unwritable)?;
        (partial.persist_noclobber(&file)).map_err(|error| unwritable(error.error))?;
        // A database from before version 4 has no log.
        if let Err(error) = log(&mut connection, &file, operator).await {
            eprintln!("warning: the backup is whole, but is not in the operator's log: {error}");
        }
        Ok(connection.close().await?)
    })
}

async fn log(connection: &mut AnyConnection, file: &Path, operator: &str) -> sqlx::Result<()> {
    let operator = tidy(operator, operator_log::NAME_CHARACTERS_MAX);
    let insert = sqlx::query_scalar(operator_log::INSERT)
        .bind(clock::now())
        .bind(operator);
    let insert = insert
        .bind("")
        .bind("backup")
        .bind(tidy(&file.to_string_lossy(), usize::MAX));
    let ids: Vec<i64> = insert.fetch_all(&mut *connection).await?;
    let conclude = sqlx::query(operator_log::CONCLUDE)
        .bind(ids.first().copied())
        .bind(200_i64);
    conclude.execute(connection).await.map(drop)
}

fn dump(url: &str, file: &Path) -> Result<(), BoxDynError> {
    let (mut url, mut command) = (Url::parse(url)?, Command::new("pg_dump"));
    let mut options: BTreeMap<String, String> = url.query_pairs().into_owned().collect();
    // Other users can see arguments.
    let in_authority = url
        .password()
        .map(|it| percent_decode_str(it).decode_utf8_lossy().into_owned());
    command.envs(
        options
            .remove("password")
            .or(in_authority)
            .map(|it| ("PGPASSWORD", it)),
    );
    let _ = url.set_password(None);
    // `pg_dump` trusts no authority unless it is given some, and then verifies even when not asked to.
    let mode = options
        .get("sslmode")
        .cloned()
        .or_else(|| std::env::var("PGSSLMODE").ok());
    if mode.is_some_and(|mode| mode.starts_with("verify"))
        && std::env::var_os("PGSSLROOTCERT").is_none()
    {
        command.envs(
            openssl_probe::probe()
                .cert_file
                .map(|it| ("PGSSLROOTCERT", it)),
        );
    }
    let options = options
        .iter()
        .map(|(key, value)| format!("{key}={}", utf8_percent_encode(value, NON_ALPHANUMERIC)));
    url.set_query(Some(&Vec::from_iter(options).join("&")));
    command
        .args(["--format=custom", "--no-password", "--file"])
        .arg(file)
        .args(["--dbname", url.as_str()]);
    let status = command
        .status()
        .map_err(|error| format!("cannot run `pg_dump`: {error}"))?;
    match status.success() {
        true => Ok(()),
        false => Err(format!("`pg_dump` failed with {status}").into()),
    }
}
