// The search that the table and the map share, and the lists that add terms to it.

import { Feed } from "./ask.js";
import { colour, link, swatch } from "./cells.js";
import { h, icon } from "./dom.js";
import { count } from "./format.js";
import { known, scope, state } from "./state.js";

/** @import { Count } from "./answers.js" */

const census = new Feed("census");

export function counts() {
  return census.want(scope()).answer;
}

export function searchBox() {
  const example = known.schema.components.find((it) => !it.is_singleton && it.fields.length > 0);
  const help = example ? `, such as ${example.name}.${example.fields[0]} != 0` : "";
  const input = h("input", {
    id: "search",
    value: state.search,
    placeholder: `Search by name, component or value${help}`,
    spellcheck: "false",
    autocomplete: "off",
    "aria-label": "Search",
  });
  return h("label.search", {}, icon("search"), input, h("kbd", {}, "/"));
}

export function facets() {
  const answer = counts();
  const archetypes = answer?.archetypes.map((it, index) => facet(it, colour(index)));
  return h(
    "nav.facets",
    { "aria-label": "Filters" },
    h("h2", {}, "Archetypes"),
    archetypes,
    h("h2", {}, "Components"),
    answer?.components.map((it) => facet(it)),
  );
}

/**
 * An entity has one archetype, so choosing one takes any other out of the search.
 * @param {Count} counted
 * @param {string} [fill] Of an archetype.
 */
function facet([name, number], fill) {
  const words = state.search.split(" ").filter((word) => word !== "");
  const isOn = words.includes(name);
  const kept = words.filter((word) => word !== name && !(fill && known.schema.archetypes.includes(word)));
  return link(
    number > 0 ? ".facet" : ".facet.dim",
    { search: (isOn ? kept : [...kept, name]).join(" ") },
    { "aria-current": isOn, title: known.schema.components.find((it) => it.name === name)?.doc },
    fill && swatch(fill),
    h("span.grow", {}, name),
    h("span.dim", {}, count(number)),
  );
}
