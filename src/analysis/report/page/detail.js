// The selected function: its source or its counts, what it calls, and what calls it.

/** @typedef {{name: string, element: HTMLElement}} Section */

const MAX_PLACES = 2000;
const LONGEST_TITLE = 80;
const PLACE_NOUN = !isSampled ? 'Counter' : profile.hasProbes ? 'Probe' : 'Line offset';

/**
 * @param {Place} place
 * @returns {string}
 */
function placeName([number, discriminator]) {
  // Line offsets have 16 bits, and those of lines before the function's first wrap around.
  const isNegative = isSampled && !profile.hasProbes && number >> 15 === 1;
  const name = isNegative ? `−${0x10000 - number}` : String(number);
  return discriminator ? `${name}.${discriminator}` : name;
}

/**
 * @param {Fn} caller
 * @param {Call} call
 * @returns {string}
 */
function callSiteName(caller, call) {
  if (call[2]) return `line ${call[2]}`;
  if (isOnNoLine(caller, call)) return 'no line';
  return `${!isSampled ? 'site' : profile.hasProbes ? 'probe' : 'offset'} ${placeName(call)}`;
}

/**
 * @template T
 * @param {string} title
 * @param {HTMLElement[]} headings
 * @param {T[]} items Only the first are shown if there are very many.
 * @param {(item: T) => HTMLElement[]} cellsOf
 * @returns {HTMLElement}
 */
function makeListing(title, headings, items, cellsOf) {
  const rows = items.slice(0, MAX_PLACES).map(item => make('tr', '', ...cellsOf(item)));
  const cut = items.length > rows.length ? `, the ${exact(rows.length)} largest shown` : '';
  return make('div', '', make('h3', '', title + cut),
    make('table', '', make('tr', '', ...headings), ...rows));
}

/**
 * @param {Fn} fn
 * @param {Version} version
 * @returns {Section[]}
 */
function countsSection(fn, version) {
  const places = version.places.filter(place => !isCall(place));
  if (!places.length) return [];
  const side = comparesPlaces && (version.only || fn.only) === 'gone' ? BEFORE : NOW;
  /** @param {Place} place */
  const sizeOf = place => Number(countsAt(place)[side]);
  if (places.length > MAX_PLACES) places.sort((a, b) => sizeOf(b) - sizeOf(a));
  const largest = places.reduce((most, place) => Math.max(most, sizeOf(place)), 1);
  const only = {new: ', only in this profile', gone: ', only in the baseline', both: ''};
  const which = fn.bodies.length > 1 ? ` of version ${version.hash}${only[version.only || 'both']}`
    : '';
  const reached = `${exact(places.filter(sizeOf).length)} of ${exact(places.length)} reached`;
  const headings = [make('th', '', PLACE_NOUN), make('th', 'wide'),
    ...countHeadings(isSampled ? 'Samples' : 'Count')];
  const element = makeListing(`${PLACE_NOUN}s${which}: ${reached}`, headings, places, place => [
    make('td', 'soft', placeName(place)), make('td', 'wide', makeMeter(sizeOf(place) / largest)),
    ...countCells(countsAt(place)),
  ]);
  return [{name: `${PLACE_NOUN}s`, element}];
}

/**
 * @param {string} name
 * @param {{caller: Fn, call: Call, other: () => HTMLElement}[]} calls `other` makes the function at
 *     the other end.
 * @returns {Section[]}
 */
function callsSection(name, calls) {
  if (!calls.length) return [];
  calls.sort((a, b) => byFallingWeight(a.call, b.call));
  const hasBelow = calls.some(({call}) => Number(call[6]));
  const headings = [make('th', '', 'At'), make('th', 'wide', 'Function'),
    ...countHeadings(isSampled ? 'Call samples' : 'Calls')];
  if (hasBelow) headings.push(withHelp(make('th', 'minor', BELOW.title), BELOW.help));
  const element = makeListing(name, headings, calls, ({caller, call, other}) => {
    const cells = [make('td', 'soft', callSiteName(caller, call)),
      make('td', call[8] ? 'wide inlined' : 'wide', other()), ...countCells(countsAt(call))];
    if (hasBelow) cells.push(make('td', 'minor', Number(call[6]) ? exact(call[6]) : ''));
    return cells;
  });
  return [{name: `${name} (${exact(calls.length)})`, element}];
}

/**
 * @param {Fn} fn
 * @returns {Call[]}
 */
function callsIn(fn) {
  return fn.bodies.flatMap(body => body.places.filter(isCall));
}

/** @type {Map<string, {caller: Fn, call: Call}[]> | undefined} By the index of the callee. */
let knownCallers;

/**
 * @param {Fn} fn
 * @returns {{caller: Fn, call: Call}[]}
 */
function callersOf(fn) {
  knownCallers = knownCallers || groupBy(
    profile.functions.flatMap(caller => callsIn(caller).map(call => ({caller, call}))),
    ({call}) => typeof call[5] === 'number' ? String(call[5]) : '');
  return knownCallers.get(String(profile.functions.indexOf(fn))) || [];
}

/** @returns {string} */
function whyNoCallers() {
  const where = profile.foldedFunctions ? 'functions on this page have' : 'profile has';
  const merged = profile.hasProbes
    ? ' Calls that the compiler merged into one have no probe, and are never seen.' : '';
  return `The ${where} no call of it: no sample saw one, or it came from another binary.${merged}`;
}

/**
 * An instrumented profile records only the calls that go through pointers.
 * @param {Fn} fn
 * @param {Select} select
 * @returns {Section[]}
 */
function sectionsOf(fn, select) {
  const calls = callsSection(isSampled ? 'Calls' : 'Indirect calls',
    callsIn(fn).map(call => ({caller: fn, call, other: () => makeTarget(call, select)})));
  const callers = callsSection(isSampled ? 'Callers' : 'Indirect callers',
    callersOf(fn).map(site => ({...site, other: () => makeLink(site.caller, select)})));
  if (callers.length && profile.foldedFunctions)
    callers[0].element.append(make('p', 'note', 'Callers that were folded away are not listed.'));
  if (!callers.length && isSampled && fn.bodies.length)
    callers.push({name: 'Callers (0)', element: make('p', 'note', whyNoCallers())});
  const counts = fn.bodies.flatMap(version => countsSection(fn, version));
  if (!fn.source) return [...counts, ...calls, ...callers];
  const source = {name: 'Source', element: make('div', 'listing', sourceTable(fn, select))};
  return [source, ...calls, ...callers, ...counts];
}

/**
 * @param {Fn} fn
 * @returns {string}
 */
function sourceRemark(fn) {
  if (fn.source) return fn.edited ? 'The file is newer than the binary: lines may be off.' : '';
  if (!fn.bodies.length || (!isSampled && profile.kind !== 'front-end')) return '';
  const hasLines = fn.mapped || fn.bodies.some(body => body.places.some(place => place[2]));
  if (hasLines && fn.file) return 'The source was not found. Say where it is with --source-dir.';
  if (profile.hasMapping) return 'The binary has no function of this name and hash.';
  if (!isSampled) return 'To see the source, give --binary a build with -fcoverage-mapping.';
  return profile.binary ? 'The binary does not say where this version of the function is.'
    : 'To see the source, make the report with --binary.';
}

/**
 * @param {Fn} fn
 * @returns {HTMLElement}
 */
function makeFigures(fn) {
  const figures = make('dl', 'figures',
    makeFigure(`Own ${unit}`, exact(fn.self[NOW]), percent(shareOf(fn.self))));
  if (hasBaseline)
    figures.append(
      makeFigure(isMixed ? `Baseline's ${units[BEFORE]}` : 'Baseline', exact(fn.self[BEFORE]),
        percent(shareOf(fn.self, BEFORE))),
      makeFigure('Change', makeChange(fn.self, fn.only), 'points'));
  if (isSampled)
    figures.append(withHelp(makeFigure(TOTAL.title, percent(shareOf(fn.total))), TOTAL.help));
  if (profile.hasEntries)
    figures.append(withHelp(makeFigure(ENTRY.title, entriesOf(fn)), ENTRY.help));
  const isHot = Number(fn.max) > 0 && Number(fn.max) >= Number(profile.hot);
  const largest = isSampled ? 'Largest in one copy' : 'Largest count';
  if (!hasBaseline) figures.append(makeFigure(largest, exact(fn.max), isHot ? 'hot' : ''));
  return figures;
}

/** @param {HTMLElement} section It is shown from its hottest line, if it has one. */
function scrollToSection(section) {
  const pane = byId('detail-pane');
  const hottest = section.querySelector('.hottest');
  const top = (hottest || section).getBoundingClientRect().top - pane.getBoundingClientRect().top;
  pane.scrollTop += top - (hottest ? pane.clientHeight / 2 : 0);
}

/**
 * @param {string} title
 * @param {() => void} action
 * @returns {HTMLElement}
 */
function makeShortcut(title, action) {
  const button = makeButton(title, action);
  button.className = 'link';
  return button;
}

class Detail {
  /**
   * @param {Select} select
   * @param {(changes: View) => void} onChange
   */
  constructor(select, onChange) {
    this.select = select;
    this.pane = byId('detail-pane');
    this.wholeName = make('div', '');
    this.unfold = makeShortcut('Whole name',
      () => onChange({name: this.wholeName.hidden ? 'whole' : ''}));
  }

  /** @param {Fn} fn */
  show(fn) {
    const sections = sectionsOf(fn, this.select);
    const isLong = fn.label.length > LONGEST_TITLE;
    const title = isLong ? `${names.scopes(fn).join('::')} ${names.hint(fn)}`.trim() : fn.label;
    const firsts = [...groupBy(sections, ({name}) => name).values()].map(([first]) => first);
    const shortcuts = make('nav', '', ...firsts.map(({name, element}) =>
      makeShortcut(name, () => scrollToSection(element))));
    if (fn.name) shortcuts.append(this.unfold);
    byId('detail-header').replaceChildren(withHelp(make('h2', '', title), fn.label),
      make('p', 'origin', fn.line ? `${fn.file}:${fn.line}` : fn.file || ''), makeFigures(fn),
      shortcuts);
    this.wholeName.replaceChildren(
      ...fn.name ? [make('p', 'whole', fn.label), make('p', 'whole soft', fn.name)] : []);
    const remark = sourceRemark(fn);
    this.pane.replaceChildren(this.wholeName, remark && make('p', 'note', remark),
      ...sections.map(({element}) => element));
    this.pane.scrollTo(0, 0);
    if (fn.source && !remark && this.wholeName.hidden) scrollToSection(sections[0].element);
  }

  /** @param {boolean} isShown */
  showWholeName(isShown) {
    if (isShown && this.wholeName.hidden) this.pane.scrollTo(0, 0);
    this.wholeName.hidden = !isShown;
    this.unfold.setAttribute('aria-expanded', String(isShown));
  }
}
