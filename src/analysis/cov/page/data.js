// The blocks of data that page.c writes. Each is a line of JSON and then any bytes, compressed.

/** @typedef {[number, number]} Ratio Covered, and in all. */
/** @typedef {Ratio[]} Totals One for each of UNITS. */
/** @typedef {[number, number]} LineRange The first and the last. */
/** @typedef {[number, number, number, number]} Extent Line and column of the start and the end. */

/**
 * @typedef {object} Index
 * @property {string} project
 * @property {string} version
 * @property {boolean} hasOnlyBits A count only tells whether something ran.
 * @property {boolean} hasSelection By a diff, or by naming lines.
 * @property {boolean} hasDiff
 * @property {boolean} hasBaseline
 * @property {number} foreignCount
 * @property {{hasFailed: boolean, reasons: string}} [gate]
 * @property {string[]} runs
 * @property {{path: string, hasCode: boolean}[]} unmapped
 * @property {string[]} unjudged Places of the change, each with the cause.
 * @property {string[]} dropped Files that the baseline covered, and that no program has now.
 * @property {IndexEntry[]} files
 */

/**
 * @typedef {object} IndexEntry
 * @property {string} path
 * @property {Totals} whole
 * @property {Totals} [listed] Of the selected lines, if the file is part of the change.
 * @property {number} lost Lines that only the baseline covers.
 * @property {number} doubtful Functions.
 * @property {boolean} hasSource
 */

/**
 * @typedef {object} Branch
 * @property {Extent} at
 * @property {(Count | null)[]} sides False and true; null if the compiler folded it away.
 * @property {boolean} isInMacro
 */

/**
 * @typedef {object} Decision
 * @property {Extent} at
 * @property {{at: Extent, isConstant: boolean, isCovered: boolean, pair?: number[]}[]} conditions
 * @property {string[]} vectors That ran: T, F or - for each condition, and then for the result.
 */

/**
 * @typedef {[string, number, number, Count, number]} PackedFunction The name, the first line, how
 *     many more it has, the calls, and a bit for each of DOUBTS.
 */

/**
 * @typedef {object} FileBlock The source follows it.
 * @property {[number, Count, number][]} lines The step from the line before, the count, the runs.
 * @property {number[][]} runSets From the last range of runs to the first: how many runs lie
 *     between the range and the one before it, and how many in it.
 * @property {Branch[]} branches
 * @property {Decision[]} decisions
 * @property {PackedFunction[]} functions
 * @property {LineRange[]} selected
 * @property {LineRange[]} lost
 * @property {[number, number][]} removals Before which line the diff removes how many.
 * @property {boolean} hasSource
 * @property {boolean} isOutdated
 */

const UNITS = [
  {id: 'lines', title: 'Lines', help: 'Lines with code that ran'},
  {id: 'functions', title: 'Functions', help: 'Functions that were called'},
  {id: 'branches', title: 'Branches', help: 'Sides of branches that were taken'},
  {id: 'mcdc', title: 'MC/DC', help: 'Conditions that were shown to decide a result alone'},
];

const DOUBTS = [
  'This function changed after it ran, so those counts are not used. Run the tests again.',
  'The counters of this function contradict each other, and some count was set to 0.',
  'This function has counts that may be those of another program.',
];

const NEWLINE = 10;
const UTF8 = new TextDecoder();

/**
 * The page may still be loading. An element is whole once something follows it.
 * @param {number} number
 * @returns {Promise<string>}
 */
async function textOfBlock(number) {
  for (;;) {
    const element = document.getElementById(`block-${number}`);
    if (element && element.nextSibling) return element.textContent || '';
    if (document.readyState !== 'loading') throw new Error('the file is cut short; copy it again');
    await new Promise(resume => setTimeout(resume, 5));
  }
}

/**
 * @param {number} number
 * @returns {Promise<{data: any, bytes: Uint8Array}>}
 */
async function readBlock(number) {
  const binary = atob(await textOfBlock(number));
  const packed = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) packed[i] = binary.charCodeAt(i);
  const inflater = new (/** @type {any} */ (window).DecompressionStream)('deflate');
  const source = /** @type {ReadableStream} */ (new Response(packed).body);
  const plain = new Uint8Array(await new Response(source.pipeThrough(inflater)).arrayBuffer());
  const end = plain.indexOf(NEWLINE);
  return {data: JSON.parse(UTF8.decode(plain.subarray(0, end))), bytes: plain.subarray(end + 1)};
}

/**
 * Signs that would break a line, hide in it or reorder it become visible.
 * @param {string} text
 * @returns {string}
 */
function visible(text) {
  return text.replace(/[^\t -\uffff]/g, sign => String.fromCharCode(0x2400 + sign.charCodeAt(0)))
    .replace(/[\u2028-\u202e\u2066-\u2069]/g, '\ufffd');
}
