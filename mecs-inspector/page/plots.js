// Fields over time, on the timeline's own scale.

import { Feed } from "./ask.js";
import { colour, link, swatch } from "./cells.js";
import { h, icon } from "./dom.js";
import { short } from "./format.js";
import { cursor, items, known, state, toggled } from "./state.js";

/** @import { Answers } from "./answers.js" */

const feed = new Feed("plot", 3);

/**
 * @param {number} from
 * @param {number} to
 * @param {() => Element} needle
 */
export function plotRows(from, to, needle) {
  const plots = items(state.plots);
  if (plots.length === 0) return [];
  const series = plots.map((plot) => plot.split(":")).map(([entity, field = ""]) => [entity || null, field]);
  const { problem } = known.status;
  const { answer, failure } = feed.want(
    { from, to: problem?.is_fatal ? Math.min(to, problem.tick) : to, series },
    state.plots,
  );
  return plots.map((plot, index) => {
    const [selected = "", field = ""] = plot.split(":");
    const ranges = answer?.series[index] ?? [];
    const values = ranges.flatMap((range) => range ?? []);
    const [least, most] = [Math.min(...values), Math.max(...values)];
    // The plot of a running match may be behind the cursor.
    const now = answer && cursor() <= answer.end && ranges[answer.ticks.findLastIndex((tick) => tick <= cursor())];
    const label = h(
      "div.gutter",
      {},
      h(
        "div.field",
        {},
        swatch(colour(index)),
        link(".quiet.grow", { selected, field }, {}, field),
        link(".tool", { plots: toggled(state.plots, plot) }, { title: `Remove the plot of ${field}` }, icon("close")),
      ),
      h("div.field.value", {}, h("span.dim.grow", {}, selected), now && [...new Set(now.map(short))].join(" to ")),
    );
    const note =
      failure?.error ?? (!answer ? "Playing the ticks…" : values.length === 0 && "It has no value in these ticks.");
    const picture = answer &&
      !note && [
        curve(answer, ranges, [from, to, least, most], colour(index)),
        h("span.most", {}, short(most)),
        h("span.least", {}, short(least), !answer.is_complete && " (cut short: zoom in for the rest)"),
      ];
    return h("div.lane.plot", {}, label, h("div.track", {}, picture || h("span.most", {}, note), needle()));
  });
}

/**
 * A value holds until its next change, so the line goes in steps, each through the least and the most of its ticks.
 * @param {Answers["plot"]} answer
 * @param {Answers["plot"]["series"][number]} ranges
 * @param {[from: number, to: number, least: number, most: number]} scale
 * @param {string} stroke
 */
function curve({ ticks }, ranges, [from, to, least, most], stroke) {
  /** @type {(tick: number) => string} */
  const x = (tick) => (((tick - from) / (to - from || 1)) * 1000).toFixed(1);
  /** @type {(value: number) => string} */
  const y = (value) => (most > least ? 78 - ((value - least) / (most - least)) * 56 : 50).toFixed(1);
  const steps = ranges.map((range, index) => {
    if (!range) return "";
    const [start, before] = [ticks[index] ?? 0, ranges[index - 1]];
    const [first, last] = before && range[0] < before[0] ? [range[1], range[0]] : range;
    const end = ticks[index + 1] ?? 2 * start - (ticks[index - 1] ?? start - 1);
    return `${before ? "L" : "M"}${x(start)} ${y(first)}V${y(last)}H${x(end)}`;
  });
  return h(
    "svg",
    { viewBox: "0 0 1000 100", preserveAspectRatio: "none" },
    h("path.curve", { d: steps.join(""), stroke }),
  );
}
