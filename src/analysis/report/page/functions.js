// The figures of a function, as the columns of the table.

/** A profile without contexts knows only the callees that are inlined. */
const TOTAL = profile.hasContexts
  ? {title: 'With callees', help: 'With all that is below it in the flame graph'}
  : {title: 'With inlined', help: 'With the callees that the profile has inlined into it'};

const ENTRY = isSampled ? {
  title: 'Entry samples',
  help: 'Samples at its entry, where it is not inlined. They rank functions by their calls, but ' +
    'are not a number of calls',
} : {
  title: 'Entries',
  help: profile.kind === 'front-end' ? 'How often it was called'
    : 'How often it was called, where it was not inlined before it was instrumented',
};

/** The functions with a frame that is not inlined, and those with any. */
const calledFunctions = new Set(profile.nodes.filter(node => !node[6] && Number(node[2]))
  .map(node => profile.functions[node[1]]));
const framedFunctions = new Set(profile.nodes.map(node => profile.functions[node[1]]));

/**
 * @param {Fn} fn
 * @returns {Node | string} Zero would suggest that it never ran.
 */
function entriesOf(fn) {
  const isOnlyInlined = Number(fn.self[NOW]) && framedFunctions.has(fn) && !calledFunctions.has(fn);
  return isOnlyInlined && !Number(fn.entry) ? make('span', 'soft', 'inlined') : exact(fn.entry);
}

/**
 * @param {Fn} fn
 * @returns {HTMLElement}
 */
function nameCell(fn) {
  const inner = names.innerScopes(fn);
  const name = make('span', 'name', make('span', '', inner[inner.length - 1]));
  if (inner.length > 1) {
    name.prepend(make('span', 'scope', inner.slice(0, -1).join('::')));
    name.children[1].prepend('::');
  }
  const hint = names.hint(fn);
  const outer = names.scopes(fn).slice(0, -inner.length).join('::');
  const file = (fn.file || '').replace(/.*\//, '');
  const where = outer || (hint.includes(file) ? '' : file);
  const rest = make('span', 'soft', make('span', 'hint', hint), where && ` ${where}`);
  return withHelp(make('td', '', make('div', '', name, rest)), fn.label);
}

/** @returns {Column<Fn>[]} */
function functionColumns() {
  const largest = profile.functions.reduce((most, fn) => Math.max(most, shareOf(fn.self)), 0) || 1;
  /** @type {(Column<Fn> | false)[]} */
  const columns = [
    {
      id: 'name', title: 'Function', help: 'Sort by name',
      key: fn => names.short(fn), cell: nameCell,
    },
    {
      id: 'share', title: 'Share', help: `The function's own part of all ${unit}`,
      key: fn => shareOf(fn.self),
      cell: fn => make('td', '', percent(shareOf(fn.self)), makeMeter(shareOf(fn.self) / largest)),
    },
    hasBaseline && {
      id: 'change', title: 'Change', help: 'Of its share, in percentage points; sorted by size',
      key: fn => Math.abs(changeOf(fn.self)),
      cell: fn => make('td', '', makeChange(fn.self, fn.only)),
    },
    hasBaseline && {
      id: 'baseline', title: 'Baseline', help: `Its share of the ${units[BEFORE]} of the baseline`,
      key: fn => shareOf(fn.self, BEFORE),
      cell: fn => make('td', '', percent(shareOf(fn.self, BEFORE))), isMinor: true,
    },
    {
      id: 'self', title: isSampled ? 'Samples' : 'Counts',
      help: `The sum of its ${isSampled ? 'lines' : 'counters'}, over all its copies`,
      key: fn => Number(fn.self[NOW]), cell: fn => make('td', '', exact(fn.self[NOW])),
      isMinor: true,
    },
    isSampled && !hasBaseline && {
      id: 'total', ...TOTAL, key: fn => shareOf(fn.total),
      cell: fn => make('td', '', percent(shareOf(fn.total))), isMinor: true,
    },
    !isSampled && !hasBaseline && {
      id: 'largest', title: 'Largest', help: 'Its largest counter',
      key: fn => Number(fn.max), cell: fn => make('td', '', exact(fn.max)), isMinor: true,
    },
    profile.hasEntries && !hasBaseline && {
      id: 'entries', ...ENTRY,
      key: fn => Number(fn.entry), cell: fn => make('td', '', entriesOf(fn)), isMinor: true,
    },
  ];
  return /** @type {Column<Fn>[]} */ (columns.filter(Boolean));
}
