// The flame graph or tree map, and the keyboard's cursor in it. Of the view it reads `group`,
// `size` and `zoom`.

const HUES = [55, 245, 155, 320, 95, 200, 20, 285];
const MAX_STEPS = 5;

/**
 * @param {Branch} branch
 * @returns {string}
 */
function nameOfBranch(branch) {
  return branch.fn ? names.brief(branch.fn) : branch.label.replace(/::$/, '');
}

/**
 * @param {View} view
 * @returns {number} The profile whose counts give the sizes.
 */
function sideOf(view) {
  return hasBaseline && view.size === 'baseline' ? BEFORE : NOW;
}

class Graph {
  /** @param {(changes: View) => void} onChange */
  constructor(onChange) {
    this.onChange = onChange;
    this.element = byId('graph');
    this.side = NOW;
    this.isByScope = false;
    /** @type {Map<string, Branch>} */
    this.trees = new Map();
    /** @type {Branch[]} */
    this.trail = [];
    /** @type {Map<Box, HTMLElement>} */
    this.drawn = new Map();
    /** @type {Box | undefined} */
    this.cursor = undefined;
    /** @type {Fn | undefined} */
    this.selected = undefined;
    /** @type {Set<Fn> | undefined} None if there is no search. */
    this.matches = undefined;
    this.element.addEventListener('keydown', event => this.press(event));
    this.element.addEventListener('mouseleave', () => this.describe(this.cursor));
    this.size = '';
    new ResizeObserver(() => {
      if (this.size !== JSON.stringify(this.area())) this.draw();
    }).observe(this.element);
  }

  /** @returns {Rect} */
  area() {
    return {x: 0, y: 0, width: this.element.clientWidth, height: this.element.clientHeight};
  }

  /**
   * @param {View} view
   * @returns {Branch[]}
   */
  trailIn(view) {
    const side = sideOf(view);
    const key = `${view.group === 'file'} ${side}`;
    const pathOf = view.group === 'file' ? filePath : scopePath;
    const whole = this.trees.get(key) || (isSampled ? stackTree(side) : groupTree(pathOf, side));
    this.trees.set(key, whole);
    return trailOf(whole, side, view.zoom);
  }

  /**
   * @param {View} view
   * @param {Set<Fn>} functions
   * @param {boolean} wantsAll
   * @returns {string} The zoom nearest to that of `view` at which they are seen.
   */
  zoomToShow(view, functions, wantsAll) {
    return zoomOf(trailToShow(this.trailIn(view), sideOf(view), this.area(), functions, wantsAll));
  }

  /** @param {View} view */
  show(view) {
    const trail = this.trailIn(view);
    if (trail[0] === this.trail[0] && zoomOf(trail) === zoomOf(this.trail)) return;
    [this.trail, this.side] = [trail, sideOf(view)];
    this.isByScope = !isSampled && view.group !== 'file';
    const steps = trail.map((branch, i) => makeButton(nameOfBranch(branch), () => this.zoomOut(i)));
    if (steps.length > MAX_STEPS) {
      steps.splice(1, steps.length - MAX_STEPS);
      steps[1].replaceChildren('…');
    }
    byId('trail').replaceChildren(...steps);
    this.element.scrollTop = 0;
    this.draw();
    if (isSampled) this.skipStem();
  }

  /** @param {number} depth */
  zoomOut(depth) {
    this.onChange({zoom: zoomOf(this.trail.slice(0, depth + 1))});
  }

  /** Deep stacks start with callers that all samples share. The view opens where they part. */
  skipStem() {
    let box = this.cursor;
    if (!box || box.parent) return;
    const least = 0.9 * this.element.clientWidth;
    while (box.children.length && box.children[0].rect.width > least) box = box.children[0];
    if (box.rect.y < this.element.clientHeight / 2) return;
    this.element.scrollTop = box.rect.y - ROW_HEIGHT;
    this.moveTo(box);
  }

  /**
   * A frame has the colour of its function. Its own width would mislead, since that also depends on
   * where the profile's contexts were cut. A group that is lit for its matches has their colour.
   * @param {Box} box
   * @returns {Fill}
   */
  fillOf(box) {
    const {fn, counts, isFolded} = box.branch;
    if (isFolded) return ['folded', 0];
    if (isSampled && !fn) return ['plain', 0];
    if (hasBaseline && fn) return changeFill(fn.self);
    if (hasBaseline) return changeFill(this.matches ? countsOf(this.matches, box.branch) : counts);
    if (isSampled && fn)
      return ['heat', Math.sqrt(shareOf(fn.self) / shareOf(profile.functions[0].self))];
    // A hue tells groups apart, which it cannot do for one that fills most of the map.
    const most = 0.7 * this.trail[this.trail.length - 1].counts[NOW];
    let outer = box;
    while (outer.parent && outer.parent.branch.counts[NOW] < most) outer = outer.parent;
    if (!outer.parent || outer.branch.isRest || (!fn && counts[NOW] >= most)) return ['plain', 0];
    return ['hue', HUES[outer.parent.children.indexOf(outer) % HUES.length]];
  }

  /**
   * Inside the group of its scope, a function needs only the end of its name.
   * @param {Branch} branch
   * @returns {string}
   */
  captionOf(branch) {
    if (!this.isByScope || !branch.fn || branch.label) return nameOfBranch(branch);
    return `${names.scopes(branch.fn).slice(-1)} ${names.hint(branch.fn)}`.trimEnd();
  }

  /**
   * @param {Box} box
   * @param {number} number
   * @returns {HTMLElement}
   */
  makeBox(box, number) {
    const {branch, rect} = box;
    const isGroup = !isSampled && box.children.length > 0;
    const share = percent(shareOf(branch.counts, this.side));
    const element = make('div', isGroup ? 'box group' : branch.isInlined ? 'box inlined' : 'box');
    if (rect.width > 34 && rect.height > 17 && Graph.isVisible(box))
      element.append(this.captionOf(branch));
    if (rect.width > 48 && rect.height > 36 && !isGroup) element.append(make('small', '', share));
    const [left, top] = [Math.round(rect.x), Math.round(rect.y)];
    element.style.cssText = `left:${left}px;top:${top}px;` +
      `width:${Math.round(rect.x + rect.width) - left - 1}px;` +
      `height:${Math.round(rect.y + rect.height) - top - 1}px`;
    element.id = `box-${number}`;
    element.title = branch.fn ? branch.fn.label : '';
    element.setAttribute('role', 'treeitem');
    element.setAttribute('aria-label', `${nameOfBranch(branch)}, ${share}`);
    element.addEventListener('mouseenter', () => this.describe(box));
    element.addEventListener('click', () => this.open(box));
    return element;
  }

  /** The cursor stays on its branch, or on the nearest around it that is still drawn. */
  draw() {
    this.size = JSON.stringify(this.area());
    const boxes = layOut(this.trail[this.trail.length - 1], this.side, this.area());
    this.drawn = new Map(boxes.map((box, i) => [box, this.makeBox(box, i)]));
    const all = document.createDocumentFragment();
    this.drawn.forEach(element => all.append(element));
    this.element.replaceChildren(boxes.length ? all : make('p', 'note', `There are no ${unit}.`));
    const reachable = boxes.filter(box => Graph.isVisible(box));
    let kept;
    for (let old = this.cursor; old && !kept; old = old.parent || undefined) {
      const {branch} = old;
      kept = reachable.find(box => box.branch === branch);
    }
    this.cursor = undefined;
    this.moveTo(kept || reachable[0]);
    this.paintMarks();
  }

  /**
   * @param {Box} box
   * @returns {boolean} In a tree map, the top lies hidden under its members.
   */
  static isVisible(box) {
    return isSampled || box.parent !== null || !box.children.length;
  }

  /**
   * @param {Fn | undefined} selected
   * @param {Set<Fn> | undefined} matches
   */
  mark(selected, matches) {
    [this.selected, this.matches] = [selected, matches];
    this.paintMarks();
  }

  /** A group is not dimmed if it holds a match. */
  paintMarks() {
    const {matches} = this;
    /** @param {Branch} branch */
    const isMatch = ({fn}) => Boolean(fn && matches && matches.has(fn));
    const held = matches && countWanted(this.trail[this.trail.length - 1], this.side, isMatch);
    this.drawn.forEach((element, box) => {
      const {branch} = box;
      element.classList.remove('more', 'less');
      paint(element, this.fillOf(box));
      element.classList.toggle('selected', branch.fn !== undefined && branch.fn === this.selected);
      if (held) element.classList.toggle('dim', branch.fn ? !isMatch(branch) : !held(branch));
      else element.classList.remove('dim');
    });
  }

  /** @param {Set<Fn>} functions The cursor goes to their largest box, unless it is on one. */
  pointAt(functions) {
    const boxes = [...this.drawn.keys()]
      .filter(({branch}) => branch.fn && functions.has(branch.fn));
    boxes.sort((a, b) => b.branch.counts[this.side] - a.branch.counts[this.side]);
    this.moveTo(boxes.find(box => box === this.cursor) || boxes[0]);
  }

  /** @param {Box | undefined} box */
  describe(box) {
    if (!box) return byId('status').replaceChildren('\u00a0');
    const {fn, counts, exactCounts, isInlined} = box.branch;
    const count = `${exact((exactCounts || counts)[this.side])} ${units[this.side]}`;
    const parts = [make('b', '', percent(shareOf(counts, this.side))), ` · ${count} · `];
    parts.push(isInlined ? 'inlined · ' : '', nameOfBranch(box.branch));
    if (hasBaseline && fn) parts.push(' · its own share ', makeChange(fn.self, fn.only), ' points');
    else if (hasBaseline && !isSampled) parts.push(' · ', makeChange(counts), ' points');
    byId('status').replaceChildren(...parts);
  }

  /** @param {Box | null | undefined} box */
  moveTo(box) {
    const element = box && Graph.isVisible(box) && this.drawn.get(box);
    if (box && element) {
      this.element.querySelectorAll('.cursor').forEach(old => old.classList.remove('cursor'));
      element.classList.add('cursor');
      this.element.setAttribute('aria-activedescendant', element.id);
      scrollToShow(this.element, box.rect.y, box.rect.y + box.rect.height);
      this.cursor = box;
    }
    this.describe(this.cursor);
  }

  /** @param {Box} box */
  open(box) {
    const {fn, children, isFolded} = box.branch;
    /** @type {View} */
    const changes = fn ? {fn: idOf(fn)} : {};
    if (children.length || (isSampled && !isFolded))
      changes.zoom = zoomOf([...this.trail, ...stepsTo(box)]);
    this.moveTo(box);
    this.onChange(changes);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const box = this.cursor;
    if (!box || event.altKey || event.ctrlKey || event.metaKey) return;
    const siblings = box.parent ? box.parent.children : [box];
    const place = siblings.indexOf(box);
    /** @type {Record<string, () => void>} */
    const actions = {
      ArrowLeft: () => this.moveTo(siblings[place - 1]),
      ArrowRight: () => this.moveTo(siblings[place + 1]),
      ArrowUp: () => this.moveTo(box.parent),
      ArrowDown: () => this.moveTo(box.children[0]),
      Enter: () => this.open(box),
      Escape: () => this.zoomOut(Math.max(0, this.trail.length - 2)),
      Home: () => this.zoomOut(0),
    };
    if (!actions[event.key]) return;
    event.preventDefault();
    actions[event.key]();
  }
}
