// The source of a file, with its marks. No mark relies on colour alone.

/** A file of up to this many lines is drawn whole, so that the browser can search it. */
const LINES_DRAWN_WHOLE = 1500;
const LINES_IN_A_STEP = 100;
const LINE_HEIGHT = 18;

/**
 * @param {Ratio} ratio
 * @returns {HTMLElement}
 */
function makeRatioCell([covered, all]) {
  return make('td', `ratio minor ${covered < all ? 'lacking' : 'soft'}`,
    all ? `${covered}/${all}` : '');
}

/**
 * @param {CoveredFile} file
 * @param {number} line
 * @returns {(Node | string)[]} Its text, in which conditions that lack something are marked.
 */
function markedText(file, line) {
  const {count, branches, decisions} = file.factsOf(line);
  const conditions = decisions.flatMap(decision => decision.conditions)
    .filter(({at}) => at[0] === line);
  const lacking = count === 0 ? [] : [
    ...branches.filter(({sides}) => sides.includes(0)),
    ...conditions.filter(({isConstant, isCovered}) => !isConstant && !isCovered),
  ];
  const pieces = [];
  let column = 1;
  for (const {at} of lacking.sort((a, b) => a.at[1] - b.at[1])) {
    const [start, end] = [Math.max(column, at[1]), at[2] === line ? at[3] : Infinity];
    if (end <= start) continue;
    pieces.push(file.text(line, column, start), make('mark', '', file.text(line, start, end)));
    column = end;
  }
  pieces.push(file.text(line, column));
  const cut = file.lengthOf(line) - MAX_LINE_BYTES;
  if (cut > 0) pieces.push(make('i', 'soft', ` … ${counted(cut, 'more byte')}`));
  return pieces;
}

/**
 * @typedef {object} ListingColumn
 * @property {boolean} isWanted For this file.
 * @property {boolean} [isMinor] A phone has no room for it, and shows it for the selected line.
 * @property {string} title
 * @property {string} help
 * @property {(line: number) => HTMLElement} cell
 */

class Listing {
  /**
   * @param {Index} index
   * @param {(line: number, gesture: string) => void} onSelect
   */
  constructor(index, onSelect) {
    this.index = index;
    this.onSelect = onSelect;
    this.pane = byId('listing');
    this.pane.style.setProperty('--line-height', `${LINE_HEIGHT}px`);
    /** @type {CoveredFile | undefined} */
    this.file = undefined;
    this.onlyChange = false;
    /** @type {number[]} A line for each row, or 0 where some are left out. */
    this.rows = [];
    this.drawn = {first: 0, end: 0};
    this.selected = 0;
    /** @type {number[]} Of the headings. They never narrow, or they would jump while scrolling. */
    this.widths = [];
    this.pane.addEventListener('scroll', () => this.follow());
    addEventListener('resize', () => this.follow());
    this.pane.addEventListener('keydown', event => this.press(event));
    this.pane.addEventListener('click', ({target}) => {
      const row = target instanceof Element && target.closest('tr[data-line]');
      if (row instanceof HTMLElement) onSelect(Number(row.dataset.line), '');
    });
  }

  /**
   * @param {CoveredFile} file
   * @param {boolean} onlyChange
   * @param {number} selected A line, or 0.
   */
  show(file, onlyChange, selected) {
    const isLeftOut = selected && !this.rows.includes(selected);
    if (file !== this.file || onlyChange !== this.onlyChange || isLeftOut) {
      Object.assign(this, {file, onlyChange, widths: [], selected: 0});
      let lines = file.linesShown(onlyChange, 0);
      if (selected && !lines.includes(selected)) lines = file.linesShown(onlyChange, selected);
      this.rows = lines.flatMap((line, i) => i && lines[i - 1] !== line - 1 ? [0, line] : line);
      this.pane.scrollTo(0, 0);
      this.draw(file);
    }
    this.select(selected);
  }

  /** @returns {{first: number, end: number}} */
  rowsWanted() {
    if (this.rows.length <= LINES_DRAWN_WHOLE) return {first: 0, end: this.rows.length};
    return rowsNear(this.pane, this.rows.length, LINE_HEIGHT, LINES_IN_A_STEP);
  }

  follow() {
    const {first, end} = this.rowsWanted();
    if (this.file && (first !== this.drawn.first || end !== this.drawn.end)) this.draw(this.file);
  }

  /**
   * @param {CoveredFile} file
   * @returns {ListingColumn[]}
   */
  columnsOf(file) {
    const {hasOnlyBits, runs} = this.index;
    const {branches, decisions, selected, removals} = file.block;
    /** @type {ListingColumn[]} */
    const columns = [{
      isWanted: true, title: hasOnlyBits ? 'Ran' : 'Count', help: 'How often the line ran',
      cell: line => this.makeCount(file, line),
    }, {
      isWanted: runs.length > 1, isMinor: true, title: 'Runs', help: 'How many runs reach the line',
      cell: line => {
        const count = countRuns(file.factsOf(line).runSet);
        return make('td', 'soft minor', count ? exact(count) : '');
      },
    }, {
      isWanted: branches.length > 0, isMinor: true, title: 'Branch', help: UNITS[2].help,
      cell: line => makeRatioCell(branchRatio(file.factsOf(line))),
    }, {
      isWanted: decisions.length > 0, isMinor: true, title: 'MC/DC', help: UNITS[3].help,
      cell: line => makeRatioCell(conditionRatio(file.factsOf(line))),
    }, {
      isWanted: selected.length + removals.length > 0, title: this.index.hasDiff ? 'Diff' : '',
      help: 'The lines that are added, and how many were removed before them',
      cell: line => this.makeChange(file, line),
    }];
    return columns.filter(({isWanted}) => isWanted);
  }

  /**
   * @param {CoveredFile} file
   * @param {number} line
   * @returns {HTMLElement}
   */
  makeCount(file, line) {
    const {count} = file.factsOf(line);
    if (count === undefined) return make('td', 'count');
    if (!count) return make('td', 'count', isInRanges(file.block.lost, line) ? 'lost' : '0');
    return make('td', 'count', this.index.hasOnlyBits ? 'yes' : exact(count));
  }

  /**
   * @param {CoveredFile} file
   * @param {number} line
   * @returns {HTMLElement}
   */
  makeChange(file, line) {
    let removed = file.removals.get(line) || 0;
    if (line === file.lineCount) removed += file.removals.get(line + 1) || 0;
    const sign = this.index.hasDiff ? '+' : '•';
    return make('td', 'change', make('small', '', removed ? `−${removed}` : ''),
      isInRanges(file.block.selected, line) ? sign : ' ');
  }

  /**
   * @param {CoveredFile} file
   * @param {number} line
   * @returns {string}
   */
  classOf(file, line) {
    const facts = file.factsOf(line);
    let state = facts.count === undefined ? 'blank' : 'covered';
    if (facts.count === 0) state = 'uncovered';
    if (isPartlyCovered(facts)) state = 'partly';
    if (file.isInChange(line)) return `${state} changed`;
    return this.onlyChange ? `${state} context` : state;
  }

  /** @param {CoveredFile} file */
  draw(file) {
    let {first, end} = this.drawn = this.rowsWanted();
    // A gap is drawn only between two lines.
    if (this.rows[first] === 0) first++;
    if (this.rows[end - 1] === 0) end--;
    const lines = this.rows.slice(first, end).filter(Boolean);
    const columns = this.columnsOf(file);
    const starting = new Map(file.block.functions.map(([name, line]) => [line, name]));
    const headings = columns.map(({title, help, isMinor}) =>
      withHelp(make('th', isMinor ? 'minor' : '', title), help));
    const table = makeSource(lines.map(line => [line, '']), headings, line => ({
      cells: columns.map(({cell}) => cell(line)),
      className: this.classOf(file, line),
      code: file.block.hasSource ? markedText(file, line) : [visible(starting.get(line) || '')],
    }));
    table.querySelectorAll('tbody tr:not(.gap)')
      .forEach((row, i) => row.setAttribute('data-line', String(lines[i])));
    table.style.setProperty('--rows-above', String(first));
    table.style.setProperty('--rows-below', String(this.rows.length - end));
    this.pane.replaceChildren(table);
    this.widths = headings.map((heading, i) => Math.max(heading.offsetWidth, this.widths[i] || 0));
    headings.forEach((heading, i) => heading.style.setProperty('min-width', `${this.widths[i]}px`));
    this.mark();
  }

  mark() {
    for (const row of this.pane.querySelectorAll('[aria-current]'))
      row.removeAttribute('aria-current');
    for (const row of this.pane.querySelectorAll(`[data-line="${this.selected}"]`))
      row.setAttribute('aria-current', 'true');
  }

  /** @param {number} line If it is far out of sight, it is brought to the upper third. */
  select(line) {
    if (line === this.selected) return;
    this.selected = line;
    const {pane} = this;
    const top = (line ? this.rows.indexOf(line) : -1) * LINE_HEIGHT;
    const bottom = top + 3 * LINE_HEIGHT; // with the headings
    const overshoot = Math.max(pane.scrollTop - top, bottom - pane.scrollTop - pane.clientHeight);
    if (top >= 0 && overshoot > LINE_HEIGHT + 1) pane.scrollTop = top - pane.clientHeight / 3;
    else if (top >= 0) scrollToShow(pane, top, bottom);
    this.follow();
    this.mark();
  }

  /** @returns {number} The first line in sight. */
  topLine() {
    const row = Math.floor(this.pane.scrollTop / LINE_HEIGHT);
    return this.rows[row] || this.rows[row + 1] || 1;
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const step = Number(event.key === 'ArrowDown') - Number(event.key === 'ArrowUp');
    if (!step || event.altKey) return;
    event.preventDefault();
    const row = this.selected ? this.rows.indexOf(this.selected) : -1;
    const line = row < 0 ? this.topLine() : this.rows[row + step] || this.rows[row + 2 * step];
    if (line) this.onSelect(line, 'stepping');
  }
}
