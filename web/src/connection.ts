// One attempt to play: a WebSocket, and the instance of the game's wasm whose datagrams it carries.

import { messageOf } from "./error.js";
import { type Conditions, type Ending, Library, type State } from "./library.js";
import type { Schema } from "./records.js";

/** Where and how to join. */
export interface Seat {
  /** A `wss://` or `ws://` URL, or one relative to the page. */
  address: string | URL;
  /** It says the match, the account and the role, and admits once. */
  ticket?: string;
  /** For an open server, which takes the client's word. */
  match?: string;
  account?: string;
  spectator?: boolean;
  /** For a seat from a directory that lags behind its servers, so that a refusal is worth another try. */
  mayBeStale?: boolean;
  /** Called when this seat has got the client into its match. */
  onPlaying?: () => void;
}

/**
 * A seat, or a function that gets one for each attempt, as with a new ticket. If it throws, the client
 * tries again when the error has `isTransient`, and is otherwise refused. One that waits long, as in a
 * queue, calls `renewPatience` whenever it hears that all is well.
 */
export type Seating = Seat | ((signal: AbortSignal, renewPatience: () => void) => Promise<Seat>);

/** Frames count as stopped after this long without an update, as in a hidden tab. */
const STALL_MS = 100;
const TIMER_MS = 50;
const OPEN_TIMEOUT_MS = 10_000;
/** Past this, a datagram is dropped rather than queued. The transport sends newer input in its place. */
const BUFFERED_BYTES_MAX = 16_384;
/** The close code by which a server turns down a page. */
const POLICY_VIOLATION = 1008;

export function socketUrl(address: string | URL): URL {
  const url = new URL(address, globalThis.location?.href);
  url.protocol = url.protocol.replace("http", "ws");
  return url;
}

export class Connection {
  /** Whether it became ready, or else ended first. */
  readonly ready: Promise<boolean>;
  readonly ended: Promise<Ending>;
  ending?: Ending;
  state?: State;
  #onReady!: (isReady: boolean) => void;
  #onEnded!: (ending: Ending) => void;
  #updatedAt = Number.NEGATIVE_INFINITY;
  readonly #timer: ReturnType<typeof setInterval>;

  static async open(
    module: WebAssembly.Module,
    schema: Schema,
    seat: Seat,
    seatToken?: Uint8Array,
    conditions?: Conditions,
  ): Promise<Connection> {
    const inbox: Uint8Array[] = [];
    let socket: WebSocket | undefined;
    const library = await Library.open(
      module,
      schema,
      { ...seat, seatToken },
      {
        receive: () => inbox.shift(),
        send(datagram) {
          if (socket?.readyState === WebSocket.OPEN && socket.bufferedAmount < BUFFERED_BYTES_MAX)
            socket.send(datagram);
        },
      },
    );
    if (conditions) library.setConditions(conditions);
    socket = new WebSocket(socketUrl(seat.address));
    return new Connection(library, socket, inbox);
  }

  private constructor(
    readonly library: Library,
    private readonly socket: WebSocket,
    inbox: Uint8Array[],
  ) {
    this.ready = new Promise((resolve) => (this.#onReady = resolve));
    this.ended = new Promise((resolve) => (this.#onEnded = resolve));
    const start = performance.now();
    let lost = `cannot reach ${socket.url}`;
    socket.binaryType = "arraybuffer";
    socket.onopen = () => {
      lost = "the connection was lost";
      this.keepAlive();
    };
    // A browser slows a hidden tab's timers to one a minute, but still delivers its messages.
    socket.onmessage = ({ data }) => {
      if (data instanceof ArrayBuffer) inbox.push(new Uint8Array(data));
      this.#keepAliveIfStalled();
    };
    socket.onclose = ({ code, reason }) => {
      // The last datagrams may say why.
      if (inbox.length > 0) this.keepAlive();
      this.end({ kind: code === POLICY_VIOLATION ? "refused" : "lost", reason: reason || lost });
    };
    this.#timer = setInterval(() => {
      if (socket.readyState !== WebSocket.CONNECTING) this.#keepAliveIfStalled();
      else if (performance.now() - start > OPEN_TIMEOUT_MS) this.end({ kind: "lost", reason: lost });
    }, TIMER_MS);
  }

  /** Gives nothing if the wasm has crashed. */
  update(): State | undefined {
    this.#updatedAt = performance.now();
    return this.#step("update");
  }

  keepAlive(): void {
    if (!this.ending) this.#step("keep_alive");
  }

  end(ending: Ending): void {
    if (this.ending) return;
    this.ending = ending;
    clearInterval(this.#timer);
    this.socket.onmessage = null;
    this.socket.close();
    this.#onReady(false);
    this.#onEnded(ending);
  }

  #keepAliveIfStalled(): void {
    if (performance.now() - this.#updatedAt >= STALL_MS) this.keepAlive();
  }

  #step(how: "update" | "keep_alive"): State | undefined {
    try {
      const state = this.library.step(how);
      this.state = state;
      if (state.isReady) this.#onReady(true);
      // The library knows no address to name in a time-out.
      if (state.ending?.kind === "lost") this.end({ kind: "lost", reason: `no answer from ${this.socket.url}` });
      else if (state.ending) this.end(state.ending);
      return state;
    } catch (error) {
      this.end({ kind: "closed", reason: messageOf(error) });
      return undefined;
    }
  }
}
