ALTER TABLE matches ADD COLUMN queue TEXT;
ALTER TABLE matches ADD COLUMN region TEXT;
ALTER TABLE instances ADD COLUMN region TEXT;
-- When the file was last uploaded, or found in a version.
ALTER TABLE files ADD COLUMN used_at BIGINT;
-- When a sweep first found a newer version.
ALTER TABLE releases ADD COLUMN superseded_at BIGINT;
-- A deleted account keeps its id alone, so that a match that still names it can finish.
ALTER TABLE accounts ADD COLUMN deleted_at BIGINT;

CREATE INDEX accounts_by_name ON accounts (LOWER(name));
CREATE INDEX events_by_account ON events (account, id) WHERE account IS NOT NULL;
CREATE INDEX superseded_events_by_account ON superseded_events (account);
CREATE INDEX scores_by_account ON scores (account);
CREATE INDEX player_data_by_account ON player_data (account);

-- A party is its members. Whoever joined first leads it.
CREATE TABLE party_members (
    account TEXT PRIMARY KEY,
    party TEXT NOT NULL,
    position BIGINT NOT NULL,
    used_at BIGINT NOT NULL
);
CREATE INDEX party_members_by_party ON party_members (party);

CREATE TABLE invitations (
    party TEXT NOT NULL,
    account TEXT NOT NULL,
    sender TEXT NOT NULL,
    expires_at BIGINT NOT NULL,
    PRIMARY KEY (party, account)
);
CREATE INDEX invitations_by_account ON invitations (account, expires_at);

-- Ratings are in thousandths of a point, here and below. A game with no regions has the empty one.
CREATE TABLE queued (
    account TEXT PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    game TEXT NOT NULL,
    queue TEXT NOT NULL,
    region TEXT NOT NULL,
    rating BIGINT NOT NULL,
    network TEXT,
    queued_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX queued_by_game ON queued (game, queue);

-- Everyone whom a queue has put in a match.
CREATE TABLE rosters (
    match_id TEXT NOT NULL REFERENCES matches (id) ON DELETE CASCADE,
    account TEXT NOT NULL,
    team BIGINT NOT NULL,
    rating BIGINT NOT NULL,
    is_backfill BIGINT NOT NULL,
    is_seated BIGINT NOT NULL,
    seated_at BIGINT NOT NULL,
    PRIMARY KEY (match_id, account)
);
CREATE INDEX rosters_by_account ON rosters (account);
CREATE UNIQUE INDEX one_seat_each ON rosters (account) WHERE is_seated = 1;

CREATE TABLE ratings (
    account TEXT NOT NULL,
    game TEXT NOT NULL,
    queue TEXT NOT NULL,
    rating BIGINT NOT NULL,
    deviation BIGINT NOT NULL,
    matches BIGINT NOT NULL,
    PRIMARY KEY (account, game, queue)
);

-- What the rankings in the shared store must drop, by the board's revision.
CREATE TABLE removed_scores (
    game TEXT NOT NULL,
    board TEXT NOT NULL,
    revision BIGINT NOT NULL,
    account TEXT NOT NULL,
    PRIMARY KEY (game, board, revision)
);

CREATE TABLE bans (
    account TEXT PRIMARY KEY,
    reason TEXT NOT NULL,
    banned_at BIGINT NOT NULL,
    expires_at BIGINT
);
CREATE INDEX bans_by_age ON bans (banned_at);

-- The accounts whose data is still being removed.
CREATE TABLE deletions (
    account TEXT PRIMARY KEY,
    deleted_at BIGINT NOT NULL
);

CREATE TABLE reset_codes (
    account TEXT PRIMARY KEY,
    hash TEXT NOT NULL UNIQUE,
    expires_at BIGINT NOT NULL
);

-- Accounts at OpenID Connect providers.
CREATE TABLE identities (
    issuer TEXT NOT NULL,
    subject TEXT NOT NULL,
    account TEXT NOT NULL,
    PRIMARY KEY (issuer, subject)
);
CREATE INDEX identities_by_account ON identities (account);

-- A sign-in that waits for its player. `login` is the one that asked for a link.
CREATE TABLE sign_ins (
    state TEXT PRIMARY KEY,
    token_hash TEXT NOT NULL UNIQUE,
    provider TEXT NOT NULL,
    return_url TEXT NOT NULL,
    nonce TEXT NOT NULL,
    verifier TEXT NOT NULL,
    name TEXT NOT NULL,
    login TEXT,
    expires_at BIGINT NOT NULL
);

CREATE TABLE operator_log (
    id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at BIGINT NOT NULL,
    operator TEXT NOT NULL,
    address TEXT NOT NULL,
    action TEXT NOT NULL,
    detail TEXT NOT NULL,
    status BIGINT
);
CREATE INDEX operator_log_by_age ON operator_log (at);
