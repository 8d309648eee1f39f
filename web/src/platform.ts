// A player's side of the MECS platform: a login, the directory, and seats. Its answers keep the
// names that they have in the platform's `/openapi.json`.

import type { Seating } from "./connection.js";
import { MecsError } from "./error.js";
import { storageOf } from "./kept-seat.js";

export interface Account {
  id: string;
  /** A player chose it, so show it as text. */
  name: string;
  is_guest: boolean;
}

export interface MatchInfo {
  id: string;
  game: string;
  mode: string;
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

/** Where a login is kept. */
export type LoginStorage = Pick<Storage, "getItem" | "setItem" | "removeItem">;

interface Login {
  account: Account;
  access_token: string;
  refresh_token: string;
}

interface PlatformSeat {
  match: string;
  ticket: string;
  web_address?: string | null;
}

/** Longer than the platform lets a join wait for a server. */
const TIMEOUT_MS = 60_000;

/** A refusal by the platform, or with the code `unreachable`, the lack of an answer. */
export class PlatformError extends MecsError {
  override name = "PlatformError";

  constructor(
    readonly code: string,
    message: string,
    readonly retryAfterSeconds = 0,
  ) {
    super(message);
  }

  /** Whether trying again may help. */
  get isTransient(): boolean {
    return ["unreachable", "too_slow", "throttled", "not_ready", "unavailable", "internal"].includes(this.code);
  }
}

/** The platform at one address, as one player sees it. The login is kept in storage, and refreshes itself. */
export class Platform {
  readonly #url: string;
  readonly #key: string;
  readonly #storage: LoginStorage;

  /** @param storage By default `localStorage`, so that every tab is the same player. With `sessionStorage`, each is another. */
  constructor(url: string | URL, storage: LoginStorage = storageOf("localStorage") ?? memoryStorage()) {
    this.#url = new URL(url, globalThis.location?.href).href.replace(/\/$/, "");
    this.#key = `mecs-login ${this.#url}`;
    this.#storage = storage;
  }

  /** Who is logged in. */
  get account(): Account | undefined {
    return this.#login?.account;
  }

  /** Goes on with the kept login if the platform still knows it, and otherwise makes a guest with this name. */
  guest(name: string): Promise<Account> {
    return this.#locked("guest", async () => {
      try {
        return await this.call<Account>("GET", "me");
      } catch (error) {
        if (!isUnauthenticated(error)) throw error;
        return this.#enter("guests", { name });
      }
    });
  }

  signUp(username: string, password: string): Promise<Account> {
    return this.#enter("accounts", { username, password });
  }

  logIn(username: string, password: string): Promise<Account> {
    return this.#enter("logins", { username, password });
  }

  /** A guest cannot come back after this. */
  async logOut(): Promise<void> {
    await this.call("POST", "me/logout", {});
    this.#storage.removeItem(this.#key);
  }

  matches(game: string, filter: MatchFilter = {}): Promise<{ items: MatchInfo[]; next: string | null }> {
    const given = Object.entries(filter).flatMap(([key, value]) => (value === undefined ? [] : [[key, String(value)]]));
    return this.call("GET", `games/${encodeURIComponent(game)}/matches?${new URLSearchParams(given)}`);
  }

  createMatch(game: string, match: NewMatch = {}): Promise<MatchInfo> {
    return this.call("POST", `games/${encodeURIComponent(game)}/matches`, match);
  }

  /** For a `Client`: a seat in any match. After a reload, that is the one which the player still has. */
  quickJoin(game: string, wish: { mode?: string } = {}): Seating {
    return this.#seating(`games/${encodeURIComponent(game)}/quick-join`, wish, {});
  }

  /** For a `Client`: a seat in one match, or a place to watch it from. */
  join(match: string, how: { spectator?: boolean } = {}): Seating {
    return this.#seating(joinPath(match), how, how);
  }

  /** Calls any of a player's routes that answers in JSON, by its path after `/v1/`. */
  async call<T>(method: "GET" | "POST", path: string, body?: object, signal?: AbortSignal): Promise<T> {
    const token = this.#login?.access_token;
    if (!token)
      throw new PlatformError("unauthenticated", "nobody is logged in: call `guest`, `logIn` or `signUp` first");
    try {
      return await this.#send(method, path, body, token, signal);
    } catch (error) {
      if (!isUnauthenticated(error)) throw error;
    }
    // The platform takes a refresh token that is used twice for a stolen one, so tabs take turns.
    await this.#locked("refresh", async () => {
      const login = this.#login;
      if (login?.access_token === token) await this.#enter("logins/refresh", { refresh_token: login.refresh_token });
    });
    return this.#send(method, path, body, this.#login?.access_token, signal);
  }

  get #login(): Login | undefined {
    try {
      return JSON.parse(this.#storage.getItem(this.#key) ?? "") ?? undefined;
    } catch {
      return undefined;
    }
  }

  async #enter(path: string, body: object): Promise<Account> {
    const login = await this.#send<Login>("POST", path, body);
    this.#storage.setItem(this.#key, JSON.stringify(login));
    return login.account;
  }

  /** Only a page from `https` or this machine has locks across tabs. */
  #locked<T>(purpose: string, work: () => Promise<T>): Promise<T> {
    return globalThis.navigator?.locks?.request(`${this.#key} ${purpose}`, work) ?? work();
  }

  /** Once the client has played in a match, each later seat is in that one. */
  #seating(firstPath: string, firstBody: object, laterBody: object): Seating {
    let [path, body] = [firstPath, firstBody];
    return async (signal) => {
      const seat = await this.call<PlatformSeat>("POST", path, body, signal);
      if (!seat.web_address) throw new MecsError("the platform has no `web_address` for this game");
      const onPlaying = () => {
        [path, body] = [joinPath(seat.match), laterBody];
      };
      return { address: seat.web_address, ticket: seat.ticket, mayBeStale: true, onPlaying };
    };
  }

  async #send<T>(method: string, path: string, body?: object, token?: string, signal?: AbortSignal): Promise<T> {
    let response: Response;
    let answer: unknown;
    try {
      response = await fetch(`${this.#url}/v1/${path}`, {
        method,
        headers: {
          ...(body && { "content-type": "application/json" }),
          ...(token && { authorization: `Bearer ${token}` }),
        },
        body: body && JSON.stringify(body),
        signal: AbortSignal.any([AbortSignal.timeout(TIMEOUT_MS), ...(signal ? [signal] : [])]),
      });
      answer = JSON.parse((await response.text()) || "null");
    } catch {
      // A browser does not tell these two apart.
      throw new PlatformError(
        "unreachable",
        `${this.#url} does not answer as a platform, or does not allow this page's origin`,
      );
    }
    if (response.ok) return answer as T;
    const { code = "unreachable", message = `HTTP ${response.status}`, retry_after_seconds } = Object(answer);
    throw new PlatformError(code, message, retry_after_seconds ?? 0);
  }
}

function joinPath(match: string): string {
  return `matches/${encodeURIComponent(match)}/join`;
}

function isUnauthenticated(error: unknown): boolean {
  return error instanceof PlatformError && error.code === "unauthenticated";
}

function memoryStorage(): LoginStorage {
  const items = new Map<string, string>();
  return {
    getItem: (key) => items.get(key) ?? null,
    setItem: (key, value) => items.set(key, value),
    removeItem: (key) => items.delete(key),
  };
}
