// What ties the graph, the table and the detail to the address. The view has these keys:
//
//   fn           the selected function, as the profile names it
//   q, only      the search, and the trend to which a comparison is narrowed
//   sort, order  of the table
//   zoom         see zoom.js
//   group, size  "file" and "baseline", for the graph
//   name         "whole" unfolds the selected function's

const TRENDS = ['new', 'gone', 'hotter', 'colder'];

/**
 * @param {View} view
 * @returns {Fn[]} `profile.functions` itself if nothing narrows them.
 */
function functionsIn(view) {
  const found =
    findAll(profile.functions, view.q || '', fn => [fn.label, fn.name, fn.file].join(' '));
  if (!hasBaseline || !TRENDS.includes(view.only)) return found;
  return found.filter(fn => trendOf(fn) === view.only);
}

/**
 * @param {Fn[]} found
 * @param {View} view
 */
function showMatches(found, view) {
  const side = view.only === 'gone' && hasBaseline ? BEFORE : NOW;
  const share = percent(found.reduce((sum, fn) => sum + shareOf(fn.self, side), 0));
  byId('matches').textContent =
    `${exact(found.length)} ${found === profile.functions ? 'listed' : 'found'}, with ${share} ` +
    `of the ${side === NOW ? unit : 'baseline'}` +
    (profile.foldedFunctions ? `; ${exact(profile.foldedFunctions)} folded away` : '');
}

class Report {
  constructor() {
    /** @param {View} changes */
    const change = changes => this.address.change(changes);
    this.address = new Address(() => this.show());
    this.graph = new Graph(change);
    this.table = new Table(byId('table'), functionColumns(), change,
      (fn, gesture) => this.select(fn, gesture));
    this.detail = new Detail(fn => this.select(fn, ''), change);
    this.search = new SearchBox(byId('search'), query => this.type(query), () => this.accept());
    this.choices = this.makeChoices();
    this.byId = new Map(profile.functions.map(fn => [idOf(fn), fn]));
    /** @type {View | undefined} */
    this.shown = undefined;
    /** @type {Set<Fn> | undefined} */
    this.matches = undefined;
    this.zoomBeforeTyping = '';

    this.table.element.classList.toggle('tall',
      profile.functions.slice(0, 100).some(fn => fn.name && names.hint(fn)));
    this.table.list(profile.functions, this.sortingIn({}));
    /** @type {Fn | undefined} */
    this.foremost = this.table.listed[0];
    /** @type {Fn | undefined} */
    this.selected = undefined;
  }

  /** @returns {Record<string, Choice>} By their keys in the view. */
  makeChoices() {
    /** @type {Record<string, Choice>} */
    const choices = {};
    if (!isSampled && profile.functions.some(fn => fn.file))
      choices.group = new Choice(byId('choices'), 'Group by', {'': 'By name', 'file': 'By file'},
        group => this.narrow({group, zoom: ''}));
    if (!hasBaseline) return choices;
    choices.size = new Choice(byId('choices'), 'Sizes', {'': 'Now', 'baseline': 'Baseline'},
      size => this.narrow({size, zoom: ''}));
    const titles =
      {'': 'All', 'new': 'New', 'gone': 'Gone', 'hotter': 'Hotter', 'colder': 'Colder'};
    // What is gone has a size only in the baseline.
    choices.only = new Choice(byId('trends'), 'Show only', titles,
      only => this.narrow({only, size: only === 'gone' ? 'baseline' : '', zoom: ''}));
    return choices;
  }

  /**
   * @param {View} view
   * @returns {Sorting}
   */
  sortingIn({sort, order}) {
    if (this.table.columns.some(({id}) => id === sort)) return {sort, order};
    return {sort: hasBaseline ? 'change' : 'share', order: 'falling'};
  }

  /**
   * @param {Fn} fn
   * @param {string} gesture
   */
  select(fn, gesture) {
    const zoom = this.graph.zoomToShow(this.address.view, new Set([fn]), false);
    this.address.change({fn: idOf(fn), zoom}, gesture);
  }

  /**
   * Makes the changes, and brings what then matches into the graph.
   * @param {View} changes
   * @param {string} gesture
   */
  narrow(changes, gesture = '') {
    const view = {...this.address.view, ...changes};
    const found = functionsIn(view);
    if (found !== profile.functions) view.zoom = this.graph.zoomToShow(view, new Set(found), true);
    this.address.change(view, gesture);
  }

  /**
   * Each letter starts from the reader's own zoom, so deleting the search leads back to it.
   * @param {string} query
   */
  type(query) {
    if (this.address.gesture !== 'typing') this.zoomBeforeTyping = this.address.view.zoom || '';
    this.narrow({q: query, zoom: this.zoomBeforeTyping}, 'typing');
  }

  accept() {
    if (!this.table.listed.length) return;
    this.select(this.table.listed[0], '');
    this.table.element.focus();
  }

  /** @returns {Fn | undefined} What stands selected until the reader chooses. */
  defaultSelection() {
    const {foremost, matches} = this;
    if (!foremost || !matches || matches.has(foremost)) return foremost;
    return this.table.listed[0] || foremost;
  }

  /** Draws the parts of the view that differ from what is shown. */
  show() {
    const {view} = this.address;
    const {shown} = this;
    /** @param {string[]} keys */
    const differ = (...keys) =>
      !shown || keys.some(key => (view[key] || '') !== (shown[key] || ''));
    this.shown = view;
    this.search.show(view.q || '');
    for (const [key, choice] of Object.entries(this.choices)) choice.show(view[key]);

    if (differ('q', 'only', 'sort', 'order')) {
      const found = functionsIn(view);
      this.matches = found === profile.functions ? undefined : new Set(found);
      this.table.list(found, this.sortingIn(view));
      showMatches(found, view);
    }
    const selected = this.byId.get(view.fn) || this.defaultSelection();
    this.detail.showWholeName(view.name === 'whole');
    if (selected && (selected !== this.selected || differ('fn'))) {
      this.table.select(selected);
      this.detail.show(selected);
    }
    this.selected = selected;
    this.graph.show(view);
    this.graph.mark(selected, this.matches);
    if (selected && view.fn && differ('fn')) this.graph.pointAt(new Set([selected]));
    else if (this.matches && differ('q', 'only')) this.graph.pointAt(this.matches);
  }
}

startTheme(byId('theme'));
ignoreSecondClicks('button, .box, .list tr');
showSummary();
showCautions();
showFolded();
showLegend();
new Report().show();
