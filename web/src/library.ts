// One instance of the game's wasm, with one client in it, called through the C ABI of `mecs_net::abi`.
//
// Any call may grow the instance's memory, which empties every view of it. So `view` is asked again
// after each call, and only copies leave this file.

import { array, bytesOf, decodeText, readItems } from "./containers.js";
import { MecsError, messageOf } from "./error.js";
import { type Entity, type Tick, type Type, types } from "./primitives.js";
import type { Schema, Wire } from "./records.js";

/** The game's wasm: its URL, its bytes, or the compiled module. */
export type WasmSource = string | URL | BufferSource | WebAssembly.Module;

const VERSION = 3;
const Status = { Ok: 0, Absent: 1, Disabled: 2, Ended: -6, CannotSend: -7 } as const;
export const List = {
  Entities: 0,
  Spawned: 1,
  Despawned: 2,
  Holders: 3,
  Added: 4,
  Changed: 5,
  Removed: 6,
  Values: 7,
  Messages: 8,
  Hidden: 9,
  Blends: 10,
} as const;
const ENDINGS = [undefined, "lost", "refused", "mismatch", "closed"] as const;

const CONDITIONS_BYTES = 72;
const PAGE_BYTES = 65536;
/** Scratch memory starts with room for a call's small results, and goes on with its buffer. */
const HEAD_BYTES = 64;

type Export = (...values: (number | bigint)[]) => number;

export interface Ending {
  kind: "lost" | "refused" | "mismatch" | "closed";
  reason: string;
}

export interface State {
  now: Tick;
  interpolatedTick: number;
  roundTripSeconds: number;
  player: number;
  isReady: boolean;
  seatToken: Uint8Array;
  ending?: Ending;
}

export interface Request {
  ticket?: string;
  match?: string;
  account?: string;
  spectator?: boolean;
  seatToken?: Uint8Array;
}

/** A simulated network, in each direction. */
export interface Conditions {
  latencySeconds?: number;
  jitterSeconds?: number;
  /** The share of datagrams that are lost, from 0 to 1. */
  loss?: number;
}

/** What carries an instance's datagrams. */
export interface Link {
  send(datagram: Uint8Array<ArrayBuffer>): void;
  receive(): Uint8Array | undefined;
}

export async function compile(source: WasmSource): Promise<WebAssembly.Module> {
  if (source instanceof WebAssembly.Module) return source;
  const isUrl = typeof source === "string" || source instanceof URL;
  try {
    if (!isUrl) return await WebAssembly.compile(source as BufferSource);
    const response = await fetch(source);
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return await WebAssembly.compile(await response.arrayBuffer());
  } catch (error) {
    throw new MecsError(`cannot load ${isUrl ? source : "the game's wasm"}: ${messageOf(error)}`);
  }
}

export class Library {
  /** The handles of the client, which also reads the replica, and of its scene. */
  replica = 0n;
  #scene?: bigint;
  /** Why the instance has stopped for good, if it has. */
  crash?: string;
  #exports!: Record<string, Export>;
  #memory!: WebAssembly.Memory;
  #whole: DataView<ArrayBuffer> = new DataView(new ArrayBuffer(0));
  #wholeBytes = new Uint8Array(0);
  #head = 0;
  #capacity = 0;

  private constructor(readonly schema: Schema) {}

  static async open(module: WebAssembly.Module, schema: Schema, request: Request, link: Link): Promise<Library> {
    const library = new Library(schema);
    const { exports } = await WebAssembly.instantiate(module, { mecs: library.#imports(link) });
    if (!exports.mecs_keep_alive) throw new MecsError("the wasm has no client: its crate must call `export_client!`");
    library.#exports = exports as Record<string, Export>;
    library.#memory = exports.memory as WebAssembly.Memory;
    library.#connect(request);
    return library;
  }

  get scene(): bigint {
    this.#scene ??= this.#ask(types.u64, "mecs_scene", this.replica);
    return this.#scene;
  }

  /** An update, or for `keep_alive` only an exchange of datagrams. */
  step(how: "update" | "keep_alive"): State {
    const at = this.#head;
    const status = this.#call(`mecs_${how}`, [this.replica, at], Status.Ended);
    const view = this.#view;
    const state: State = {
      now: view.getBigUint64(at, true),
      interpolatedTick: view.getFloat64(at + 8, true),
      roundTripSeconds: view.getFloat64(at + 16, true),
      player: view.getUint32(at + 24, true),
      isReady: view.getUint32(at + 28, true) !== 0,
      seatToken: bytesOf(view, at + 32, 16).slice(),
    };
    if (status === Status.Ended) {
      const reason = this.#text("mecs_last_error");
      state.ending = { kind: ENDINGS[this.#ask(types.u32, "mecs_ending", this.replica)] ?? "closed", reason };
    }
    return state;
  }

  prediction(): { tick: number; corrections: number } {
    const tick = this.#ask(types.f64, "mecs_prediction", this.replica);
    return { tick, corrections: Number(types.u64.read(this.#view, this.#head + 8)) };
  }

  list<T>(world: bigint, list: number, type: Wire<unknown> | undefined, item: Type<T>): T[] {
    const length = this.#fill("mecs_list", world, list, type ? this.#numberOf(type) : 0);
    return readItems(item, this.#view, this.#buffer, length / item.size);
  }

  isAlive(world: bigint, entity: Entity): boolean {
    return this.#call("mecs_is_alive", [world, entity]) === Status.Ok;
  }

  get<T>(how: "get" | "interpolate", world: bigint, type: Wire<T>, key: bigint): T | undefined {
    const status = this.#copy(how, world, type, key);
    return status === Status.Absent ? undefined : type.read(this.#view, this.#buffer);
  }

  isEnabled(world: bigint, type: Wire<unknown>, entity: Entity): boolean {
    return this.#copy("get", world, type, entity) === Status.Ok;
  }

  setInput<T>(type: Wire<T>, value: T): void {
    this.#call("mecs_set_input", [this.replica, this.#numberOf(type), this.#put(type, value), type.size]);
  }

  send<T>(type: Wire<T>, value: T): Tick | undefined {
    const values = [this.replica, this.#numberOf(type), this.#put(type, value), type.size, this.#head];
    const status = this.#call("mecs_send", values, Status.CannotSend);
    return status === Status.Ok ? types.tick.read(this.#view, this.#head) : undefined;
  }

  serverEntity(entity: Entity): Entity | undefined {
    return this.#ask(types.entity, "mecs_server_entity", this.replica, entity) || undefined;
  }

  audit(): string {
    return this.#text("mecs_audit", this.replica);
  }

  checkHash(): boolean | undefined {
    if (this.#call("mecs_check_hash", [this.replica, this.#head]) === Status.Absent) return undefined;
    const [, server, replica] = readItems(types.u64, this.#view, this.#head, 3);
    return server === replica;
  }

  setConditions({ latencySeconds = 0, jitterSeconds = 0, loss = 0 }: Conditions): void {
    const at = this.#reserve(CONDITIONS_BYTES);
    bytesOf(this.#view, at, CONDITIONS_BYTES).fill(0);
    array(types.f64, 3).write(this.#view, at, [latencySeconds, jitterSeconds, loss]);
    this.#call("mecs_set_conditions", [this.replica, at]);
  }

  leave(): void {
    this.#call("mecs_leave", [this.replica]);
  }

  #imports(link: Link): WebAssembly.ModuleImports {
    // An address beyond 2 GiB arrives as a negative number.
    const bytes = (start: number, length: number) => new Uint8Array(this.#view.buffer, start >>> 0, length);
    return {
      page_now: () => performance.timeOrigin + performance.now(),
      page_random: (start: number, length: number) => crypto.getRandomValues(bytes(start, length)),
      page_send: (start: number, length: number) => link.send(bytes(start, length)),
      page_receive: (start: number, capacity: number) => {
        for (let datagram = link.receive(); datagram; datagram = link.receive()) {
          if (datagram.length > capacity) continue;
          bytes(start, capacity).set(datagram);
          return datagram.length;
        }
        return -1;
      },
      page_panic: (start: number, length: number) => {
        this.crash = `Rust code ${decodeText(bytes(start, length))}`;
      },
    };
  }

  #connect(request: Request): void {
    const texts = ["", request.ticket, request.match, request.account].map((text) => new TextEncoder().encode(text));
    const parts = [...texts, request.seatToken ?? new Uint8Array()];
    let at = this.#reserve(parts.reduce((sum, part) => sum + part.length, 1));
    const [view, head] = [this.#view, this.#head];
    view.setUint32(head, VERSION, true);
    view.setUint32(head + 4, request.spectator ? 1 : 0, true);
    view.setBigUint64(head + 8, this.schema.fingerprint, true);
    for (const [index, part] of parts.entries()) {
      view.setUint32(head + 16 + 8 * index, at, true);
      view.setUint32(head + 20 + 8 * index, part.length, true);
      bytesOf(view, at, part.length).set(part);
      at += part.length;
    }
    this.#call("mecs_connect", [head, head + 56]);
    this.replica = this.#view.getBigUint64(head + 56, true);
  }

  get #view(): DataView<ArrayBuffer> {
    // Where a `DataView` of memory that has grown would throw, an array has no length.
    if (this.#wholeBytes.length === 0) {
      this.#whole = new DataView(this.#memory.buffer);
      this.#wholeBytes = new Uint8Array(this.#memory.buffer);
    }
    return this.#whole;
  }

  get #buffer(): number {
    return this.#head + HEAD_BYTES;
  }

  /** Gives the buffer, with room for this much. Rust's allocator uses only pages that it has added itself. */
  #reserve(bytes: number): number {
    if (bytes > this.#capacity) {
      const pages = Math.ceil((HEAD_BYTES + 2 * bytes) / PAGE_BYTES);
      this.#head = this.#memory.grow(pages) * PAGE_BYTES;
      this.#capacity = pages * PAGE_BYTES - HEAD_BYTES;
    }
    return this.#buffer;
  }

  #numberOf(type: Wire<unknown>): number {
    if (type.schema?.fingerprint === this.schema.fingerprint) return type.number;
    throw new MecsError(`\`${type.name}\` is not a type that \`${this.schema.name}\` sends`);
  }

  #put<T>(type: Wire<T>, value: T): number {
    const at = this.#reserve(type.size);
    bytesOf(this.#view, at, type.size).fill(0);
    type.write(this.#view, at, value);
    return at;
  }

  #copy(how: "get" | "interpolate", world: bigint, type: Wire<unknown>, key: bigint): number {
    const name = how === "get" ? "mecs_get" : "mecs_interpolate";
    return this.#call(name, [world, this.#numberOf(type), key, this.#reserve(type.size), type.size]);
  }

  /** For a function whose last argument is where it stores its result. */
  #ask<T>(type: Type<T>, name: string, ...values: bigint[]): T {
    this.#call(name, [...values, this.#head]);
    return type.read(this.#view, this.#head);
  }

  /** For a function that copies bytes if they fit. Gives how many are in the buffer. */
  #fill(name: string, ...values: (number | bigint)[]): number {
    for (;;) {
      this.#call(name, [...values, this.#buffer, this.#capacity, this.#head]);
      const length = this.#view.getUint32(this.#head, true);
      if (length <= this.#capacity) return length;
      this.#reserve(length);
    }
  }

  #text(name: string, ...values: bigint[]): string {
    const length = this.#fill(name, ...values);
    return decodeText(bytesOf(this.#view, this.#buffer, length));
  }

  /** Throws for any failure but `allowed`. */
  #call(name: string, values: (number | bigint)[], allowed?: number): number {
    if (this.crash) throw new MecsError(this.crash);
    let status: number;
    try {
      status = (this.#exports[name] as Export)(...values);
    } catch (error) {
      // That is an argument of the wrong type, and no Rust code has run.
      if (error instanceof TypeError) throw error;
      this.crash ??= `the game's wasm has stopped: ${messageOf(error)}`;
      throw new MecsError(this.crash);
    }
    if (status < 0 && status !== allowed) throw new MecsError(this.#text("mecs_last_error"));
    return status;
  }
}
