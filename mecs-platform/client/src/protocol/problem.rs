//! Refusals.

answers! {
    /// The body of every answer with a status of 400 or more.
    pub struct Problem from ProblemFields {
        /// For programs.
        pub code: Code,
        /// For people.
        pub message: String,
        /// When it is worth trying again.
        pub retry_after_seconds: Option<u64>,
    }
}

messages! {
    /// Why a request was refused.
    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    #[non_exhaustive]
    pub enum Code {
        /// 400: the request is malformed, or a value is out of range.
        Invalid,
        /// 401: the credential is missing, wrong, expired or revoked.
        Unauthenticated,
        /// 403: the credential is not one that may do this.
        Forbidden,
        /// 403: the account is banned. The message has the reason.
        // Numbered out of turn, so that the released codes keep their numbers.
        Banned = 17,
        /// 404: there is no such thing, or this process does not run its service.
        NotFound = 3,
        /// 405: the route has no such method.
        WrongMethod,
        /// 408: the body did not arrive in time.
        TooSlow,
        /// 409: the name is taken, or the request contradicts an earlier one.
        Conflict,
        /// 409: the match has no free seat.
        MatchFull,
        /// 409: the match is no longer this server's, in this epoch. Drop it.
        Fenced,
        /// 409: the player's data has changed since it was read. Nothing was written.
        StaleVersion,
        /// 410: the match is over.
        MatchEnded,
        /// 413: past a limit of size.
        TooLarge,
        /// 416: the range lies outside the file.
        BadRange,
        /// 429: past a limit of rate.
        Throttled,
        /// 503: the match has no server yet, or the game has no room for another match.
        NotReady,
        /// 503: a store cannot be reached. The request may or may not have taken effect.
        Unavailable,
        /// 500: a fault of the platform, or a code from a later version of it.
        #[serde(other)]
        Internal,
    }
}

impl Code {
    /// The HTTP status that goes with it.
    pub fn status(self) -> u16 {
        match self {
            Self::Invalid => 400,
            Self::Unauthenticated => 401,
            Self::Forbidden | Self::Banned => 403,
            Self::NotFound => 404,
            Self::WrongMethod => 405,
            Self::TooSlow => 408,
            Self::Conflict | Self::MatchFull | Self::Fenced | Self::StaleVersion => 409,
            Self::MatchEnded => 410,
            Self::TooLarge => 413,
            Self::BadRange => 416,
            Self::Throttled => 429,
            Self::Internal => 500,
            Self::NotReady | Self::Unavailable => 503,
        }
    }
}
