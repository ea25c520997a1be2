// The source of the selected function, with what was counted on each line.

/** @typedef {(fn: Fn) => void} Select */

/**
 * @typedef {object} Line
 * @property {Count[]} [counts]
 * @property {number} below The samples in what it calls.
 * @property {Call[]} calls
 */

const MAX_CALLS_ON_A_LINE = 4;
const NO_LINE = '(code to which the compiler gave no line)';
const BELOW = {
  title: profile.hasContexts ? 'In callees' : 'In inlined',
  help: 'The samples of all the code that the profile has below the call',
};

/**
 * @param {string} title
 * @returns {HTMLElement[]}
 */
function countHeadings(title) {
  return (comparesPlaces ? ['Baseline', title] : [title]).map(text => make('th', '', text));
}

/**
 * @param {Count[]} counts
 * @returns {HTMLElement[]}
 */
function countCells(counts) {
  const now = make('td', '', exact(counts[NOW]));
  if (!comparesPlaces) return [now];
  return [make('td', 'soft', exact(counts[BEFORE])), paint(now, changeFill(counts))];
}

/**
 * @param {Fn} fn
 * @param {Select} select
 * @returns {HTMLElement}
 */
function makeLink(fn, select) {
  return withHelp(makeButton(names.brief(fn), () => select(fn)), fn.label);
}

/**
 * @param {Call} call
 * @param {Select} select
 * @returns {HTMLElement}
 */
function makeTarget(call, select) {
  const target = call[5];
  if (typeof target === 'number') return makeLink(profile.functions[target], select);
  if (!target) return make('span', 'soft', 'outside the profile');
  return withHelp(make('span', '', parseName(target).scopes.slice(-2).join('::')), target);
}

/**
 * @param {Call} a
 * @param {Call} b
 * @returns {number}
 */
function byFallingWeight(a, b) {
  return Number(b[3]) - Number(a[3]) || Number(b[6]) - Number(a[6]);
}

/**
 * Code that the compiler merged from several lines is on line 0, and has the offset that leads
 * there in 16 bits.
 * @param {Fn} fn
 * @param {Place} place
 * @returns {boolean}
 */
function isOnNoLine(fn, place) {
  if (!isSampled || profile.hasProbes || !fn.line) return false;
  return !place[2] && (fn.line + place[0]) % 0x10000 === 0;
}

/**
 * The blocks of one line run in turn, so the line has the largest of their counts, not the sum.
 * @param {Fn} fn
 * @returns {Map<number, Line>}
 */
function linesOf(fn) {
  /** @type {Map<number, Line>} */
  const lines = new Map();
  for (const [number, ...counts] of fn.mapped || [])
    lines.set(number, {counts, below: 0, calls: []});
  for (const place of fn.bodies.flatMap(body => body.places)) {
    if (!place[2] && !isOnNoLine(fn, place)) continue;
    const line = lines.get(place[2]) || {below: 0, calls: []};
    lines.set(place[2], line);
    if (!isCall(place)) {
      const known = line.counts || [0, 0];
      line.counts = countsAt(place).map((count, side) =>
        Number(count) > Number(known[side]) ? count : known[side]);
    } else if (Number(place[3]) || Number(place[6])) {
      line.below += Number(place[6]);
      line.calls.push(place);
    }
  }
  return lines;
}

/**
 * @param {Call[]} calls
 * @param {Select} select
 * @returns {(Node | string)[] | undefined} The ways on from a line, heaviest first.
 */
function calleesNote(calls, select) {
  const ranked = [...calls].sort((a, b) => Number(b[6]) - Number(a[6]) || byFallingWeight(a, b));
  const distinct = [...groupBy(ranked, call => String(call[5])).values()].map(([call]) => call);
  if (!distinct.length) return undefined;
  const shown = distinct.slice(0, MAX_CALLS_ON_A_LINE);
  const rest = distinct.length > shown.length ? ` and ${distinct.length - shown.length} more` : '';
  return [...shown.flatMap((call, i) => [i ? ', ' : '↳ ', makeTarget(call, select)]), rest];
}

/**
 * A line is as hot as its own count and what lies below its calls together.
 * @param {Fn} fn
 * @param {Select} select
 * @returns {HTMLElement}
 */
function sourceTable(fn, select) {
  const lines = linesOf(fn);
  /** @param {Line} line */
  const heatOf = line => Number(line.counts ? line.counts[NOW] : 0) + line.below;
  const hottest = [...lines.values()].reduce((most, line) => Math.max(most, heatOf(line)), 0);
  const hasBelow = [...lines.values()].some(line => line.below);
  const headings = countHeadings(isSampled ? 'Samples' : 'Count');
  const countColumns = headings.length;
  if (hasBelow) headings.push(withHelp(make('th', '', BELOW.title), BELOW.help));
  const source = [...fn.source || []];
  if (lines.has(0)) source.unshift([0, NO_LINE]);
  return makeSource(source, headings, number => {
    const line = lines.get(number);
    if (!line) return undefined;
    const cells = line.counts ? countCells(line.counts)
      : Array.from({length: countColumns}, () => make('td', ''));
    if (hasBelow) cells.push(make('td', '', line.below ? exact(line.below) : ''));
    const heat = heatOf(line);
    // In a comparison, colour is for change alone.
    if (heat && !comparesPlaces) for (const cell of cells) paint(cell, ['heat', heat / hottest]);
    const className = heat && heat === hottest ? 'hottest' : '';
    return {cells, className, note: calleesNote(line.calls, select)};
  });
}
