// The field types with parameters, which generated code describes with these.

import { expect, type Type } from "./primitives.js";
import type { Struct } from "./records.js";

const encoder = new TextEncoder();
// A byte order mark is part of a player's text like any other character.
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

export function decodeText(bytes: Uint8Array): string {
  return decoder.decode(bytes);
}

export function bytesOf(view: DataView, at: number, length: number): Uint8Array {
  return new Uint8Array(view.buffer, view.byteOffset + at, length);
}

/** Items that lie end to end. */
export function readItems<T>(item: Type<T>, view: DataView, at: number, count: number): T[] {
  const items: T[] = [];
  for (let index = 0; index < count; index++) items.push(item.read(view, at + index * item.size));
  return items;
}

function writeItems<T>(item: Type<T>, view: DataView, at: number, items: T[]): void {
  for (const [index, value] of items.entries()) item.write(view, at + index * item.size, value);
}

export function array<T>(item: Type<T>, length: number): Type<T[]> {
  return {
    size: item.size * length,
    create: () => Array.from({ length }, () => item.create()),
    read: (view, at) => readItems(item, view, at, length),
    write(view, at, items) {
      expect(Array.isArray(items) && items.length === length, `${length} items`, items);
      writeItems(item, view, at, items);
    },
  };
}

/** A length, and from `start` on the items. */
export function list<T>(size: number, start: number, item: Type<T>, capacity: number): Type<T[]> {
  return {
    size,
    create: () => [],
    read: (view, at) => readItems(item, view, at + start, view.getUint32(at, true)),
    write(view, at, items) {
      expect(Array.isArray(items) && items.length <= capacity, `at most ${capacity} items`, items);
      view.setUint32(at, items.length, true);
      writeItems(item, view, at + start, items);
    },
  };
}

/** A tag, and at `start` the item. */
export function opt<T>(start: number, item: Type<T>): Type<T | null> {
  return {
    size: start + item.size,
    create: () => null,
    read: (view, at) => (view.getUint8(at) ? item.read(view, at + start) : null),
    write(view, at, value) {
      if (value === null) return;
      view.setUint8(at, 1);
      item.write(view, at + start, value);
    },
  };
}

export function str(size: number): Type<string> {
  return {
    size,
    create: () => "",
    read(view, at) {
      const bytes = bytesOf(view, at, size);
      const end = bytes.indexOf(0);
      return decodeText(end < 0 ? bytes : bytes.subarray(0, end));
    },
    write(view, at, text) {
      expect(typeof text === "string" && !text.includes("\0"), "text without a NUL", text);
      const { read } = encoder.encodeInto(text, bytesOf(view, at, size));
      expect(read === text.length, `at most ${size} bytes of UTF-8`, text);
    },
  };
}

export function enumeration<const T extends string>(tag: Type<number>, names: readonly T[]): Type<T> {
  return {
    size: tag.size,
    create: () => names[0] as T,
    read: (view, at) => names[tag.read(view, at)] as T,
    write(view, at, name) {
      expect(names.includes(name), "the name of a variant", name);
      tag.write(view, at, names.indexOf(name));
    },
  };
}

/** An enum with data: a tag, and at `start` the variant's fields. */
export function oneOf<T extends { kind: string; fields?: unknown }>(
  size: number,
  start: number,
  tag: Type<number>,
  variants: readonly [kind: T["kind"], fields?: Type<unknown>][],
): Type<T> {
  const payloads = new Map(variants.map(([kind, fields]) => [kind, fields]));
  const kinds = enumeration(tag, [...payloads.keys()]);
  const variant = (kind: string, fields: unknown) => (fields ? { kind, fields } : { kind }) as T;
  return {
    size,
    create: () => variant(kinds.create(), payloads.get(kinds.create())?.create()),
    read(view, at) {
      const kind = kinds.read(view, at);
      return variant(kind, payloads.get(kind)?.read(view, at + start));
    },
    write(view, at, value) {
      kinds.write(view, at, value?.kind);
      payloads.get(value.kind)?.write(view, at + start, value.fields);
    },
  };
}

export function flags<T>(size: number, names: readonly (keyof T & string)[]): Struct<T> {
  const make = (isSet: (bit: number) => boolean) =>
    Object.fromEntries(names.map((name, bit) => [name, isSet(bit)])) as T;
  return {
    size,
    create: (given) => ({ ...make(() => false), ...given }),
    read: (view, at) => make((bit) => (view.getUint8(at + (bit >> 3)) & (1 << (bit & 7))) !== 0),
    write(view, at, value) {
      for (const [bit, name] of names.entries()) {
        const isSet = value?.[name];
        expect(typeof isSet === "boolean", `a boolean for \`${name}\``, isSet);
        const byte = at + (bit >> 3);
        view.setUint8(byte, view.getUint8(byte) | (Number(isSet) << (bit & 7)));
      }
    },
  };
}
