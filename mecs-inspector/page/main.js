// Draws the whole page from the state, whenever that or an answer changes.

import { ask, RETRY_MS, traffic } from "./ask.js";
import { choice, link, tickLink, waiting } from "./cells.js";
import { changesView } from "./changes.js";
import { clientsView } from "./clients.js";
import { h, patch } from "./dom.js";
import { entitiesView } from "./entities.js";
import { count } from "./format.js";
import { help, listen } from "./keys.js";
import { mapView, paintMap } from "./map.js";
import { messagesView } from "./messages.js";
import { counts } from "./search.js";
import { revealField, selectionPanel } from "./selection.js";
import { changes, known, readAddress, redraw, state } from "./state.js";
import { systemDetails, systemsView } from "./systems.js";
import { timeline } from "./timeline.js";

/** @import { Failure } from "./ask.js" */

const VIEWS = new Map([
  ["entities", entitiesView],
  ["map", mapView],
  ["messages", messagesView],
  ["changes", changesView],
  ["systems", systemsView],
  ["clients", clientsView],
]);

/** Why the last status did not come. @type {Failure | null} */
let failure = null;

/** Asking is also what keeps a server recording. */
async function follow() {
  const [status, schema] = await Promise.all([ask("status", {}), known.schema ? null : ask("schema", {})]);
  const before = JSON.stringify([known.status, failure]);
  failure = "error" in status ? status : schema && "error" in schema ? schema : null;
  if ("answer" in status) known.status = status.answer;
  if (schema && "answer" in schema) known.schema = schema.answer;
  const { live, checked, end } = known.status ?? {};
  if (live || before !== JSON.stringify([known.status, failure])) redraw();
  const isChanging =
    (live && !live.ended) || (checked !== undefined && checked < end && !known.status.problem?.is_fatal);
  setTimeout(follow, failure || document.hidden || !isChanging ? RETRY_MS : live ? 100 : 400);
}

function header() {
  const { status, schema } = known;
  const tabs = [...VIEWS.keys()].map((view, index) =>
    link(".tab", { view }, { "aria-current": view === state.view && "page", title: `Key ${index + 1}` }, view),
  );
  const players = new Set([...(counts()?.players.map(String) ?? []), state.player].filter((it) => it && it !== "0"));
  /** @type {[string, string][]} */
  const eyes = [...players].map((player) => [player, `Player ${player}`]);
  const kind = failure?.is_lost
    ? "stopped"
    : status.live
      ? status.live.ended === null
        ? "live"
        : "ended"
      : status.kind;
  return h(
    "header.top",
    {},
    h("img", { src: "icon.svg", alt: "MECS", width: 18, height: 18 }),
    h("h1", {}, h("bdi", {}, schema.name), " ", h("bdi.dim", {}, status.name)),
    h(
      kind === "live" ? "span.badge.live" : "span.badge",
      {},
      kind,
      !status.has_game && ", file only",
      status.is_cut && ", cut off",
    ),
    h("nav.tabs", { "aria-label": "Views" }, tabs),
    status.has_game && choice("See as", "player", [["", "The server"], ["0", "A spectator"], ...eyes]),
    h("button.button", { type: "button", popovertarget: "help", title: "Keys and search (?)" }, "?"),
  );
}

function banners() {
  const { problem, live, stills } = known.status;
  const lead = problem?.is_fatal
    ? "The recording cannot be played past "
    : "Today's code departs from the recording in ";
  const viewer = state.player === "0" ? "a spectator" : `player ${state.player}`;
  return h(
    "div.banners",
    {},
    failure && h("p.banner.failed", { role: "alert" }, failure.error),
    problem &&
      h(
        "p.banner.failed",
        {},
        lead,
        tickLink(problem.tick, `tick ${count(problem.tick)}`),
        ": ",
        h("bdi.value", {}, problem.message),
      ),
    live && live.ended !== null && h("p.banner", {}, "The match has ended: ", h("bdi", {}, live.ended)),
    stills &&
      h(
        "p.banner",
        {},
        "This file alone has each tick's inputs, and the state at its keyframes (◆). The game's own inspector plays the ticks between.",
      ),
    state.player !== "" &&
      h(
        "p.banner",
        {},
        `The table, the map and the fields are as ${viewer} gets them. `,
        link("", { player: "" }, {}, "Show everything"),
      ),
  );
}

function page() {
  if (!known.status || !known.schema) return [waiting({ failure })];
  document.title = `${known.status.name || known.schema.name} · MECS inspector`;
  const view = VIEWS.get(state.view) ?? entitiesView;
  const main = h("main", { id: `view-${state.view}` }, view());
  const side =
    state.view === "systems" ? known.status.has_game && systemDetails() : state.view !== "clients" && selectionPanel();
  return [header(), banners(), h("div.middle", {}, main, side && h("aside.pane", {}, side)), timeline()];
}

changes.addEventListener("redraw", () => {
  const app = document.getElementById("app");
  if (!app) return;
  const hadRows = document.getElementById("rows")?.clientHeight;
  patch(app, h("div", {}, page()));
  paintMap();
  revealField();
  // How many rows fit is known only now.
  const hasMoved = hadRows !== document.getElementById("rows")?.clientHeight;
  if (hasMoved) redraw();
  app.dataset.busy = String(traffic.waiting > 0 || hasMoved || !known.schema);
});
document.body.append(help());
addEventListener("popstate", readAddress);
listen([...VIEWS.keys()]);
readAddress();
void follow();
