// The top and the bottom of the page.

/**
 * @param {string} text
 * @param {string[]} paths
 * @returns {HTMLElement[]} Nothing if there are no paths.
 */
function makeCaution(text, paths) {
  if (!paths.length) return [];
  const first = visible(paths[0]) + (paths.length > 1 ? ` and ${paths.length - 1} more` : '');
  if (paths.length === 1) return [make('p', 'caution', `${text}: ${first}`)];
  return [make('details', 'caution', make('summary', '', `${text}: ${first}`),
    make('p', '', paths.map(visible).join('\n')))];
}

/** @param {Index} index */
function showHeading(index) {
  const {files, unmapped, runs, foreignCount, gate} = index;
  byId('title').textContent = index.project ? `Coverage of ${visible(index.project)}` : 'Coverage';
  const facts = [counted(files.length, 'file')];
  facts.push(runs.length === 1 ? visible(runs[0]) : counted(runs.length, 'run'));
  if (foreignCount) facts.push(`${exact(foreignCount)} of the system or toolchain left out`);
  byId('subtitle').textContent = facts.join(' · ');
  byId('version').textContent = `pgokit ${index.version}`;

  /** @param {{path: string}[]} list */
  const paths = list => list.map(({path}) => path);
  if (gate) {
    const verdict = gate.hasFailed ? make('b', 'lacking', '✗ The gate failed. ') :
      make('b', '', 'The gate passed. ');
    byId('cautions').append(make('p', gate.hasFailed ? 'caution failed' : 'caution passed',
      verdict, gate.reasons));
  }
  byId('cautions').append(
    ...makeCaution('Changed code that is in no program, so nothing tests it',
      paths(unmapped.filter(({hasCode}) => hasCode))),
    ...makeCaution('Changed outside of functions, and in no program',
      paths(unmapped.filter(({hasCode}) => !hasCode))),
    ...makeCaution('Changed, but not judged', index.unjudged),
    ...makeCaution('Covered in the baseline, but in no program now', index.dropped),
    ...makeCaution('Some counts are in doubt', paths(files.filter(({doubtful}) => doubtful))),
    ...makeCaution('The source could not be read', paths(files.filter(file => !file.hasSource))));
  byId('legend').append(make('span', 'uncovered', 'never ran'),
    make('span', 'partly', 'a ', make('mark', '', 'condition'), ' lacks a branch or MC/DC'));
}

/**
 * @param {Folders} folders
 * @param {number[]} units
 */
function showSummary({root, onlyChange}, units) {
  const figures = makeTotals(root, units);
  units.forEach((unit, i) => {
    const [covered, all] = root.totals[unit];
    if (all) figures[i].append(make('dd', '', makeMeter(covered / all)));
  });
  if (onlyChange && !root.totals[0][1])
    figures.push(make('div', 'soft', 'None of these lines could be covered.'));
  byId('summary').replaceChildren(...figures);
}

/**
 * @param {CoveredFile} file
 * @returns {string} Empty if all is well.
 */
function faultOf({block}) {
  if (!block.hasSource)
    return 'The source could not be read, so only the lines with code are listed. If it has ' +
      'moved, give --remap-path OLD=NEW.';
  if (block.isOutdated)
    return 'The source is not the text that was compiled, so the counts may stand at the ' +
      'wrong lines. Build and run again.';
  const doubtful = block.functions.filter(([, , , , doubts]) => doubts).map(([, line]) => line);
  if (!doubtful.length) return '';
  const lines = doubtful.slice(0, 12).join(', ') + (doubtful.length > 12 ? ', …' : '');
  return `Counts are in doubt in the functions at line ${lines}. Select one to see why.`;
}
