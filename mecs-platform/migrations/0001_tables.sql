-- Moments are milliseconds since the Unix epoch. Tokens are kept only as their SHA-256.

CREATE TABLE accounts (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    username TEXT UNIQUE,
    password_hash TEXT,
    created_at BIGINT NOT NULL
);

CREATE TABLE logins (
    id TEXT PRIMARY KEY,
    account TEXT NOT NULL REFERENCES accounts (id) ON DELETE CASCADE,
    refresh_hash TEXT NOT NULL,
    previous_hash TEXT,
    -- The access token of the last refresh, until its first use shows that the answer arrived.
    unseen_hash TEXT,
    revoked BIGINT NOT NULL DEFAULT 0,
    expires_at BIGINT NOT NULL
);
CREATE INDEX logins_by_account ON logins (account);
CREATE INDEX logins_by_expiry ON logins (expires_at);

CREATE TABLE access_tokens (
    hash TEXT PRIMARY KEY,
    login TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX access_tokens_by_expiry ON access_tokens (expires_at);

-- A server that is dead or has stopped has no row.
CREATE TABLE instances (
    id TEXT COLLATE "C" PRIMARY KEY,
    game TEXT NOT NULL,
    token_hash TEXT NOT NULL UNIQUE,
    ticket_key TEXT NOT NULL,
    state TEXT NOT NULL,
    handle TEXT,
    host TEXT,
    port BIGINT,
    changed_at BIGINT NOT NULL,
    seen_at BIGINT
);

CREATE TABLE matches (
    id TEXT COLLATE "C" PRIMARY KEY,
    game TEXT NOT NULL,
    mode TEXT NOT NULL,
    title TEXT NOT NULL,
    private BIGINT NOT NULL,
    players_max BIGINT NOT NULL,
    seed BIGINT NOT NULL,
    assets BIGINT,
    state TEXT NOT NULL,
    instance TEXT,
    epoch BIGINT NOT NULL DEFAULT 0,
    failures BIGINT NOT NULL DEFAULT 0,
    outcome TEXT,
    created_at BIGINT NOT NULL,
    started_at BIGINT,
    changed_at BIGINT NOT NULL,
    empty_since BIGINT
);
CREATE INDEX live_matches ON matches (game, id) WHERE state <> 'ended';
CREATE INDEX live_matches_by_instance ON matches (instance) WHERE state <> 'ended';
CREATE INDEX ended_matches ON matches (changed_at) WHERE state = 'ended';

-- The bytes of asset files and replays, in pieces, so that a range reads only what it needs.
CREATE TABLE chunks (
    owner TEXT NOT NULL,
    start BIGINT NOT NULL,
    bytes BYTEA NOT NULL,
    PRIMARY KEY (owner, start)
);

CREATE TABLE files (
    sha256 TEXT PRIMARY KEY,
    size BIGINT NOT NULL
);

CREATE TABLE releases (
    game TEXT NOT NULL,
    version BIGINT NOT NULL,
    files TEXT NOT NULL,
    origin TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (game, version)
);

CREATE TABLE checkpoints (
    match_id TEXT PRIMARY KEY,
    epoch BIGINT NOT NULL,
    sequence BIGINT NOT NULL,
    seats TEXT NOT NULL,
    save BYTEA NOT NULL
);

CREATE TABLE replays (
    match_id TEXT NOT NULL,
    epoch BIGINT NOT NULL,
    size BIGINT NOT NULL,
    changed_at BIGINT NOT NULL,
    PRIMARY KEY (match_id, epoch)
);
CREATE INDEX replays_by_age ON replays (changed_at);

CREATE TABLE player_data (
    game TEXT NOT NULL,
    account TEXT NOT NULL REFERENCES accounts (id) ON DELETE CASCADE,
    version BIGINT NOT NULL,
    -- The tenure that wrote it, which tells a repeat from a rival with the same bytes.
    writer TEXT NOT NULL,
    bytes BYTEA NOT NULL,
    PRIMARY KEY (game, account)
);

CREATE TABLE batches (
    match_id TEXT NOT NULL REFERENCES matches (id) ON DELETE CASCADE,
    epoch BIGINT NOT NULL,
    sequence BIGINT NOT NULL,
    PRIMARY KEY (match_id, epoch, sequence)
);

CREATE TABLE events (
    id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    game TEXT NOT NULL,
    match_id TEXT NOT NULL,
    epoch BIGINT NOT NULL,
    tick BIGINT NOT NULL,
    message TEXT NOT NULL,
    account TEXT,
    fields JSONB NOT NULL,
    received_at BIGINT NOT NULL
);
CREATE INDEX events_by_message ON events (game, message, id);
CREATE INDEX events_by_match ON events (match_id, id);
CREATE INDEX events_by_age ON events (received_at);

CREATE TABLE boards (
    game TEXT NOT NULL,
    board TEXT NOT NULL,
    revision BIGINT NOT NULL,
    PRIMARY KEY (game, board)
);

CREATE TABLE scores (
    game TEXT NOT NULL,
    board TEXT NOT NULL,
    account TEXT NOT NULL REFERENCES accounts (id),
    score BIGINT NOT NULL,
    -- The board's revision when this changed. The ranking in the shared store catches up by it.
    revision BIGINT NOT NULL,
    PRIMARY KEY (game, board, account)
);
CREATE INDEX scores_by_revision ON scores (game, board, revision);
