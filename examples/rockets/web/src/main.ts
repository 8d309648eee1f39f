// The frame loop: it sets the input, updates the client and draws the scene.

import { Client } from "mecs-web";
import { Devices } from "./devices";
import { Effects } from "./effects";
import { drawField } from "./field";
import { showHud } from "./hud";
import { Pen } from "./pen";
import { Arena, Controls, Launcher, Position, schema } from "./rockets.g";

const canvas = document.querySelector("canvas") as HTMLCanvasElement;
const [pen, devices, effects] = [new Pen(canvas), new Devices(canvas), new Effects()];
// `?latency=200` adds so many milliseconds to the round trip.
const latencySeconds = Number(new URLSearchParams(location.search).get("latency")) / 2000;
const options = latencySeconds ? { conditions: { latencySeconds } } : {};
export const client = new Client(schema, "game.wasm", { address: "play" }, options);

function frame(ms: number): void {
  const { scene } = client;
  pen.fit(scene.singleton(Arena).size);
  // Only its owner gets a hero's launcher.
  const hero = scene.entities(Launcher).at(0);
  const here = hero === undefined ? undefined : scene.interpolate(Position, hero)?.value;
  const pointer = devices.pointer && pen.toMetres(devices.pointer);
  const aim = here && pointer ? { x: pointer.x - here.x, y: pointer.y - here.y } : { x: 0, y: 0 };
  client.setInput(Controls, devices.takeControls(aim));
  client.update();

  drawField(pen, client, devices.showsServer);
  effects.draw(pen, scene, ms);
  showHud(client, hero);
  requestAnimationFrame(frame);
}

requestAnimationFrame(frame);
