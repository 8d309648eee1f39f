// What the scene's messages look like. Each arrives once, however often its tick is run again.

import type { Entity, Vec2, World } from "mecs-web";
import { along, colorOf, type Pen } from "./pen";
import { Beam, Blast, constants, Hit, Killed, Position } from "./rockets.g";

const LENGTH_MS = 500;

/** Draws an effect of which this share is left. */
type Shape = (pen: Pen, left: number) => void;

export class Effects {
  #effects: { shape: Shape; start: number }[] = [];
  #drawnAt = 0;

  draw(pen: Pen, scene: World, ms: number): void {
    // A tab that was hidden gets all the messages that it missed, and those are long over.
    if (ms - this.#drawnAt < LENGTH_MS) for (const shape of shapesOf(scene)) this.#effects.push({ shape, start: ms });
    this.#drawnAt = ms;
    this.#effects = this.#effects.filter(({ start }) => ms - start < LENGTH_MS);
    for (const { shape, start } of this.#effects) shape(pen, 1 - (ms - start) / LENGTH_MS);
  }
}

function* shapesOf(scene: World): Generator<Shape> {
  const placeOf = (entity: Entity) => scene.interpolate(Position, entity)?.value;
  for (const { by, from, to } of scene.messages(Beam)) {
    yield (pen, left) => {
      pen.line(from, to, 0.3 * left, colorOf(scene, by), 0.6 * left);
      pen.line(from, to, 0.08 * left, "white", left);
      pen.disc(to, 0.3 * left, "white", left);
    };
  }
  for (const { at } of scene.messages(Blast)) yield burst(at, constants.BLAST_RADIUS, "orange");
  for (const { victim, by, damage } of scene.messages(Hit)) {
    const at = placeOf(victim);
    if (at) yield (pen, left) => pen.text(String(damage), { x: at.x, y: at.y - 2.2 + left }, colorOf(scene, by), 1);
  }
  for (const { victim } of scene.messages(Killed)) {
    const at = placeOf(victim);
    if (at) yield burst(at, 4, "white");
  }
}

function burst(at: Vec2, fullRadius: number, color: string): Shape {
  return (pen, left) => {
    const radius = fullRadius * (1 - left ** 4);
    pen.disc(at, radius, color, 0.4 * left * left);
    pen.ring(at, radius, color, left);
    for (let spark = 0; spark < 12; spark++) {
      const way = { x: Math.cos(at.x + 2.4 * spark), y: Math.sin(at.x + 2.4 * spark) };
      pen.line(along(at, way, radius * (1 - left / 2)), along(at, way, radius), 0.07, "white", left);
    }
  };
}
