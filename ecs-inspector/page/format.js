// Numbers as people read them.

/** @param {number} value */
export function count(value) {
  return value.toLocaleString("en-US");
}

/** @param {number} value */
export function change(value) {
  return value === 0 ? "0" : `${value > 0 ? "+" : "−"}${count(Math.abs(value))}`;
}

/** @param {number} value @param {string} one @param {string} [many] */
export function counted(value, one, many = `${one}s`) {
  return `${count(value)} ${value === 1 ? one : many}`;
}

/** @param {number} value @param {number} step @param {string[]} units */
function scaled(value, step, units) {
  let unit = 0;
  for (; value >= 999.5 && unit < units.length - 1; unit++) value /= step;
  const digits = unit === 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return `${value.toFixed(digits)} ${units[unit]}`;
}

/** @param {number} value */
export function bytes(value) {
  return scaled(value, 1024, ["B", "KiB", "MiB", "GiB"]);
}

/** @param {number} nanoseconds */
export function time(nanoseconds) {
  return scaled(nanoseconds, 1000, ["ns", "µs", "ms", "s"]);
}

/** @param {number} seconds */
export function span(seconds) {
  if (seconds < 119.5) return `${Math.round(seconds)} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

/** @param {number} part @param {number} whole */
export function percent(part, whole) {
  const value = whole ? (100 * part) / whole : 0;
  return value > 0 && value < 0.5 ? "<1%" : `${Math.round(value)}%`;
}

/** @param {number[]} values */
export function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}

/**
 * Shortens what `Debug` prints for a list: `Position { x: 1.2345, y: 2.0 }` to `1.23, 2.0`.
 * Only the name of the type is dropped, so an enum keeps its variant.
 * @param {string} text
 * @param {string} typeName
 */
export function brief(text, typeName) {
  const [, name, fields, items] = /^([^\s("]+)(?: \{ (.*?)(?: \})?|\((.*?)\)?)$/s.exec(text) ?? [];
  const inner = name === typeName.split("<")[0] ? (fields ?? items) : text;
  // Strings are matched first, so that nothing inside one is touched. A small number keeps two significant digits.
  const noise = /("(?:[^"\\]|\\.)*"?)|(\b0\.0*\d\d|\d\.\d\d)\d*|\b[a-z_]\w*: /g;
  return inner.replace(noise, (_, string, digits) => string ?? digits ?? "");
}
