// What the page says of the whole profile, which no view changes.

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
    describeKind() + (hasBaseline ? `, compared with ${profile.baseline}` : '') +
    (isMixed ? ` (${profile.baselineKind})` : '');
  byId('version').textContent = `pgokit ${profile.version}`;
  byId('graph-title').textContent = isSampled ? 'Flame graph' : 'Tree map';
  const summary = byId('summary');
  summary.append(
    makeFigure(`Total ${unit}`, exact(profile.total[NOW]),
      comparesPlaces ? `was ${exact(profile.total[BEFORE])}` : ''),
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

function showCautions() {
  const cautions = [];
  if (isMixed)
    cautions.push('Samples and counters weigh code differently, so even one run gives two sets ' +
      'of shares. Only whole functions are compared.');
  if (isMixed && (isSampled ? profile.baselineKind : profile.kind) !== 'front-end')
    cautions.push('IR instrumentation inlines small functions first, and counts them in their ' +
      'callers.');
  const described = Number(profile.describedMillionths) / 1e6;
  if (described < 0.5)
    cautions.push(`The functions of ${profile.binary} have only ${percent(described)} of the ` +
      `${unit}. If no other binary was profiled with it, it is the wrong one.`);
  if (cautions.length) byId('cautions').append(make('p', '', cautions.join(' ')));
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
  if (hasBaseline) byId('legend').append('smaller own share', make('i', 'ramp change'), 'larger');
  else if (isSampled)
    byId('legend').append(make('em', '', 'inlined\u2003'), 'few own samples',
      make('i', 'ramp own'), 'many');
}
