//! Accounts.

pub(crate) mod deletion;
mod export;
mod logins;
mod operating;
mod passwords;
mod sign_ins;

use mecs_platform_client::protocol::{
    Account, AccountFields, Code, Credentials, Login, Logout, NewGuest, PasswordChange,
    PasswordReset, Refresh,
};

use super::{ANY_TOKEN, ANYONE, PLAYER, PLAYER_OR_OPERATOR};
use crate::failure::{Failure, Result};
use crate::store::{Transaction, accounts, sql};
use crate::text::{check_shown, is_visible};
use crate::web::{Api, Call, Json, routes};
use crate::{clock, secrets};

const NAME_CHARACTERS_MAX: usize = 32;

pub(super) fn routes(api: &mut Api) {
    routes! { api,
        /// Makes an account with no password, and logs in
        createGuest: "POST /v1/guests" for ANYONE => guest,
        /// Makes an account with a password, and logs in
        signUp: "POST /v1/accounts" for ANYONE => sign_up,
        /// Logs in with a password
        logIn: "POST /v1/logins" for ANYONE => log_in,
        /// Trades a refresh token for new tokens
        refreshLogin: "POST /v1/logins/refresh" for ANYONE => refresh,
        /// Sets a password with a code from the operator, and logs in
        resetPassword: "POST /v1/logins/reset" for ANYONE => reset_password,
        /// The caller's account
        getMe: "GET /v1/me" for PLAYER => me,
        /// Gives a guest a username and a password
        upgradeGuest: "POST /v1/me/upgrade" for PLAYER => upgrade,
        /// Replaces the password
        changePassword: "POST /v1/me/password" for PLAYER => change_password,
        /// Ends this login, or all of the account's
        logOut: "POST /v1/me/logout" for PLAYER => log_out,
        /// Anyone's account
        getAccount: "GET /v1/accounts/{account}" for ANY_TOKEN => show,
        /// All that is kept about an account but its events, for no other player
        exportAccount: "GET /v1/accounts/{account}/export" for PLAYER_OR_OPERATOR => export::export,
        /// Deletes an account for good, for no other player
        deleteAccount: "POST /v1/accounts/{account}/delete" for PLAYER_OR_OPERATOR => deletion::delete,
    }
    sign_ins::routes(api);
    operating::routes(api);
}

async fn guest(call: Call, Json(guest): Json<NewGuest>) -> Result<Json<Login>> {
    let name = shown_name(&guest.name)?;
    throttle_sign_up(&call).await?;
    create(&call, name, None).await
}

fn shown_name(text: &str) -> Result<&str> {
    let name = text.trim();
    check_shown(name, NAME_CHARACTERS_MAX, "`name`")?;
    if !name.contains(is_visible) {
        return Err(Failure::invalid("`name` must not be empty or invisible"));
    }
    Ok(name)
}

async fn sign_up(call: Call, Json(credentials): Json<Credentials>) -> Result<Json<Login>> {
    let hash = accept(&call, &credentials).await?;
    create(&call, &credentials.username, Some(&hash)).await
}

async fn create(call: &Call, name: &str, password_hash: Option<&str>) -> Result<Json<Login>> {
    let mut transaction = call.database.begin().await?;
    let account = insert(&mut transaction, name, password_hash).await?;
    logins::begin(call, transaction, account).await.map(Json)
}

async fn insert(
    transaction: &mut Transaction,
    name: &str,
    password_hash: Option<&str>,
) -> Result<Account> {
    let account = described(&secrets::id(), name, password_hash.is_none());
    let username = password_hash.map(|_| name.to_lowercase());
    let insert = sql!(
        "INSERT INTO accounts (id, name, username, password_hash, created_at) VALUES ($1, $2, $3, $4, $5)
         ON CONFLICT DO NOTHING",
        &account.id,
        name,
        username.as_deref(),
        password_hash,
        clock::now(),
    );
    match insert.run(transaction).await? {
        true => Ok(account),
        false => Err(taken(name)),
    }
}

async fn log_in(call: Call, Json(credentials): Json<Credentials>) -> Result<Json<Login>> {
    throttle_login(&call).await?;
    let username = passwords::username(&credentials.username)?;
    let found: Option<(String, String, String)> = sql!(
        "SELECT id, name, password_hash FROM accounts WHERE username = $1",
        &username
    )
    .first(&call.database)
    .await?;
    let hash = found.as_ref().map(|found| found.2.clone());
    let is_right = passwords::verify(&call, &username, &credentials.password, hash).await?;
    let wrong = || {
        Failure::new(
            Code::Unauthenticated,
            "the username or the password is wrong",
        )
    };
    let (id, name, hash) = found.filter(|_| is_right).ok_or_else(wrong)?;
    // This locks the account, so a change of password either comes first or revokes this login.
    let mut transaction = call.database.begin().await?;
    if !replace_hash(&mut transaction, &id, &hash, &hash).await? {
        return Err(wrong());
    }
    logins::begin(&call, transaction, described(&id, &name, false))
        .await
        .map(Json)
}

async fn refresh(call: Call, Json(refresh): Json<Refresh>) -> Result<Json<Login>> {
    throttle_login(&call).await?;
    logins::refresh(&call, refresh.refresh_token.reveal())
        .await
        .map(Json)
}

async fn me(call: Call, (): ()) -> Result<Json<Account>> {
    accounts::find(&call.database, &call.player()?.account)
        .await
        .map(Json)
}

async fn show(call: Call, (): ()) -> Result<Json<Account>> {
    accounts::find(&call.database, call.path("account"))
        .await
        .map(Json)
}

async fn upgrade(call: Call, Json(credentials): Json<Credentials>) -> Result<Json<Account>> {
    let (id, name) = (&call.player()?.account, &credentials.username);
    let hash = accept(&call, &credentials).await?;
    let upgraded = sql!(
        "UPDATE accounts SET name = $2, username = $3, password_hash = $4 WHERE id = $1 AND username IS NULL AND deleted_at IS NULL",
        id,
        name,
        name.to_lowercase(),
        hash,
    );
    match upgraded.run(&call.database).await {
        Ok(true) => Ok(Json(described(id, name, false))),
        Ok(false) => Err(Failure::new(
            Code::Conflict,
            "the account has a username already",
        )),
        Err(failure) if failure.code() == Code::Conflict => Err(taken(name)),
        Err(failure) => Err(failure),
    }
}

async fn change_password(call: Call, Json(change): Json<PasswordChange>) -> Result<()> {
    let player = call.player()?;
    passwords::check_new(&change.new)?;
    let old = passwords::confirm(&call, Some(&change.old), "the old password").await?;
    let old =
        old.ok_or_else(|| Failure::new(Code::Conflict, "a guest has no password: upgrade it"))?;
    let new = call.hashers.hash(&change.new).await?;
    let mut transaction = call.database.begin().await?;
    if !replace_hash(&mut transaction, &player.account, &old, &new).await? {
        return Err(Failure::new(Code::Forbidden, "the old password is wrong"));
    }
    let void = sql!(
        "DELETE FROM reset_codes WHERE account = $1",
        &player.account
    );
    void.run(&mut transaction).await?;
    logins::revoke_all(&call, &mut transaction, &player.account, &player.login).await?;
    transaction.commit().await
}

async fn reset_password(call: Call, Json(reset): Json<PasswordReset>) -> Result<Json<Login>> {
    let username = passwords::username(&reset.username)?;
    passwords::check_new(&reset.password)?;
    throttle_login(&call).await?;
    let hash = call.hashers.hash(&reset.password).await?;
    let mut transaction = call.database.begin().await?;
    let spend = sql!(
        "DELETE FROM reset_codes WHERE hash = $1 AND expires_at > $2 RETURNING account",
        secrets::hash_code(reset.code.reveal()),
        clock::now(),
    );
    let id: Option<String> = spend.value(&mut transaction).await?;
    let id = id
        .ok_or_else(|| Failure::new(Code::Unauthenticated, "the code is wrong, expired or used"))?;
    let update = sql!(
        "UPDATE accounts SET name = CASE WHEN username IS NULL THEN $2 ELSE name END, username = $3, password_hash = $4
         WHERE id = $1 AND COALESCE(username, $3) = $3 AND deleted_at IS NULL",
        &id,
        &reset.username,
        username,
        hash,
    );
    match update.run(&mut transaction).await {
        Ok(true) => {}
        Ok(false) => {
            return Err(Failure::invalid(
                "the code is for an account with another username",
            ));
        }
        Err(failure) if failure.code() == Code::Conflict => return Err(taken(&reset.username)),
        Err(failure) => return Err(failure),
    }
    // Whoever took the account may have tied their own provider to it.
    let untie = sql!("DELETE FROM identities WHERE account = $1", &id);
    untie.run(&mut transaction).await?;
    let account = accounts::find(&mut transaction, &id).await?;
    logins::revoke_all(&call, &mut transaction, &id, "").await?;
    logins::begin(&call, transaction, account).await.map(Json)
}

async fn log_out(call: Call, Json(logout): Json<Logout>) -> Result<()> {
    let player = call.player()?;
    if logout.everywhere {
        let mut transaction = call.database.begin().await?;
        logins::revoke_all(&call, &mut transaction, &player.account, "").await?;
        transaction.commit().await
    } else {
        logins::revoke(&call, &player.login).await
    }
}

fn described(id: &str, name: &str, is_guest: bool) -> Account {
    let (id, name) = (id.into(), name.to_owned());
    AccountFields { id, name, is_guest }.into()
}

/// Checks a new username and password, and gives the password's hash.
async fn accept(call: &Call, credentials: &Credentials) -> Result<String> {
    passwords::username(&credentials.username)?;
    passwords::check_new(&credentials.password)?;
    throttle_sign_up(call).await?;
    call.hashers.hash(&credentials.password).await
}

async fn replace_hash(
    transaction: &mut Transaction,
    account: &str,
    old: &str,
    new: &str,
) -> Result<bool> {
    sql!(
        "UPDATE accounts SET password_hash = $3 WHERE id = $1 AND password_hash = $2",
        account,
        old,
        new
    )
    .run(transaction)
    .await
}

async fn throttle_sign_up(call: &Call) -> Result<()> {
    let max = call.config().limits.sign_ups_per_address;
    call.throttle_network("sign-up", max, "new accounts").await
}

async fn throttle_login(call: &Call) -> Result<()> {
    let max = call.config().limits.logins_per_address;
    call.throttle_network("login", max, "logins").await
}

fn taken(username: &str) -> Failure {
    Failure::new(
        Code::Conflict,
        format!("the username `{username}` is taken"),
    )
}
