// Draws the arena, the heroes and the rockets.

import type { Client } from "mecs-web";
import { along, colorOf, type Pen } from "./pen";
import { Arena, constants, Dead, Heading, Health, Owner, Position, Warhead } from "./rockets.g";

const RIGHT = { x: 1, y: 0 };

export function drawField(pen: Pen, client: Client, showsServer: boolean): void {
  const { scene } = client;
  drawArena(pen, scene.singleton(Arena));
  for (const [entity, { value: at }] of scene.interpolated(Position)) {
    const player = scene.get(Owner, entity)?.player;
    const color = colorOf(scene, player);
    const heading = scene.interpolate(Heading, entity)?.value ?? RIGHT;
    const health = scene.get(Health, entity);
    if (scene.has(Warhead, entity)) {
      for (let back = 0; back < 1; back += 1 / 8)
        pen.disc(along(at, heading, -1.3 * back), 0.22 - 0.14 * back, color, 1 - back);
      pen.disc(at, 0.13, "white");
    } else if (health && !scene.has(Dead, entity)) {
      pen.disc(at, 1.5 * constants.HERO_RADIUS, color, 0.12);
      pen.line(at, along(at, heading, 0.85), 0.22, "white");
      pen.disc(at, constants.HERO_RADIUS, color);
      const left = { x: at.x - 0.6, y: at.y - 0.95 };
      pen.line(left, along(left, RIGHT, 1.2), 0.12, "white", 0.15);
      pen.line(left, along(left, RIGHT, (1.2 * health.points) / constants.HEALTH_MAX), 0.12, color);
      if (player !== client.player) continue;
      pen.ring(at, constants.HERO_RADIUS, "white");
      // The replica is the server's last word: the soonest that a client could show without predicting.
      const onServer = client.replica.get(Position, client.serverEntity(entity) ?? 0n);
      if (showsServer && onServer) pen.ring(onServer.value, constants.HERO_RADIUS, "white", 0.5);
    }
  }
}

function drawArena(pen: Pen, { size, walls }: Arena): void {
  for (let x = 0; x < size.x; x += 2) pen.line({ x, y: 0 }, { x, y: size.y }, 0.05, "#1b2233");
  for (let y = 1; y < size.y; y += 2) pen.line({ x: 0, y }, { x: size.x, y }, 0.05, "#1b2233");
  for (const { min, max } of walls) pen.box(min, max, "#56658c");
  for (const { min, max } of walls) pen.box(min, max, "#2b3450", 0.06);
}
