//! Inviting players to a party, and leaving it.

use std::time::Duration;

use mecs_platform_client::protocol::limits::PARTY_MEMBERS_MAX;
use mecs_platform_client::protocol::{Code, Invite, PartyStatus};

use crate::clock::{millis, now};
use crate::failure::{Failure, Result};
use crate::secrets;
use crate::services::PLAYER;
use crate::store::parties::{self, Members};
use crate::store::{Transaction, accounts, sql};
use crate::web::{Api, Call, Json, routes};

const INVITATION_LIFE: Duration = Duration::from_secs(600);

type Answer = Result<Json<PartyStatus>>;

pub(super) fn routes(api: &mut Api) {
    routes! { api,
        /// The caller's party and invitations
        getParty: "GET /v1/me/party" for PLAYER => show,
        /// Invites a player, and makes a party if there is none
        invite: "POST /v1/me/party/invite" for PLAYER => invite,
        /// Removes a member, or takes an invitation back
        removeFromParty: "POST /v1/me/party/remove/{account}" for PLAYER => remove,
        /// Leaves the party
        leaveParty: "POST /v1/me/party/leave" for PLAYER => leave,
        /// Joins a party that has invited the caller, and leaves any other
        acceptInvitation: "POST /v1/parties/{party}/accept" for PLAYER => accept,
        /// Turns an invitation down
        declineInvitation: "POST /v1/parties/{party}/decline" for PLAYER => decline,
    }
}

async fn show(call: Call, (): ()) -> Answer {
    (parties::status(&call.database, &call.player()?.account).await).map(Json)
}

async fn invite(call: Call, Json(Invite { player }): Json<Invite>) -> Answer {
    let (me, max) = (
        &call.player()?.account,
        call.config().limits.invitations_per_account,
    );
    (call.throttle(&format!("invite/{me}"), max, "invitations")).await?;
    // A username can look like another's id, so ids come first.
    let find = sql!(
        "SELECT id FROM accounts WHERE (id = $1 OR username = $1) AND deleted_at IS NULL
         ORDER BY CASE WHEN id = $1 THEN 0 ELSE 1 END",
        player.trim().to_lowercase()
    );
    let guest: Option<String> = find.value(&call.database).await?;
    let guest = guest.ok_or_else(|| Failure::missing("account with that id or username"))?;

    let (mut transaction, party) = begin(&call).await?;
    let (party, members) = match party {
        Some(party) => led(&call, party)?,
        None => {
            let party = secrets::id();
            join(&mut transaction, me, &party).await?;
            (party, vec![me.clone()])
        }
    };
    if members.contains(&guest) {
        return Err(Failure::new(
            Code::Conflict,
            "that player is in the party already",
        ));
    }
    // An invitation holds a place, so accepting it needs no count.
    let places = sql!(
        "SELECT (SELECT COUNT(*) FROM party_members WHERE party = $1)
             + (SELECT COUNT(*) FROM invitations WHERE party = $1 AND account <> $2 AND expires_at > $3)",
        &party,
        &guest,
        now()
    );
    if places.value(&mut transaction).await? >= Some(PARTY_MEMBERS_MAX as i64) {
        let message =
            format!("the party is full: the limit is {PARTY_MEMBERS_MAX}, with those invited");
        return Err(Failure::new(Code::Conflict, message));
    }
    let insert = sql!(
        "INSERT INTO invitations (party, account, sender, expires_at) VALUES ($1, $2, $3, $4)
         ON CONFLICT (party, account) DO UPDATE SET sender = $3, expires_at = $4",
        party,
        guest,
        me,
        now() + millis(INVITATION_LIFE),
    );
    insert.run(&mut transaction).await?;
    parties::touch(&mut transaction, me).await?;
    finish(call, transaction).await
}

async fn remove(call: Call, (): ()) -> Answer {
    let (mut transaction, party) = begin(&call).await?;
    let (party, _) = led(
        &call,
        party.ok_or_else(|| Failure::missing("party of yours"))?,
    )?;
    for text in [
        "DELETE FROM invitations WHERE party = $1 AND (account = $2 OR sender = $2)",
        "DELETE FROM party_members WHERE party = $1 AND account = $2",
    ] {
        sql!(text, &party, call.path("account"))
            .run(&mut transaction)
            .await?;
    }
    finish(call, transaction).await
}

async fn leave(call: Call, (): ()) -> Answer {
    let (mut transaction, _) = begin(&call).await?;
    parties::leave(&mut transaction, &call.player()?.account).await?;
    finish(call, transaction).await
}

async fn accept(call: Call, (): ()) -> Answer {
    let (me, party) = (&call.player()?.account, call.path("party"));
    let (mut transaction, present) = begin(&call).await?;
    if present.is_none_or(|present| present.0 != party) {
        let spend = sql!(
            "DELETE FROM invitations WHERE party = $1 AND account = $2 AND expires_at > $3",
            party,
            me,
            now()
        );
        if !spend.run(&mut transaction).await? {
            return Err(Failure::missing(
                "such invitation: it may have lapsed, or been taken back",
            ));
        }
        parties::leave(&mut transaction, me).await?;
        join(&mut transaction, me, party).await?;
    }
    finish(call, transaction).await
}

async fn decline(call: Call, (): ()) -> Answer {
    let text = "DELETE FROM invitations WHERE party = $1 AND account = $2";
    let delete = sql!(text, call.path("party"), &call.player()?.account);
    delete.run(&call.database).await?;
    show(call, ()).await
}

/// One player's changes take turns. Only the leader invites, so that bounds the party.
async fn begin(call: &Call) -> Result<(Transaction, Option<Members>)> {
    let (me, mut transaction) = (&call.player()?.account, call.database.begin().await?);
    accounts::lock(&mut transaction, me).await?;
    let party = parties::members(&mut transaction, me).await?;
    Ok((transaction, party))
}

async fn finish(call: Call, transaction: Transaction) -> Answer {
    transaction.commit().await?;
    show(call, ()).await
}

fn led(call: &Call, party: Members) -> Result<Members> {
    match party.1[0] == call.player()?.account {
        true => Ok(party),
        false => Err(Failure::new(
            Code::Forbidden,
            "only the party's leader may do that",
        )),
    }
}

async fn join(transaction: &mut Transaction, account: &str, party: &str) -> Result<()> {
    let insert = sql!(
        "INSERT INTO party_members (account, party, position, used_at) VALUES ($1, $2,
             (SELECT COALESCE(MAX(position), 0) + 1 FROM party_members WHERE party = $2), $3)",
        account,
        party,
        now()
    );
    insert.run(transaction).await.map(drop)
}
