// What is looked at. All of it is in the address, so every view has a link.

/** @import { Schema, Status } from "./answers.js" */

const DEFAULTS = {
  view: "entities",
  /** Without one it is the last that can be played, which follows a running match. */
  tick: "",
  /** The ticks that the timeline shows, as `from-to`. */
  zoom: "",
  player: "",
  search: "",
  sort: "",
  columns: "",
  /** An entity, or `Asset:record`. Without one it is the singletons. */
  selected: "",
  field: "",
  /** Each as `entity:field`. */
  plots: "",
  place: "",
  axes: "",
  colour: "",
  up: "",
  message: "",
  about: "",
  /** A tick to compare with, or `other` for the second file. */
  base: "",
  topic: "",
  system: "",
};

/** @typedef {typeof DEFAULTS} State */
/** @typedef {Partial<State>} Change */

export const state = { ...DEFAULTS };

/** What the inspector has said of itself. Nothing is drawn before it has. */
export const known = /** @type {{ status: Status, schema: Schema }} */ ({});

export const playback = { isPlaying: false, speed: 1 };

/** It has a `redraw` event once a frame, if anything may have changed. */
export const changes = new EventTarget();
let isDue = false;

export function redraw() {
  if (isDue) return;
  isDue = true;
  requestAnimationFrame(() => {
    isDue = false;
    changes.dispatchEvent(new Event("redraw"));
  });
}

export function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  for (const key of /** @type {(keyof State)[]} */ (Object.keys(DEFAULTS))) {
    state[key] = given.get(key) ?? DEFAULTS[key];
  }
  redraw();
}

/** @param {Change} change */
export function address(change) {
  const entries = Object.entries({ ...state, ...change }).filter(([, value]) => value !== "");
  return `#${new URLSearchParams(entries)}`;
}

let addressTimer = 0;

/**
 * Makes a change that the browser's back button undoes.
 * @param {Change} change
 */
export function go(change) {
  history.replaceState(null, "", address({}));
  if (change.tick !== undefined) playback.isPlaying = false;
  Object.assign(state, change);
  if (address({}) !== location.hash) history.pushState(null, "", address({}));
  redraw();
}

/**
 * Makes one of many small changes. Browsers limit how often the address may change.
 * @param {Change} change
 */
export function adjust(change) {
  Object.assign(state, change);
  clearTimeout(addressTimer);
  addressTimer = window.setTimeout(() => history.replaceState(null, "", address({})), 150);
  redraw();
}

/**
 * @param {string} text
 * @returns {number | null}
 */
export function whole(text) {
  return /^\d{1,15}$/.test(text) ? Number(text) : null;
}

export function cursor() {
  const { problem, end } = known.status;
  return whole(state.tick) ?? (problem?.is_fatal ? problem.tick : end);
}

/**
 * The last tick, up to this one, whose state there is. A file alone may have only its keyframes.
 * @param {number} tick
 * @param {Status} status
 */
export function held(tick = cursor(), status = known.status) {
  return status.stills?.findLast((still) => still <= tick) ?? tick;
}

/** What most questions begin with. */
export function scope() {
  return { tick: held(), player: whole(state.player) };
}

export function selectedEntity() {
  return /^\d+v\d+$/.test(state.selected) ? state.selected : null;
}

/** @param {string} list */
export function items(list) {
  return list.split(",").filter((item) => item !== "");
}

/**
 * @param {string} list
 * @param {string} item
 */
export function toggled(list, item) {
  const others = items(list).filter((other) => other !== item);
  return (others.length < items(list).length ? others : [...others, item]).join(",");
}
