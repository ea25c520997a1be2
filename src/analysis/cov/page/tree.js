// The table on the left: the tree of folders, or what the search found.

class Tree {
  /**
   * @param {Index} index
   * @param {(sorting: Sorting) => void} onSort
   * @param {(entry: Entry, gesture: string) => void} onSelect
   */
  constructor(index, onSort, onSelect) {
    this.index = index;
    const columns = entryColumns(entry => this.makeName(entry), [0], index.hasBaseline)
      .filter(({id}) => id !== 'missed');
    this.table = new Table(byId('tree'), columns, onSort, onSelect);
    this.names = new Names([]);
    /** @type {Set<Entry> | undefined} Not during a search. */
    this.open = undefined;
    /** @type {Promise<{data: PackedFunction[][]}> | undefined} */
    this.functionBlock = undefined;
    /** @type {Map<Folders, Entry[]>} */
    this.functions = new Map();
  }

  /**
   * @param {Entry} entry
   * @returns {HTMLElement}
   */
  makeName(entry) {
    if (entry.found) {
      const [label, line] = entry.found;
      const short = this.names.short({label, name: label.includes('::') ? label : ''});
      return makeNameCell(short, `${entry.name}:${line}`, label);
    }
    if (!this.open) return makeFileCell(entry, ancestorsOf(entry)[0]);
    const cell = withHelp(make('td', 'nested', visible(entry.name)), entry.path);
    cell.style.setProperty('--depth', String(Math.max(0, entry.depth - 1)));
    if (entry.children && entry.parent)
      cell.setAttribute('aria-expanded', String(this.open.has(entry)));
    cell.classList.toggle('root', !entry.parent);
    return cell;
  }

  /**
   * @param {Folders} folders
   * @param {Set<Entry>} open
   * @param {Sorting} sorting
   */
  showFolders(folders, open, sorting) {
    this.open = open;
    const isAsArranged = sorting.sort === 'name' && sorting.order === 'rising';
    const rows = flatten(folders.root, folder => {
      const children = open.has(folder) && folder.children || [];
      return isAsArranged ? children : this.table.sorted(children, sorting);
    });
    this.table.listAsGiven(rows, sorting);
    byId('matches').textContent = exact(folders.files.length);
  }

  /**
   * @param {Folders} folders
   * @returns {Promise<Entry[]>} Those of its files.
   */
  async functionsOf(folders) {
    this.functionBlock = this.functionBlock || readBlock(this.index.files.length + 1);
    const {data} = await this.functionBlock;
    const entries = this.functions.get(folders) || folders.files.flatMap(file => {
      const {totals} = newEntry('', '', {});
      return data[file.block - 1].map(found => ({...file, parent: file, totals, lost: 0, found}));
    });
    this.functions.set(folders, entries);
    return entries;
  }

  /**
   * Files come first. A function may have some of the words in its path, unless that has them all:
   * a folder's name would find every function in it.
   * @param {Folders} folders
   * @param {Entry[]} functions
   * @param {string} query
   * @param {Sorting} sorting
   */
  showFound(folders, functions, query, sorting) {
    this.open = undefined;
    const files = findAll(folders.files, query, ({path}) => path);
    const foundFiles = new Set(files.map(({block}) => block));
    const named = findAll(functions, query,
      ({found, path, block}) => `${found && found[0]} ${foundFiles.has(block) ? '' : path}`);
    this.table.pane.scrollTop = 0;
    this.table.listAsGiven(
      this.table.sorted(files, sorting).concat(this.table.sorted(named, sorting)), sorting);
    byId('matches').textContent =
      `${counted(files.length, 'file')} and ${counted(named.length, 'function')} found`;
  }

  /**
   * @param {Entry} entry
   * @param {number} line
   */
  select(entry, line) {
    /** @param {Entry} row */
    const startsThere = row => row.parent === entry && row.found && row.found[1] === line;
    const {listed, selected} = this.table;
    // Several functions may start in one line.
    const isKept = selected && startsThere(selected) && listed.includes(selected);
    this.table.select(isKept ? selected : listed.find(startsThere) || entry);
  }
}
