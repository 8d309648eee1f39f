// The keyboard and the mouse, as the game's held input.

import type { Vec2 } from "mecs-web";
import type { Controls } from "./rockets.g";

export class Devices {
  /** In the canvas's CSS pixels. */
  pointer?: Vec2;
  showsServer = false;
  /** Keys go by their place on the keyboard, so that WASD works in any layout. */
  #held = new Set<string>();
  /** A press counts even if its release comes in the same frame. */
  #pressed = new Set<string>();

  constructor(canvas: HTMLCanvasElement) {
    const press = (name: string) => {
      this.#held.add(name);
      this.#pressed.add(name);
    };
    addEventListener("keydown", ({ code, repeat }) => {
      press(code);
      if (code === "KeyG" && !repeat) this.showsServer = !this.showsServer;
    });
    addEventListener("keyup", ({ code }) => this.#held.delete(code));
    canvas.addEventListener("mousedown", ({ button }) => press(`Mouse${button}`));
    addEventListener("mouseup", ({ button }) => this.#held.delete(`Mouse${button}`));
    // A window without focus hears of no release.
    addEventListener("blur", () => this.#held.clear());
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    addEventListener("mousemove", ({ clientX, clientY }) => {
      const { left, top } = canvas.getBoundingClientRect();
      this.pointer = { x: clientX - left, y: clientY - top };
    });
  }

  takeControls(aim: Vec2): Controls {
    const down = new Set([...this.#held, ...this.#pressed]);
    this.#pressed.clear();
    const any = (...names: string[]) => Number(names.some((name) => down.has(name)));
    return {
      walk: {
        x: any("KeyD", "ArrowRight") - any("KeyA", "ArrowLeft"),
        y: any("KeyS", "ArrowDown") - any("KeyW", "ArrowUp"),
      },
      aim,
      buttons: { Rocket: down.has("Mouse0"), Rail: down.has("Mouse2"), Dash: down.has("Space") },
    };
  }
}
