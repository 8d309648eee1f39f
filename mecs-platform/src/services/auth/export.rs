//! Gathers what is kept about one account.

use mecs_platform_client::protocol::{
    Export, ExportFields, ExportedData, ExportedDataFields, ExportedIdentityFields,
    ExportedScoreFields,
};

use super::operating;
use crate::failure::{Failure, Result};
use crate::matchmaking::ratings;
use crate::store::{Database, parties, rosters, sql};
use crate::web::{Call, Json};

pub(super) async fn export(call: Call, (): ()) -> Result<Json<Export>> {
    let (database, account) = (&call.database, call.own_account()?);
    let record = operating::records(database, "id = $1", vec![account.into()])
        .await?
        .pop();
    let record = record.ok_or_else(|| Failure::missing(format!("account `{account}`")))?;
    let identities = sql!(
        "SELECT issuer, subject FROM identities WHERE account = $1 ORDER BY issuer",
        account
    );
    let identities = identities.all(database).await?.into_iter();
    let scores = sql!(
        "SELECT game, board, score FROM scores WHERE account = $1 ORDER BY game, board",
        account
    );
    let scores = scores.all(database).await?.into_iter();
    let data = "SELECT game, bytes FROM player_data WHERE account = $1 ORDER BY game";
    let edits = "SELECT game, bytes FROM unapplied_edits WHERE account = $1 ORDER BY received_at";
    let fields = ExportFields {
        record,
        identities: (identities
            .map(|(issuer, subject)| ExportedIdentityFields { issuer, subject }.into()))
        .collect(),
        scores: (scores
            .map(|(game, board, score)| ExportedScoreFields { game, board, score }.into()))
        .collect(),
        data: bundles(database, data, account).await?,
        unapplied_edits: bundles(database, edits, account).await?,
        ratings: ratings::of(database, account).await?,
        party: parties::status(database, account).await?,
        matches: rosters::history(database, account).await?,
        events: Vec::new(),
    };
    Ok(Json(fields.into()))
}

async fn bundles(
    database: &Database,
    select: &'static str,
    account: &str,
) -> Result<Vec<ExportedData>> {
    let bundle = |(game, bytes): (String, Vec<u8>)| {
        let bytes = bytes.into();
        ExportedDataFields { game, bytes }.into()
    };
    Ok(sql!(select, account)
        .all(database)
        .await?
        .into_iter()
        .map(bundle)
        .collect())
}
