// The keyboard and the pointer.

import { h } from "./dom.js";
import { moveRow } from "./entities.js";
import { fitMap, pointAtMap } from "./map.js";
import { goToLastChange, moveField, toggleOpen } from "./selection.js";
import { address, adjust, cursor, go, known, redraw, selectedEntity, state, toggled, whole } from "./state.js";
import { moveSystem } from "./systems.js";
import { playOrPause, pointAtTrack, seek, setSpeed, tickRate, toEnd, zoom } from "./timeline.js";

/** @param {1 | -1} step */
function move(step) {
  (state.view === "systems" ? moveSystem : moveRow)(step);
}

/** @param {string} id */
function focus(id) {
  const input = document.getElementById(id);
  if (input instanceof HTMLInputElement) {
    input.focus();
    input.select();
  }
}

function search() {
  if (document.getElementById("search")) return focus("search");
  go({ view: "entities" });
  requestAnimationFrame(() => focus("search"));
}

function plot() {
  if (state.field) go({ plots: toggled(state.plots, `${selectedEntity() ?? ""}:${state.field}`) });
}

/** Each action by name, with its key and what it does. @type {Record<string, [string, string, () => void]>} */
const ACTIONS = {
  search: ["/", "Search", search],
  next: ["ArrowDown", "The next entity or system", () => move(1)],
  previous: ["ArrowUp", "The one before", () => move(-1)],
  nextField: ["Shift ArrowDown", "The next field", () => moveField(1)],
  previousField: ["Shift ArrowUp", "The one before", () => moveField(-1)],
  clear: [
    "Escape",
    "Let go of the field, and then of the entity",
    () => go(state.field ? { field: "" } : { selected: "" }),
  ],
  play: [" ", "Play or pause", playOrPause],
  back: ["ArrowLeft", "A tick back", () => seek(cursor() - 1)],
  forward: ["ArrowRight", "A tick on", () => seek(cursor() + 1)],
  rewind: ["Shift ArrowLeft", "A second back", () => seek(cursor() - tickRate())],
  skip: ["Shift ArrowRight", "A second on", () => seek(cursor() + tickRate())],
  start: ["Home", "To the start", () => seek(known.status.start)],
  end: ["End", "To the end, or follow a running match", toEnd],
  tick: ["t", "Type a tick", () => focus("tick")],
  closer: ["+", "Zoom in on the timeline, as the wheel does", () => zoom(0.5)],
  further: ["-", "Zoom out", () => zoom(2)],
  change: ["c", "To the field's last change, and then to just before it", goToLastChange],
  plot: ["p", "Plot the field", plot],
  fit: ["f", "Fit the map", fitMap],
  help: ["?", "This list", () => document.getElementById("help")?.togglePopover()],
};

const KEY_NAMES = new Map(
  Object.entries({ " ": "Space", ArrowDown: "↓", ArrowUp: "↑", ArrowLeft: "←", ArrowRight: "→" }),
);

export function help() {
  /** @type {(key: string, text: string) => Element} */
  const line = (key, text) =>
    h(
      "div.key",
      {},
      h(
        "span",
        {},
        h(
          "kbd",
          {},
          key.replace(/^ $|Arrow\w+/, (it) => KEY_NAMES.get(it) ?? it),
        ),
      ),
      text,
    );
  const terms = [
    ["Unit", "An archetype, a component, or part of a name or a value"],
    ["!Dead", "Without it"],
    ["Health.current < 50", "Also <=, >, >=, = and !="],
    ['Name.text ~ "red fox"', "Has this text in it"],
    ["12v1", "A handle, or 12 for a slot"],
  ];
  return h(
    "div.help",
    { id: "help", popover: "auto" },
    h("h2", {}, "Keys"),
    line("1 to 6", "The views"),
    Object.values(ACTIONS).map(([key, text]) => line(key, text)),
    h("h2", {}, "Search"),
    terms.map(([term, text]) => h("div.key", {}, h("span.value", {}, term), text)),
  );
}

/**
 * @param {KeyboardEvent} event
 * @param {string[]} views
 */
function press(event, views) {
  const { target, key } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || !known.schema) return;
  if (target instanceof HTMLInputElement || target instanceof HTMLSelectElement) {
    const leaves = key === "Escape" || (target instanceof HTMLInputElement && ["Enter", "ArrowDown"].includes(key));
    if (leaves) target.blur();
    if (leaves && key !== "Escape" && target.id === "search") move(1);
    return;
  }
  const isBrowsers =
    (key === " " && target instanceof HTMLButtonElement) ||
    (key === "Escape" && document.querySelector(":popover-open"));
  const name = event.shiftKey && key.startsWith("Arrow") ? `Shift ${key}` : key;
  const [view, action] = [views[Number(key) - 1], Object.values(ACTIONS).find(([wanted]) => wanted === name)];
  if (isBrowsers || !(view || action)) return;
  event.preventDefault();
  if (view) go({ view });
  action?.[2]();
}

/** @param {MouseEvent} event */
function click(event) {
  const target = event.target instanceof Element && event.target.closest("[data-go], [data-do], [data-open]");
  if (!target || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const [change, action, path] = ["data-go", "data-do", "data-open"].map((name) => target.getAttribute(name));
  if (change) go(JSON.parse(change));
  if (action) ACTIONS[action]?.[2]();
  if (path) toggleOpen(path);
  // After a click, Space still plays.
  if (event.detail > 0 && target instanceof HTMLButtonElement) target.blur();
}

/** @param {Event} event */
function aim({ target }) {
  const link = target instanceof Element ? target.closest("a[data-go]") : null;
  link?.setAttribute("href", address(JSON.parse(link.getAttribute("data-go") ?? "")));
}

/** @param {Event} event */
function choose({ target }) {
  if (!(target instanceof HTMLInputElement || target instanceof HTMLSelectElement)) return;
  if (target.dataset.set) go({ [target.dataset.set]: target.value });
  if (target.id === "speed") setSpeed(Number(target.value));
  if (target.id === "tick") {
    seek(whole(target.value.replace(/[ ,]/g, "")) ?? cursor());
    target.value = String(cursor());
  }
}

/** @param {MouseEvent} event */
function point(event) {
  const target = event.target instanceof Element && event.target.closest(".track, #map");
  if (!target) return;
  if (event instanceof PointerEvent && event.type === "pointerdown") target.setPointerCapture(event.pointerId);
  if (event instanceof WheelEvent) event.preventDefault();
  // A drag that began elsewhere only passes over.
  if (event instanceof PointerEvent && event.buttons !== 0 && !target.hasPointerCapture(event.pointerId)) return;
  if (target.id === "map") pointAtMap(event);
  else pointAtTrack(event, target);
}

/** @param {string[]} views In the order of their keys. */
export function listen(views) {
  addEventListener("keydown", (event) => press(event, views));
  addEventListener("click", click);
  for (const type of ["pointerover", "pointerdown", "focusin"]) addEventListener(type, aim);
  addEventListener("change", choose);
  addEventListener("input", ({ target }) => {
    if (target instanceof HTMLInputElement && target.id === "search") adjust({ search: target.value });
  });
  for (const type of /** @type {const} */ (["pointerdown", "pointermove", "pointerup", "wheel"])) {
    addEventListener(type, point, { passive: false });
  }
  addEventListener("scroll", redraw, { capture: true });
  addEventListener("resize", redraw);
}
