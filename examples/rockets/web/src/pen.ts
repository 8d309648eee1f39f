// Draws on the canvas in metres.

import type { PlayerId, Vec2, World } from "mecs-web";
import { Teams } from "./rockets.g";

const COLORS = ["#b48cff", "#ff6b6b", "#ffc857", "#7be08a", "#4cc9f0", "#ff8fd0"];
const TEAM_COLORS = { Red: "#ff6b6b", Blue: "#4cc9f0" };

export function colorOf(scene: World, player: PlayerId = 0): string {
  const member = scene.singleton(Teams).members.find((it) => it.player === player);
  return member ? TEAM_COLORS[member.team] : COLORS[player % COLORS.length];
}

export function along(from: Vec2, way: Vec2, length: number): Vec2 {
  return { x: from.x + way.x * length, y: from.y + way.y * length };
}

export class Pen {
  readonly #context: CanvasRenderingContext2D;

  constructor(canvas: HTMLCanvasElement) {
    this.#context = canvas.getContext("2d") as CanvasRenderingContext2D;
  }

  /** Clears the canvas, and puts an arena of this size in its middle. */
  fit(size: Vec2): void {
    const { canvas } = this.#context;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((it) => Math.round(it * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const scale = Math.min(width / size.x, height / size.y);
    this.#context.reset();
    this.#context.setTransform(scale, 0, 0, scale, (width - scale * size.x) / 2, (height - scale * size.y) / 2);
  }

  toMetres({ x, y }: Vec2): Vec2 | undefined {
    const inverse = this.#context.getTransform().inverse();
    const place = inverse.transformPoint({ x: x * devicePixelRatio, y: y * devicePixelRatio });
    // A canvas that is squeezed to nothing has no inverse.
    return Number.isFinite(place.x) ? place : undefined;
  }

  box(min: Vec2, max: Vec2, color: string, inset = 0): void {
    this.#begin(color, 1).fillRect(min.x + inset, min.y + inset, max.x - min.x - 2 * inset, max.y - min.y - 2 * inset);
  }

  disc(center: Vec2, radius: number, color: string, alpha = 1): void {
    this.#begin(color, alpha).arc(center.x, center.y, radius, 0, 2 * Math.PI);
    this.#context.fill();
  }

  ring(center: Vec2, radius: number, color: string, alpha = 1): void {
    this.#begin(color, alpha).arc(center.x, center.y, radius, 0, 2 * Math.PI);
    this.#stroke(0.06);
  }

  line(from: Vec2, to: Vec2, width: number, color: string, alpha = 1): void {
    this.#begin(color, alpha).moveTo(from.x, from.y);
    this.#context.lineTo(to.x, to.y);
    this.#stroke(width);
  }

  text(words: string, center: Vec2, color: string, alpha: number): void {
    // Browsers round or enlarge a font of one pixel, so this one is scaled down instead.
    const context = this.#begin(color, alpha);
    context.save();
    context.transform(0.02, 0, 0, 0.02, center.x, center.y);
    Object.assign(context, { font: "bold 36px system-ui, sans-serif", textAlign: "center" });
    context.fillText(words, 0, 0);
    context.restore();
  }

  #begin(color: string, globalAlpha: number): CanvasRenderingContext2D {
    this.#context.beginPath();
    return Object.assign(this.#context, { fillStyle: color, strokeStyle: color, globalAlpha });
  }

  #stroke(width: number): void {
    this.#context.lineWidth = width;
    this.#context.stroke();
  }
}
