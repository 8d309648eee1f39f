import { type Library, List } from "./library.js";
import { type ContentId, type Entity, type Type, types } from "./primitives.js";
import type { Asset, Component, Singleton, ToClients, Wire } from "./records.js";

/** The instances that a client reads. `before` is there in the one update that replaces it with `current`. */
export interface Shown {
  current?: Library;
  before?: Library;
}

/**
 * A client's scene or replica as of its last update, and empty before the first that had a whole world.
 * Every value is a copy, which is the caller's to keep.
 */
export class World {
  readonly #shown: Shown;
  readonly #which: "scene" | "replica";

  /** @internal */
  constructor(shown: Shown, which: "scene" | "replica") {
    this.#shown = shown;
    this.#which = which;
  }

  /** Every entity, or those that have a component, enabled or not. */
  entities(type?: Component<unknown>): Entity[] {
    return this.#holders(this.#library, type);
  }

  /** Each entity that has a component, with its value. */
  entries<T>(type: Component<T>): [Entity, T][] {
    return this.#pairs(List.Values, type);
  }

  /** As {@link entries}, with each value as {@link interpolate} gives it. */
  interpolated<T>(type: Component<T>): [Entity, T][] {
    return this.#pairs(List.Blends, type);
  }

  get<T>(type: Component<T>, entity: Entity): T | undefined {
    return this.#get("get", type, entity);
  }

  /**
   * A component at the moment to draw. Its floats, `Fixed` numbers, vectors of either and rotations are
   * blended between ticks. The scene and the replica give the same.
   */
  interpolate<T>(type: Component<T>, entity: Entity): T | undefined {
    return this.#get("interpolate", type, entity);
  }

  has(type: Component<unknown>, entity: Entity): boolean {
    return this.get(type, entity) !== undefined;
  }

  isEnabled(type: Component<unknown>, entity: Entity): boolean {
    return this.#library?.isEnabled(this.#library[this.#which], type, entity) ?? false;
  }

  isAlive(entity: Entity): boolean {
    return this.#library?.isAlive(this.#library[this.#which], entity) ?? false;
  }

  singleton<T>(type: Singleton<T>): T {
    return this.#get("get", type, 0n) ?? type.create();
  }

  /** A record of the server's content. */
  asset<T>(type: Asset<T>, id: ContentId): T | undefined {
    return this.#get("get", type, BigInt(id));
  }

  /** The entities that the last update brought. */
  spawned(): Entity[] {
    return this.#changes(List.Spawned);
  }

  /** The entities that it took away. */
  despawned(): Entity[] {
    return this.#changes(List.Despawned);
  }

  /** Those of the despawned that only left sight, and may come back. */
  hidden(): Entity[] {
    return this.#list(this.#library, List.Hidden, undefined, types.entity);
  }

  /** The entities that gained a component in the last update, or came with one. */
  added(type: Component<unknown>): Entity[] {
    return this.#changes(List.Added, type);
  }

  /** The entities on which it changed, or was enabled or disabled. After a reconnect, all that still have it. */
  changed(type: Component<unknown>): Entity[] {
    return this.#changes(List.Changed, type);
  }

  /** The entities that lost it, or went with it. */
  removed(type: Component<unknown>): Entity[] {
    return this.#changes(List.Removed, type);
  }

  singletonChanged(type: Singleton<unknown>): boolean {
    return this.#list(this.#library, List.Changed, type, types.entity).length > 0;
  }

  /** The messages that the last update brought. */
  messages<T>(type: ToClients<T>): T[] {
    return this.#list(this.#library, List.Messages, type, type);
  }

  get #library(): Library | undefined {
    return this.#shown.current;
  }

  #get<T>(how: "get" | "interpolate", type: Wire<T>, key: bigint): T | undefined {
    return this.#library?.get(how, this.#library[this.#which], type, key);
  }

  #list<T>(library: Library | undefined, list: number, type: Wire<unknown> | undefined, item: Type<T>): T[] {
    return library?.list(library[this.#which], list, type, item) ?? [];
  }

  #holders(library: Library | undefined, type?: Wire<unknown>): Entity[] {
    return this.#list(library, type ? List.Holders : List.Entities, type, types.entity);
  }

  #pairs<T>(list: number, type: Component<T>): [Entity, T][] {
    const values = this.#list(this.#library, list, type, type);
    return this.entities(type).map((entity, index) => [entity, values[index] as T]);
  }

  /** A new connection reports its whole world as new. The game is told only how that differs from the last. */
  #changes(list: number, type?: Wire<unknown>): Entity[] {
    const { current, before } = this.#shown;
    if (!before) return this.#list(current, list, type, types.entity);
    const [was, is] = [this.#holders(before, type), this.#holders(current, type)];
    const isLoss = list === List.Despawned || list === List.Removed;
    const others = new Set(isLoss ? is : was);
    return (isLoss ? was : is).filter((entity) => others.has(entity) === (list === List.Changed));
  }
}
