// Builds elements, and brings the page in line with them. A string is only ever a text node.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined>} Attributes */

const SVG_TAGS = new Set(["svg", "g", "path", "rect", "text"]);

/**
 * @param {string} name A tag, then any classes: `div.row.wide`.
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
export function h(name, attributes = {}, ...children) {
  const [tag = "", ...classes] = name.split(".");
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [key, value] of Object.entries(attributes)) {
    if (value !== false && value !== null && value !== undefined) {
      setAttribute(element, key, String(value));
    }
  }
  if (classes.length > 0) element.setAttribute("class", classes.join(" "));
  for (const child of children.flat()) {
    if (child) element.append(child);
  }
  return element;
}

/**
 * The content security policy lets a script set a style, but not as an attribute.
 * @param {HTMLElement | SVGElement} element
 * @param {string} key
 * @param {string} value
 */
function setAttribute(element, key, value) {
  if (key === "style") element.style.cssText = value;
  else element.setAttribute(key, value);
}

/**
 * Changes only what differs, so that focus, scrolling and a click that has begun all survive.
 * @param {Node} shown
 * @param {Node} wanted
 */
export function patch(shown, wanted) {
  const children = [...wanted.childNodes];
  children.forEach((child, index) => {
    const old = shown.childNodes[index];
    if (!old) shown.appendChild(child);
    else if (old.isEqualNode(child)) return;
    else if (old instanceof Text && child instanceof Text) old.data = child.data;
    else if (isElement(old) && isElement(child) && old.nodeName === child.nodeName && old.id === child.id) {
      patchElement(old, child);
    } else old.replaceWith(child);
  });
  while (shown.childNodes.length > children.length) shown.lastChild?.remove();
}

/** @param {Node} node */
function isElement(node) {
  return node instanceof HTMLElement || node instanceof SVGElement;
}

/**
 * @param {HTMLElement | SVGElement} shown
 * @param {HTMLElement | SVGElement} wanted
 */
function patchElement(shown, wanted) {
  if (shown instanceof HTMLCanvasElement) return;
  const { value } = /** @type {{ value?: string }} */ (wanted);
  for (const name of shown.getAttributeNames()) {
    if (!wanted.hasAttribute(name)) shown.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (name !== "href" && shown.getAttribute(name) !== value) setAttribute(shown, name, value);
  }
  patch(shown, wanted);
  const isTyping = shown instanceof HTMLInputElement && shown === document.activeElement;
  if ((shown instanceof HTMLInputElement || shown instanceof HTMLSelectElement) && !isTyping) {
    if (shown.value !== value) shown.value = value ?? "";
  }
}

const ICONS = {
  start: "M4 3v10M12 3L6 8l6 5z",
  back: "M10 3.5L5.5 8l4.5 4.5",
  play: "M5 3l8 5-8 5z",
  pause: "M5.5 3v10M10.5 3v10",
  forward: "M6 3.5L10.5 8 6 12.5",
  end: "M12 3v10M4 3l6 5-6 5z",
  open: "M3.5 6L8 10.5 12.5 6",
  close: "M4 4l8 8M12 4l-8 8",
  plot: "M2 11l4-5 3 4 5-7",
  column: "M2.5 3h11v10h-11zM8 3v10",
  search: "M7 2.5a4.5 4.5 0 100 9 4.5 4.5 0 000-9zM10.5 10.5L14 14",
};

/** @param {keyof typeof ICONS} name */
export function icon(name) {
  return h("svg.icon", { viewBox: "0 0 16 16", "aria-hidden": true }, h("path", { d: ICONS[name] }));
}
