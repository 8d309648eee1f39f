// The field types without parameters. JavaScript would wrap or round a number that does not fit, so
// each write checks it.

import { MecsError } from "./error.js";

/** A handle. Equal handles are `===`, so it can key a `Map`. `0n` is none. */
export type Entity = bigint;
export type Tick = bigint;
/** 0 is none. */
export type PlayerId = number;
/** An `Asset<T>` or a `Prefab<A>`, as from {@link named}. 0 is none. */
export type ContentId = number;

export interface Vec2 {
  x: number;
  y: number;
}
export interface Vec3 extends Vec2 {
  z: number;
}
export interface Vec4 extends Vec3 {
  w: number;
}
export type Quat = Vec4;

/** How a type lies in memory. Games need only `create`. */
export interface Type<T> {
  readonly size: number;
  /** The schema's default. */
  create(): T;
  read(view: DataView, at: number): T;
  /** Into bytes that are zero. */
  write(view: DataView, at: number, value: T): void;
}

/** The id of an asset record or a prefab: the FNV-1a hash of its name. */
export function named(name: string): ContentId {
  let hash = 0x811c9dc5;
  for (const byte of new TextEncoder().encode(name)) hash = Math.imul(hash ^ byte, 0x01000193);
  return name === "" ? 0 : hash >>> 0 || 1;
}

export function expect(isValid: boolean, wanted: string, value: unknown): asserts isValid {
  if (isValid) return;
  const found = Array.isArray(value)
    ? `${value.length} items`
    : typeof value === "string"
      ? JSON.stringify(value)
      : value;
  throw new MecsError(`expected ${wanted}, not ${found}`);
}

/** For the types whose default is all zeros. */
function scalar<T>(size: number, read: Type<T>["read"], write: Type<T>["write"]): Type<T> {
  return { size, read, write, create: () => read(new DataView(new ArrayBuffer(size)), 0) };
}

function integer(size: 1 | 2 | 4, isSigned: boolean, read: Type<number>["read"]): Type<number> {
  const min = isSigned ? -(2 ** (8 * size - 1)) : 0;
  const max = min + 2 ** (8 * size) - 1;
  const wanted = `an integer from ${min} to ${max}`;
  return scalar(size, read, (view, at, value) => {
    expect(Number.isInteger(value) && value >= min && value <= max, wanted, value);
    for (let byte = 0; byte < size; byte++) view.setUint8(at + byte, value >> (8 * byte));
  });
}

function wide(min: bigint, read: Type<bigint>["read"]): Type<bigint> {
  const max = min + 2n ** 64n - 1n;
  const wanted = `a bigint from ${min} to ${max}`;
  return scalar(8, read, (view, at, value) => {
    expect(typeof value === "bigint" && value >= min && value <= max, wanted, value);
    view.setBigUint64(at, value, true);
  });
}

function float(size: 4 | 8, read: Type<number>["read"]): Type<number> {
  return scalar(size, read, (view, at, value) => {
    expect(typeof value === "number", "a number", value);
    view[size === 4 ? "setFloat32" : "setFloat64"](at, value, true);
  });
}

function vector<V extends Vec2>(axis: Type<number>, count: number, read: Type<V>["read"]): Type<V> {
  const names = ["x", "y", "z", "w"].slice(0, count) as (keyof V)[];
  return scalar(4 * count, read, (view, at, value) => {
    expect(value instanceof Object, "a vector", value);
    for (const [index, name] of names.entries()) axis.write(view, at + 4 * index, value[name] as number);
  });
}

function vector2(axis: Type<number>): Type<Vec2> {
  return vector(axis, 2, (view, at) => ({ x: axis.read(view, at), y: axis.read(view, at + 4) }));
}

function vector3(axis: Type<number>): Type<Vec3> {
  return vector(axis, 3, (view, at) => ({
    x: axis.read(view, at),
    y: axis.read(view, at + 4),
    z: axis.read(view, at + 8),
  }));
}

const FIXED_ONE = 65536;

const u32 = integer(4, false, (view, at) => view.getUint32(at, true));
const i32 = integer(4, true, (view, at) => view.getInt32(at, true));
const u64 = wide(0n, (view, at) => view.getBigUint64(at, true));
const f32 = float(4, (view, at) => view.getFloat32(at, true));
const fixed = scalar(
  4,
  (view, at) => view.getInt32(at, true) / FIXED_ONE,
  (view, at, value) => {
    const bits = Math.sign(value) * Math.round(Math.abs(value) * FIXED_ONE);
    expect(typeof value === "number" && (bits | 0) === bits, "a number from -32768 to below 32768", value);
    view.setInt32(at, bits, true);
  },
);
const vec4 = vector<Vec4>(f32, 4, (view, at) => ({
  x: f32.read(view, at),
  y: f32.read(view, at + 4),
  z: f32.read(view, at + 8),
  w: f32.read(view, at + 12),
}));

/** For generated code. */
export const types = {
  bool: scalar(
    1,
    (view, at) => view.getUint8(at) !== 0,
    (view, at, value) => {
      expect(typeof value === "boolean", "a boolean", value);
      view.setUint8(at, Number(value));
    },
  ),
  u8: integer(1, false, (view, at) => view.getUint8(at)),
  u16: integer(2, false, (view, at) => view.getUint16(at, true)),
  u32,
  u64,
  i8: integer(1, true, (view, at) => view.getInt8(at)),
  i16: integer(2, true, (view, at) => view.getInt16(at, true)),
  i32,
  i64: wide(-(2n ** 63n), (view, at) => view.getBigInt64(at, true)),
  f32,
  f64: float(8, (view, at) => view.getFloat64(at, true)),
  fixed,
  vec2: vector2(f32),
  vec3: vector3(f32),
  vec4,
  iVec2: vector2(i32),
  iVec3: vector3(i32),
  quat: { ...vec4, create: () => ({ x: 0, y: 0, z: 0, w: 1 }) } as Type<Quat>,
  entity: u64,
  playerId: u32,
  tick: u64,
  fixedVec2: vector2(fixed),
  fixedVec3: vector3(fixed),
};
