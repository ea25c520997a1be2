// What ties the parts to the address. The view has these keys:
//
//   at           the selected file, or folder with a "/" at its end
//   line         the selected line
//   q            the search
//   sort, order  of both tables
//   turned       the folders that the reader opened or closed
//   scope        "all" in place of the change, if there is one

/** @type {Record<string, [string, number]>} The kind of stop that a key leads to, and which way. */
const STEP_KEYS = {n: ['uncovered', 1], p: ['uncovered', -1], b: ['partly', 1], B: ['partly', -1]};

/**
 * Tells from the totals, so that not every file is unpacked.
 * @param {Entry} file
 * @param {string} kind
 * @returns {boolean}
 */
function mayHaveStops(file, kind) {
  if (kind === 'uncovered') return missedLines(file) + file.lost > 0;
  return file.totals.slice(2).some(([covered, all]) => covered < all);
}

/** @param {Error} error */
function showFailure(error) {
  byId('cautions').replaceChildren(make('p', 'caution', `The page is not whole: ${error.message}`));
  document.body.setAttribute('aria-busy', 'false');
}

class CoveragePage {
  /** @param {Index} index */
  constructor(index) {
    this.index = index;
    this.all = new Folders(index, false);
    this.changed = index.hasSelection ? new Folders(index, true) : undefined;
    this.units = [...UNITS.keys()].filter(unit => this.all.root.totals[unit][1]);
    this.address = new Address(() => this.inTurn(() => this.show()));
    /** @param {View} changes */
    const change = changes => this.address.change(changes);
    this.tree = new Tree(index, change, (entry, gesture) => this.choose(entry, gesture));
    const columns = entryColumns(
      file => makeFileCell(file, this.listedFolder), this.units, index.hasBaseline);
    /** @type {Table<Entry>} */
    this.contents = new Table(byId('contents'), columns, change,
      (file, gesture) => gesture ? this.contents.select(file) : this.enter(file));
    this.listing = new Listing(index, (line, gesture) => this.go(this.selected(), line, gesture));
    this.search = new SearchBox(byId('search'), q => this.address.change({q}, 'typing'),
      () => this.inTurn(async () => this.accept()));
    const titles = {'': index.hasDiff ? 'The change' : 'The selection', 'all': 'All files'};
    this.scopes = this.changed &&
      new Choice(byId('scopes'), 'Show', titles, scope => change({scope, turned: ''}));

    this.listedFolder = this.all.root;
    /** @type {View | undefined} */
    this.shown = undefined;
    /** @type {{block: number, file: CoveredFile} | undefined} */
    this.unpacked = undefined;
    this.queue = Promise.resolve();
    this.waiting = 0;
    this.listen();
  }

  listen() {
    const buttons = [['↑', 'p', 'Previous'], ['Next uncovered ↓', 'n', 'Next']];
    for (const [text, key, which] of buttons) {
      const button = makeButton(text, () => this.inTurn(() => this.step(...STEP_KEYS[key])));
      button.setAttribute('aria-label', `${which} uncovered line`);
      byId('steps').append(withHelp(button, `${which} uncovered line (${key})`));
    }
    document.addEventListener('keydown', event => this.press(event));
    this.tree.table.element.addEventListener('keydown', event => this.pressInTree(event));
    this.contents.element.addEventListener('keydown', ({key, target}) => {
      const {selected, element} = this.contents;
      if (key === 'Enter' && selected && target === element) this.enter(selected);
    });
  }

  /**
   * Unpacking takes a moment, so whatever needs it waits for what was asked before.
   * @param {() => Promise<void>} task
   */
  inTurn(task) {
    document.body.setAttribute('aria-busy', String(++this.waiting > 0));
    this.queue = this.queue.then(task).catch(showFailure)
      .then(() => document.body.setAttribute('aria-busy', String(--this.waiting > 0)));
  }

  /** @returns {Folders} */
  folders() {
    return this.address.view.scope !== 'all' && this.changed || this.all;
  }

  /** @returns {Entry} */
  selected() {
    return this.folders().byPath.get(this.address.view.at) || this.folders().root;
  }

  /** @returns {number} 0 if none is selected. */
  line() {
    const {line} = this.address.view;
    return this.selected().block && /^\d{1,9}$/.test(line) ? Number(line) : 0;
  }

  /** @returns {Set<Entry>} */
  openFolders() {
    return this.folders().openBy(this.address.view.turned || '', this.selected());
  }

  /**
   * @param {Table<Entry>} table
   * @param {Sorting} otherwise
   * @returns {Sorting}
   */
  sortingOf(table, otherwise) {
    const {sort, order} = this.address.view;
    return table.columns.some(({id}) => id === sort) ? {sort, order} : otherwise;
  }

  /**
   * @param {Entry} entry
   * @returns {Promise<CoveredFile>}
   */
  async unpack({block}) {
    if (!this.unpacked || this.unpacked.block !== block) {
      const {data, bytes} = await readBlock(block);
      this.unpacked = {block, file: new CoveredFile(data, bytes)};
    }
    return this.unpacked.file;
  }

  /**
   * @param {Entry} entry
   * @param {number} line
   * @param {string} gesture
   * @param {Set<Entry>} open
   */
  go(entry, line = 0, gesture = '', open = this.openFolders()) {
    for (const above of ancestorsOf(entry)) open.delete(above);
    // What leads to the entry is open anyway, so a link to it need not say so.
    for (const above of ancestorsOf(entry))
      if (this.folders().openAtFirst.has(above)) open.add(above);
    const turned = this.folders().turnedIn(open);
    this.address.change({at: entry.path, line: line ? String(line) : '', turned}, gesture);
  }

  /** @param {Entry} file */
  enter(file) {
    this.go(file);
    this.inTurn(async () => this.listing.pane.focus({preventScroll: true}));
  }

  /**
   * @param {Entry} folder
   * @param {boolean} isOpen
   */
  turn(folder, isOpen) {
    const open = this.openFolders();
    if (isOpen || !folder.parent) open.add(folder);
    else open.delete(folder);
    this.go(folder, 0, '', open);
  }

  /**
   * @param {Entry} entry In the tree.
   * @param {string} gesture
   */
  choose(entry, gesture) {
    this.tree.table.selected = entry;
    // After a search, this may be the file that the address already has.
    if (entry.block) document.body.dataset.card = 'content';
    if (entry.found && entry.parent) this.go(entry.parent, entry.found[1], gesture);
    else if (entry.children && !gesture) this.turn(entry, !this.openFolders().has(entry));
    else this.go(entry, 0, gesture);
    this.tree.table.select(entry);
  }

  accept() {
    const [first] = this.tree.table.listed;
    if (!first) return;
    this.choose(first, '');
    this.tree.table.element.focus();
  }

  /** @param {KeyboardEvent} event */
  pressInTree(event) {
    if (event.altKey || event.target !== this.tree.table.element) return;
    const entry = this.selected();
    const isOpen = this.openFolders().has(entry);
    if (event.key === 'Enter' && entry.block) this.listing.pane.focus();
    else if (event.key === 'Enter') this.turn(entry, !isOpen);
    else if (event.key === 'ArrowRight' && entry.children) this.turn(entry, true);
    else if (event.key === 'ArrowLeft' && isOpen) this.turn(entry, false);
    else if (event.key === 'ArrowLeft' && entry.parent) this.go(entry.parent);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target === this.search.input) return;
    const step = STEP_KEYS[event.key];
    if (step) this.inTurn(() => this.step(...step));
    if (event.key !== 'Escape') return;
    const entry = this.selected();
    this.go(this.line() ? entry : entry.parent || entry);
  }

  /**
   * Goes on through the files in the order of the tree.
   * @param {string} kind See CoveredFile.stops.
   * @param {number} way 1 or -1.
   */
  async step(kind, way) {
    const {files, onlyChange} = this.folders();
    const here = this.selected();
    const first = files.indexOf(flatten(here).find(({block}) => block) || here);
    const from = this.line() || (here.block ? this.listing.topLine() - 0.5 : 0);
    for (let i = first; files[i]; i += way) {
      if (!mayHaveStops(files[i], kind)) continue;
      const stops = (await this.unpack(files[i])).stops(kind, onlyChange)
        .filter(line => i !== first || (line - from) * way > 0);
      if (stops.length) return this.go(files[i], way > 0 ? stops[0] : stops.pop(), 'stepping');
    }
    byId('notice').textContent = `No ${kind === 'partly' ? 'partly covered' : kind} line ` +
      `${way > 0 ? 'follows' : 'comes before'}.`;
  }

  /** @param {Entry} entry */
  showTrail(entry) {
    const {at} = this.address.view;
    const isUnknown = at && !this.folders().byPath.has(at);
    byId('notice').textContent = isUnknown ? `${visible(at)} is not among these files.` : '';
    byId('trail').replaceChildren(
      ...ancestorsOf(entry).map(above => makeButton(visible(above.name), () => this.go(above))),
      make('h2', '', visible(entry.name)));
    const units = this.units.filter(unit => entry.totals[unit][1]);
    byId('figures').replaceChildren(...entry.parent ? makeTotals(entry, units) : []);
    document.title = `${entry.parent ? `${entry.name} · ` : ''}${byId('title').textContent}`;
  }

  /**
   * @param {CoveredFile} file
   * @param {number} line
   */
  showFile(file, line) {
    const close = () => this.go(this.selected());
    byId('fault').textContent = faultOf(file);
    byId('line').replaceChildren(...line ? makeLineDetail(this.index, file, line, close) : []);
    this.listing.show(file, this.folders().onlyChange, line);
  }

  /** Unpacks what the view needs, and draws it unless another was asked for meanwhile. */
  async show() {
    const {view} = this.address;
    if (view === this.shown) return;
    const file = this.selected().block ? await this.unpack(this.selected()) : undefined;
    const isSearch = /\S/.test(view.q || '');
    const functions = isSearch ? await this.tree.functionsOf(this.folders()) : undefined;
    if (view === this.address.view) keepingFocus(() => this.draw(view, file, functions));
  }

  /**
   * Draws the parts of the view that differ from what is shown.
   * @param {View} view
   * @param {CoveredFile | undefined} file If one is selected.
   * @param {Entry[] | undefined} functions If there is a search.
   */
  draw(view, file, functions) {
    const {shown, tree, contents} = this;
    /** @param {string[]} keys */
    const differ = (...keys) =>
      !shown || keys.some(key => (view[key] || '') !== (shown[key] || ''));
    const [folders, entry] = [this.folders(), this.selected()];
    this.shown = view;
    this.search.show(view.q || '');
    if (this.scopes) this.scopes.show(view.scope);
    // A phone has room for one card, and typing a search brings back the first.
    const isTyping = shown && functions && this.address.gesture === 'typing';
    document.body.dataset.card = file && !isTyping ? 'content' : 'files';
    document.body.dataset.content = file ? 'file' : 'folder';
    if (differ('scope')) showSummary(folders, this.units);
    this.showTrail(entry);

    const byName = this.sortingOf(tree.table, {sort: 'name', order: 'rising'});
    if (!functions && differ('scope', 'q', 'sort', 'order', 'turned', 'at'))
      tree.showFolders(folders, this.openFolders(), byName);
    if (functions && differ('scope', 'q', 'sort', 'order'))
      tree.showFound(folders, functions, view.q, byName);
    if (differ('at', 'line') || (!functions && differ('scope', 'q')))
      tree.select(entry, this.line());

    if (file) {
      this.showFile(file, this.line());
    } else if (differ('scope', 'at', 'sort', 'order')) {
      this.listedFolder = entry;
      this.listing.file = undefined;
      contents.list(flatten(entry).filter(({block}) => block),
        this.sortingOf(contents, {sort: 'missed', order: 'falling'}));
    }
  }
}

startTheme(byId('theme'));
ignoreSecondClicks('#trail button, #line button, .list tr');
readBlock(0).then(({data}) => {
  showHeading(data);
  const page = new CoveragePage(data);
  page.inTurn(() => page.show());
}).catch(showFailure);
