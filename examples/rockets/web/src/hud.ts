// The page around the arena. It writes only `textContent`, so no server's words can become markup.

import type { Client, Entity, Status, Tick } from "mecs-web";
import { colorOf } from "./pen";
import { constants, Dash, Dead, Health, Launcher, Owner, Rail, Score } from "./rockets.g";

const HEADINGS: Record<Status, string> = {
  connecting: "Connecting…",
  playing: "Respawning…",
  reconnecting: "Reconnecting…",
  refused: "Could not join",
  ended: "Disconnected",
};

const find = (selector: string) => document.querySelector(selector) as HTMLElement;
find("button").onclick = () => location.reload();

export function showHud(client: Client, hero: Entity | undefined): void {
  const { scene, status } = client;
  const isPlaying = status === "playing";
  find("#notice").hidden = isPlaying && !scene.has(Dead, hero ?? 0n);
  write(find("h1"), HEADINGS[status]);
  write(find("#notice p"), client.reason ?? "");
  find("button").hidden = status !== "refused" && status !== "ended";
  const network = `round trip ${Math.round(1000 * client.roundTripSeconds)} ms, corrections ${client.corrections}`;
  write(find("#network"), isPlaying ? network : "");
  showScores(client);
  if (hero !== undefined) showGauges(client, hero);
}

function showScores({ scene, player: me }: Client): void {
  const list = find("#scores");
  const best = scene
    .entries(Score)
    .sort(([, a], [, b]) => b.kills - a.kills)
    .slice(0, 6);
  while (list.children.length > best.length) list.lastElementChild?.remove();
  for (const [rank, [entity, { kills }]] of best.entries()) {
    const item = (list.children[rank] ?? list.appendChild(document.createElement("li"))) as HTMLElement;
    const player = scene.get(Owner, entity)?.player;
    write(item, `${player === me ? "You" : `P${player}`} ${kills}`);
    item.style.color = colorOf(scene, player);
  }
}

function showGauges({ scene, player, predictedTick = 0 }: Client, hero: Entity): void {
  const charge = (readyAt: Tick = 0n, ticks: bigint) => 1 - (Number(readyAt) - predictedTick) / Number(ticks);
  const shares = {
    health: (scene.get(Health, hero)?.points ?? 0) / constants.HEALTH_MAX,
    rockets: (scene.get(Launcher, hero)?.rockets ?? 0) / constants.ROCKETS_MAX,
    rail: charge(scene.get(Rail, hero)?.ready_at, constants.RAIL_TICKS),
    dash: charge(scene.get(Dash, hero)?.ready_at, constants.DASH_TICKS),
  };
  for (const [id, share] of Object.entries(shares))
    (find(`#${id} progress`) as HTMLProgressElement).value = Math.min(share, 1);
  find("footer").style.setProperty("--own", colorOf(scene, player));
}

/** Writing equal text would still make a screen reader say it again. */
function write(element: HTMLElement, text: string): void {
  if (element.textContent !== text) element.textContent = text;
}
