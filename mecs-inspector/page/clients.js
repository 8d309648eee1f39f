// The players, and the connections of a running match.

import { Feed } from "./ask.js";
import { bar, link, notice, sparks, table, waiting } from "./cells.js";
import { h } from "./dom.js";
import { bytes, count } from "./format.js";
import { held, known } from "./state.js";

/** @import { Answers, Network } from "./answers.js" */

/** The bars are no wider than if there were so many. */
const SAMPLES_MIN = 30;

const feed = new Feed("clients");

export function clientsView() {
  const { answer } = feed.want({ tick: held() }, "", known.status.live && Math.floor(Date.now() / 500));
  if (!answer) return [h("section.pane", {}, waiting(feed))];
  const { network } = answer;
  const absent = notice("No connections", "Round trip, loss, bytes and corrections come from a running server.");
  const parts = network
    ? [tiles(network), connections(network), h("div.halves", {}, players(answer), traffic(network))]
    : [players(answer), absent];
  return [h("section.pane", {}, h("div.scroll", {}, parts))];
}

/** @param {number} player */
function seeAs(player) {
  const view = known.schema.places.length > 0 ? "map" : "entities";
  return link("", { view, player: String(player) }, {}, `See as player ${player}`);
}

/**
 * @param {string} title
 * @param {string[]} titles
 * @param {Element[]} rows
 * @param {string} absence
 */
function section(title, titles, rows, absence) {
  return h(
    "section.block",
    {},
    h("h3.heading", {}, title),
    rows.length > 0 ? table(titles, rows) : h("p.more", {}, absence),
  );
}

/** @param {Network} network */
function tiles({ clients, tick_rate, ticks_skipped }) {
  /** @type {(title: string, text: string) => Element} */
  const tile = (title, text) => h("div.tile", {}, h("h2", {}, title), h("output", {}, text));
  /** @type {(key: "rates_down" | "rates_up") => string} */
  const total = (key) => `${bytes(clients.reduce((sum, it) => sum + (it[key].at(-1) ?? 0), 0))}/s`;
  return h(
    "div.tiles",
    {},
    tile("Clients", count(clients.length)),
    tile("Ticks a second", tick_rate?.toFixed(0) ?? "…"),
    tile("Ticks left out", count(ticks_skipped)),
    tile("Sent", total("rates_down")),
    tile("Received", total("rates_up")),
  );
}

/** @param {Network} network */
function connections({ clients }) {
  /** @type {(share: number) => Element} */
  const loss = (share) => h(share >= 0.02 ? "td.right.warning" : "td.right", {}, `${(100 * share).toFixed(1)}%`);
  const rows = clients.map((it) =>
    h(
      "tr",
      {},
      h(
        "td.plain",
        { title: it.address },
        it.player === null ? "Spectator " : `Player ${it.player} `,
        h("bdi.dim", {}, it.account),
      ),
      h("td.right", {}, `${it.round_trips_ms.at(-1)?.toFixed(0) ?? "…"} ± ${it.jitter_ms.toFixed(0)} ms`),
      h("td", {}, sparks(it.round_trips_ms, SAMPLES_MIN)),
      loss(it.loss_down),
      loss(it.loss_up),
      h("td.right", {}, `${bytes(it.rates_down.at(-1) ?? 0)}/s`),
      h("td", {}, sparks(it.rates_down, SAMPLES_MIN)),
      h("td.right", {}, `${bytes(it.rates_up.at(-1) ?? 0)}/s`),
      [it.corrections, it.inputs_late, it.inputs_refused].map((number) => h("td.right", {}, count(number))),
    ),
  );
  const titles = [
    "Client",
    ">Round trip",
    "",
    ">Loss ↓",
    ">Loss ↑",
    ">Down",
    "",
    ">Up",
    ">Corrections",
    ">Late",
    ">Refused",
  ];
  return section("Connections, now", titles, rows, "No client is connected.");
}

/** @param {Answers["clients"]} answer */
function players({ players, total }) {
  const rows = players.map(({ player, owns, sees }) =>
    h(
      "tr",
      {},
      h("td.plain", {}, `Player ${player}`),
      h("td.right", {}, owns !== null && count(owns)),
      h("td.right", {}, sees !== null && `${count(sees)} of ${count(total)}`),
      h("td", {}, sees !== null && bar(sees / (total || 1))),
      h(
        "td.plain.fill",
        {},
        known.status.has_game ? seeAs(player) : h("span.dim", {}, "Only the game knows who sees what."),
      ),
    ),
  );
  return section(`Players at tick ${count(held())}`, ["Player", ">Owns", ">Sees", "", ""], rows, "Nobody has joined.");
}

/** @param {Network} network */
function traffic({ components }) {
  const used = components.filter((it) => it.bytes > 0).sort((a, b) => b.bytes - a.bytes);
  const all = used.reduce((sum, it) => sum + it.bytes, 0);
  const rows = used.map((it) =>
    h(
      "tr",
      {},
      h("td.plain", {}, it.name === "Entity" ? "Spawns and despawns" : it.name),
      h("td.right", {}, `${bytes(it.rate ?? 0)}/s`),
      h("td.right", {}, bytes(it.bytes)),
      h("td.fill", {}, bar(it.bytes / all)),
    ),
  );
  return section(
    "State sent to all clients",
    ["Component", ">Now", ">In all", "Share"],
    rows,
    "Nothing has been sent.",
  );
}
