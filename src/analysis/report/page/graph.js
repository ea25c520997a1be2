// The flame graph or tree map, with its zoom and its cursor.

const HUES = [55, 245, 155, 320, 95, 200, 20, 285];

class Graph {
  /** @param {(fn: Fn) => void} onSelect */
  constructor(onSelect) {
    this.onSelect = onSelect;
    this.element = byId('graph');
    this.side = NOW;
    this.isByScope = false;
    /** @type {Branch[]} From the whole to what fills the graph. */
    this.trail = [];
    /** @type {Map<Box, HTMLElement>} */
    this.drawn = new Map();
    /** @type {Box | null} */
    this.cursor = null;
    /** @type {Fn | null} */
    this.selected = null;
    /** @type {Set<Fn> | null} */
    this.matches = null;
    this.element.addEventListener('keydown', event => this.press(event));
    this.element.addEventListener('mouseleave', () => this.describe(this.cursor));
    this.size = '';
    new ResizeObserver(() => {
      if (this.size !== `${this.element.clientWidth} ${this.element.clientHeight}`) this.draw();
    }).observe(this.element);
  }

  /** @param {Branch[]} trail */
  show(trail) {
    this.trail = trail;
    const steps = trail.map((branch, i) =>
      makeButton(Graph.nameOf(branch), () => {
        this.show(trail.slice(0, i + 1));
        this.element.focus();
      }));
    if (steps.length > 5) steps.splice(1, steps.length - 5);
    if (trail.length > 5) steps[1].replaceChildren('…');
    byId('trail').replaceChildren(...steps);
    this.draw();
    this.element.scrollTop = 0;
    if (isSampled) this.skipStem();
  }

  /** Deep stacks start with callers that all samples share. The view opens where they part. */
  skipStem() {
    let box = this.cursor;
    const least = 0.9 * this.element.clientWidth;
    while (box && box.children.length && box.children[0].rect.width > least) box = box.children[0];
    if (!box || box.rect.y < this.element.clientHeight / 2) return;
    this.element.scrollTop = box.rect.y - ROW_HEIGHT;
    this.cursor = null;
    this.moveTo(box);
  }

  /** @param {boolean} isByScope Otherwise by file. */
  showGroups(isByScope) {
    this.isByScope = isByScope;
    this.show([groupTree(isByScope ? scopePath : filePath)]);
  }

  /** @param {number} side The profile whose counts give the sizes. */
  sizeBy(side) {
    this.side = side;
    this.show(this.trail.slice(0, 1));
  }

  /**
   * @param {Branch} branch
   * @returns {string}
   */
  static nameOf(branch) {
    return branch.fn ? shortName(branch.fn) : branch.label.replace(/::$/, '');
  }

  /**
   * @param {Box} box
   * @returns {[string, number]}
   */
  fillOf(box) {
    const {fn, counts, isFolded} = box.branch;
    if (isFolded) return ['folded', 0];
    if (hasBaseline) return changeFill(counts);
    if (isSampled)
      return fn ? ['heat', Math.sqrt(shareOf(fn.self) / shareOf(profile.functions[0].self))]
        : ['plain', 0];
    // A hue tells groups apart, which it cannot do for one that fills most of the map.
    const most = 0.7 * this.trail[this.trail.length - 1].counts[NOW];
    let outer = box;
    while (outer.parent && outer.parent.branch.counts[NOW] < most) outer = outer.parent;
    if (!outer.parent || outer.branch.isRest || (!fn && counts[NOW] >= most)) return ['plain', 0];
    return ['hue', HUES[outer.parent.children.indexOf(outer) % HUES.length]];
  }

  /**
   * @param {Box} box
   * @param {number} number
   * @returns {HTMLElement}
   */
  makeBox(box, number) {
    const {branch, rect} = box;
    const isGroup = !isSampled && box.children.length > 0;
    const name = Graph.nameOf(branch);
    const share = percent(shareOf(branch.counts, this.side));
    const element = make('div', isGroup ? 'box group' : branch.isInlined ? 'box inlined' : 'box');
    // Inside the group of its scope, a function needs only the end of its name.
    const isInScope = this.isByScope && branch.fn && !branch.label;
    if (rect.width > 34 && rect.height > 17)
      element.append(isInScope ? name.replace(/^.*::/, '') : name);
    if (rect.width > 48 && rect.height > 36 && !isGroup) element.append(make('small', '', share));
    const [left, top] = [Math.round(rect.x), Math.round(rect.y)];
    element.style.cssText = `left:${left}px;top:${top}px;` +
      `width:${Math.round(rect.x + rect.width) - left - 1}px;` +
      `height:${Math.round(rect.y + rect.height) - top - 1}px`;
    element.id = `box-${number}`;
    element.setAttribute('role', 'treeitem');
    element.setAttribute('aria-label', `${name}, ${share}`);
    element.addEventListener('mouseenter', () => this.describe(box));
    element.addEventListener('click', () => this.open(box));
    return paint(element, this.fillOf(box));
  }

  draw() {
    const top = this.trail[this.trail.length - 1];
    const area = {x: 0, y: 0, width: this.element.clientWidth, height: this.element.clientHeight};
    this.size = `${area.width} ${area.height}`;
    const layOut = isSampled ? layOutFlames : layOutTiles;
    const boxes = top.counts[this.side] ? layOut(top, this.side, area) : [];
    this.drawn = new Map(boxes.map((box, i) => [box, this.makeBox(box, i)]));
    const all = document.createDocumentFragment();
    this.drawn.forEach(element => all.append(element));
    this.element.replaceChildren(boxes.length ? all : make('p', 'note', `There are no ${unit}.`));
    this.cursor = null;
    this.moveTo(isSampled || !boxes[1] ? boxes[0] : boxes[1]);
    this.mark();
  }

  /**
   * @param {Branch} branch
   * @returns {boolean} Whether it matches the search, or hides something that does.
   */
  holdsMatch(branch) {
    if (branch.fn) return !this.matches || this.matches.has(branch.fn);
    return !this.matches || branch.children.some(child => this.holdsMatch(child));
  }

  mark() {
    this.drawn.forEach((element, {branch}) => {
      element.classList.toggle('selected', branch.fn === this.selected);
      element.classList.toggle('dim', !this.holdsMatch(branch));
    });
  }

  /** @param {Box | null} box */
  describe(box) {
    if (!box) return byId('status').replaceChildren('\u00a0');
    const {fn, counts, exactCounts, isInlined} = box.branch;
    const count = exact((exactCounts || counts)[this.side]);
    const parts = [make('b', '', percent(shareOf(counts, this.side))), ` · ${count} ${unit} · `];
    if (hasBaseline) parts.push(makeChange(counts), ' points · ');
    parts.push(isInlined ? 'inlined · ' : '', fn ? fn.label : Graph.nameOf(box.branch));
    byId('status').replaceChildren(...parts);
  }

  /** @param {Box | null | undefined} box */
  moveTo(box) {
    const element = box && this.drawn.get(box);
    if (box && element) {
      this.element.querySelectorAll('.cursor').forEach(old => old.classList.remove('cursor'));
      element.classList.add('cursor');
      this.element.setAttribute('aria-activedescendant', element.id);
      if (this.cursor) element.scrollIntoView({block: 'nearest'});
      this.cursor = box;
    }
    this.describe(this.cursor);
  }

  /** @param {Box} box */
  open(box) {
    if (box.branch.fn) this.onSelect(box.branch.fn);
    const steps = [];
    for (let step = box; step.parent; step = step.parent) steps.unshift(step.branch);
    const canZoom = box.branch.children.length > 0 || (isSampled && !box.branch.isFolded);
    if (canZoom && steps.length) this.show([...this.trail, ...steps]);
    else this.moveTo(box);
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
      Escape: () => this.show(this.trail.slice(0, Math.max(1, this.trail.length - 1))),
      Home: () => this.show(this.trail.slice(0, 1)),
    };
    if (!actions[event.key]) return;
    event.preventDefault();
    actions[event.key]();
  }
}
