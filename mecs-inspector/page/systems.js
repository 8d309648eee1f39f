// The systems: the graph of their order, what each costs, and why it is awake.

import { Feed } from "./ask.js";
import { bar, link, needsGame, notice, sparks, table, waiting } from "./cells.js";
import { h } from "./dom.js";
import { count, counted, duration } from "./format.js";
import { adjust, cursor, known, state } from "./state.js";

/** @import { Figures, Reason, Schedule, System } from "./answers.js" */

/** @typedef {{ x: number, y: number }} Place */

const NODE = { width: 100, height: 40, across: 126, down: 68, margin: 18 };

const feed = new Feed("systems", 2);

function allSystems() {
  return known.schema.schedules.flatMap((schedule) => schedule.systems);
}

/** @param {1 | -1} step */
export function moveSystem(step) {
  const names = allSystems().map((system) => system.name);
  adjust({ system: names[names.indexOf(state.system) + step] ?? state.system });
  document.getElementById(`system-${state.system}`)?.scrollIntoView({ block: "nearest" });
}

/** @param {string} name */
function figuresOf(name) {
  /** @type {Figures} */
  const { calls, nanoseconds, reasons } = feed.answer?.systems[name] ?? { calls: [], nanoseconds: [], reasons: [] };
  const [total, worst] = [nanoseconds.reduce((a, b) => a + b, 0), Math.max(0, ...nanoseconds)];
  return {
    last: calls.at(-1) ?? null,
    runs: calls.filter((it) => it).length,
    skips: calls.filter((it) => it === 0).length,
    calls: calls.map((it) => it ?? 0),
    // The mean leaves out the slowest tick, in which the thread may simply have been set aside.
    time: (nanoseconds.length > 1 ? total - worst : total) / Math.max(1, nanoseconds.length - 1),
    worst,
    reasons,
  };
}

export function systemsView() {
  if (!known.status.has_game) return [h("section.pane", {}, needsGame("A file has no systems"))];
  const { schedules } = known.schema;
  if (schedules.length === 0) return [h("section.pane", {}, notice("No systems", "The schema declares none."))];
  const { answer } = feed.want({ tick: cursor() });
  const shown = schedules.find((it) => it.systems.some((system) => system.name === state.system)) ?? schedules[0];
  const times = allSystems().map((system) => figuresOf(system.name).time);
  const summary = answer?.ticks
    ? `${duration(times.reduce((a, b) => a + b))} a tick over the last ${counted(answer.ticks, "tick")}, as played here on one thread`
    : answer && "No tick has run yet.";
  const tabs = schedules.map((it) =>
    link(".button", { system: it.systems[0]?.name ?? "" }, { "aria-current": it === shown }, it.name),
  );
  const rows = allSystems().map((system) => row(system, Math.max(...times)));
  const titles = [
    "System",
    ">Calls",
    "Calls by tick",
    ">Ran",
    ">Skipped",
    ">Time a tick",
    "",
    ">Slowest",
    "Why it was awake",
  ];
  return [
    h(
      "section.pane",
      {},
      h("div.toolbar", {}, h("span.dim", {}, "Schedule"), tabs, h("span.grow", {}), h("span.dim", {}, summary)),
      shown && graph(shown),
      answer ? h("div.scroll", {}, table(titles, rows)) : waiting(feed),
    ),
  ];
}

/**
 * @param {System} system
 * @param {number} timeMax
 */
function row({ name }, timeMax) {
  const { last, runs, skips, calls, time, worst, reasons } = figuresOf(name);
  const causes = new Set(reasons.map((it) => it.name ?? BRIEF[it.kind]));
  return h(
    last ? "tr" : "tr.dim",
    { id: `system-${name}`, "data-go": JSON.stringify({ system: name }), "aria-selected": name === state.system },
    h("td.plain", {}, link(".quiet", { system: name }, {}, name)),
    h("td.right", {}, last !== null && count(last)),
    h("td", {}, sparks(calls, 1)),
    h("td.right", {}, count(runs)),
    h("td.right", {}, count(skips)),
    h("td.right", {}, time > 0 && duration(time)),
    h("td", {}, bar(time / (timeMax || 1))),
    h("td.right.dim", {}, worst > 0 && duration(worst)),
    h("td.plain.fill", {}, last ? [...causes].join(", ") : last === 0 && "asleep"),
  );
}

/** @type {Partial<Record<Reason["kind"], string>>} */
const BRIEF = { timer: "a timer", busy: "still busy", first: "a new world", content: "content", elsewhere: "a spawn" };

/**
 * Each stage is a column. A system is put level with those that feed it, so that few lines cross.
 * @param {Schedule} schedule
 */
function layOut({ systems, edges }) {
  const stages = [...Map.groupBy(systems, (system) => system.stage)].sort(([a], [b]) => a - b);
  const rows = Math.max(...stages.map(([, members]) => members.length));
  /** @type {Map<string, Place>} */
  const places = new Map();
  stages.forEach(([, members], column) => {
    /** @param {System} system */
    const pull = ({ name }) => {
      const above = edges.filter((edge) => edge.to === name && !edge.is_implied);
      return above.reduce((sum, edge) => sum + (places.get(edge.from)?.y ?? 0), 0) / above.length || 0;
    };
    members
      .toSorted((a, b) => pull(a) - pull(b))
      .forEach(({ name }, index) => {
        const y = NODE.margin + (index + (rows - members.length) / 2) * NODE.down;
        places.set(name, { x: NODE.margin + column * NODE.across, y });
      });
  });
  const width = 2 * NODE.margin + (stages.length - 1) * NODE.across + NODE.width;
  return { places, width, height: 2 * NODE.margin + (rows - 1) * NODE.down + NODE.height };
}

/**
 * A line from one system to a later one, which passes between those of the stages on its way.
 * @param {Place} from
 * @param {Place} to
 * @param {Place[]} places
 */
function route(from, to, places) {
  const [middle, bend] = [NODE.height / 2, (NODE.across - NODE.width) / 2];
  let [path, y] = [`M${from.x + NODE.width} ${from.y + middle}`, from.y];
  for (let x = from.x + NODE.across; x <= to.x; x += NODE.across) {
    const blocker = places.find((place) => place.x === x && Math.abs(place.y - y) < NODE.down / 2);
    const next = x === to.x ? to.y : blocker ? blocker.y + (to.y > blocker.y ? NODE.down : -NODE.down) / 2 : y;
    path += `C${x - bend} ${y + middle} ${x - bend} ${next + middle} ${x} ${next + middle}${x < to.x ? `h${NODE.width}` : ""}`;
    y = next;
  }
  return path;
}

/** @param {Schedule} schedule */
function graph(schedule) {
  const { places, width, height } = layOut(schedule);
  const lines = schedule.edges.map((edge) => {
    const [from, to] = [places.get(edge.from), places.get(edge.to)];
    const isChosen = edge.from === state.system || edge.to === state.system;
    if (!from || !to || (edge.is_implied && !isChosen)) return null;
    return h(isChosen ? "path.edge.chosen" : "path.edge", { d: route(from, to, [...places.values()]) });
  });
  const nodes = [...places].map(([name, { x, y }]) => {
    const { last, time } = figuresOf(name);
    return h(
      last ? "g.node.awake" : "g.node",
      {
        transform: `translate(${x} ${y})`,
        "data-go": JSON.stringify({ system: name }),
        "aria-selected": name === state.system,
      },
      h("rect", { width: NODE.width, height: NODE.height, rx: 6 }),
      h("text", { x: 8, y: 17 }, name.length > 12 ? `${name.slice(0, 11)}…` : name),
      h(
        "text.small",
        { x: 8, y: 32 },
        last ? `${count(last)}× · ${duration(time)}` : last === 0 ? "asleep" : "not run",
      ),
    );
  });
  const style = `min-width: ${0.7 * width}px; max-width: ${1.1 * width}px`;
  const picture = h(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, style, role: "img", "aria-label": "Order of systems" },
    lines,
    nodes,
  );
  return h("div.graph", {}, picture);
}

/** @param {Reason} reason */
function explain({ kind, name, count: number = 0, by }) {
  return {
    message: `It received ${count(number)} ${name}.`,
    rows: `${name} was touched on ${count(number)} of its rows, by ${by}.`,
    read: `It reads ${name}, which was touched ${number === 1 ? "once" : `in ${count(number)} places`}, by ${by}.`,
    timer: "A tick came that it had asked reached() about.",
    busy: "Its last call was not quiet: it changed, sent, queued or received something, or looked at now(), random() or sees().",
    first: "The world was new or just loaded, which wakes everything.",
    content: "The content changed.",
    elsewhere: "An entity was spawned or despawned, or what it looked at on another row was touched.",
    requires: `It requires ${name}, which matches nothing.`,
  }[kind];
}

/** What the panel on the right shows of the chosen system. */
export function systemDetails() {
  const system = allSystems().find((it) => it.name === state.system);
  if (!system) return [notice("Choose a system", "See why it was awake, and what it may read and write.")];
  const { last, reasons } = figuresOf(system.name);
  const tick = `tick ${count((feed.answer?.tick ?? cursor()) - 1)}`;
  const edges = known.schema.schedules.flatMap((schedule) => schedule.edges);
  /** @type {(title: string, own: "from" | "to", other: "from" | "to") => Element | false} */
  const neighbours = (title, own, other) => {
    const lines = edges
      .filter((edge) => edge[own] === system.name)
      .map((edge) =>
        h(
          "div.key",
          {},
          link("", { system: edge[other] }, {}, edge[other]),
          h("span.dim", {}, edge.through.join(", ")),
        ),
      );
    return lines.length > 0 && h("section.group", {}, h("h2", {}, title), lines);
  };
  const keys = system.keys.map(([key, names]) =>
    h("div.key", {}, h("span.dim", {}, key), h("span", {}, names.join(", "))),
  );
  const why = reasons.map((reason) => h("li", {}, explain(reason)));
  const verdict = last
    ? `${counted(last, "call")} in ${tick}`
    : last === 0
      ? `Skipped in ${tick}`
      : "Its schedule did not run";
  return [
    h("header.title", {}, h("h3.grow", {}, system.name), system.is_predicted && h("span.badge", {}, "predicted")),
    h(
      "div.scroll",
      { id: "system" },
      system.doc && h("p.doc", {}, system.doc),
      h(
        "div.card",
        {},
        h("h4", {}, verdict),
        h("ul", {}, why, last === 0 && why.length === 0 && h("li", {}, "Nothing woke a row of it.")),
        reasons.some((it) => it.kind === "read") &&
          system.keys.some(([key]) => key === "each") &&
          h("p.dim", {}, "A touch on another entity wakes only the rows that had looked there."),
      ),
      h("section.group", {}, h("h2", {}, "Declares"), keys),
      neighbours("Runs after", "to", "from"),
      neighbours("Runs before", "from", "to"),
    ),
  ];
}
