// A player's side of the MECS platform: the account, parties, queues, the directory, and seats.

import type { Seating } from "./connection.js";
import type {
  Account,
  AccountExport,
  MatchFilter,
  MatchInfo,
  NewMatch,
  Page,
  PartyStatus,
  QueueInfo,
  QueueStatus,
  QueueWish,
  Rating,
  StoredEvent,
} from "./platform/protocol.js";
import { joining, Queueing, seating } from "./platform/seating.js";
import { hasCode, type LoginStorage, route, Session } from "./platform/session.js";
import { beginSignIn, finishSignIn } from "./platform/sign-in.js";

export type * from "./platform/protocol.js";
export { type LoginStorage, PlatformError } from "./platform/session.js";

const PAGE_ITEMS_MAX = 200;

/** The platform at one address, as one player sees it. The login is kept in storage, and refreshes itself. */
export class Platform {
  readonly #session: Session;
  readonly #queueing: Queueing;

  /** @param storage By default `localStorage`, so that every tab is the same player. With `sessionStorage`, each is another. */
  constructor(url: string | URL, storage?: LoginStorage) {
    this.#session = new Session(url, storage);
    this.#queueing = new Queueing(this.#session);
  }

  /** Who is logged in. */
  get account(): Account | undefined {
    return this.#session.account;
  }

  /**
   * Goes on with the kept login if the platform still knows it, and otherwise makes a guest with this name.
   * For an account that is banned it throws `banned`, and keeps the login.
   */
  guest(name: string): Promise<Account> {
    return this.#session.locked("guest", async () => {
      try {
        return await this.#session.update(await this.call("GET", "me"));
      } catch (error) {
        if (!hasCode(error, "unauthenticated")) throw error;
        return this.#session.enter("guests", { name });
      }
    });
  }

  signUp(username: string, password: string): Promise<Account> {
    return this.#session.enter("accounts", { username, password });
  }

  logIn(username: string, password: string): Promise<Account> {
    return this.#session.enter("logins", { username, password });
  }

  /** Gives the guest a username and a password. It keeps its id, its data and its login. */
  async upgrade(username: string, password: string): Promise<Account> {
    return this.#session.update(await this.call("POST", "me/upgrade", { username, password }));
  }

  /** Replaces the password, and ends the account's other logins. */
  async changePassword(oldPassword: string, newPassword: string): Promise<void> {
    await this.call("POST", "me/password", { old: oldPassword, new: newPassword });
  }

  /** Sets a password with a code from the operator, and logs in. An account that has no username gets this one. */
  resetPassword(code: string, username: string, password: string): Promise<Account> {
    return this.#session.enter("logins/reset", { code, username, password });
  }

  /** Ends this login, or all of the account's. A guest cannot come back after this. */
  async logOut({ everywhere = false } = {}): Promise<void> {
    const { id } = this.#session;
    try {
      await this.call("POST", "me/logout", { everywhere });
    } catch (error) {
      // A login that has ended already only needs forgetting.
      if (everywhere || !hasCode(error, "unauthenticated")) throw error;
    }
    this.#session.forget(id);
  }

  /** All that the platform keeps about this player. With very many events, this waits for the limit on requests. */
  async export(): Promise<AccountExport> {
    const account = route`accounts/${this.#session.id}`;
    const all = await this.call<AccountExport>("GET", `${account}/export`);
    for (let after: string | null | undefined; after !== null; ) {
      try {
        const path: string = `${account}/events?${query({ limit: PAGE_ITEMS_MAX, after })}`;
        const page = await this.call<Page<StoredEvent>>("GET", path);
        all.events.push(...page.items);
        after = page.next;
      } catch (error) {
        if (!hasCode(error, "throttled") || !error.retryAfterSeconds) throw error;
        await new Promise((resolve) => setTimeout(resolve, 1000 * error.retryAfterSeconds));
      }
    }
    return all;
  }

  /** Deletes the account for good, with its data, scores, ratings and events. If it has a password, give that. */
  async deleteAccount(password?: string): Promise<void> {
    const { id } = this.#session;
    await this.call("POST", route`accounts/${id}/delete`, { password });
    this.#session.forget(id);
  }

  /** The names of the OpenID Connect providers that players may sign in with. */
  providers(): Promise<string[]> {
    return this.#session.send("GET", "providers");
  }

  /**
   * Gives the provider's page, to send this tab to. It comes back to `returnUrl`, which calls {@link finishSignIn}.
   * @param name What to call the account if it is new.
   */
  beginSignIn(provider: string, name: string, returnUrl: string | URL = location.href): Promise<string> {
    return beginSignIn(this.#session, returnUrl, (return_url) =>
      this.#session.send("POST", route`providers/${provider}/sign-in`, { name, return_url }),
    );
  }

  /** As {@link beginSignIn}, but ties the provider's account to this one. If that has a password, give it. */
  beginLink(provider: string, password?: string, returnUrl: string | URL = location.href): Promise<string> {
    return beginSignIn(this.#session, returnUrl, (return_url) =>
      this.call("POST", route`providers/${provider}/link`, { password, return_url }),
    );
  }

  /**
   * Call it as the page loads. If the tab has come back from a sign-in or link that it began, this logs in
   * and takes the provider's answer out of the address bar. Otherwise it gives nothing.
   */
  finishSignIn(): Promise<Account | undefined> {
    const { href } = location;
    // A guest that is made meanwhile would replace this login.
    return this.#session.locked("guest", () => finishSignIn(this.#session, href));
  }

  /** This player's party and invitations. Nothing announces a change, so ask every few seconds while they are shown. */
  party(): Promise<PartyStatus> {
    return this.call("GET", "me/party");
  }

  /** Invites a player, by their account's id or their username. That makes a party if there is none. Only its leader may. */
  invite(player: string): Promise<PartyStatus> {
    return this.call("POST", "me/party/invite", { player });
  }

  /** Joins a party that has invited this player, and leaves any other. */
  acceptInvitation(party: string): Promise<PartyStatus> {
    return this.call("POST", route`parties/${party}/accept`);
  }

  declineInvitation(party: string): Promise<PartyStatus> {
    return this.call("POST", route`parties/${party}/decline`);
  }

  /** Removes a member, or takes an invitation back. Only the leader may. */
  removeFromParty(account: string): Promise<PartyStatus> {
    return this.call("POST", route`me/party/remove/${account}`);
  }

  /** If this player led the party, the next to have joined leads. */
  leaveParty(): Promise<PartyStatus> {
    return this.call("POST", "me/party/leave");
  }

  queues(game: string): Promise<QueueInfo[]> {
    return this.call("GET", route`games/${game}/queues`);
  }

  /**
   * For a `Client`: a seat through a queue, which each member of a party asks for. The client is `connecting` meanwhile,
   * and its `leave` leaves the queue. After a reload, the player keeps their place, or goes back to their match.
   */
  queue(game: string, wish: QueueWish = {}): Seating {
    return seating(this.#session, this.#queueing.asking(game, wish));
  }

  /** Where this player is in matchmaking, to show while a client waits. */
  queueStatus(): Promise<QueueStatus> {
    return this.call("GET", "me/queue");
  }

  /** Makes the waiting client `refused`. If it is too late, the answer has the match, and the client goes on to it. */
  leaveQueue(): Promise<QueueStatus> {
    return this.#queueing.leave();
  }

  /** Gives up a seat that a queue gave, for good, so that the player can queue again. The result still changes their rating. */
  async leaveMatch(match: string): Promise<void> {
    await this.call("POST", route`matches/${match}/leave`);
  }

  /** An account's rating in each of a game's queues. By default, this player's. */
  async ratings(game: string, account?: string): Promise<Rating[]> {
    return this.call("GET", route`games/${game}/ratings/${account ?? this.#session.id}`);
  }

  matches(game: string, filter: MatchFilter = {}): Promise<Page<MatchInfo>> {
    return this.call("GET", route`games/${game}/matches?` + query(filter));
  }

  createMatch(game: string, match: NewMatch = {}): Promise<MatchInfo> {
    return this.call("POST", route`games/${game}/matches`, match);
  }

  /** For a `Client`: a seat in any match. After a reload, that is the one which the player still has. */
  quickJoin(game: string, wish: { mode?: string } = {}): Seating {
    return seating(this.#session, (signal) => this.call("POST", route`games/${game}/quick-join`, wish, signal));
  }

  /** For a `Client`: a seat in one match, or a place to watch it from. */
  join(match: string, how: { spectator?: boolean } = {}): Seating {
    return seating(this.#session, joining(this.#session, match, how), how);
  }

  /** Calls any of a player's routes that answers in JSON, by its path after `/v1/`. */
  call<T>(method: "GET" | "POST", path: string, body?: object, signal?: AbortSignal): Promise<T> {
    return this.#session.call(method, path, body, signal);
  }
}

function query(fields: object): string {
  const given = Object.entries(fields).flatMap(([key, value]) => (value === undefined ? [] : [[key, String(value)]]));
  return new URLSearchParams(given).toString();
}
