// The profile, as report/page.c writes it. These scripts follow the parts of src/page/.

/** @typedef {[Count, Count]} Pair In this profile, and in the baseline. */
/** @typedef {'new' | 'gone'} Presence */

/**
 * A counter, line or probe: its number, discriminator, source line (or 0) and two counts.
 * @typedef {[number, number, number, Count, Count]} Spot
 */

/**
 * A call adds its target, as an index into `functions` or as a label, which is empty if it is
 * unknown; the samples below it on each side; and whether it is inlined.
 * @typedef {[...Spot, number | string, Count, Count, number]} Call
 */

/** @typedef {Spot | Call} Place */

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
 * @property {Presence} [only] It has counts on one side only.
 * @property {Version[]} bodies
 * @property {[number, Count, Count][]} [mapped] Lines and their counts, from a coverage mapping.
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
 * @property {string} [baselineKind]
 * @property {string} version
 * @property {string} kind
 * @property {boolean} hasContexts
 * @property {boolean} hasProbes
 * @property {boolean} hasEntries
 * @property {string} [binary]
 * @property {boolean} [hasMapping]
 * @property {number} [describedMillionths] Of the counts, in functions that the binary has.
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

/** @type {Profile} */
const profile = embeddedData();
const NOW = 0;
const BEFORE = 1;
const isSampled = profile.kind.startsWith('sample');
const hasBaseline = profile.baseline !== undefined;
const isBaselineSampled = (profile.baselineKind || '').startsWith('sample');
/** One side has samples and the other counters, so only whole functions compare. */
const isMixed = hasBaseline && isSampled !== isBaselineSampled;
const comparesPlaces = hasBaseline && !isMixed;
const units = [isSampled, isBaselineSampled].map(has => has ? 'samples' : 'counts');
const unit = units[NOW];
const names = new Names(profile.functions);

/**
 * @param {Fn} fn
 * @returns {string} What the address calls it. A report of a later run calls it the same.
 */
function idOf(fn) {
  return fn.name || fn.label;
}

/**
 * @param {Place} place
 * @returns {place is Call}
 */
function isCall(place) {
  return place.length > 5;
}

/**
 * @param {Place} place
 * @returns {Count[]}
 */
function countsAt(place) {
  return [place[3], place[4]];
}

/**
 * @param {Count[]} pair
 * @param {number} side
 * @returns {number} From 0 to 1.
 */
function shareOf(pair, side = NOW) {
  return Number(pair[side]) / (Number(profile.total[side]) || 1);
}
