// The table of entities. Only the rows in sight exist, so its length costs nothing.

import { Feed } from "./ask.js";
import { colour, entityLink, link, notice, swatch, value, waiting } from "./cells.js";
import { h } from "./dom.js";
import { count, counted } from "./format.js";
import { counts, facets, searchBox } from "./search.js";
import { adjust, items, known, scope, state } from "./state.js";

/** @import { Answers } from "./answers.js" */

// These two are in the style sheet too.
const ROW_PIXELS = 26;
const HEAD_PIXELS = 42;
/** Browsers cannot scroll through much more. Beyond it, a pixel stands for more than a pixel's rows. */
const SCROLL_PIXELS_MAX = 8_000_000;
/** Rows are asked for in steps of this many, with as many to spare on each side. */
const STEP = 32;

const LETTERS_MAX = 32;

const feed = new Feed("entities");
/** In letters, by column. They only grow, so that scrolling and playing move little. @type {Map<string, number>} */
const widths = new Map();
let shownSearch = "";

function viewport() {
  const element = document.getElementById("rows");
  const fitting = Math.max(1, Math.floor(((element?.clientHeight ?? innerHeight) - HEAD_PIXELS) / ROW_PIXELS));
  const hidden = Math.max(0, (feed.answer?.count ?? 0) - fitting);
  const range = Math.min(SCROLL_PIXELS_MAX, hidden * ROW_PIXELS);
  const first = Math.round(Math.min(1, (element?.scrollTop ?? 0) / Math.max(1, range)) * hidden);
  return { element, fitting, hidden, range, first };
}

/**
 * Selects the row below or above the selected one.
 * @param {1 | -1} step
 */
export function moveRow(step) {
  const { element, fitting, hidden, range, first } = viewport();
  const { rows = [], offset = 0 } = feed.answer ?? {};
  const at = rows.findIndex((row) => row.entity === state.selected);
  const index = at < 0 ? first : offset + at + step;
  const row = rows[index - offset];
  if (!row || !element) return;
  const top = Math.min(index, Math.max(first, index - fitting + 1));
  if (top !== first) element.scrollTop = (top / hidden) * range;
  adjust({ selected: row.entity });
}

export function entitiesView() {
  if (shownSearch !== `${state.search} ${state.sort}`) document.getElementById("rows")?.scrollTo({ top: 0 });
  shownSearch = `${state.search} ${state.sort}`;
  const { fitting, range, first } = viewport();
  const { answer } = feed.want({
    ...scope(),
    search: state.search,
    sort: state.sort || null,
    columns: items(state.columns),
    offset: Math.max(0, (Math.floor(first / STEP) - 1) * STEP),
    limit: fitting + 3 * STEP,
  });
  const total = counts()?.total;
  const tally = answer && total !== undefined && `${count(answer.count)} of ${counted(total, "entity", "entities")}`;
  const hasChoices = state.columns !== "" || state.sort !== "";
  const reset = hasChoices && link(".button", { columns: "", sort: "" }, {}, "Reset columns");
  const body = !answer
    ? waiting(feed)
    : answer.count === 0
      ? nothing(total)
      : h(
          "div.scroll",
          { id: "rows" },
          h("div", { style: `height: calc(100% + ${range}px)` }, rowsOf(answer, first, fitting)),
        );
  const toolbar = h("div.toolbar", {}, searchBox(), reset, h("span.dim", { id: "tally" }, tally));
  return [facets(), h("section.pane", {}, toolbar, body)];
}

/** @param {number | undefined} total */
function nothing(total) {
  if (total === 0)
    return notice("No entities", "The world has none here. Its singletons and content are on the right.");
  return notice("Nothing matches", "Every term must hold. ", link("", { search: "" }, {}, "Clear the search"), ".");
}

/**
 * @param {Answers["entities"]} answer
 * @param {number} first
 * @param {number} fitting
 */
function rowsOf({ columns, rows, offset, count }, first, fitting) {
  const shown = Array.from({ length: Math.min(fitting, count - first) }, (_, index) => {
    const row = rows[first + index - offset];
    if (!row) return h("tr", {}, h("td.dim", { colspan: columns.length + 2 }, "…"));
    const cells = row.cells.map((cell, at) => h(columns[at]?.is_number ? "td.right" : "td", {}, cell && value(cell)));
    const fill = row.archetype && swatch(colour(known.schema.archetypes.indexOf(row.archetype)));
    return h(
      "tr",
      { "data-go": JSON.stringify({ selected: row.entity }), "aria-selected": row.entity === state.selected },
      h("td", {}, entityLink(row.entity)),
      h("td.plain", { title: row.name && row.archetype }, fill, h("bdi", {}, row.name ?? row.archetype)),
      cells,
    );
  });
  /** @type {(key: string, texts: string[]) => string} */
  const width = (key, texts) => {
    const letters = Math.max(widths.get(key) ?? 0, ...texts.map((text) => Math.min(text.length, LETTERS_MAX)));
    widths.set(key, letters);
    return `width: ${Math.ceil(7.3 * letters) + 26}px`;
  };
  const heads = [
    h("th", { style: width("entity", ["Entity", ...rows.map((row) => `${row.entity} `)]) }, "Entity"),
    h("th", { style: width("name", ["Name", ...rows.map((row) => `● ${row.name ?? row.archetype}`)]) }, "Name"),
    ...columns.map((column, at) => {
      const titles = column.field.replace(".", "\n  ").split("\n");
      return head(column, width(column.field, [...titles, ...rows.map((row) => row.cells[at]?.text ?? "")]));
    }),
  ];
  return h("table.grid.rows", {}, h("thead", {}, h("tr", {}, heads, h("th", {}))), h("tbody", {}, shown));
}

/**
 * @param {{ field: string, is_number: boolean }} column
 * @param {string} style
 */
function head({ field, is_number }, style) {
  const [component = "", ...rest] = field.split(".");
  const [isRising, isFalling] = [state.sort === field, state.sort === `-${field}`];
  const sort = isRising ? `-${field}` : isFalling ? "" : field;
  const arrow = isRising ? " ↑" : isFalling ? " ↓" : "";
  const title = [h("small", {}, rest.length > 0 && component), `${rest.join(".") || component}${arrow}`];
  return h(
    is_number ? "th.right" : "th",
    { style, "aria-sort": isRising ? "ascending" : isFalling && "descending" },
    link(".sort", { sort }, { title: `Sort by ${field}` }, title),
  );
}
