// The panel on the right: an entity, the singletons or an asset, and who last changed a field.

import { Feed } from "./ask.js";
import { labelled, link, messageFields, notice, sender, systemLink, tickLink, value, waiting } from "./cells.js";
import { h, icon } from "./dom.js";
import { count, counted } from "./format.js";
import { adjust, go, held, items, known, redraw, scope, selectedEntity, state, toggled } from "./state.js";

/** @import { Answers, Cause, Component, Part } from "./answers.js" */
/** @import { Child } from "./dom.js" */

const fields = new Feed("entity");
const records = new Feed("records");
const lastChange = new Feed("last_change", 1);
/** The paths whose parts are listed. @type {Set<string>} */
const opened = new Set();

/** @param {string} path */
export function toggleOpen(path) {
  if (!opened.delete(path)) opened.add(path);
  redraw();
}

/** @param {1 | -1} step */
export function moveField(step) {
  const rows = [...document.querySelectorAll("#fields [data-path]")];
  const row = rows[rows.findIndex((it) => it.getAttribute("data-path") === state.field) + step];
  if (row) adjust({ field: row.getAttribute("data-path") ?? "" });
}

let revealed = "";

/** Scrolls to a newly chosen field once, when the answer about it is in the page. */
export function revealField() {
  const [card, chosen] = [document.getElementById("change"), `${state.selected} ${state.field}`];
  if (!card || revealed === chosen) return;
  revealed = chosen;
  card.scrollIntoView({ block: "nearest" });
  card.previousElementSibling?.scrollIntoView({ block: "nearest" });
}

export function goToLastChange() {
  const change = lastChange.answer?.change;
  if (change) go({ tick: String(change.to === held() ? change.from : change.to) });
}

/** Those, and all that lead to the chosen field. */
function openPaths() {
  const ends = [...state.field.matchAll(/[.[]/g)].map((match) => match.index);
  return [...opened, ...ends.map((end) => state.field.slice(0, end))];
}

export function selectionPanel() {
  const [, asset, record] = /^(\w+):(.*)$/s.exec(state.selected) ?? [];
  const back =
    state.selected !== "" &&
    link(".tool", { selected: "", field: "" }, { title: "Show the singletons (Esc)" }, icon("close"));
  if (asset) {
    const { answer } = records.want({ tick: held(), asset, first: record, open: openPaths() }, state.selected);
    const groups = answer?.components.map((it) =>
      h("section.group", {}, h("h4", {}, h("bdi", {}, it.name)), rows(it.parts, 0)),
    );
    return [
      h(
        "header.title",
        {},
        h("h3", {}, asset),
        h("span.dim.grow", {}, answer && counted(answer.count, "record")),
        back,
      ),
      h("div.scroll", { id: "records" }, groups ?? waiting(records)),
    ];
  }
  const entity = selectedEntity();
  const { answer } = fields.want({ ...scope(), entity, open: openPaths() }, state.selected);
  const { label, owner } = answer ?? {};
  const title = h(
    "header.title",
    {},
    h("h3", {}, h("bdi", {}, entity ? (label?.name ?? label?.archetype ?? "Entity") : "World")),
    h(
      "span.dim.grow",
      {},
      entity ? [entity, label?.name && label.archetype].filter(Boolean).join(" · ") : "singletons and content",
    ),
    typeof owner === "number" && h("span.badge", {}, `player ${owner}`),
    back,
  );
  return [title, h("div.scroll", { id: "fields" }, answer ? body(answer, entity) : waiting(fields))];
}

/**
 * @param {Answers["entity"]} answer
 * @param {string | null} entity
 * @returns {Child[]}
 */
function body({ absence, components = [], referrers = [], referrer_count = 0 }, entity) {
  if (absence === "hidden") return [notice("Hidden", `This client does not get ${entity} at this tick.`)];
  if (absence === "dead") {
    // Any component will do: its last change is the despawn.
    const field = state.field || known.schema.components.find((it) => !it.is_singleton)?.name;
    return [notice("Not alive", `${entity} does not exist at this tick.`), field && changeCard(field)];
  }
  const isShown = components.some((it) => it.name === state.field || has(it.parts, state.field));
  const absent = () =>
    h("section.group", {}, h("h4.dim", {}, h("bdi", {}, state.field), " is not there"), changeCard(state.field));
  const groups = [state.field !== "" && !isShown && absent(), ...components.map(group)];
  if (!entity) {
    const assets = known.schema.assets.map((name) =>
      link(".facet.asset", { selected: `${name}:`, field: "" }, {}, name),
    );
    const content = assets.length > 0 && h("section.group", {}, h("h2", {}, "Content"), assets);
    return [
      ...groups,
      content,
      h("p.doc", {}, "Choose an entity to see its fields, and a field to see what last changed it."),
    ];
  }
  const lists = [true, false].map((isChild) => {
    const lines = referrers
      .filter((it) => it.is_child === isChild)
      .map((it) => h("div.field", {}, h("span.grow", {}, labelled(it.label)), h("span.dim", {}, it.field)));
    return lines.length > 0 && h("section.group", {}, h("h2", {}, isChild ? "Children" : "Named by"), lines);
  });
  const more = referrer_count - referrers.length;
  return [...groups, ...lists, more > 0 && h("p.more", {}, `And ${count(more)} more.`)];
}

/**
 * @param {Part[]} parts
 * @param {string} path
 * @returns {boolean}
 */
function has(parts, path) {
  return parts.some((part) => part.path === path || has(part.parts, path));
}

/** @param {Component} component */
function group({ name, is_enabled, parts }) {
  const declared = known.schema.components.find((it) => it.name === name);
  const writers = declared?.is_input ? ["input"] : (declared?.writers ?? []).slice(0, 1).map(systemLink);
  const audience = known.status.has_game && declared?.sent_to !== "all" && (declared?.sent_to ?? "server");
  return h(
    "section.group",
    {},
    h(
      "h4.field",
      { "aria-selected": state.field === name },
      link(".quiet", { field: state.field === name ? "" : name }, { title: declared?.doc }, name),
      !is_enabled && h("span.badge.warning", {}, "disabled"),
      h("span.dim.grow.note", { title: "Who has it" }, audience && `${audience} only`),
      h("span.note.writer", { title: "Its writer" }, writers),
    ),
    state.field === name && changeCard(name),
    rows(parts, 0),
  );
}

/**
 * @param {Part[]} parts
 * @param {number} depth
 * @returns {Child[]}
 */
function rows(parts, depth) {
  const [entity, isState] = [selectedEntity(), !state.selected.includes(":")];
  return parts.flatMap((part) => {
    const { path } = part;
    const [plot, isChosen] = [`${entity ?? ""}:${path}`, isState && state.field === path];
    const title = `${part.type}${part.doc && `: ${part.doc}`}`;
    const canPlot = isState && part.is_number && known.status.start < known.status.end;
    const line = h(
      "div.field",
      { "aria-selected": isChosen, "data-path": path, style: `--depth: ${depth}` },
      part.count > 0
        ? h(
            "button.tool",
            {
              type: "button",
              "data-open": path,
              "aria-expanded": part.parts.length > 0,
              "aria-label": `Parts of ${path}`,
            },
            icon(part.parts.length > 0 ? "open" : "forward"),
          )
        : h("span.tool", {}),
      isState
        ? link(".name", { field: isChosen ? "" : path }, { title }, part.name)
        : h("span.name", { title }, part.name),
      h("span.grow.value", {}, value(part)),
      canPlot &&
        link(
          ".tool.extra",
          { plots: toggled(state.plots, plot) },
          { title: `Plot ${path}`, "aria-current": items(state.plots).includes(plot) },
          icon("plot"),
        ),
      entity !== null &&
        state.view === "entities" &&
        link(
          ".tool.extra",
          { columns: toggled(state.columns, path) },
          { title: `Column for ${path}`, "aria-current": items(state.columns).includes(path) },
          icon("column"),
        ),
    );
    const more = part.parts.length > 0 && part.count - part.parts.length;
    return [
      line,
      isChosen && changeCard(path),
      ...rows(part.parts, depth + 1),
      !!more && h("p.more", {}, `And ${count(more)} more.`),
    ];
  });
}

/** @param {string} field */
function changeCard(field) {
  const { status } = known;
  if (status.start === status.end)
    return h("div.card.dim", { id: "change" }, "One state has no past. A replay says what changed this.");
  const { answer } = lastChange.want({ tick: held(), entity: selectedEntity(), field }, `${state.selected} ${field}`);
  if (!answer) return h("div.card", {}, lastChange.failure?.error ?? "Looking back…");
  const { change, unchanged_since: since = 0, only_keyframes } = answer;
  if (!change) {
    const where = only_keyframes ? "The same in each keyframe since " : "Unchanged since ";
    const end = answer.is_complete ? ", the first that there is." : ". Go there to look further back.";
    return h("div.card", { id: "change" }, where, tickLink(since, `tick ${count(since)}`), end);
  }
  const edit = change.host_edit_before ?? null;
  const when =
    change.to - change.from > 1 && only_keyframes
      ? [
          "Changed between ticks ",
          tickLink(change.from, count(change.from)),
          " and ",
          tickLink(change.to, count(change.to)),
        ]
      : ["Last changed in ", tickLink(change.to, `tick ${count(change.to - 1)}`)];
  const alone = [
    fromTo(change),
    edit !== null && h("p", {}, `The host edited it before tick ${count(edit)}.`),
    h("p.dim", {}, "Which system writes it, only the game's own inspector can say."),
  ];
  const jump = link(
    ".note",
    { tick: String(change.from) },
    { title: "Go to the state before this change" },
    "just before",
  );
  return h(
    "div.card",
    { id: "change" },
    h("h4.field", {}, h("span.grow", {}, when), jump),
    status.has_game ? change.causes.flatMap(cause) : alone,
  );
}

/** @param {{ old: string, new: string }} change */
function fromTo(change) {
  return h("p.value", {}, h("bdi.old", {}, change.old), " → ", h("bdi.new", {}, change.new));
}

/** @param {Cause} cause */
function cause(cause) {
  const { by, system = "", player, received = [], received_count = 0 } = cause;
  const who = {
    system: ["by the system ", systemLink(system)],
    command: ["by a command of ", systemLink(system)],
    host: ["by an edit of the host, before the tick ran"],
    content: ["by new content"],
    load: ["when the whole state was set from outside"],
    input: [player ? `by the held input of player ${player}` : "by the default input"],
    relation: ["by a relation, since what it named had despawned"],
  }[by];
  const messages = received.map((it) =>
    h("li", {}, h("span.strong", {}, it.name), " from ", sender(it), h("div.value", {}, messageFields(it))),
  );
  const more =
    received_count > received.length && h("li.dim", {}, `and ${count(received_count - received.length)} more`);
  return [
    fromTo(cause),
    h("p", {}, who, received.length > 0 && ", which received"),
    received.length > 0 && h("ul", {}, messages, more),
  ];
}
