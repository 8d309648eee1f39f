// A map of any vector field or grid, to drag and zoom.

import { Feed } from "./ask.js";
import { choice, colour, notice, swatch, toggle, waiting } from "./cells.js";
import { h } from "./dom.js";
import { count, counted, roundStep, short } from "./format.js";
import { facets, searchBox } from "./search.js";
import { go, known, redraw, scope, selectedEntity, state } from "./state.js";

/** @import { Answers, Box } from "./answers.js" */
/** @typedef {{ x: number, y: number, scale: number }} Camera The middle of the map, and pixels to a unit. */

const NEUTRAL = "#8a93a5";
const REACH_PIXELS = 12;

const feed = new Feed("map");
/** @type {Camera | null} */
let camera = null;
let shownPlace = "";
let isCrowd = false;
let hovered = "";
/** Each value keeps the colour that it got first. @type {Map<string, number>} */
const seen = new Map();

export function fitMap() {
  camera = null;
  redraw();
}

function canvas() {
  const element = document.getElementById("map");
  return element instanceof HTMLCanvasElement ? element : null;
}

/**
 * Converts between the world and the canvas.
 * @param {Camera} camera
 * @param {HTMLCanvasElement} element
 */
function projection({ x, y, scale }, { clientWidth: width, clientHeight: height }) {
  const down = state.up ? -scale : scale;
  const [halfWidth, halfHeight] = [width / 2 / scale, height / 2 / scale];
  return {
    /** @type {(at: number) => number} */
    across: (at) => width / 2 + (at - x) * scale,
    /** @type {(at: number) => number} */
    down: (at) => height / 2 + (at - y) * down,
    /** @type {(left: number, top: number) => [number, number]} */
    world: (left, top) => [x + (left - width / 2) / scale, y + (top - height / 2) / down],
    /** @type {Box} */
    window: [x - halfWidth, y - halfHeight, x + halfWidth, y + halfHeight],
  };
}

export function mapView() {
  const { places, components } = known.schema;
  const place = places.find((it) => it.name === state.place) ?? places[0];
  if (!place) return [h("section.pane", {}, notice("Nothing to map", "No component has a vector field."))];
  const axes = (place.axes > 2 && state.axes) || "xy";
  if (shownPlace !== `${place.name} ${axes}`) [camera, shownPlace] = [null, `${place.name} ${axes}`];
  const element = canvas();
  const question = { ...scope(), search: state.search, place: place.name, axes, selected: selectedEntity() };
  const window = isCrowd && camera && element ? projection(camera, element).window : null;
  const { answer } = feed.want({ ...question, colour: state.colour || null, window }, shownPlace);

  const fields = components.flatMap((it) => (it.is_singleton ? [] : it.fields.map((name) => `${it.name}.${name}`)));
  /** @type {(name: string) => [string, string]} */
  const option = (name) => [name, name];
  const toolbar = h(
    "div.toolbar",
    {},
    searchBox(),
    choice(
      "Place",
      "place",
      places.map((it) => option(it.name)),
    ),
    place.axes > 2 && choice("Axes", "axes", ["xy", "xz", "zy"].map(option)),
    choice("Colour", "colour", [["", "Archetype"], ...fields.map(option)]),
    toggle(`${axes[1]} up`, "up"),
    h("button.button", { type: "button", "data-do": "fit", title: "Show everything (F)" }, "Fit"),
  );
  const empty = answer?.count === 0 && notice("Nothing to map", `No entity that matches has ${place.name} here.`);
  const body = h(
    "div.map",
    {},
    h("canvas", { id: "map", role: "img", "aria-label": "Map" }),
    answer ? empty || legend(answer) : waiting(feed),
  );
  return [facets(), h("section.pane", {}, toolbar, body)];
}

/** @param {string | null | undefined} group */
function fillOf(group) {
  if (!group) return NEUTRAL;
  if (!state.colour) return colour(known.schema.archetypes.indexOf(group));
  if (seen.size > 1000) seen.clear();
  if (!seen.has(group)) seen.set(group, seen.size);
  return colour(seen.get(group) ?? 0, group);
}

/** @param {Answers["map"]} answer */
function legend({ legend = [], points = [], density, count: total, cell }) {
  /** @type {(name: string, fill: string, number: number) => Element} */
  const line = (name, fill, number) =>
    h("div.facet", {}, swatch(fill), h("bdi.grow", {}, name), h("span.dim", {}, count(number)));
  const others = legend.reduce((left, [, number]) => left - number, points.length);
  return h(
    "div.legend",
    {},
    h("h2", {}, counted(total, "entity", "entities"), cell !== null && `, cells of ${short(cell)}`),
    legend.map(([name, number]) => line(name ?? "without it", fillOf(name), number)),
    others > 0 && line("other values", NEUTRAL, others),
    density && h("p.dim", {}, "Bluer is denser. Zoom in for single entities."),
  );
}

/** Draws on the canvas, once that is in the page. */
export function paintMap() {
  const [element, { answer }] = [canvas(), feed];
  const pen = element?.getContext("2d");
  if (!element || !pen) return;
  const { clientWidth: width, clientHeight: height } = element;
  [element.width, element.height] = [width * devicePixelRatio, height * devicePixelRatio];
  if (!answer) return;
  isCrowd = answer.density !== undefined || answer.count > (answer.points?.length ?? 0);
  if (!camera && answer.bounds) {
    const [left, top, right, bottom] = answer.bounds;
    const scale = 0.86 * Math.min(width / (right - left || 1), height / (bottom - top || 1));
    camera = { x: (left + right) / 2, y: (top + bottom) / 2, scale };
    if (isCrowd) redraw();
  }
  if (!camera) return;
  pen.scale(devicePixelRatio, devicePixelRatio);
  const [to, ink] = [projection(camera, element), getComputedStyle(element)];
  [pen.font, pen.fillStyle, pen.strokeStyle] = [`11px ${ink.fontFamily}`, ink.color, ink.color];
  paintGrid(pen, to, camera.scale, answer.cell);

  if (answer.density) paintDensity(pen, to, answer.density);
  const { points = [], legend = [] } = answer;
  const [fills, radius] = [legend.map(([name]) => fillOf(name)), points.length > 2000 ? 1.6 : 4];
  for (const [x, y, group, entity] of points) {
    pen.fillStyle = fills[group] ?? NEUTRAL;
    pen.beginPath();
    pen.arc(to.across(x), to.down(y), entity === hovered ? radius + 2 : radius, 0, 2 * Math.PI);
    pen.fill();
  }
  [pen.fillStyle, pen.strokeStyle, pen.lineWidth] = [ink.color, ink.color, 1.5];
  const [x, y] = points.find((point) => point[3] === hovered) ?? [];
  if (x !== undefined && y !== undefined && hovered !== state.selected) {
    paintLabel(pen, `${hovered}  (${short(x)}, ${short(y)})`, to.across(x), to.down(y));
  }
  if (answer.selected) {
    const [left, top] = [to.across(answer.selected[0]), to.down(answer.selected[1])];
    pen.beginPath();
    pen.arc(left, top, 9, 0, 2 * Math.PI);
    pen.stroke();
    paintLabel(pen, state.selected, left, top);
  }
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {string} text
 * @param {number} left
 * @param {number} top
 */
function paintLabel(pen, text, left, top) {
  const { color, backgroundColor } = getComputedStyle(pen.canvas);
  pen.fillStyle = color;
  pen.beginPath();
  pen.roundRect(left + 11, top - 24, pen.measureText(text).width + 10, 17, 4);
  pen.fill();
  pen.fillStyle = backgroundColor;
  pen.fillText(text, left + 16, top - 12);
}

/**
 * A grid's lines are its cells, for as long as those can be told apart.
 * @param {CanvasRenderingContext2D} pen
 * @param {ReturnType<typeof projection>} to
 * @param {number} scale
 * @param {number | null} cell
 */
function paintGrid(pen, to, scale, cell) {
  const [left, top, right, bottom] = to.window;
  const step = cell !== null && cell * scale >= 8 ? cell : roundStep(70 / scale);
  const labelEvery = Math.ceil(50 / (step * scale));
  /** @type {(from: number, until: number) => number[]} */
  const lines = (from, until) =>
    Array.from({ length: Math.min(1000, (until - from) / step + 1) }, (_, index) => Math.ceil(from / step) + index);
  const [across, down] = [lines(left, right), lines(top, bottom)];
  pen.globalAlpha = 0.08;
  for (const line of across) pen.fillRect(Math.round(to.across(line * step)), 0, 1, pen.canvas.clientHeight);
  for (const line of down) pen.fillRect(0, Math.round(to.down(line * step)), pen.canvas.clientWidth, 1);
  pen.globalAlpha = 0.5;
  for (const line of across.filter((it) => it % labelEvery === 0)) {
    pen.fillText(short(line * step), to.across(line * step) + 4, 14);
  }
  for (const line of down.filter((it) => it % labelEvery === 0 && to.down(it * step) > 32)) {
    pen.fillText(short(line * step), 4, to.down(line * step) - 4);
  }
  pen.globalAlpha = 1;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {ReturnType<typeof projection>} to
 * @param {NonNullable<Answers["map"]["density"]>} density
 */
function paintDensity(pen, to, { bounds: [left, top, right, bottom], side, counts }) {
  const [image, most] = [new ImageData(side, side), counts.reduce((a, b) => Math.max(a, b))];
  counts.forEach((number, index) => {
    image.data.set([91, 157, 255, number && 30 + 225 * (Math.log1p(number) / Math.log1p(most))], 4 * index);
  });
  const cells = new OffscreenCanvas(side, side);
  cells.getContext("2d")?.putImageData(image, 0, 0);
  pen.save();
  pen.imageSmoothingEnabled = false;
  pen.translate(to.across(left), to.down(top));
  pen.scale(to.across(right) - to.across(left) || 4, to.down(bottom) - to.down(top) || 4);
  pen.drawImage(cells, 0, 0, 1, 1);
  pen.restore();
}

/** How far the pointer has moved since it was pressed. */
let draggedPixels = 0;

/** @param {MouseEvent} event On the canvas. */
export function pointAtMap(event) {
  const element = canvas();
  if (!camera || !element) return;
  const [to, { offsetX: left, offsetY: top }] = [projection(camera, element), event];
  const [x, y] = to.world(left, top);
  if (event instanceof WheelEvent) {
    const factor = Math.exp(event.deltaY / 500);
    camera = { x: x + (camera.x - x) * factor, y: y + (camera.y - y) * factor, scale: camera.scale / factor };
  } else if (event.type === "pointermove" && event.buttons === 1) {
    const [fromX, fromY] = to.world(left - event.movementX, top - event.movementY);
    camera = { ...camera, x: camera.x + fromX - x, y: camera.y + fromY - y };
    draggedPixels += Math.abs(event.movementX) + Math.abs(event.movementY);
  } else {
    let nearest = REACH_PIXELS / camera.scale;
    hovered = "";
    for (const point of feed.answer?.points ?? []) {
      const distance = Math.hypot(point[0] - x, point[1] - y);
      if (distance < nearest) [nearest, hovered] = [distance, point[3]];
    }
    if (event.type === "pointerup" && draggedPixels < 4 && hovered) go({ selected: hovered });
    draggedPixels = 0;
  }
  redraw();
}
