// The selected function: its source or its counts, what it calls, and what calls it.

/** @typedef {(fn: Fn) => void} Select */

const MOST_PLACES = 2000;
const PLACE_NOUN = !isSampled ? 'Counter' : profile.hasProbes ? 'Probe' : 'Line offset';

/**
 * @param {Place} place
 * @returns {Count[]}
 */
function countsAt(place) {
  return [place[3], place[4]];
}

/**
 * @param {Place} place
 * @returns {string}
 */
function placeName([number, discriminator]) {
  return discriminator ? `${number}.${discriminator}` : String(number);
}

/**
 * @param {Count[]} counts
 * @returns {HTMLElement[]}
 */
function countCells(counts) {
  const now = make('td', '', exact(counts[NOW]));
  return hasBaseline ? [make('td', 'soft', exact(counts[BEFORE])), paint(now, changeFill(counts))]
    : [now];
}

/**
 * @param {string} title
 * @param {string[]} headings Of a narrow column and a wide one, which the counts follow.
 * @param {[string, Node | string, Count[]][]} rows
 * @returns {HTMLElement[]}
 */
function makeSection(title, [narrow, wide], rows) {
  if (!rows.length) return [];
  const counts = hasBaseline ? ['Baseline', 'Now'] : [isSampled ? 'Samples' : 'Count'];
  const table = make('table', '', make('tr', '', make('th', '', narrow), make('th', 'wide', wide),
    ...counts.map(text => make('th', '', text))));
  for (const [first, second, pair] of rows) {
    const cells = [make('td', 'soft', first), make('td', 'wide', second), ...countCells(pair)];
    table.append(make('tr', '', ...cells));
  }
  return [make('h3', '', title), table];
}

/**
 * @param {Place[]} places
 * @returns {number}
 */
function largestCount(places) {
  return places.reduce((most, place) => Math.max(most, Number(place[3])), 0);
}

/**
 * @param {Place[]} places
 * @param {string} title
 * @param {number} side
 * @returns {HTMLElement[]}
 */
function countsSection(places, title, side) {
  const largest = largestCount(places) || 1;
  const reached = places.filter(place => Number(countsAt(place)[side])).length;
  const isCut = places.length > MOST_PLACES;
  const shown = isCut
    ? [...places].sort((a, b) => Number(b[3]) - Number(a[3])).slice(0, MOST_PLACES) : places;
  const cut = isCut ? `, the ${exact(MOST_PLACES)} largest shown` : '';
  return makeSection(`${title}: ${exact(reached)} of ${exact(places.length)} reached${cut}`,
    [PLACE_NOUN, ''], shown.map(place => [
      placeName(place), makeMeter(Number(place[3]) / largest), countsAt(place),
    ]));
}

/**
 * @param {Fn} fn
 * @param {Select} select
 * @returns {HTMLElement}
 */
function makeLink(fn, select) {
  const link = makeButton(fn.label, () => {
    select(fn);
    byId('detail-pane').focus({preventScroll: true});
  });
  link.title = fn.label;
  return link;
}

/**
 * @param {Place[]} calls
 * @param {Select} select
 * @returns {HTMLElement[]}
 */
function callsSection(calls, select) {
  const hasLines = calls.every(call => call[2]);
  const where = hasLines ? 'Line' : isSampled ? PLACE_NOUN : 'Site';
  return makeSection('Call targets', [where, 'Function'], calls.map(call => {
    const target = call[5];
    return [
      hasLines ? String(call[2]) : placeName(call),
      typeof target === 'number' ? makeLink(profile.functions[target], select)
        : target || make('span', 'soft', 'outside the profile'),
      countsAt(call),
    ];
  }));
}

/**
 * @param {Fn} fn
 * @param {Select} select
 * @returns {HTMLElement[]}
 */
function callersSection(fn, select) {
  /** @type {Map<Fn, number[]>} */
  const callers = new Map();
  for (const [parent, callee, now, before] of profile.nodes) {
    if (!parent || profile.functions[callee] !== fn) continue;
    const caller = profile.functions[profile.nodes[parent - 1][1]];
    const sums = callers.get(caller) || [0, 0];
    callers.set(caller, [sums[NOW] + Number(now), sums[BEFORE] + Number(before)]);
  }
  const ranked = [...callers].sort((a, b) => b[1][NOW] - a[1][NOW]);
  return makeSection('Callers in the flame graph', ['Share', 'Function'],
    ranked.map(([caller, sums]) => [percent(shareOf(sums)), makeLink(caller, select), sums]));
}

/**
 * The blocks of one line run in turn, so the line has the largest of their counts, not the sum.
 * @param {Place[]} places
 * @returns {Map<number, Count[]>}
 */
function countsByLine(places) {
  const lines = new Map();
  for (const place of places) {
    const known = lines.get(place[2]) || [0, 0];
    lines.set(place[2], countsAt(place).map((count, side) =>
      Number(count) > Number(known[side]) ? count : known[side]));
  }
  return lines;
}

/**
 * @param {[number, string][]} source
 * @param {Place[]} places
 * @returns {HTMLElement}
 */
function makeSource(source, places) {
  const lines = countsByLine(places);
  const largest = largestCount(places.filter(place => place[2]));
  const blanks = () => countCells([0, 0]).map(() => make('td', ''));
  const table = make('table', 'source');
  source.forEach(([number, text], i) => {
    if (i && source[i - 1][0] !== number - 1)
      table.append(make('tr', 'gap', ...blanks(), make('td', 'soft', '⋯'), make('td', '')));
    const counts = lines.get(number);
    const cells = counts ? countCells(counts) : blanks();
    const now = counts ? Number(counts[NOW]) : 0;
    if (now && !hasBaseline) paint(cells[0], ['heat', now / largest]);
    table.append(make('tr', now && now === largest ? 'hottest' : '', ...cells,
      make('td', 'soft', String(number)), make('td', 'wide', text)));
  });
  return table;
}

/**
 * @param {Fn} fn
 * @returns {string}
 */
function sourceRemark(fn) {
  if (fn.source) return fn.edited ? 'The file is newer than the binary: lines may be off.' : '';
  if (!isSampled) return '';
  if (!profile.hasBinary) return 'To see the source, make the report with --binary.';
  return fn.file ? 'The source was not found. Say where it is with --source-dir.'
    : 'The binary does not say where this function is.';
}

/**
 * @param {Fn} fn
 * @param {Version} version
 * @param {Select} select
 * @returns {HTMLElement[]}
 */
function versionSections(fn, version, select) {
  const counts = version.places.filter(place => place.length === 5);
  const calls = callsSection(version.places.filter(place => place.length > 5), select);
  const side = version.only === 'new' ? ', only in this profile' : ', only in the baseline';
  const which = ` of version ${version.hash}${version.only ? side : ''}`;
  const table = countsSection(counts, `${PLACE_NOUN}s${fn.bodies.length > 1 ? which : ''}`,
    version.only === 'gone' ? BEFORE : NOW);
  return fn.source ? [makeSource(fn.source, counts), ...calls, ...table] : [...table, ...calls];
}

/**
 * @param {Fn} fn
 * @returns {HTMLElement}
 */
function detailHeader(fn) {
  const figures = make('dl', 'figures',
    makeFigure(`Own ${unit}`, exact(fn.self[NOW]), percent(shareOf(fn.self))));
  if (hasBaseline)
    figures.append(
      makeFigure('Baseline', exact(fn.self[BEFORE]), percent(shareOf(fn.self, BEFORE))),
      makeFigure('Change', makeChange(fn.self, fn.only), 'points'));
  if (isSampled) figures.append(makeFigure('With callees', percent(shareOf(fn.total))));
  if (profile.hasEntries) figures.append(makeFigure('Entries', exact(fn.entry)));
  const isHot = Number(fn.max) > 0 && Number(fn.max) >= Number(profile.hot);
  const largest = isSampled ? 'Largest in one copy' : 'Largest count';
  figures.append(makeFigure(largest, exact(fn.max), isHot ? 'hot' : ''));
  const file = fn.line ? `${fn.file}:${fn.line}` : fn.file;
  const origin = make('p', 'origin', [file, fn.name].filter(Boolean).join(' · '));
  return make('header', '', make('h2', '', fn.label), origin, figures);
}

/**
 * @param {Fn} fn
 * @param {Select} select
 */
function showDetail(fn, select) {
  const pane = make('div', 'pane', ...fn.bodies.flatMap(body => versionSections(fn, body, select)),
    ...callersSection(fn, select));
  const remark = sourceRemark(fn);
  if (remark) pane.prepend(make('p', 'note', remark));
  pane.id = 'detail-pane';
  pane.tabIndex = 0;
  byId('detail').replaceChildren(detailHeader(fn), pane);
  const hottest = /** @type {HTMLElement | null} */ (pane.querySelector('.hottest'));
  if (hottest && !remark) pane.scrollTop = hottest.offsetTop - pane.clientHeight / 2;
}
