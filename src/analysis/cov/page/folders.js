// The tree of folders and files, with the totals of each.

/**
 * @typedef {object} Entry A folder, a file, or a function that the search found.
 * @property {string} path As in the address. A folder's ends in "/", and the root's is empty.
 * @property {string} name A folder that has only another folder is joined with it.
 * @property {Entry} [parent]
 * @property {number} depth
 * @property {Totals} totals
 * @property {number} lost
 * @property {Entry[]} [children] Of a folder: folders first, and by name.
 * @property {number} block Of a file; else 0.
 * @property {PackedFunction} [found] Of a function, whose parent is its file.
 */

/** At first, folders are open as far as this many rows allow. */
const ROWS_AT_FIRST = 40;

/**
 * @param {string} path
 * @param {string} name
 * @param {Partial<Entry>} rest
 * @returns {Entry}
 */
function newEntry(path, name, rest) {
  return {path, name, depth: 0, totals: UNITS.map(() => [0, 0]), lost: 0, block: 0, ...rest};
}

/**
 * @param {Entry} entry
 * @returns {Entry[]} From the root to its parent.
 */
function ancestorsOf(entry) {
  const ancestors = [];
  for (let above = entry.parent; above; above = above.parent) ancestors.unshift(above);
  return ancestors;
}

/**
 * @param {Entry} entry
 * @param {(folder: Entry) => Entry[]} childrenOf
 * @returns {Entry[]} It and all below it, each folder before its content.
 */
function flatten(entry, childrenOf = folder => folder.children || []) {
  const [entries, pending] = [/** @type {Entry[]} */ ([]), [entry]];
  for (let next; (next = pending.pop());) {
    entries.push(next);
    if (next.children) for (const child of [...childrenOf(next)].reverse()) pending.push(child);
  }
  return entries;
}

class Folders {
  /**
   * @param {Index} index
   * @param {boolean} onlyChange
   */
  constructor(index, onlyChange) {
    this.onlyChange = onlyChange;
    const title = index.hasDiff ? 'Changed files' : 'Selected files';
    this.root = newEntry('', onlyChange ? title : 'All files', {children: []});
    this.byPath = new Map([['', this.root]]);
    index.files.forEach((file, i) => {
      const totals = onlyChange ? file.listed : file.whole;
      if (totals) this.addFile(file.path, {totals, lost: file.lost, block: i + 1});
    });
    this.arrange();
    const entries = flatten(this.root);
    this.files = entries.filter(({block}) => block);
    this.folders = entries.filter(({children}) => children);
    this.openAtFirst = this.chooseOpen();
  }

  /**
   * @param {string} path
   * @param {Partial<Entry>} facts
   */
  addFile(path, facts) {
    const names = path.split('/');
    const file = newEntry(path, names.pop() || '', facts);
    // Paths that are not UTF-8 may read alike.
    while (this.byPath.has(file.path)) file.path += '*';
    let parent = this.root;
    for (const name of names) {
      const folder = `${parent.path}${name}/`;
      parent = this.byPath.get(folder) ||
        this.attach(newEntry(folder, `${name}/`, {children: []}), parent);
    }
    for (const above of ancestorsOf(this.attach(file, parent))) {
      above.lost += file.lost;
      file.totals.forEach(([covered, all], unit) => {
        above.totals[unit][0] += covered;
        above.totals[unit][1] += all;
      });
    }
  }

  /**
   * @param {Entry} entry
   * @param {Entry} parent
   * @returns {Entry}
   */
  attach(entry, parent) {
    entry.parent = parent;
    (parent.children || []).push(entry);
    this.byPath.set(entry.path, entry);
    return entry;
  }

  /** Joins chains of folders, sorts, and sets the depths. The files came sorted by path. */
  arrange() {
    const pending = [this.root];
    for (const folder of pending) {
      let children = folder.children || [];
      while (folder.parent && children.length === 1 && children[0].children) {
        const [only] = children;
        Object.assign(folder, {path: only.path, name: folder.name + only.name});
        this.byPath.set(only.path, folder);
        children = only.children || [];
      }
      folder.children = children.sort((a, b) => Number(!a.children) - Number(!b.children));
      for (const child of children) {
        Object.assign(child, {parent: folder, depth: folder.depth + 1});
        if (child.children) pending.push(child);
      }
    }
  }

  /** @returns {Set<Entry>} Whole levels, so that no folder seems to matter more than another. */
  chooseOpen() {
    const open = new Set();
    let rows = 0;
    for (let level = [this.root]; level.length;) {
      const below = level.flatMap(({children}) => children || []);
      if (rows > 1 && rows + below.length > ROWS_AT_FIRST) break;
      rows += below.length;
      for (const folder of level) open.add(folder);
      level = below.filter(({children}) => children);
    }
    return open;
  }

  /**
   * @param {string} turned See `turnedIn`.
   * @param {Entry} selected The folders that lead to it are open in any case.
   * @returns {Set<Entry>}
   */
  openBy(turned, selected) {
    const numbers = new Set(turned.split('.').map(Number));
    const open =
      this.folders.filter((folder, i) => this.openAtFirst.has(folder) !== numbers.has(i));
    return new Set([this.root, ...open, ...ancestorsOf(selected)]);
  }

  /**
   * @param {Set<Entry>} open
   * @returns {string} The numbers of the folders that are not as they were at first.
   */
  turnedIn(open) {
    return this.folders
      .flatMap((folder, i) => this.openAtFirst.has(folder) === open.has(folder) ? [] : [i])
      .join('.');
  }
}
