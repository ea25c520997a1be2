// The profile, as render/page.c writes it. The page's scripts share one scope.

/** @typedef {number | string} Count A string if a number could not hold it exactly. */
/** @typedef {[Count, Count]} Pair In this profile, and in the baseline. */
/** @typedef {'new' | 'gone'} Presence */

/**
 * A counter, line or probe: its number, discriminator, source line (or 0) and two counts. A call
 * adds its target, as an index into `functions` or as a label, which is empty if it is unknown.
 * @typedef {[number, number, number, Count, Count, (number | string)?]} Place
 */

/**
 * One version of a function's code.
 * @typedef {object} Version
 * @property {Place[]} places
 * @property {string} [hash]
 * @property {Presence} [only]
 */

/**
 * @typedef {object} Fn
 * @property {string} label
 * @property {string} [name] As the profile spells it, if that differs.
 * @property {string} [file]
 * @property {number} [line]
 * @property {Pair} self
 * @property {Pair} total
 * @property {Count} entry
 * @property {Count} max
 * @property {Presence} [only]
 * @property {Version[]} bodies
 * @property {[number, string][]} [source] Numbered lines.
 * @property {boolean} [edited] The source file is newer than the binary.
 */

/**
 * A frame of the flame graph: its parent (from 1; 0 is the whole), its function, two totals, two
 * own counts, and whether it is inlined.
 * @typedef {[number, number, Count, Count, Count, Count, number]} Frame
 */

/**
 * @typedef {object} Profile
 * @property {string} title
 * @property {string} [baseline]
 * @property {string} version
 * @property {string} kind
 * @property {boolean} hasContexts
 * @property {boolean} hasProbes
 * @property {boolean} hasEntries
 * @property {boolean} hasBinary
 * @property {Count} hot
 * @property {Pair} total
 * @property {number} functionCount
 * @property {number} ranCount
 * @property {number} hotCount
 * @property {number} overlapMillionths
 * @property {number} foldedFunctions
 * @property {Pair} foldedCounts
 * @property {number} foldedNodes
 * @property {Fn[]} functions
 * @property {Frame[]} nodes
 */

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @type {Profile} */
const profile = JSON.parse(byId('data').textContent || '');
const NOW = 0;
const BEFORE = 1;
const isSampled = profile.kind.startsWith('sample');
const hasBaseline = profile.baseline !== undefined;
const unit = isSampled ? 'samples' : 'counts';

/**
 * @param {Count[]} pair
 * @param {number} side
 * @returns {number} From 0 to 1.
 */
function shareOf(pair, side = NOW) {
  return Number(pair[side]) / (Number(profile.total[side]) || 1);
}

/**
 * Shares are compared, since two runs are seldom equally long.
 * @param {Count[]} pair
 * @returns {number}
 */
function changeOf(pair) {
  return shareOf(pair, NOW) - shareOf(pair, BEFORE);
}
