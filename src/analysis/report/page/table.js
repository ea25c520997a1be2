// The table of functions. Rows are made as they are scrolled to.

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {string} help
 * @property {(fn: Fn) => number | string} key
 * @property {(fn: Fn) => (Node | string)[]} cell
 */

const ROWS_AT_ONCE = 100;

/**
 * @param {Fn} fn
 * @returns {(Node | string)[]}
 */
function nameCell(fn) {
  const outer = scopesOf(fn).slice(0, -2).join('::');
  const file = (fn.file || '').replace(/.*\//, '');
  return [shortName(fn), make('span', 'soft', `\u2002${outer || file}`)];
}

/** @returns {Column[]} */
function chooseColumns() {
  const largest = profile.functions.reduce((most, fn) => Math.max(most, shareOf(fn.self)), 0) || 1;
  /** @type {(Column | false)[]} */
  const columns = [
    {title: 'Function', help: 'Sort by name', key: shortName, cell: nameCell},
    {
      title: 'Share', help: `The function's own part of all ${unit}`, key: fn => shareOf(fn.self),
      cell: fn => [percent(shareOf(fn.self)), makeMeter(shareOf(fn.self) / largest)],
    },
    hasBaseline && {
      title: 'Change', help: 'Of its share, in percentage points; sorted by size',
      key: fn => Math.abs(changeOf(fn.self)), cell: fn => [makeChange(fn.self, fn.only)],
    },
    {
      title: isSampled ? 'Samples' : 'Counts', help: 'In its own code, over all its copies',
      key: fn => Number(fn.self[NOW]), cell: fn => [exact(fn.self[NOW])],
    },
    isSampled && {
      title: 'With callees', help: 'With all that is below it in the flame graph',
      key: fn => shareOf(fn.total), cell: fn => [percent(shareOf(fn.total))],
    },
    !isSampled && {
      title: 'Largest', help: 'Its largest counter',
      key: fn => Number(fn.max), cell: fn => [exact(fn.max)],
    },
    profile.hasEntries && !hasBaseline && {
      title: 'Entries', help: 'How often it was called, where it is not inlined',
      key: fn => Number(fn.entry), cell: fn => [exact(fn.entry)],
    },
  ];
  return /** @type {Column[]} */ (columns.filter(Boolean));
}

class FunctionTable {
  /** @param {(fn: Fn) => void} onSelect */
  constructor(onSelect) {
    this.onSelect = onSelect;
    this.columns = chooseColumns();
    this.body = byId('rows');
    this.sortedBy = hasBaseline ? 2 : 1;
    this.isRising = false;
    /** @type {Fn[]} */
    this.listed = [];
    /** @type {Fn | null} */
    this.selected = null;
    byId('columns').append(...this.columns.map((column, i) => {
      const heading = make('th', i ? '' : 'wide', makeButton(column.title, () => this.sortBy(i)));
      heading.title = column.help;
      return heading;
    }));
    const scroller = byId('scroller');
    scroller.addEventListener('scroll', () => {
      if (scroller.scrollTop + 2 * scroller.clientHeight > scroller.scrollHeight) this.extend();
    });
    byId('table').addEventListener('keydown', event => this.press(event));
  }

  /** @param {number} column */
  sortBy(column) {
    this.isRising = column === this.sortedBy ? !this.isRising : column === 0;
    this.sortedBy = column;
    this.list(this.listed);
  }

  /** @param {Fn[]} functions */
  list(functions) {
    const keyed = functions.map(fn => ({fn, key: this.columns[this.sortedBy].key(fn)}));
    const sign = this.isRising ? 1 : -1;
    keyed.sort((a, b) => sign * (Number(a.key > b.key) - Number(a.key < b.key)));
    this.listed = keyed.map(({fn}) => fn);
    const headings = byId('columns').children;
    for (const heading of headings) heading.removeAttribute('aria-sort');
    headings[this.sortedBy].setAttribute('aria-sort', this.isRising ? 'ascending' : 'descending');
    this.body.replaceChildren();
    byId('scroller').scrollTop = 0;
    this.extend();
  }

  extend() {
    const first = this.body.children.length;
    this.listed.slice(first, first + ROWS_AT_ONCE).forEach((fn, i) => {
      const cells = this.columns.map(({cell}, c) => make('td', c ? '' : 'wide', ...cell(fn)));
      const row = make('tr', '', ...cells);
      cells[0].title = fn.label;
      row.id = `row-${first + i}`;
      row.setAttribute('aria-selected', String(fn === this.selected));
      row.addEventListener('click', () => this.onSelect(fn));
      this.body.append(row);
    });
  }

  /** @param {Fn} fn */
  select(fn) {
    this.selected = fn;
    for (const old of this.body.querySelectorAll('[aria-selected=true]'))
      old.setAttribute('aria-selected', 'false');
    const row = this.body.children[this.listed.indexOf(fn)];
    if (!(row instanceof HTMLElement)) return;
    row.setAttribute('aria-selected', 'true');
    byId('table').setAttribute('aria-activedescendant', row.id);
    // Unlike scrollIntoView, this leaves the page itself where it is.
    const scroller = byId('scroller');
    const lowest = row.offsetTop + row.offsetHeight - scroller.clientHeight;
    const highest = row.offsetTop - byId('columns').offsetHeight;
    scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, lowest), highest);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    /** @type {Record<string, number>} */
    const steps = {ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, Home: -Infinity};
    if (!steps[event.key] || !this.listed.length) return;
    event.preventDefault();
    const from = this.selected ? this.listed.indexOf(this.selected) : -1;
    const to = Math.max(0, Math.min(from + steps[event.key], this.listed.length - 1));
    while (this.body.children.length <= to) this.extend();
    this.onSelect(this.listed[to]);
  }
}
