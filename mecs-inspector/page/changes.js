// The differences between two ticks, or between two files.

import { Feed } from "./ask.js";
import { commas, filters, labelled, link, notice, systemLink, table, tickLink, toggle, waiting } from "./cells.js";
import { h } from "./dom.js";
import { count } from "./format.js";
import { held, known, selectedEntity, state, whole } from "./state.js";

/** @import { Difference, Status } from "./answers.js" */

const LIMIT = 500;
const CUT = "The comparison stopped after 100,000 differences, in the order that their writers run in.";

const feed = new Feed("difference", 1);

/** @param {Status} other */
function againstOther(other) {
  const tick = other.start === other.end ? other.end : held();
  return { from: held(), to: held(tick, other), in_other: true };
}

export function changesView() {
  const { status, schema } = known;
  const hasTime = status.start < status.end;
  const other = state.base === "other" || !hasTime ? status.other : null;
  if (!other && !hasTime) {
    return [
      h("section.pane", {}, notice("Nothing to compare", "This file has one state. Name a second file after it.")),
    ];
  }
  const base = whole(state.base);
  const ticks = other ? againstOther(other) : { from: held(base ?? Math.max(status.start, held() - 1)), to: held() };
  const filter = { topic: state.topic || null, entity: state.about ? selectedEntity() : null, limit: LIMIT };
  const { answer } = feed.want({ ...ticks, ...filter }, String(other !== null));
  const listed = answer?.differences ?? [];

  const toolbar = h(
    "div.toolbar",
    {},
    h("span.dim", {}, "Compare with"),
    hasTime && link(".button", { base: "" }, { "aria-current": !other && base === null }, "The state before"),
    hasTime &&
      h("input.tick", { "data-set": "base", value: base, placeholder: "a tick", "aria-label": "Tick to compare with" }),
    status.other &&
      link(".button", { base: "other" }, { "aria-current": other !== null }, h("bdi", {}, status.other.name)),
    h("span.grow", {}),
    selectedEntity() && toggle(`Only about ${state.selected}`, "about"),
  );
  const first = other && schema.first_differing_hash;
  const hint =
    first !== null &&
    h("p.banner", {}, "The recorded hashes first differ at ", tickLink(first, `tick ${count(first)}`), ".");
  const names = [status.name, other?.name].map((name) => (other ? `${name} at` : "At"));
  const body = !answer
    ? waiting(feed)
    : listed.length === 0
      ? notice(
          "No differences",
          !answer.is_complete
            ? CUT
            : filter.topic || filter.entity
              ? "None passes the filter."
              : "The two states are the same.",
        )
      : h(
          "div.scroll",
          {},
          table(
            [
              "Entity",
              "Field",
              `${names[0]} tick ${count(answer.from)}`,
              `${names[1]} tick ${count(answer.to)}`,
              "Writer",
            ],
            listed.map(row),
          ),
          answer.has_more &&
            h("p.more", {}, answer.is_complete ? `These are the first ${LIMIT}. Choose a topic or an entity.` : CUT),
        );
  return [filters("Topics", "topic", answer?.topics ?? []), h("section.pane", {}, toolbar, hint, body)];
}

/** @param {Difference} difference */
function row({ is_value, label, field, old, new: now, writers }) {
  const selected = label?.entity ?? "";
  const name = is_value ? link(".quiet", { selected, field }, {}, field) : h("bdi.dim", {}, field);
  return h(
    "tr",
    { "aria-selected": selected === state.selected && field === state.field },
    h("td", {}, label ? labelled(label) : h("span.dim", {}, "World")),
    h("td", {}, name),
    h("td.half", {}, h("bdi.old", {}, old)),
    h("td.half", {}, h("bdi.new", {}, now)),
    h("td.plain", {}, commas(writers.map(systemLink))),
  );
}
