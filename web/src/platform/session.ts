// Requests to the platform, with a login that is kept in storage and refreshes itself.

import { MecsError } from "../error.js";
import { storageOf } from "../kept-seat.js";
import type { Account } from "./protocol.js";

/** Where a login is kept. */
export type LoginStorage = Pick<Storage, "getItem" | "setItem" | "removeItem">;

interface Login {
  account: Account;
  access_token: string;
  refresh_token: string;
}

/** Longer than the platform lets a join wait for a server. */
const TIMEOUT_MS = 60_000;

/** A refusal by the platform. The code `unreachable` is the lack of an answer, and `left_queue` that of a match. */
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

export function hasCode(error: unknown, ...codes: string[]): error is PlatformError {
  return error instanceof PlatformError && codes.includes(error.code);
}

/** A template for a route's path, which escapes each value. */
export function route(parts: TemplateStringsArray, ...values: string[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

export class Session {
  readonly url: string;
  readonly #key: string;
  readonly #storage: LoginStorage;

  constructor(url: string | URL, storage: LoginStorage = storageOf("localStorage") ?? memoryStorage()) {
    this.url = new URL(url, globalThis.location?.href).href.replace(/\/$/, "");
    this.#key = `mecs-login ${this.url}`;
    this.#storage = storage;
  }

  get account(): Account | undefined {
    return this.#login?.account;
  }

  /** The id of whoever is logged in. */
  get id(): string {
    return this.#loginOrThrow.account.id;
  }

  /** Sends a request that answers with a login, and keeps that. */
  async enter(path: string, body: object): Promise<Account> {
    const login = await this.send<Login>("POST", path, body);
    this.#storage.setItem(this.#key, JSON.stringify(login));
    return login.account;
  }

  /** Keeps what the platform now says of the account. */
  update(account: Account): Promise<Account> {
    return this.locked("refresh", async () => {
      const login = this.#login;
      if (login?.account.id === account.id) this.#storage.setItem(this.#key, JSON.stringify({ ...login, account }));
      return account;
    });
  }

  /** Forgets an account's login, unless another has taken its place. */
  forget(id: string): void {
    if (this.account?.id === id) this.#storage.removeItem(this.#key);
  }

  /** Only a page from `https` or this machine has locks across tabs. */
  locked<T>(purpose: string, work: () => Promise<T>): Promise<T> {
    return globalThis.navigator?.locks?.request(`${this.#key} ${purpose}`, work) ?? work();
  }

  /** Sends a request with the login. */
  async call<T>(method: "GET" | "POST", path: string, body?: object, signal?: AbortSignal): Promise<T> {
    const token = this.#loginOrThrow.access_token;
    try {
      return await this.send(method, path, body, token, signal);
    } catch (error) {
      if (!hasCode(error, "unauthenticated")) throw error;
    }
    // The platform takes a refresh token that is used twice for a stolen one, so tabs take turns.
    await this.locked("refresh", async () => {
      const login = this.#login;
      if (login?.access_token === token) await this.enter("logins/refresh", { refresh_token: login.refresh_token });
    });
    return this.send(method, path, body, this.#login?.access_token, signal);
  }

  async send<T>(method: string, path: string, body?: object, token?: string, signal?: AbortSignal): Promise<T> {
    let response: Response;
    let answer: unknown;
    try {
      response = await fetch(`${this.url}/v1/${path}`, {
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
        `${this.url} does not answer as a platform, or does not allow this page's origin`,
      );
    }
    if (response.ok) return answer as T;
    const { code = "unreachable", message = `HTTP ${response.status}`, retry_after_seconds } = Object(answer);
    throw new PlatformError(code, message, retry_after_seconds ?? 0);
  }

  get #login(): Login | undefined {
    try {
      return JSON.parse(this.#storage.getItem(this.#key) ?? "") ?? undefined;
    } catch {
      return undefined;
    }
  }

  get #loginOrThrow(): Login {
    const login = this.#login;
    if (login?.access_token) return login;
    throw new PlatformError("unauthenticated", "nobody is logged in: call `guest`, `logIn` or `signUp` first");
  }
}

function memoryStorage(): LoginStorage {
  const items = new Map<string, string>();
  return {
    getItem: (key) => items.get(key) ?? null,
    setItem: (key, value) => items.set(key, value),
    removeItem: (key) => items.delete(key),
  };
}
