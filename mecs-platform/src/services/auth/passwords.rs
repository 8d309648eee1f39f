//! The rules for usernames and passwords, and the throttle on guesses.

use mecs_platform_client::protocol::{Code, Secret};

use crate::failure::{Failure, Result};
use crate::store::{Op, sql};
use crate::web::Call;

/// A username's limit over all networks is this many times its limit for one, so that one network
/// alone cannot lock its owner out.
const NETWORKS_PER_USERNAME: u32 = 4;

/// The form in which a username is compared.
pub(super) fn username(text: &str) -> Result<String> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    if !(3..=32).contains(&text.len()) || !text.bytes().all(is_plain) {
        return Err(Failure::invalid(
            "`username` must be 3 to 32 ASCII letters, digits, `-`, `_` or `.`",
        ));
    }
    Ok(text.to_lowercase())
}

pub(super) fn check_new(password: &Secret) -> Result<()> {
    if password.reveal().chars().count() < 8 || password.reveal().len() > 256 {
        return Err(Failure::invalid(
            "a password must be at least 8 characters, and at most 256 bytes",
        ));
    }
    Ok(())
}

/// Has the caller show their password, since a token alone may be stolen. Gives its hash, unless
/// the account has none.
pub(super) async fn confirm(
    call: &Call,
    password: Option<&Secret>,
    what: &str,
) -> Result<Option<String>> {
    super::throttle_login(call).await?;
    let find = sql!(
        "SELECT username, password_hash FROM accounts WHERE id = $1 AND username IS NOT NULL",
        &call.player()?.account
    );
    let Some((username, hash)) = find.first::<(String, String)>(&call.database).await? else {
        return Ok(None);
    };
    let password = password.ok_or_else(|| Failure::new(Code::Forbidden, format!("give {what}")))?;
    match verify(call, &username, password, Some(hash.clone())).await? {
        true => Ok(Some(hash)),
        false => Err(Failure::new(Code::Forbidden, format!("{what} is wrong"))),
    }
}

/// Counts a guess, and says whether it is right. An unknown username takes just as long.
pub(super) async fn verify(
    call: &Call,
    username: &str,
    password: &Secret,
    stored: Option<String>,
) -> Result<bool> {
    let max = call.config().limits.passwords_per_username;
    let keys = [
        format!("password/{username}/{}", call.network()),
        format!("password/{username}"),
    ];
    for (key, max) in keys
        .iter()
        .zip([max, max.saturating_mul(NETWORKS_PER_USERNAME)])
    {
        call.throttle(key, max, "wrong passwords for this username")
            .await?;
    }
    let Some(stored) = stored else {
        return call.hashers.hash(password).await.map(|_| false);
    };
    let is_right = call.hashers.verify(password, &stored).await?;
    if is_right {
        let forget = keys.map(|key| Op::delete(format!("rate/{key}")));
        call.shared.batch(forget.into()).await?;
    }
    Ok(is_right)
}
