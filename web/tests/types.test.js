// Generated types, against the bytes of a native server.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { gameServer, launch, testPage } from "./rig.js";

const browser = await launch();
after(() => browser.close());

test("every field type crosses both ways with every bit", async (t) => {
  const server = await gameServer(t, "shapes");
  const page = await testPage(t, browser);
  const { every, verdicts, marked, gear, ids, constants } = await page.evaluate(async (address) => {
    const { Specimen, Probe, Verdict, Marked, Gear, Every, constants } = shapes;
    join({ address }, { game: shapes });
    const { replica } = client;
    const [entity, { every }] = await until(() => replica.entries(Specimen)[0]);
    const verdicts = [];
    for (const value of [every, { ...every, u64: every.u64 + 1n }, Every.create()]) {
      client.send(Probe, { every: value });
      verdicts.push((await until(() => replica.messages(Verdict)[0])).is_sample);
    }
    const marked = [replica.has(Marked, entity), replica.isEnabled(Marked, entity)];
    const ids = ["épée", "big crate", "sword", ""].map(mecs.named);
    return { every, verdicts, marked, gear: replica.asset(Gear, ids[2]), ids, constants };
  }, server.address);
  assert.deepEqual(
    [verdicts, marked, gear, ids[3]],
    [[true, false, false], [true, false], { range: 1.5, beats: ids[0] }, 0],
  );
  const some = (object, expected) => assert.deepEqual(object, { ...object, ...expected });
  some(every, {
    u64: 0xfedc_ba98_7654_3210n,
    i64: 1n - 2n ** 63n,
    u32: 4_000_000_000,
    i16: -30_000,
    f32: Math.fround(0.1),
    f64: -1e-300,
    ivec3: { x: 12, y: -13, z: 14 },
    fixed_vec3: { x: 39.5, y: -40.25, z: 41 },
    entity: (16n << 32n) | 15n,
    tick: 1n << 40n,
    prefab: ids[1],
    wide: "V256",
    bits8: { F0: true, F1: false, F2: true },
    text: "aé€😀z",
    structs: [
      { flag: false, weight: 27.5, count: 28 },
      { flag: true, weight: 29.5, count: 30 },
    ],
    nothing: null,
    nested: [34],
    longs: [2n ** 64n - 1n, 38n],
    fallback: { kind: "Idle" },
  });
  some(every.bits64, { F0: true, F31: false, F32: true });
  const stance = { kind: "Guard", fields: { arc: 48 } };
  assert.deepEqual(every.orders[2], { kind: "Attack", fields: { target: (47n << 32n) | 46n, stance } });
  some(constants, {
    THIRD: Math.fround(1 / 3),
    MINUS_ZERO: -0,
    ENDLESS: -Infinity,
    ULONG_MAX: 2n ** 64n - 1n,
    FIXED_MIN: -32768,
  });

  some(await page.evaluate(() => shapes.Every.create({ u8: 9 })), {
    u8: 9,
    i64: -8n,
    quat: { x: 0, y: 0, z: 0, w: 1 },
    gear: ids[2],
    team: "Blue",
    padded: { flag: false, weight: 0.5, count: 0 },
    some_byte: 0,
    bytes: [1, 2],
    stance: { kind: "Guard", fields: { arc: 90 } },
  });

  for (const [wrong, cause] of [
    [{ u8: 256 }, "Probe.every: Every.u8: expected an integer from 0 to 255, not 256"],
    [{ i32: 1.5 }, "Every.i32: expected an integer"],
    [{ u64: 1 }, "Every.u64: expected a bigint"],
    [{ i64: 2n ** 63n }, "Every.i64: expected a bigint"],
    [{ fixed: 32768 }, "Every.fixed: expected a number from"],
    [{ yes: undefined }, "Every.yes: expected a boolean"],
    [{ vec3: { x: 1, y: 2 } }, "Every.vec3: expected a number"],
    [{ text: "0123456789é" }, "at most 11 bytes"],
    [{ text: "a\0b" }, "without a NUL"],
    [{ team: "Pink" }, 'a variant, not "Pink"'],
    [{ stance: { kind: "Guard" } }, "Stance.Guard.arc"],
    [{ bits8: { F0: true } }, "a boolean for `F1`"],
    [{ bools: [true] }, "expected 3 items"],
    [{ shorts: [1, 2, 3] }, "at most 2 items"],
    [{ f32: 1e39 }, "finite"],
  ]) {
    const send = (wrong) => thrown(() => client.send(shapes.Probe, { every: shapes.Every.create(wrong) }));
    const message = await page.evaluate(send, wrong);
    assert.ok(message?.includes(cause), `${cause}: ${message}`);
  }
  assert.match(
    await page.evaluate(() => thrown(() => client.replica.entities(Position))),
    /not a type that `shapes` sends/,
  );
});

test("the types of schemas with hostile names load", async (t) => {
  const page = await testPage(t, browser);
  for (const name of ["hostile", "hostile_csharp", "hostile_typescript"]) {
    const count = await page.evaluate(async (name) => {
      const types = Object.values(await import(`/tests/${name}.g.ts`)).filter((it) => it.size < 100_000);
      for (const type of types) type.write(new DataView(new ArrayBuffer(type.size)), 0, type.create());
      return types.length;
    }, name);
    assert.ok(count > 5, name);
  }
});
