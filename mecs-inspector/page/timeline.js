// The cursor in time: play, step and scrub. It moves what is looked at, and never holds up a server.

import { Feed } from "./ask.js";
import { link } from "./cells.js";
import { h, icon } from "./dom.js";
import { clock, count, roundStep } from "./format.js";
import { plotRows } from "./plots.js";
import { adjust, cursor, held, known, playback, redraw, state, whole } from "./state.js";

const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4, 16];
const SPAN_TICKS_MIN = 10;

const activity = new Feed("activity", 4);

/** A file alone does not say. */
export function tickRate() {
  return known.schema.tick_rate ?? 60;
}

function isFollowing() {
  return known.status.live !== undefined && state.tick === "";
}

/** @returns {[from: number, to: number]} */
function span() {
  const { start, end } = known.status;
  const [from = null, to = null] = state.zoom.split("-").map(whole);
  return from !== null && to !== null && from < to && to > start ? [Math.max(from, start), to] : [start, end];
}

/** @param {number} tick */
export function seek(tick) {
  playback.isPlaying = false;
  place(tick);
}

/**
 * A zoomed timeline turns its page to keep the cursor in sight.
 * @param {number} wanted
 */
function place(wanted) {
  const [{ start, end }, [from, to]] = [known.status, span()];
  const tick = Math.min(end, Math.max(start, Math.round(wanted)));
  adjust({ tick: String(tick) });
  if (tick < from || tick > to) zoomTo(tick - (to - from) / 2, to - from);
}

/**
 * @param {number} wanted
 * @param {number} length
 */
function zoomTo(wanted, length) {
  const { start, end } = known.status;
  const from = Math.round(Math.max(start, Math.min(wanted, end - length)));
  adjust({ zoom: length >= end - start ? "" : `${from}-${from + Math.round(length)}` });
}

/**
 * @param {number} factor
 * @param {number} around
 */
export function zoom(factor, around = cursor()) {
  const [from, to] = span();
  const length = Math.max(SPAN_TICKS_MIN, (to - from) * factor);
  zoomTo(around - ((around - from) / (to - from || 1)) * length, length);
}

export function toEnd() {
  seek(known.status.end);
  if (known.status.live) adjust({ tick: "", zoom: "" });
}

let playing = 0;

export function playOrPause() {
  cancelAnimationFrame(playing);
  if (playback.isPlaying || isFollowing()) return seek(cursor());
  playback.isPlaying = true;
  let [tick, last] = [
    cursor() < known.status.end || known.status.live ? cursor() : known.status.start,
    performance.now(),
  ];
  const frame = () => {
    if (!playback.isPlaying) return;
    const now = performance.now();
    [tick, last] = [tick + (Math.min(now - last, 250) / 1000) * tickRate() * playback.speed, now];
    if (tick >= known.status.end) return toEnd();
    place(tick);
    playing = requestAnimationFrame(frame);
  };
  frame();
}

/** @param {number} speed */
export function setSpeed(speed) {
  playback.speed = speed;
  redraw();
}

/**
 * @param {MouseEvent} event
 * @param {Element} track
 */
export function pointAtTrack(event, track) {
  const [{ left, width }, [from, to]] = [track.getBoundingClientRect(), span()];
  const tick = from + Math.min(1, Math.max(0, (event.clientX - left) / width)) * (to - from);
  if (event instanceof WheelEvent) zoom(Math.exp(event.deltaY / 400), tick);
  else if (event.buttons === 1) seek(tick);
}

export function timeline() {
  const { start, end, keyframes, problem, checked = end, live } = known.status;
  if (start === end && !live) return null;
  const [from, to] = span();
  /** @type {(tick: number) => string} */
  const at = (tick) => `left: ${((100 * (tick - from)) / (to - from || 1)).toFixed(3)}%`;
  const needle = () => h("span.needle", { style: at(cursor()) });
  const step = Math.max(1, roundStep((to - from) / 12));
  const marks = Array.from({ length: 13 }, (_, index) => (Math.ceil(from / step) + index) * step);
  const track = h(
    "div.track.ruler",
    {
      role: "slider",
      tabindex: 0,
      "aria-label": "Time",
      "aria-valuemin": start,
      "aria-valuemax": end,
      "aria-valuenow": String(cursor()),
    },
    population(from, to, checked),
    marks
      .filter((tick) => tick <= to - (to - from) / 25)
      .map((tick) => h("span.mark", { style: at(tick) }, count(tick))),
    keyframes.map((tick) => h("span.keyframe", { style: at(tick), title: `Keyframe at tick ${count(tick)}` })),
    problem && h("span.problem", { style: at(problem.tick) }),
    needle(),
  );
  return h("footer", {}, plotRows(from, to, needle), h("div.lane", {}, controls(), track));
}

/**
 * The number of entities, behind the ruler.
 * @param {number} from
 * @param {number} to
 * @param {number} checked
 */
function population(from, to, checked) {
  const counts = activity.want({ from, to }, "", checked).answer?.counts ?? [];
  const most = Math.max(1, ...counts.map(([, number]) => number));
  const points = counts.map(
    ([tick, number]) =>
      `${(((tick - from) / (to - from || 1)) * 1000).toFixed(1)} ${(100 - (60 * number) / most).toFixed(1)}`,
  );
  const d = points.length > 0 ? `M${points[0]?.split(" ")[0]} 100L${points.join("L")}V100z` : "";
  return h("svg", { viewBox: "0 0 1000 100", preserveAspectRatio: "none" }, h("path.area", { d }));
}

function controls() {
  const { live, stills } = known.status;
  /** @type {(name: Parameters<typeof icon>[0], action: string, title: string) => Element} */
  const button = (name, action, title) =>
    h(`button.tool.${action}`, { type: "button", "data-do": action, title }, icon(name));
  const isMoving = playback.isPlaying || isFollowing();
  const speeds = SPEEDS.map((speed) => h("option", { value: speed, selected: speed === playback.speed }, `${speed}×`));
  const time = stills
    ? held() !== cursor() && `state of ${count(held())}`
    : known.schema.tick_rate !== null && clock(cursor() / tickRate());
  return h(
    "div.gutter",
    {},
    h(
      "div.field",
      {},
      button("start", "start", "To the start (Home)"),
      button("back", "back", "A tick back (←)"),
      button(isMoving ? "pause" : "play", "play", isMoving ? "Pause (Space)" : "Play (Space)"),
      button("forward", "forward", "A tick on (→)"),
      button("end", "end", live ? "Follow the match (End)" : "To the end (End)"),
      h("span.grow", {}),
      h("select", { id: "speed", "aria-label": "Speed" }, speeds),
    ),
    h(
      "div.field",
      {},
      h("input.tick", { id: "tick", value: String(cursor()), "aria-label": "Tick", inputmode: "numeric" }),
      h("span.dim.grow.value", {}, time),
      state.zoom !== "" && link(".note", { zoom: "" }, { title: "Show all ticks" }, "all"),
    ),
  );
}
