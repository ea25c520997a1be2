// The summary, the controls, and what ties the graph, the table and the detail together.

/** @returns {string} */
function describeKind() {
  if (isSampled)
    return `Sample profile of ${profile.hasProbes ? 'probes' : 'lines'}` +
      (profile.hasContexts ? ', with calling contexts' : '');
  return `Instrumented profile (${profile.kind})`;
}

/**
 * @param {number} share
 * @returns {string} How many functions it takes to make up that share.
 */
function functionsFor(share) {
  const shares = profile.functions.map(fn => shareOf(fn.self)).sort((a, b) => b - a);
  let sum = 0;
  const last = shares.findIndex(own => (sum += own) >= share - 1e-12);
  return last < 0 ? `over ${exact(shares.length)}` : exact(last + 1);
}

function showSummary() {
  document.title = `${profile.title} – pgokit report`;
  byId('title').textContent = profile.title;
  byId('subtitle').textContent =
    describeKind() + (hasBaseline ? `, compared with ${profile.baseline}` : '');
  byId('version').textContent = `pgokit ${profile.version}`;
  byId('graph-title').textContent = isSampled ? 'Flame graph' : 'Tree map';
  const summary = byId('summary');
  summary.append(
    makeFigure(`Total ${unit}`, exact(profile.total[NOW]),
      hasBaseline ? `was ${exact(profile.total[BEFORE])}` : ''),
    makeFigure('Functions that ran', exact(profile.ranCount),
      `of ${exact(profile.functionCount)}`));
  if (!profile.ranCount) return;
  summary.append(
    makeFigure('Hot functions', exact(profile.hotCount), `largest count ≥ ${exact(profile.hot)}`),
    makeFigure(`Functions with 90% of the ${unit}`, functionsFor(0.9),
      `half are in ${functionsFor(0.5)}`));
  if (hasBaseline)
    summary.append(makeFigure('Overlap with the baseline', percent(profile.overlapMillionths / 1e6),
      'by function'));
}

function showFolded() {
  const parts = [];
  if (profile.foldedFunctions)
    parts.push(`the ${counted(profile.foldedFunctions, 'coldest function')}, with ` +
      `${percent(shareOf(profile.foldedCounts))} of the ${unit}`);
  if (profile.foldedNodes) parts.push(`${counted(profile.foldedNodes, 'thin frame')} of the graph`);
  byId('folded').textContent = parts.length
    ? `Folded away: ${parts.join(', and ')}. Make the report with a larger --top to see more.`
    : 'Nothing was folded away.';
}

function showLegend() {
  if (hasBaseline) byId('legend').append('smaller share', make('i', 'ramp change'), 'larger');
  else if (isSampled)
    byId('legend').append(make('em', '', 'inlined\u2003'), 'few own samples',
      make('i', 'ramp own'), 'many');
}

/**
 * Adds a row of buttons, and presses the first.
 * @param {string} name
 * @param {[string, () => void][]} choices
 */
function addChoice(name, choices) {
  const buttons = choices.map(([title, action], chosen) => makeButton(title, () => {
    buttons.forEach((button, i) => button.setAttribute('aria-pressed', String(i === chosen)));
    action();
  }));
  const group = make('div', '', ...buttons);
  group.setAttribute('role', 'group');
  group.setAttribute('aria-label', name);
  byId('choices').append(group);
  buttons[0].click();
}

/** @param {Graph} graph */
function startGraph(graph) {
  if (isSampled) graph.show([stackTree()]);
  else if (!profile.functions.some(fn => fn.file)) graph.showGroups(true);
  else
    addChoice('Group by', [
      ['By name', () => graph.showGroups(true)],
      ['By file', () => graph.showGroups(false)],
    ]);
  if (hasBaseline)
    addChoice('Sizes', [
      ['Now', () => graph.sizeBy(NOW)],
      ['Baseline', () => graph.sizeBy(BEFORE)],
    ]);
}

/**
 * @param {string} query Words that must all occur, in any case.
 * @param {Graph} graph
 * @param {FunctionTable} table
 */
function search(query, graph, table) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const found = !words.length ? profile.functions : profile.functions.filter(fn => {
    const text = [fn.label, fn.name, fn.file].join(' ').toLowerCase();
    return words.every(word => text.includes(word));
  });
  const share = percent(found.reduce((sum, fn) => sum + shareOf(fn.self), 0));
  byId('matches').textContent =
    `${exact(found.length)} ${words.length ? 'found' : 'listed'}, with ${share} of the ${unit}` +
    (profile.foldedFunctions ? `; ${exact(profile.foldedFunctions)} folded away` : '');
  table.list(found);
  graph.matches = words.length ? new Set(found) : null;
  graph.mark();
}

/** The system chooses, until the button is pressed. */
function startTheme() {
  const system = matchMedia('(prefers-color-scheme: dark)');
  /** @param {boolean} isDark */
  const apply = isDark => {
    document.documentElement.dataset.theme = isDark ? 'dark' : 'light';
    byId('theme').setAttribute('aria-pressed', String(isDark));
  };
  apply(system.matches);
  system.addEventListener('change', () => apply(system.matches));
  byId('theme').addEventListener('click',
    () => apply(document.documentElement.dataset.theme !== 'dark'));
}

function start() {
  /** @type {Select} */
  const select = fn => {
    graph.selected = fn;
    graph.mark();
    table.select(fn);
    showDetail(fn, select);
  };
  const graph = new Graph(select);
  const table = new FunctionTable(select);
  const input = /** @type {HTMLInputElement} */ (byId('search'));
  input.addEventListener('input', () => search(input.value, graph, table));
  input.addEventListener('keydown', event => {
    if ((event.key !== 'Enter' && event.key !== 'ArrowDown') || !table.listed.length) return;
    event.preventDefault();
    select(table.listed[0]);
    byId('table').focus();
  });
  document.addEventListener('keydown', event => {
    if (event.key !== '/' || event.target === input) return;
    event.preventDefault();
    input.focus();
    input.select();
  });
  startTheme();
  showSummary();
  showFolded();
  showLegend();
  startGraph(graph);
  search('', graph, table);
  if (table.listed.length) select(table.listed[0]);
}

start();
