// The trees that the graph draws: stacks for samples, and scopes or files for counters.

/**
 * @typedef {object} Branch
 * @property {string} label
 * @property {number[]} counts In this profile, and in the baseline.
 * @property {Branch[]} children
 * @property {Fn} [fn]
 * @property {Count[]} [exactCounts]
 * @property {boolean} [isInlined]
 * @property {boolean} [isFolded] It stands for what the page does not hold.
 * @property {boolean} [isRest] It gathers siblings that are too small to draw,
 * @property {number} [skipped] which follow this many larger ones.
 */

/**
 * @param {string} label
 * @param {Branch[]} children
 * @returns {Branch}
 */
function gather(label, children) {
  const counts = [NOW, BEFORE].map(side => children.reduce((sum, c) => sum + c.counts[side], 0));
  return {label, counts, children};
}

/**
 * @param {Fn} fn
 * @param {Count[]} exactCounts
 * @returns {Branch}
 */
function functionBranch(fn, exactCounts) {
  return {label: '', fn, exactCounts, counts: exactCounts.map(Number), children: []};
}

/**
 * @param {number} side
 * @returns {Branch}
 */
function wholeBranch(side) {
  const exactCounts = profile.total;
  return {label: `All ${units[side]}`, exactCounts, counts: exactCounts.map(Number), children: []};
}

/**
 * Gives what neither `branch` itself nor its children account for a child of its own.
 * @param {Branch} branch
 * @param {Count[]} own
 */
function addFolded(branch, own) {
  const drawn = gather('', branch.children).counts;
  const counts = branch.counts.map((count, side) => count - Number(own[side]) - drawn[side]);
  if (counts.some((count, side) => count > branch.counts[side] * 1e-12))
    branch.children.push({label: 'folded away', counts, children: [], isFolded: true});
}

/**
 * @param {number} side
 * @returns {Branch}
 */
function stackTree(side) {
  const branches = [wholeBranch(side)];
  for (const [parent, fn, now, before, , , inlined] of profile.nodes) {
    const branch = functionBranch(profile.functions[fn], [now, before]);
    branch.isInlined = inlined === 1;
    branches[parent].children.push(branch);
    branches.push(branch);
  }
  addFolded(branches[0], [0, 0]);
  profile.nodes.forEach((node, i) => addFolded(branches[i + 1], [node[4], node[5]]));
  return branches[0];
}

/**
 * C has no scopes, so the words that start a name serve.
 * @param {Fn} fn
 * @returns {string[]}
 */
function scopePath(fn) {
  const scopes = names.scopes(fn);
  if (scopes.length > 1) return scopes.slice(0, -1).map(scope => `${scope}::`);
  return (scopes[0].match(/_*[^_]+_/g) || []).slice(0, 2);
}

/**
 * @param {Fn} fn
 * @returns {string[]}
 */
function filePath(fn) {
  return (fn.file || 'file not known').match(/\/*[^/]+\/?/g) || [];
}

/**
 * A group of one member is that member, so that no level of the map is wasted.
 * @param {{fn: Fn, path: string[]}[]} members
 * @param {number} depth
 * @returns {Branch[]}
 */
function groupByPath(members, depth) {
  /** @type {Map<string, typeof members>} */
  const groups = new Map();
  const branches = [];
  for (const member of members) {
    const key = member.path[depth];
    const group = groups.get(key);
    if (key === undefined) branches.push(functionBranch(member.fn, member.fn.self));
    else if (group) group.push(member);
    else groups.set(key, [member]);
  }
  for (const [key, group] of groups) {
    const inner = groupByPath(group, depth + 1);
    if (inner.length > 1) branches.push(gather(key, inner));
    else branches.push({...inner[0], label: key + inner[0].label});
  }
  return branches;
}

/**
 * @param {(fn: Fn) => string[]} pathOf
 * @param {number} side
 * @returns {Branch}
 */
function groupTree(pathOf, side) {
  const ran = profile.functions.filter(fn => fn.self.some(Number));
  const whole = wholeBranch(side);
  whole.children = groupByPath(ran.map(fn => ({fn, path: pathOf(fn)})), 0);
  if (whole.children.length === 1 && !whole.children[0].fn)
    whole.children = whole.children[0].children;
  addFolded(whole, [0, 0]);
  return whole;
}

/**
 * @param {Set<Fn>} functions
 * @param {Branch} branch Of a tree map.
 * @returns {number[]} Their part of its counts.
 */
function countsOf(functions, branch) {
  if (branch.fn) return functions.has(branch.fn) ? branch.counts : [0, 0];
  const parts = branch.children.map(child => countsOf(functions, child));
  return [NOW, BEFORE].map(side => parts.reduce((sum, counts) => sum + counts[side], 0));
}

/**
 * @param {Branch} branch
 * @param {number} side
 * @returns {Branch[]} The children that have counts, largest first.
 */
function rankedChildren(branch, side) {
  const children = branch.children.filter(child => child.counts[side] > 0);
  return children.sort((a, b) => b.counts[side] - a.counts[side]);
}

/**
 * @param {Branch[]} ranked
 * @param {number} skipped
 * @returns {Branch}
 */
function restOf(ranked, skipped) {
  const rest = ranked.slice(skipped);
  return {...gather(`${exact(rest.length)} more`, rest), isRest: true, skipped};
}

/**
 * The ranked children, with those below `least` gathered into one. The first `kept` stay apart
 * whatever their size, so that zooming into the rest always gets further.
 * @param {Branch} branch
 * @param {number} side
 * @param {number} least
 * @param {number} kept
 * @returns {Branch[]}
 */
function visibleChildren(branch, side, least, kept) {
  const children = rankedChildren(branch, side);
  const cut = children.findIndex((child, i) => i >= kept && child.counts[side] < least);
  if (cut < 0 || cut === children.length - 1) return children;
  return [...children.slice(0, cut), restOf(children, cut)];
}
