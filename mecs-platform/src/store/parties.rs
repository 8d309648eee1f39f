//! The `party_members` and `invitations` tables.

use mecs_platform_client::protocol::{
    InvitationFields, PartyFields, PartyStatus, PartyStatusFields,
};

use super::accounts::{self, Row, columns};
use super::{Database, Place, Transaction, sql};
use crate::clock::now;
use crate::failure::Result;

/// A party's id, and its members from the leader on.
pub(crate) type Members = (String, Vec<String>);

pub(crate) async fn members<'a>(
    place: impl Into<Place<'a>>,
    account: &str,
) -> Result<Option<Members>> {
    let select = sql!(
        "SELECT party, account FROM party_members
         WHERE party = (SELECT party FROM party_members WHERE account = $1) ORDER BY position, account",
        account
    );
    let rows: Vec<(String, String)> = select.all(place).await?;
    let party = rows.first().map(|row| row.0.clone());
    Ok(party.map(|party| (party, rows.into_iter().map(|row| row.1).collect())))
}

/// Keeps a member from lapsing out of their party.
pub(crate) async fn touch<'a>(place: impl Into<Place<'a>>, account: &str) -> Result<()> {
    let touch = sql!(
        "UPDATE party_members SET used_at = $2 WHERE account = $1",
        account,
        now()
    );
    touch.run(place).await.map(drop)
}

/// Takes an account out of its party. Its invitations go too, so an empty party has none.
pub(crate) async fn leave(transaction: &mut Transaction, account: &str) -> Result<()> {
    for text in [
        "DELETE FROM invitations WHERE sender = $1 AND party = (SELECT party FROM party_members WHERE account = $1)",
        "DELETE FROM party_members WHERE account = $1",
    ] {
        sql!(text, account).run(&mut *transaction).await?;
    }
    Ok(())
}

pub(crate) async fn status(database: &Database, account: &str) -> Result<PartyStatus> {
    let mut party = None;
    if let Some((id, _)) = members(database, account).await? {
        let members = sql!(
            concat!(
                "SELECT ",
                columns!(),
                " FROM party_members JOIN accounts ON id = account WHERE party = $1 ORDER BY position, account"
            ),
            &id
        );
        let invited = sql!(
            concat!(
                "SELECT ",
                columns!(),
                " FROM invitations JOIN accounts ON id = account WHERE party = $1 AND expires_at > $2 ORDER BY expires_at"
            ),
            &id,
            now()
        );
        let described = |rows: Vec<Row>| rows.into_iter().map(accounts::from_row).collect();
        let fields = PartyFields {
            members: described(members.all(database).await?),
            invited: described(invited.all(database).await?),
            id: id.into(),
        };
        party = Some(fields.into());
    }
    let offers = sql!(
        concat!(
            "SELECT ",
            columns!(),
            ", party, expires_at FROM invitations JOIN accounts ON id = sender
             WHERE account = $1 AND expires_at > $2 ORDER BY expires_at DESC LIMIT 50"
        ),
        account,
        now()
    );
    let offers: Vec<(String, String, i64, String, i64)> = offers.all(database).await?;
    let invitations = offers
        .into_iter()
        .map(|(id, name, is_guest, party, expires_at)| {
            let fields = InvitationFields {
                party: party.into(),
                from: accounts::from_row((id, name, is_guest)),
                expires_at: expires_at.unsigned_abs(),
            };
            fields.into()
        });
    let invitations = invitations.collect();
    Ok(PartyStatusFields { party, invitations }.into())
}
