//! Accounts and logins.

use super::{AccountId, Secret};

answers! {
    /// What anyone may know of an account.
    pub struct Account from AccountFields {
        /// It stays the same when a guest upgrades.
        pub id: AccountId,
        /// The username, or what a guest calls itself. Guests' names are not unique.
        pub name: String,
        /// Whether it has neither a password nor a provider.
        pub is_guest: bool,
    }

    /// A logged-in player's tokens. For a guest they are the only way back to the account.
    pub struct Login from LoginFields {
        /// Whose they are.
        pub account: Account,
        /// Goes in `Authorization: Bearer`.
        pub access_token: Secret,
        /// How long the access token lasts.
        pub access_seconds: u64,
        /// Gets the next pair. Using it again once that pair has been used ends the login.
        pub refresh_token: Secret,
    }
}

internal! {
    /// Asks for an account with no password.
    pub struct NewGuest {
        /// Up to 32 characters, of which at least one is visible and none is a control character.
        pub name: String,
    }

    /// A username and its password.
    pub struct Credentials {
        /// From 3 to 32 ASCII letters, digits, `-`, `_` and `.`. Letter case is ignored.
        pub username: String,
        /// At least 8 characters, and at most 256 bytes.
        pub password: Secret,
    }

    /// Replaces a password, and ends the account's other logins.
    pub struct PasswordChange {
        /// The present one.
        pub old: Secret,
        /// At least 8 characters, and at most 256 bytes.
        pub new: Secret,
    }

    /// Sets a password with a code from the operator, ends the account's logins, and logs in.
    pub struct PasswordReset {
        /// Letter case, spaces and dashes are ignored.
        pub code: Secret,
        /// The account's. One that has none gets this one.
        pub username: String,
        /// At least 8 characters, and at most 256 bytes.
        pub password: Secret,
    }

    /// Deletes an account, for good.
    pub struct Deletion {
        /// A player whose account has a password must give it.
        pub password: Option<Secret>,
    }

    /// Begins a sign-in at an OpenID Connect provider.
    pub struct BeginSignIn {
        /// What to call the account if it is new, as for a guest. A link ignores it.
        #[serde(default)]
        pub name: String,
        /// For a link: the account's, if it has one.
        pub password: Option<Secret>,
        /// Where the browser is sent afterwards: `http://127.0.0.1` with any port, a page of the
        /// `[browsers]` `origins`, or one of the provider's `return_urls`.
        pub return_url: String,
    }

    /// A sign-in that has begun. It lasts 10 minutes.
    pub struct SignInStart {
        /// The page to open in the player's browser.
        pub url: String,
        /// The address that the browser comes back to has this as its `state`.
        pub state: String,
        /// Needed to finish. Keep it from the browser.
        pub token: Secret,
    }

    /// Finishes a sign-in, and logs in.
    pub struct FinishSignIn {
        /// From its start.
        pub token: Secret,
        /// The address that the browser came back to. Only its query counts.
        pub returned_url: Secret,
    }

    /// Asks for the next pair of tokens.
    pub struct Refresh {
        /// The newest one.
        pub refresh_token: Secret,
    }

    /// Ends this login.
    pub struct Logout {
        /// Also ends the account's others.
        #[serde(default)]
        pub everywhere: bool,
    }
}
