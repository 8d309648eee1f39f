import { Client } from "mecs-web";
import { Controls, Owner, Position, schema } from "./game.g";

const PIXELS_PER_METRE = 40;

const canvas = document.querySelector("canvas") as HTMLCanvasElement;
const context = canvas.getContext("2d") as CanvasRenderingContext2D;
const notice = document.querySelector("p") as HTMLElement;

const held = new Set<string>();
addEventListener("keydown", (event) => held.add(event.code));
addEventListener("keyup", (event) => held.delete(event.code));
addEventListener("blur", () => held.clear());
const axis = (less: string, more: string) => Number(held.has(more)) - Number(held.has(less));

function onStatus({ status, reason, player }: Client): void {
  const words = reason ? `${status}: ${reason}` : status;
  notice.textContent = status === "playing" ? `You are player ${player}. The arrow keys walk.` : words;
}

// Both addresses are relative to the page.
export const client = new Client(schema, "game.wasm", { address: "play" }, { onStatus });

function frame(): void {
  client.setInput(Controls, { direction: { x: axis("ArrowLeft", "ArrowRight"), y: axis("ArrowUp", "ArrowDown") } });
  client.update();

  // Setting its size also clears the canvas.
  canvas.width = innerWidth * devicePixelRatio;
  canvas.height = innerHeight * devicePixelRatio;
  const scale = PIXELS_PER_METRE * devicePixelRatio;
  context.setTransform(scale, 0, 0, scale, canvas.width / 2, canvas.height / 2);
  for (const [avatar, { value }] of client.scene.interpolated(Position)) {
    context.fillStyle = client.scene.get(Owner, avatar)?.player === client.player ? "#4cc9f0" : "#ff6b6b";
    context.beginPath();
    context.arc(value.x, value.y, 0.5, 0, 2 * Math.PI);
    context.fill();
  }
  requestAnimationFrame(frame);
}

requestAnimationFrame(frame);
