// All that is known of the selected line: its function, branches, decisions and runs.

const MAX_VECTORS_SHOWN = 64;

/**
 * @param {string[]} titles
 * @param {HTMLElement[][]} rows
 * @returns {HTMLElement}
 */
function makeSmallTable(titles, rows) {
  const body = make('tbody', '');
  for (const cells of rows) body.append(make('tr', '', ...cells));
  const head = make('tr', '', ...titles.map(title => make('th', '', title)));
  return make('table', '', make('thead', '', head), body);
}

/**
 * @param {Index} index
 * @param {Count} count
 * @returns {string}
 */
function howOften(index, count) {
  if (index.hasOnlyBits) return 'at least once';
  return count === 1 ? 'once' : `${exact(count)} times`;
}

/**
 * @param {Index} index
 * @param {CoveredFile} file
 * @param {Branch[]} branches
 * @returns {HTMLElement}
 */
function makeBranches(index, file, branches) {
  /** @param {Count | null} count */
  const makeSide = count => {
    if (count === null) return make('td', 'soft', 'impossible');
    if (count === 0) return make('td', 'lacking', '✗ never');
    return make('td', '', index.hasOnlyBits ? 'yes' : exact(count));
  };
  return makeSmallTable(['Branch', 'True', 'False'], branches.map(({at, sides, isInMacro}) => [
    make('td', 'quote', make('span', 'soft', isInMacro ? 'in ' : ''), file.quote(at)),
    makeSide(sides[1]), makeSide(sides[0])]));
}

/**
 * A column for each test vector that ran. The two that show a condition to decide are framed.
 * @param {CoveredFile} file
 * @param {Decision} decision
 * @returns {HTMLElement}
 */
function makeDecision(file, {conditions, vectors}) {
  const shown = vectors.slice(0, MAX_VECTORS_SHOWN);
  const rows = conditions.map(({at, isConstant, isCovered, pair}, c) => {
    let verdict = make('td', 'lacking', '✗ not shown');
    if (isConstant) verdict = make('td', 'soft', 'constant');
    else if (isCovered) verdict = make('td', '', pair ? `by ${pair.join(' and ')}` : 'elsewhere');
    const values = shown.map((vector, v) =>
      make('td', pair && pair.includes(v + 1) ? 'truth paired' : 'truth', vector[c]));
    return [make('td', 'quote', file.quote(at)), verdict, ...values];
  });
  const more = vectors.length - shown.length;
  rows.push([make('td', 'soft', 'Result'), make('td', ''),
    ...shown.map(vector => make('td', 'truth', vector[conditions.length]))]);
  const numbers = shown.map((_, v) => String(v + 1));
  return makeSmallTable(
    ['MC/DC condition', 'Decides alone', ...numbers, ...more ? [`${exact(more)} more`] : []], rows);
}

/**
 * @param {string[]} all Sorted.
 * @param {number[]} runs
 * @returns {HTMLElement} Without the folder that all runs are in.
 */
function makeRuns(all, runs) {
  let folder = all[0].slice(0, all[0].lastIndexOf('/') + 1);
  while (!all[all.length - 1].startsWith(folder)) folder = folder.replace(/[^/]*\/$/, '');
  const list = make('ul', 'runs');
  for (const run of runs)
    list.append(withHelp(make('li', '', visible(all[run].slice(folder.length))), all[run]));
  const title = `Reached by ${exact(runs.length)} of ${counted(all.length, 'run')}`;
  return make('div', '', make('h3', '', title), list);
}

/**
 * @param {Index} index
 * @param {CoveredFile} file
 * @param {number} line
 * @returns {string}
 */
function describeLine(index, file, line) {
  const {count} = file.factsOf(line);
  if (count === undefined) return 'has no code that counts';
  if (count) return `ran ${howOften(index, count)}`;
  return isInRanges(file.block.lost, line) ? 'never ran, but did in the baseline' : 'never ran';
}

/**
 * @param {Index} index
 * @param {CoveredFile} file
 * @param {number} line
 * @param {() => void} onClose
 * @returns {HTMLElement[]}
 */
function makeLineDetail(index, file, line, onClose) {
  const close = makeButton('×', onClose);
  close.setAttribute('aria-label', 'Close');
  const parts = [close, make('h2', '', `Line ${line} ${describeLine(index, file, line)}`)];
  const around = file.functionAt(line);
  if (around) {
    const [name, , , calls, doubts] = around;
    const called = calls ? `Called ${howOften(index, calls)}: ` : 'Never called: ';
    parts.push(withHelp(make('p', 'function', called, visible(name)), name),
      ...DOUBTS.filter((_, bit) => doubts >> bit & 1).map(text => make('p', 'caution', text)));
  }
  const {branches, decisions, runSet} = file.factsOf(line);
  const tables = make('div', 'tables', ...decisions.map(decision => makeDecision(file, decision)));
  if (branches.length) tables.prepend(makeBranches(index, file, branches));
  parts.push(tables);
  if (index.runs.length > 1 && runSet.length) parts.push(makeRuns(index.runs, listRuns(runSet)));
  return parts;
}
