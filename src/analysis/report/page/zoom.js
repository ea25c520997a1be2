// A *trail* is the branches from the whole down to the one that fills the graph. The address holds
// it as a *zoom*: a short key for each step, which does not depend on the size of the window.

/**
 * A hash (FNV-1a) of its name, since the names of a deep stack would make a huge address.
 * @param {Branch} branch
 * @returns {string}
 */
function keyOf(branch) {
  if (branch.isRest) return `-${branch.skipped}`;
  const name = branch.fn ? idOf(branch.fn) : branch.label;
  let hash = 0x811c9dc5;
  for (let i = 0; i < name.length; i++) hash = Math.imul(hash ^ name.charCodeAt(i), 0x01000193);
  return (hash >>> 0).toString(36);
}

/**
 * @param {Branch[]} trail
 * @returns {string}
 */
function zoomOf(trail) {
  return trail.slice(1).map(keyOf).join('.');
}

/**
 * @param {Branch} whole
 * @param {number} side
 * @param {string} zoom
 * @returns {Branch[]} As far as the tree has its steps.
 */
function trailOf(whole, side, zoom) {
  const trail = [whole];
  for (const key of zoom ? zoom.split('.') : []) {
    const ranked = rankedChildren(trail[trail.length - 1], side);
    const step = /^-\d+$/.test(key) ? restOf(ranked, Number(key.slice(1)))
      : ranked.find(child => keyOf(child) === key);
    if (!step || !step.counts[side]) break;
    trail.push(step);
  }
  return trail;
}

/**
 * @param {Branch} top
 * @param {number} side
 * @returns {Branch[]} It and all below it that have counts, each after its parent.
 */
function branchesFrom(top, side) {
  const branches = [top];
  for (const {children} of branches)
    for (const child of children) if (child.counts[side] > 0) branches.push(child);
  return branches;
}

/**
 * @param {Branch} top
 * @param {number} side
 * @param {(branch: Branch) => boolean} isWanted
 * @returns {(branch: Branch) => number} How many wanted branches are that one or below it.
 */
function countWanted(top, side, isWanted) {
  /** @type {Map<Branch, number>} */
  const counts = new Map();
  /** @param {Branch} branch */
  const below = branch => branch.children.reduce((sum, child) => sum + (counts.get(child) || 0), 0);
  for (const branch of branchesFrom(top, side).reverse())
    counts.set(branch, Number(isWanted(branch)) + below(branch));
  return branch => counts.get(branch) || below(branch);
}

/**
 * Zooms out until the graph holds all frames of the functions, or just one of them; and then in, if
 * each is too small to draw, towards the largest.
 * @param {Branch[]} start
 * @param {number} side
 * @param {Rect} area
 * @param {Set<Fn>} functions
 * @param {boolean} wantsAll
 * @returns {Branch[]}
 */
function trailToShow(start, side, area, functions, wantsAll) {
  /** @param {Branch} branch */
  const isWanted = branch => branch.fn !== undefined && functions.has(branch.fn);
  const trail = [...start];
  const top = () => trail[trail.length - 1];
  const held = countWanted(trail[0], side, isWanted);
  if (!held(trail[0])) return trail;
  while (held(top()) < (wantsAll ? held(trail[0]) : 1)) trail.pop();

  const largest = branchesFrom(top(), side).filter(isWanted)
    .reduce((a, b) => b.counts[side] > a.counts[side] ? b : a);
  const holdsLargest = countWanted(top(), side, branch => branch === largest);
  for (;;) {
    const boxes = layOut(top(), side, area);
    if (boxes.some(box => isWanted(box.branch))) return trail;
    const nearest = boxes.filter(box => holdsLargest(box.branch)).pop();
    if (nearest && nearest.parent) trail.push(...stepsTo(nearest));
    else trail.push(...top().children.filter(holdsLargest));
  }
}
