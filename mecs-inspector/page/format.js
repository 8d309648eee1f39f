// Numbers for people.

const GROUPED = new Intl.NumberFormat("en-US");

/** @param {number} value */
export function count(value) {
  return GROUPED.format(value);
}

/**
 * @param {number} value
 * @param {string} one
 * @param {string} many
 */
export function counted(value, one, many = `${one}s`) {
  return `${count(value)} ${value === 1 ? one : many}`;
}

/** @param {number} value */
export function short(value) {
  return String(Number.isInteger(value) ? value : Number(value.toPrecision(5)));
}

/**
 * @param {number} value
 * @param {string[]} units Each a thousand times the one before.
 */
function scaled(value, units) {
  const step = Math.max(0, Math.min(units.length - 1, Math.floor(Math.log10(value) / 3)));
  const number = value / 1000 ** step;
  return `${number.toFixed(step > 0 && number < 100 ? 1 : 0)} ${units[step]}`;
}

/** @param {number} value */
export function bytes(value) {
  return scaled(value, ["B", "kB", "MB", "GB"]);
}

/** @param {number} nanoseconds */
export function duration(nanoseconds) {
  return scaled(nanoseconds, ["ns", "µs", "ms", "s"]);
}

/** @param {number} seconds */
export function clock(seconds) {
  const hundredths = Math.floor(seconds * 100);
  return `${Math.floor(hundredths / 6000)}:${((hundredths % 6000) / 100).toFixed(2).padStart(5, "0")}`;
}

/**
 * The least of 1, 2, 5, 10, 20… or 0.5, 0.2… that reaches a size.
 * @param {number} size
 */
export function roundStep(size) {
  const power = 10 ** Math.floor(Math.log10(size));
  return power * ([1, 2, 5].find((factor) => factor * power >= size) ?? 10);
}
