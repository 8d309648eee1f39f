import { Connection, type Seat, type Seating } from "./connection.js";
import { MecsError, messageOf } from "./error.js";
import { KeptSeat } from "./kept-seat.js";
import { type Conditions, compile, type Ending, type Library, type State, type WasmSource } from "./library.js";
import type { Entity, PlayerId, Tick } from "./primitives.js";
import type { Input, Schema, ToServer } from "./records.js";
import { type Shown, World } from "./world.js";

/** `refused` and `ended` are final, and have a {@link Client.reason}. */
export type Status = "connecting" | "playing" | "reconnecting" | "refused" | "ended";

export interface ClientOptions {
  /** For how long connecting, and each reconnecting, tries again. 60 by default. */
  patienceSeconds?: number;
  /** Makes each connection behave like a bad network. */
  conditions?: Conditions;
  /** Called after each change of `status` or `reason`, also while frames are stopped. */
  onStatus?: (client: Client) => void;
}

/** Why an attempt is over, and if another may help, how long to wait at least. */
interface Outcome extends Ending {
  retryAfterMs?: number;
}

const PAUSE_MIN_MS = 100;
const PAUSE_MAX_MS = 2000;
const LEAVE_MS = 2000;
/** What a managed server says when its match goes on elsewhere. */
const MOVED = "disconnected: the match is moving to another server";

/**
 * A place in a match, which outlasts any one connection. Call {@link update} once a frame. It keeps
 * its seat while the tab is hidden, and takes it back after a lost connection or a reload.
 */
export class Client {
  readonly #shown: Shown = {};
  /** What to draw: the player's own entities as predicted, and all else as of {@link interpolatedTick}. */
  readonly scene = new World(this.#shown, "scene");
  /** The newest value of all that the server lets this client see. */
  readonly replica = new World(this.#shown, "replica");

  readonly #options: ClientOptions;
  readonly #stop = new AbortController();
  readonly #kept = new KeptSeat(this.#stop.signal);
  readonly #finished: Promise<void>;
  #status: Status = "connecting";
  #reason?: string;
  #waiting: (() => void)[] = [];
  /** The newest attempt, and the newest that got a whole world. */
  #attempt?: Connection;
  #live?: Connection;
  #state?: State;
  #prediction = { tick: 0, corrections: 0 };
  #earlierCorrections = 0;

  /** Starts to load the wasm and to connect. Whatever goes wrong becomes the {@link status}. */
  constructor(schema: Schema, wasm: WasmSource, seating: Seating, options: ClientOptions = {}) {
    this.#options = options;
    this.#finished = this.#run(schema, wasm, seating).catch((error) => this.#tell("ended", messageOf(error)));
  }

  get status(): Status {
    return this.#status;
  }

  /** Why it is over, or why the last attempt failed. It may be a server's words, so show it as text. */
  get reason(): string | undefined {
    return this.#reason;
  }

  /** Nothing for a spectator, and before the client is admitted. */
  get player(): PlayerId | undefined {
    return this.#live?.state?.player || undefined;
  }

  /** The server's tick, as last heard. */
  get now(): Tick {
    return this.#state?.now ?? 0n;
  }

  /** The moment of all that is not predicted, in ticks. */
  get interpolatedTick(): number {
    return this.#state?.interpolatedTick ?? 0;
  }

  /** The moment of the player's own entities, if the client is predicting. */
  get predictedTick(): number | undefined {
    return this.#prediction.tick || undefined;
  }

  get roundTripSeconds(): number {
    return this.#state?.roundTripSeconds ?? 0;
  }

  /** How often the server's state has differed from what a predicted system made of it. */
  get corrections(): number {
    return this.#earlierCorrections + this.#prediction.corrections;
  }

  /** Waits until the status is `playing`. It rejects with the reason if that is `refused` or `ended` first. */
  async ready(): Promise<void> {
    while (this.#status !== "playing") {
      if (this.#stop.signal.aborted) throw new MecsError(this.#reason);
      await new Promise<void>((resolve) => this.#waiting.push(resolve));
    }
  }

  /**
   * Takes what has arrived, sends the inputs, and predicts. While the client reconnects, its worlds stand still.
   * @returns False once it is over and has shown its last state and messages.
   */
  update(): boolean {
    const live = this.#live;
    const shown = this.#shown;
    const hasMore = live?.ending && live.ending.kind !== "lost" && !this.#state?.ending;
    const state = live?.update();
    const library = state && live?.library;
    shown.before = library && library !== shown.current ? shown.current : undefined;
    if (library !== shown.current) this.#earlierCorrections = this.corrections;
    shown.current = library;
    this.#state = state;
    this.#prediction = library?.prediction() ?? { tick: 0, corrections: 0 };
    return !this.#stop.signal.aborted || Boolean(hasMore && state && !state.ending);
  }

  /**
   * Holds an input; call it each frame, before {@link update}. A tick gets the latest value, with every flag
   * and boolean that was set since the tick before. Unless the client is playing, it is dropped.
   * @throws If the value does not fit its type, or the client only watches.
   */
  setInput<T>(type: Input<T>, value: NoInfer<T>): void {
    this.#sender?.setInput(type, value);
  }

  /**
   * Queues a message for the next update.
   * @returns The tick that it is to be applied in, or nothing if the client is not playing, only watches, or has sent too much.
   * @throws If the value does not fit its type.
   */
  send<T>(type: ToServer<T>, value: NoInfer<T>): Tick | undefined {
    return this.#sender?.send(type, value);
  }

  /** The replica's handle for an entity of the scene. A predicted spawn has none until the server confirms it. */
  serverEntity(entity: Entity): Entity | undefined {
    return this.#shown.current?.serverEntity(entity);
  }

  /** What the last update corrected: a line for each predicted value that the server did not have. */
  audit(): string[] {
    return this.#shown.current?.audit().split("\n").slice(0, -1) ?? [];
  }

  /** Whether the replica had exactly what the server lets it see, if a recent tick arrived whole. */
  checkHash(): boolean | undefined {
    return this.#shown.current?.checkHash();
  }

  /** Gives up the seat once its reliable messages have arrived, or after two seconds, and closes the socket. */
  async leave(): Promise<void> {
    const attempt = this.#attempt;
    const left: Ending = { kind: "closed", reason: "left the match" };
    this.#tell("ended", left.reason);
    if (attempt && !attempt.ending) {
      attempt.library.leave();
      attempt.keepAlive();
      await Promise.race([attempt.ended, sleep(LEAVE_MS)]);
      attempt.end(left);
      await this.#finished;
    }
  }

  get #sender(): Library | undefined {
    return this.#status === "playing" && !this.#live?.ending ? this.#live?.library : undefined;
  }

  async #run(schema: Schema, wasm: WasmSource, seating: Seating): Promise<void> {
    const module = await compile(wasm);
    const patienceMs = 1000 * (this.#options.patienceSeconds ?? 60);
    let [since, pauseMs] = [performance.now(), PAUSE_MIN_MS];
    const renewPatience = () => {
      [since, pauseMs] = [performance.now(), PAUSE_MIN_MS];
    };
    const findSeat = () => {
      if (typeof seating !== "function") return seating;
      return seating(this.#stop.signal, () => {
        renewPatience();
        // The reason of an earlier failure holds no longer.
        this.#tell(this.#status);
      });
    };
    while (!this.#stop.signal.aborted) {
      const { kind, reason, retryAfterMs } = await this.#play(module, schema, findSeat);
      if (this.#status === "playing") renewPatience();
      // Players who lost one server do not all come back in the same moment.
      const waitMs = Math.max(retryAfterMs ?? 0, pauseMs * (0.5 + Math.random() / 2));
      if (retryAfterMs === undefined || performance.now() + waitMs - since > patienceMs) {
        return this.#tell(kind === "refused" || kind === "mismatch" ? "refused" : "ended", reason);
      }
      this.#tell(this.#live ? "reconnecting" : "connecting", reason);
      await sleep(waitMs);
      pauseMs = Math.min(2 * pauseMs, PAUSE_MAX_MS);
    }
  }

  /** Gets a seat, and plays in it for as long as one connection lasts. */
  async #play(module: WebAssembly.Module, schema: Schema, findSeat: () => Seat | Promise<Seat>): Promise<Outcome> {
    let seat: Seat;
    try {
      seat = await findSeat();
    } catch (error) {
      const { isTransient, retryAfterSeconds = 0 } = Object(error);
      const reason = messageOf(error);
      return isTransient
        ? { kind: "lost", reason, retryAfterMs: 1000 * retryAfterSeconds }
        : { kind: "refused", reason };
    }
    const attempt = await Connection.open(module, schema, seat, this.#kept.tokenFor(seat), this.#options.conditions);
    this.#attempt = attempt;
    if (this.#stop.signal.aborted) attempt.end({ kind: "closed", reason: "left the match" });
    if (await attempt.ready) {
      this.#live = attempt;
      this.#kept.keep(attempt.state?.seatToken);
      seat.onPlaying?.();
      this.#tell("playing");
    }
    const ending = await attempt.ended;
    const mayReturn =
      ending.kind === "lost" || ending.reason === MOVED || (ending.kind === "refused" && seat.mayBeStale);
    return mayReturn ? { ...ending, retryAfterMs: 0 } : ending;
  }

  #tell(status: Status, reason?: string): void {
    if (this.#stop.signal.aborted || (status === this.#status && reason === this.#reason)) return;
    [this.#status, this.#reason] = [status, reason];
    if (status === "refused" || status === "ended") this.#stop.abort();
    for (const resolve of this.#waiting.splice(0)) resolve();
    // An error in the game's own code is reported as one, and does not end the client.
    queueMicrotask(() => this.#options.onStatus?.(this));
  }
}

function sleep(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}
