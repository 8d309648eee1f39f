// Declarations with fields, and the roles that say which calls take them.

import { MecsError, messageOf } from "./error.js";
import type { Type } from "./primitives.js";

/** What generated code exports as `schema`. */
export interface Schema {
  readonly name: string;
  /** Equal for schemas whose servers and clients can talk. */
  readonly fingerprint: bigint;
  readonly tickRate: number;
}

export interface Struct<T> extends Type<T> {
  /** The schema's defaults, but for the fields that are given. */
  create(given?: Partial<T>): T;
}

/** A declaration that crosses the network. Its size is at least 1, as in the C ABI. */
export interface Wire<T, Role extends string = never> extends Struct<T> {
  readonly name: string;
  readonly schema: Schema;
  readonly number: number;
  readonly roles: Record<Role, true>;
}

export type Component<T> = Wire<T, "Component">;
export type Singleton<T> = Wire<T, "Singleton">;
export type Asset<T> = Wire<T, "Asset">;
export type Input<T> = Wire<T, "Input">;
export type ToServer<T> = Wire<T, "ToServer">;
export type ToClients<T> = Wire<T, "ToClients">;

/** The bytes of a default leave out their trailing zeros. */
type Field<T> = [name: keyof T & string, offset: number, type: Type<unknown>, defaultBytes?: number[]];

/** For generated code. */
export function struct<T>(name: string, size: number, described: Field<T>[]): Struct<T> {
  const fields = described.map(([key, offset, type, defaultBytes]) => ({ key, offset, type, defaultBytes }));
  const defaultOf = ({ type, defaultBytes }: (typeof fields)[number]) => {
    if (!defaultBytes) return type.create();
    const bytes = new Uint8Array(type.size);
    bytes.set(defaultBytes);
    return type.read(new DataView(bytes.buffer), 0);
  };
  return {
    size,
    create: (given) => ({ ...Object.fromEntries(fields.map((it) => [it.key, defaultOf(it)])), ...given }) as T,
    read(view, at) {
      const value: Record<string, unknown> = {};
      for (const field of fields) value[field.key] = field.type.read(view, at + field.offset);
      return value as T;
    },
    write(view, at, value) {
      for (const { key, offset, type } of fields) {
        try {
          type.write(view, at + offset, value?.[key]);
        } catch (error) {
          throw new MecsError(`${name}.${key}: ${messageOf(error)}`);
        }
      }
    },
  };
}

/** For generated code. */
export function wire<T, const Role extends string>(
  schema: Schema,
  number: number,
  roles: readonly Role[],
  name: string,
  size: number,
  fields: Field<T>[],
): Wire<T, Role> {
  const held = Object.fromEntries(roles.map((role) => [role, true])) as Record<Role, true>;
  return { ...struct(name, Math.max(size, 1), fields), name, schema, number, roles: held };
}
