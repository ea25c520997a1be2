// The columns of the tree and of a folder's table, and the figures above them.

/**
 * Rounded down, as in every other format.
 * @param {Ratio} ratio
 * @returns {string}
 */
function percentCovered([covered, all]) {
  return all ? `${(Math.floor(covered * 1000 / all) / 10).toFixed(1)}%` : '–';
}

/**
 * @param {Ratio} ratio
 * @returns {string}
 */
function outOf([covered, all]) {
  return `${exact(covered)} of ${exact(all)}`;
}

/**
 * @param {Entry} entry
 * @param {number[]} units
 * @returns {HTMLElement[]}
 */
function makeTotals(entry, units) {
  const figures = units.map(unit => {
    const ratio = entry.totals[unit];
    const figure = makeFigure(UNITS[unit].title, percentCovered(ratio), outOf(ratio));
    return withHelp(figure, UNITS[unit].help);
  });
  if (entry.lost) figures.push(makeFigure('No longer covered', counted(entry.lost, 'line')));
  return figures;
}

/**
 * @param {number} unit
 * @returns {Column<Entry>}
 */
function ratioColumn(unit) {
  return {
    ...UNITS[unit],
    isMinor: unit > 0,
    // Where there is nothing to cover, nothing is missing.
    key: ({totals: {[unit]: [covered, all]}}) => all ? covered / all : 2,
    cell: ({totals: {[unit]: ratio}, found}) => {
      if (found) return make('td', found[3] ? 'soft' : 'lacking', found[3] ? 'called' : '✗ never');
      const meter = makeMeter(ratio[0] / ratio[1] || 0);
      meter.classList.toggle('void', !ratio[1]);
      return withHelp(make('td', ratio[1] ? '' : 'soft', percentCovered(ratio), meter),
        outOf(ratio));
    },
  };
}

/**
 * @param {string} id
 * @param {string} title
 * @param {string} help
 * @param {(entry: Entry) => number} key
 * @returns {Column<Entry>}
 */
function countColumn(id, title, help, key) {
  return {id, title, help, key, cell: entry => make('td', '', key(entry) ? exact(key(entry)) : '')};
}

/**
 * @param {Entry} entry
 * @returns {number}
 */
function missedLines({totals: [[covered, all]]}) {
  return all - covered;
}

/**
 * @param {(entry: Entry) => HTMLElement} cell Of the name.
 * @param {number[]} units
 * @param {boolean} hasBaseline
 * @returns {Column<Entry>[]}
 */
function entryColumns(cell, units, hasBaseline) {
  return [
    {id: 'name', title: 'Name', help: '', key: ({path, found}) => found ? found[0] : path, cell},
    ...hasBaseline ? [countColumn('lost', 'Lost', 'Lines that only the baseline covers',
      ({lost}) => lost)] : [],
    countColumn('missed', 'Missed', 'Lines with code that did not run', missedLines),
    ...units.map(ratioColumn),
  ];
}

/**
 * @param {string} name
 * @param {string} place
 * @param {string} help
 * @returns {HTMLElement}
 */
function makeNameCell(name, place, help) {
  return withHelp(make('td', '', visible(name), make('span', 'place', visible(place))), help);
}

/**
 * @param {Entry} file
 * @param {Entry} folder
 * @returns {HTMLElement} Its name, and where it is in that folder.
 */
function makeFileCell(file, folder) {
  // Only the root can have a single folder in it.
  const [first, second] = folder.children || [];
  const shared = first.children && !second ? first.path : folder.path;
  const end = file.path.lastIndexOf('/') + 1;
  return makeNameCell(file.name, file.path.slice(shared.length, end), file.path);
}
