// Numbers for people.

/** @typedef {number | string} Count A string if a number could not hold it exactly. */

/**
 * @param {Count} count
 * @returns {string}
 */
function exact(count) {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ',');
}

/**
 * @param {number} count
 * @param {string} noun
 * @returns {string}
 */
function counted(count, noun) {
  return `${exact(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/**
 * Only all or nothing gives "100%" or "0%".
 * @param {number} share
 * @returns {string}
 */
function percent(share) {
  if (share === 0) return '0%';
  if (share > 0.9995) return share > 1 - 1e-12 ? '100%' : '>99.9%';
  return share < 0.0001 ? '<0.01%' : `${(share * 100).toFixed(share < 0.1 ? 2 : 1)}%`;
}
