// One file, unpacked: its text, and what is known of each line.

/** A generated file may have a line of megabytes. */
const MAX_LINE_BYTES = 4096;
const CONTEXT_LINES = 3;

/**
 * @typedef {object} LineFacts
 * @property {Count} [count] If it has code.
 * @property {number[]} runSet
 * @property {Branch[]} branches That start in it.
 * @property {Decision[]} decisions
 */

/**
 * @param {LineRange[]} ranges In rising order.
 * @param {number} line
 * @returns {boolean}
 */
function isInRanges(ranges, line) {
  let [low, high] = [0, ranges.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (ranges[middle][1] < line) low = middle + 1;
    else high = middle;
  }
  return low < ranges.length && ranges[low][0] <= line;
}

/**
 * @param {LineFacts} facts
 * @returns {Ratio}
 */
function branchRatio({branches}) {
  const sides = branches.flatMap(branch => branch.sides).filter(count => count !== null);
  return [sides.filter(Boolean).length, sides.length];
}

/**
 * @param {LineFacts} facts
 * @returns {Ratio}
 */
function conditionRatio({decisions}) {
  const counting = decisions.flatMap(({conditions}) => conditions).filter(c => !c.isConstant);
  return [counting.filter(({isCovered}) => isCovered).length, counting.length];
}

/**
 * @param {LineFacts} facts
 * @returns {boolean} Whether it ran, but not in every way.
 */
function isPartlyCovered(facts) {
  if (facts.count === 0) return false;
  return [branchRatio(facts), conditionRatio(facts)].some(([covered, all]) => covered < all);
}

/**
 * @param {number[]} runSet
 * @returns {number}
 */
function countRuns(runSet) {
  return runSet.reduce((sum, value, i) => sum + i % 2 * value, 0);
}

/**
 * @param {number[]} runSet
 * @returns {number[]} In rising order.
 */
function listRuns(runSet) {
  const runs = [];
  for (let i = runSet.length - 2, next = 0; i >= 0; i -= 2) {
    next += runSet[i];
    for (let left = runSet[i + 1]; left; left--) runs.push(next++);
  }
  return runs;
}

class CoveredFile {
  /**
   * @param {FileBlock} block
   * @param {Uint8Array} bytes
   */
  constructor(block, bytes) {
    this.block = block;
    this.bytes = bytes;
    this.starts = [0];
    for (let at = 0; (at = bytes.indexOf(NEWLINE, at) + 1);) this.starts.push(at);
    this.lineCount = this.starts.length - 1;
    this.removals = new Map(block.removals);

    /** @type {Map<number, LineFacts>} */
    this.facts = new Map();
    let line = 0;
    for (const [step, count, runs] of block.lines)
      Object.assign(this.factsToFill(line += step), {count, runSet: block.runSets[runs]});
    for (const branch of block.branches) this.factsToFill(branch.at[0]).branches.push(branch);
    for (const decision of block.decisions)
      this.factsToFill(decision.at[0]).decisions.push(decision);
    this.known = [...this.facts.keys()].sort((a, b) => a - b);
  }

  /**
   * @param {number} line
   * @returns {LineFacts}
   */
  factsOf(line) {
    return this.facts.get(line) || {runSet: [], branches: [], decisions: []};
  }

  /**
   * @param {number} line
   * @returns {LineFacts}
   */
  factsToFill(line) {
    const facts = this.factsOf(line);
    this.facts.set(line, facts);
    return facts;
  }

  /**
   * @param {number} line
   * @returns {number} In bytes.
   */
  lengthOf(line) {
    return line > this.lineCount ? 0 : this.starts[line] - this.starts[line - 1] - 1;
  }

  /**
   * @param {number} line
   * @param {number} from A column, which counts bytes from 1.
   * @param {number} to It is not included.
   * @returns {string}
   */
  text(line, from = 1, to = Infinity) {
    if (line > this.lineCount) return '';
    const start = this.starts[line - 1];
    const length = Math.min(to - 1, this.lengthOf(line), MAX_LINE_BYTES);
    return visible(UTF8.decode(this.bytes.subarray(start + from - 1, start + length)));
  }

  /**
   * @param {Extent} extent
   * @returns {string} What of it is in its first line; without a source, where it is.
   */
  quote([line, column, endLine, endColumn]) {
    const text = this.text(line, column, endLine === line ? endColumn : Infinity).trim();
    if (!text) return `${line}:${column}`;
    return endLine === line ? text : `${text} …`;
  }

  /**
   * @param {number} line
   * @returns {PackedFunction | undefined} The innermost.
   */
  functionAt(line) {
    return this.block.functions.filter(([, first, more]) => first <= line && line <= first + more)
      .pop();
  }

  /**
   * @param {number} line
   * @returns {boolean}
   */
  isInChange(line) {
    return isInRanges(this.block.selected, line) || isInRanges(this.block.lost, line);
  }

  /**
   * @param {boolean} onlyChange
   * @param {number} wanted A line to show even if it is far from the change; or 0.
   * @returns {number[]} The lines to show. Beyond the source, those are the ones with code.
   */
  linesShown(onlyChange, wanted) {
    const beyond = this.known.filter(line => line > this.lineCount);
    const all = Array.from({length: this.lineCount}, (_, i) => i + 1).concat(beyond);
    if (!onlyChange) return all;
    const {selected, lost, removals} = this.block;
    const changes = [...selected, ...lost, ...removals.map(([line]) => [line, line - 1])];
    if (wanted) changes.push([wanted, wanted]);
    changes.sort((a, b) => a[0] - b[0]);
    let next = 0;
    return all.filter(line => {
      while (next < changes.length && changes[next][1] + CONTEXT_LINES < line) next++;
      return next < changes.length && changes[next][0] - CONTEXT_LINES <= line;
    });
  }

  /**
   * @param {string} kind "uncovered" or "partly".
   * @param {boolean} onlyChange
   * @returns {number[]} Each partly covered line, or the first of each stretch that did not run.
   */
  stops(kind, onlyChange) {
    /** @param {number} line */
    const counts = line => !onlyChange || this.isInChange(line);
    if (kind === 'partly')
      return this.known.filter(line => counts(line) && isPartlyCovered(this.factsOf(line)));
    const missed = this.known.map(line => counts(line) && this.factsOf(line).count === 0);
    return this.known.filter((_, i) => missed[i] && !missed[i - 1]);
  }
}
