// What a player asks and is told, by the names in the platform's `/openapi.json`. A moment is in
// milliseconds since the Unix epoch.

export interface Account {
  id: string;
  /** A player chose it, so show it as text. */
  name: string;
  /** Whether it has neither a password nor a provider. */
  is_guest: boolean;
}

export interface MatchInfo {
  id: string;
  game: string;
  mode: string;
  /** The queue that made it, if one did. */
  queue: string | null;
  region: string | null;
  /** A player chose it, so show it as text. */
  title: string;
  private: boolean;
  state: "waiting" | "running" | "ending" | "ended";
  players: number;
  players_max: number;
  outcome: string | null;
}

export interface MatchFilter {
  mode?: string;
  title?: string;
  open?: boolean;
  /** The `next` of the page before. */
  after?: string;
  limit?: number;
}

export type NewMatch = Partial<Pick<MatchInfo, "mode" | "title" | "players_max" | "private">>;

export interface Page<T> {
  items: T[];
  /** The `after` of the next page, unless this is the last. */
  next: string | null;
}

export interface PartyStatus {
  party: Party | null;
  /** What other parties offer this player, newest first. */
  invitations: Invitation[];
}

export interface Party {
  id: string;
  /** In the order that they joined. The first is the leader. */
  members: Account[];
  /** Those who have yet to answer. */
  invited: Account[];
}

export interface Invitation {
  party: string;
  from: Account;
  expires_at: number;
}

export interface QueueInfo {
  name: string;
  mode: string;
  teams: number;
  /** The players of a team, and so the largest party. */
  team_size: number;
  regions: string[];
  /** The players in it, in all regions. */
  players: number;
}

export interface QueueWish {
  /** It may be left out if the game has only one. */
  queue?: string;
  /** By default, the game's first. */
  region?: string;
}

/** With neither field, the player is in no queue. */
export interface QueueStatus {
  waiting: Waiting | null;
  /** Set from when they have a match, until it ends or they lose their seat. */
  matched: Matched | null;
}

export interface Waiting {
  game: string;
  queue: string;
  region: string | null;
  /** A party counts from when its last member entered. */
  seconds: number;
  /** How far from their rating the others may now be. */
  window: number;
  /** The account ids of the party's members who are not waiting in this queue. It is matched once there are none. */
  absent: string[];
}

export interface Matched {
  game: string;
  queue: string;
  match: string;
  /** From 0. */
  team: number;
}

export interface Rating {
  game: string;
  queue: string;
  /** It starts at 1,500. */
  rating: number;
  /** How unsure that is, as a standard deviation. It starts at 500. */
  deviation: number;
  /** The results that it comes from. */
  matches: number;
}

/** All that the platform keeps about an account. `bytes` are in base64. */
export interface AccountExport {
  record: {
    account: Account;
    username: string | null;
    created_at: number;
    ban: { reason: string; until: number | null } | null;
  };
  identities: { issuer: string; subject: string }[];
  data: { game: string; bytes: string }[];
  unapplied_edits: { game: string; bytes: string }[];
  /** A score beyond ±2^53 is rounded. */
  scores: { game: string; board: string; score: number }[];
  ratings: Rating[];
  party: PartyStatus;
  matches: Matched[];
  events: StoredEvent[];
}

export interface StoredEvent {
  game: string;
  match: string;
  epoch: number;
  tick: number;
  message: string;
  account: string | null;
  fields: unknown;
}
