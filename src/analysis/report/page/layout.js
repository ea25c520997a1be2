// Where each branch goes, in pixels. What would be too small to see is left for a zoom.

/** @typedef {{x: number, y: number, width: number, height: number}} Rect */

/**
 * @typedef {object} Box
 * @property {Branch} branch
 * @property {Rect} rect
 * @property {Box | null} parent
 * @property {Box[]} children
 */

const ROW_HEIGHT = 20;
const KEPT_AT_TOP = 20;

/**
 * @param {Branch} branch
 * @param {Rect} rect
 * @param {Box | null} parent
 * @returns {Box}
 */
function addBox(branch, rect, parent) {
  const box = {branch, rect, parent, children: []};
  if (parent) parent.children.push(box);
  return box;
}

/**
 * Callers are above their callees.
 * @param {Branch} top
 * @param {number} side
 * @param {Rect} area
 * @returns {Box[]} Each after its parent.
 */
function layOutFlames(top, side, area) {
  const scale = area.width / top.counts[side];
  const boxes = [addBox(top, {...area, height: ROW_HEIGHT}, null)];
  for (const box of boxes) {
    if (box.branch.isRest && box.parent) continue;
    let x = box.rect.x;
    const kept = box.parent ? 0 : KEPT_AT_TOP;
    for (const child of visibleChildren(box.branch, side, 4 / scale, kept)) {
      const width = child.counts[side] * scale;
      if (width >= 2)
        boxes.push(addBox(child, {x, y: box.rect.y + ROW_HEIGHT, width, height: ROW_HEIGHT}, box));
      x += width;
    }
  }
  return boxes;
}

/**
 * How many of `areas`, from `first`, make the squarest strip along an edge.
 * @param {number[]} areas
 * @param {number} first
 * @param {number} edge
 * @returns {{end: number, thickness: number}}
 */
function bestStrip(areas, first, edge) {
  let [end, sum, best] = [first, 0, Infinity];
  for (let [least, most] = [Infinity, 0]; end < areas.length; sum += areas[end++]) {
    [least, most] = [Math.min(least, areas[end]), Math.max(most, areas[end])];
    const square = ((sum + areas[end]) / edge) ** 2;
    const worst = Math.max(square / least, most / square);
    if (worst > best) break;
    best = worst;
  }
  return {end, thickness: sum / edge};
}

/**
 * Cuts `area` into rectangles that are nearly square, a strip at a time.
 * @param {number[]} areas
 * @param {Rect} area
 * @returns {Rect[]}
 */
function squarify(areas, area) {
  /** @type {Rect[]} */
  const rects = [];
  let {x, y, width, height} = area;
  while (rects.length < areas.length) {
    const isColumn = width >= height;
    const {end, thickness} = bestStrip(areas, rects.length, isColumn ? height : width);
    for (let along = 0; rects.length < end;) {
      const length = areas[rects.length] / thickness;
      rects.push(isColumn ? {x, y: y + along, width: thickness, height: length}
        : {x: x + along, y, width: length, height: thickness});
      along += length;
    }
    if (isColumn) [x, width] = [x + thickness, width - thickness];
    else [y, height] = [y + thickness, height - thickness];
  }
  return rects;
}

/**
 * A group shows its members below its name, if it has room for both.
 * @param {Branch} top
 * @param {number} side
 * @param {Rect} area
 * @returns {Box[]} Each after its parent.
 */
function layOutTiles(top, side, area) {
  const boxes = [addBox(top, area, null)];
  for (const box of boxes) {
    const {x, y, width, height} = box.rect;
    if (box.parent && (box.branch.isRest || width < 60 || height < 50)) continue;
    const inner = box.parent
      ? {x: x + 3, y: y + ROW_HEIGHT, width: width - 6, height: height - ROW_HEIGHT - 3} : area;
    const scale = inner.width * inner.height / box.branch.counts[side];
    const children = visibleChildren(box.branch, side, 150 / scale, box.parent ? 0 : KEPT_AT_TOP);
    squarify(children.map(child => child.counts[side] * scale), inner).forEach((rect, i) => {
      if (rect.width >= 2 && rect.height >= 2) boxes.push(addBox(children[i], rect, box));
    });
  }
  return boxes;
}

/**
 * @param {Branch} top
 * @param {number} side
 * @param {Rect} area
 * @returns {Box[]} Each after its parent.
 */
function layOut(top, side, area) {
  if (!top.counts[side]) return [];
  return (isSampled ? layOutFlames : layOutTiles)(top, side, area);
}

/**
 * @param {Box} box
 * @returns {Branch[]} Those from below the top down to it.
 */
function stepsTo(box) {
  const steps = [];
  for (let step = box; step.parent; step = step.parent) steps.push(step.branch);
  return steps.reverse();
}
