// A table that sorts by any column and has one selected row. Only the rows near those in sight
// exist, and blank space stands for the others, so all rows must be equally high.

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} id Its name in the address.
 * @property {string} title
 * @property {string} help
 * @property {(row: Row) => number | string} key
 * @property {(row: Row) => HTMLElement} cell
 * @property {boolean} [isMinor] A phone has no room for it.
 */

/** @typedef {{sort: string, order: string}} Sorting A column's id, and "rising" or "falling". */

const ROWS_IN_A_STEP = 50;

/**
 * @param {HTMLElement} pane
 * @param {number} count Of all rows.
 * @param {number} height Of one.
 * @param {number} step The answer moves by this many rows at a time.
 * @returns {{first: number, end: number}} The rows in sight, and some on either side.
 */
function rowsNear(pane, count, height, step) {
  const top = Math.min(pane.scrollTop / height, count);
  const first = Math.max(0, Math.floor(top / step) - 1);
  const end = Math.ceil((top + pane.clientHeight / height) / step) + 1;
  return {first: first * step, end: Math.min(end * step, count)};
}

/** @template Row */
class Table {
  /**
   * @param {HTMLElement} element With an empty row in its head and an empty body, alone in a pane.
   * @param {Column<Row>[]} columns The first has names, and takes the width that is left.
   * @param {(sorting: Sorting) => void} onSort
   * @param {(row: Row, gesture: string) => void} onSelect
   */
  constructor(element, columns, onSort, onSelect) {
    this.element = /** @type {HTMLTableElement} */ (element);
    this.pane = /** @type {HTMLElement} */ (element.parentElement);
    this.body = this.element.tBodies[0];
    this.columns = columns;
    this.onSelect = onSelect;
    this.sorting = {sort: '', order: ''};
    /** @type {Row[]} */
    this.listed = [];
    /** @type {Row | undefined} */
    this.selected = undefined;
    this.drawn = {first: 0, end: 0};
    this.headings = columns.map((column, i) => {
      const button = makeButton(column.title, () => onSort(this.sortingAfterClick(column)));
      return withHelp(this.fit(make('th', '', button), i), column.help);
    });
    this.element.rows[0].append(...this.headings);
    this.pane.addEventListener('scroll', () => this.follow());
    this.element.addEventListener('keydown', event => this.press(event));
    addEventListener('resize', () => {
      for (const heading of this.headings) heading.style.minWidth = '';
      this.draw();
    });
  }

  /**
   * @param {HTMLElement} cell
   * @param {number} column
   * @returns {HTMLElement}
   */
  fit(cell, column) {
    cell.classList.toggle('wide', column === 0);
    cell.classList.toggle('minor', Boolean(this.columns[column].isMinor));
    return cell;
  }

  /**
   * @param {Column<Row>} column
   * @returns {Sorting}
   */
  sortingAfterClick(column) {
    const isAgain = column.id === this.sorting.sort;
    const isRising = isAgain ? this.sorting.order !== 'rising' : column === this.columns[0];
    return {sort: column.id, order: isRising ? 'rising' : 'falling'};
  }

  /**
   * @param {Row[]} rows Those that the sorting finds equal stay in this order.
   * @param {Sorting} sorting It names one of the columns.
   * @returns {Row[]}
   */
  sorted(rows, sorting) {
    const column = this.columns.findIndex(({id}) => id === sorting.sort);
    const sign = sorting.order === 'rising' ? 1 : -1;
    const keyed = rows.map(row => ({row, key: this.columns[column].key(row)}));
    keyed.sort((a, b) => sign * (Number(a.key > b.key) - Number(a.key < b.key)));
    return keyed.map(({row}) => row);
  }

  /**
   * @param {Row[]} rows
   * @param {Sorting} sorting
   */
  list(rows, sorting) {
    this.pane.scrollTop = 0;
    this.listAsGiven(this.sorted(rows, sorting), sorting);
  }

  /**
   * @param {Row[]} rows
   * @param {Sorting} sorting For the headings.
   */
  listAsGiven(rows, sorting) {
    const column = this.columns.findIndex(({id}) => id === sorting.sort);
    const direction = sorting.order === 'rising' ? 'ascending' : 'descending';
    this.listed = rows;
    this.sorting = sorting;
    for (const heading of this.headings) heading.removeAttribute('aria-sort');
    this.headings[column].setAttribute('aria-sort', direction);
    this.element.setAttribute('aria-rowcount', String(rows.length + 1));
    this.draw();
  }

  /** @returns {number} */
  rowHeight() {
    return parseFloat(getComputedStyle(this.element).getPropertyValue('--row-height'));
  }

  /** @returns {{first: number, end: number}} */
  rowsWanted() {
    return rowsNear(this.pane, this.listed.length, this.rowHeight(), ROWS_IN_A_STEP);
  }

  follow() {
    const {first, end} = this.rowsWanted();
    if (first !== this.drawn.first || end !== this.drawn.end) this.draw();
  }

  draw() {
    const {first, end} = this.drawn = this.rowsWanted();
    this.body.style.setProperty('--rows-above', String(first));
    this.body.style.setProperty('--rows-below', String(this.listed.length - end));
    this.body.replaceChildren(...this.listed.slice(first, end).map((row, i) => {
      const element = make('tr', '', ...this.columns.map(({cell}, c) => this.fit(cell(row), c)));
      element.id = `${this.element.id}-${first + i}`;
      element.setAttribute('aria-rowindex', String(first + i + 2));
      element.addEventListener('click', () => this.onSelect(row, ''));
      return element;
    }));
    // Columns never narrow again, or they would jump about as rows come and go.
    for (const heading of this.headings.slice(1))
      heading.style.minWidth = `${heading.offsetWidth}px`;
    this.mark();
  }

  mark() {
    this.element.removeAttribute('aria-activedescendant');
    [...this.body.children].forEach((element, i) => {
      const isSelected = this.listed[this.drawn.first + i] === this.selected;
      element.setAttribute('aria-selected', String(isSelected));
      if (isSelected) this.element.setAttribute('aria-activedescendant', element.id);
    });
  }

  /** @param {Row} row It is brought into view if it is listed. */
  select(row) {
    this.selected = row;
    const top = this.listed.indexOf(row) * this.rowHeight();
    if (top >= 0)
      scrollToShow(this.pane, top, top + this.rowHeight() + this.headings[0].offsetHeight);
    this.follow();
    this.mark();
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    /** @type {Record<string, number>} */
    const steps =
      {ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, Home: -Infinity, End: Infinity};
    if (!steps[event.key] || event.altKey || !this.listed.length) return;
    event.preventDefault();
    const from = this.selected ? this.listed.indexOf(this.selected) : -1;
    const to = Math.max(0, Math.min(from + steps[event.key], this.listed.length - 1));
    this.onSelect(this.listed[to], 'stepping');
  }
}
