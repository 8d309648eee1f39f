// The pieces that every view is made of.

import { h } from "./dom.js";
import { count } from "./format.js";
import { state } from "./state.js";

/** @import { Cell, Count, Label, Message } from "./answers.js" */
/** @import { Failure } from "./ask.js" */
/** @import { Attributes, Child } from "./dom.js" */
/** @import { Change, State } from "./state.js" */

/**
 * A link to a change of the state. It gets its address when it is pointed at, since that changes with each tick.
 * @param {string} classes
 * @param {Change} change
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
export function link(classes, change, attributes, ...children) {
  return h(`a${classes}`, { href: "#", "data-go": JSON.stringify(change), ...attributes }, ...children);
}

/** @param {string} entity */
export function entityLink(entity) {
  return link(".entity", { selected: entity, field: "" }, {}, entity);
}

/** @param {string} system */
export function systemLink(system) {
  return link("", { view: "systems", system }, {}, system);
}

/**
 * @param {number} tick
 * @param {string} text
 */
export function tickLink(tick, text) {
  return link("", { tick: String(tick) }, {}, text);
}

/** @param {Label} label */
export function labelled({ entity, archetype, name }) {
  return [entityLink(entity), " ", h("bdi.dim", {}, name ?? archetype)];
}

/** @param {Cell} cell */
export function value({ text, entity, asset, is_number }) {
  if (entity) return entityLink(entity);
  if (asset) return link(".asset", { selected: `${asset}:${text}`, field: "" }, { title: asset }, text);
  const kind = is_number ? ".number" : text.startsWith('"') ? ".text" : text === "none" ? ".dim" : "";
  return h(`bdi${kind}`, { title: text.length > 18 && text }, text);
}

/** @param {Message} message */
export function messageFields(message) {
  return message.fields.map(([name, cell]) => h("span.pair", {}, h("span.dim", {}, `${name} `), value(cell), " "));
}

/** @param {Message} message */
export function sender(message) {
  return message.system ? systemLink(message.system) : message.from;
}

/**
 * @param {Child[]} parts
 * @returns {Child[]}
 */
export function commas(parts) {
  return parts.flatMap((part, index) => (index > 0 ? [", ", part] : [part]));
}

/**
 * @param {string} title
 * @param {keyof State} key
 * @param {[value: string, text: string][]} options
 */
export function choice(title, key, options) {
  const listed = options.map(([value, text]) => h("option", { value, selected: value === state[key] }, text));
  return h("label.choice", {}, h("span.dim", {}, title), h("select", { "data-set": key, "aria-label": title }, listed));
}

/**
 * @param {string} text
 * @param {keyof State} key
 */
export function toggle(text, key) {
  return link(".button", { [key]: state[key] ? "" : "1" }, { "aria-current": state[key] !== "" }, text);
}

/**
 * A list beside a table, of which one item or all may be chosen.
 * @param {string} title
 * @param {keyof State} key
 * @param {Count[]} counts
 */
export function filters(title, key, counts) {
  const isListed = state[key] === "" || counts.some(([name]) => name === state[key]);
  /** @type {Count[]} */
  const all = [["", counts.reduce((sum, [, number]) => sum + number, 0)], ...counts];
  if (!isListed) all.push([state[key], 0]);
  const links = all.map(([name, number]) =>
    link(
      ".facet",
      { [key]: name },
      { "aria-current": name === state[key] },
      h("span.grow", {}, name || "All"),
      h("span.dim", {}, count(number)),
    ),
  );
  return h("nav.facets", { "aria-label": title }, h("h2", {}, title), links);
}

/**
 * A column's title that starts with `>` is set to the right.
 * @param {string[]} titles
 * @param {Child[]} rows
 */
export function table(titles, rows) {
  const heads = titles.map((title) => h(title.startsWith(">") ? "th.right" : "th", {}, title.replace(">", "")));
  return h("table.grid", {}, h("thead", {}, h("tr", {}, heads)), h("tbody", {}, rows));
}

/**
 * @param {string} title
 * @param {(Child | Child[])[]} help
 */
export function notice(title, ...help) {
  return h("div.notice", {}, h("h3", {}, title), h("p", {}, ...help));
}

/** @param {string} what */
export function needsGame(what) {
  const command = h("code", {}, "cargo run --features inspect --example inspect -- FILE");
  return notice(what, "Only the game's own code knows that. In a project from mecs new, run", command);
}

/**
 * What stands in for an answer that has not come.
 * @param {{ failure: Failure | null }} feed
 */
export function waiting({ failure }) {
  if (!failure) return h("div.notice.late", {}, h("p", {}, "Working…"));
  const text = failure.error.replace(/^./, (first) => first.toUpperCase());
  if (failure.needs_game) return needsGame(text.split(";")[0] ?? "");
  return h("div.notice.failed", { role: "alert" }, h("h3", {}, "No answer"), h("p", {}, text));
}

/** @param {number} share From 0 to 1. */
export function bar(share) {
  return h("span.bar", {}, h("span", { style: `width: ${(100 * share).toFixed(1)}%` }));
}

/**
 * Bars from zero, the newest on the right.
 * @param {number[]} values
 * @param {number} placesMin
 */
export function sparks(values, placesMin) {
  const places = Math.max(placesMin, values.length);
  const [most, first] = [Math.max(...values, Number.MIN_VALUE), places - values.length];
  const bars = values.map((it, index) => (it > 0 ? `M${first + index} 1v${-Math.max(0.1, it / most)}h0.8V1z` : ""));
  return h("svg.sparks", { viewBox: `0 0 ${places} 1`, preserveAspectRatio: "none" }, h("path", { d: bars.join("") }));
}

const COLOURS = new Map([
  ["blue", "#5b9dff"],
  ["yellow", "#e8b93c"],
  ["green", "#46c07f"],
  ["pink", "#ee7bc0"],
  ["cyan", "#3cc4d4"],
  ["orange", "#f28b4b"],
  ["purple", "#a68af9"],
  ["red", "#f2635f"],
  ["lime", "#a3c940"],
  ["brown", "#b8906a"],
  ["teal", "#2c9a8f"],
  ["indigo", "#6f74e8"],
]);

/**
 * A value that is called `Red` is drawn red.
 * @param {number} index
 * @param {string} name
 */
export function colour(index, name = "") {
  return COLOURS.get(name.toLowerCase()) ?? [...COLOURS.values()][index % COLOURS.size] ?? "";
}

/** @param {string} fill */
export function swatch(fill) {
  return h("span.swatch", { style: `background: ${fill}` });
}
