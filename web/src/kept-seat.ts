// Carries the token of a seat on an open server from one connection to the next, and over a reload.

import { type Seat, socketUrl } from "./connection.js";

/** Nothing, where the browser's settings forbid storage. */
export function storageOf(name: "localStorage" | "sessionStorage"): Storage | undefined {
  try {
    return globalThis[name];
  } catch {
    return undefined;
  }
}

/** The token is in storage only while the page is away, since a duplicated tab gets a copy of that. */
export class KeptSeat {
  #key?: string;
  #token?: Uint8Array;

  constructor(signal: AbortSignal) {
    globalThis.addEventListener?.("pagehide", () => this.#store(), { signal });
    globalThis.addEventListener?.("pageshow", () => this.#take(), { signal });
  }

  /** The token to present. A ticket needs none, since it names its account. */
  tokenFor(seat: Seat): Uint8Array | undefined {
    const place = JSON.stringify([socketUrl(seat.address), seat.match, seat.account]);
    const key = seat.ticket || seat.spectator ? undefined : `mecs-seat ${place}`;
    if (key !== this.#key) {
      this.#key = key;
      this.#token = this.#take();
    }
    return this.#token;
  }

  keep(token: Uint8Array | undefined): void {
    if (this.#key) this.#token = token;
  }

  #store(): void {
    if (this.#key && this.#token) storageOf("sessionStorage")?.setItem(this.#key, this.#token.join());
  }

  #take(): Uint8Array | undefined {
    if (!this.#key) return undefined;
    const storage = storageOf("sessionStorage");
    const bytes = storage?.getItem(this.#key)?.split(",");
    storage?.removeItem(this.#key);
    return bytes?.length === 16 ? Uint8Array.from(bytes, Number) : undefined;
  }
}
