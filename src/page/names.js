// Short names for C++ and Rust functions, whose whole names can fill a screen.
//
// A function is called by its own name and the scope around it. Where several are called the same,
// each gets a *hint*: those pieces of its whole name at which it parts from the others.

/**
 * @typedef {object} Named
 * @property {string} label Demangled.
 * @property {string} [name] As the profile spells it, if that differs.
 * @property {string} [file]
 */

/** @type {Record<string, string>} */
const CLOSERS = {'<': '>', '(': ')', '[': ']', '{': '}'};
const OPERATOR = /operator\b(?:\(\)|\[\]|<<=?(?!\w)|<=?>?|>>?=?|->\*?|[^\w\s(<[]+| [^(<]+)?/;
const NAME_TOKEN = new RegExp(`${OPERATOR.source}|::|\\w+|[^]`, 'y');
const QUALIFIER = /(?:const|volatile|restrict)\b|[&([<]/y;
const NAMELESS_SCOPE = /^(?:\$_\d|'lambda|\{)/;

/**
 * In an expression, "<" and ">" may have no partner, so other brackets close over them.
 * @param {string} text
 * @param {number} start Of an opening bracket.
 * @returns {number} Just after its partner.
 */
function skipBrackets(text, start) {
  const expected = [];
  for (let at = start; at < text.length; at++) {
    const sign = text[at];
    if (CLOSERS[sign]) {
      expected.push(CLOSERS[sign]);
    } else if (sign === '>') {
      if (text[at - 1] !== '-' && expected[expected.length - 1] === sign) expected.pop();
    } else if (')]}'.includes(sign)) {
      expected.length = Math.max(0, expected.lastIndexOf(sign));
    }
    if (!expected.length) return at + 1;
  }
  return text.length;
}

/**
 * @param {string} label
 * @returns {{scopes: string[], start: number}} The scopes and then the function's own name, without
 *     template arguments and parameters; and where they start, after any return type.
 */
function parseName(label) {
  /** @type {string[]} */
  let scopes = [];
  let [part, start, hasParameters] = ['', 0, false];
  for (let at = 0, end = 0; at < label.length; at = end) {
    NAME_TOKEN.lastIndex = at;
    const [text] = /** @type {RegExpExecArray} */ (NAME_TOKEN.exec(label));
    const isBracket = text.length === 1 && text in CLOSERS;
    end = isBracket ? skipBrackets(label, at) : at + text.length;
    if (text === '::') {
      if (label[end] === '<') continue; // Rust's template arguments
      scopes.push(part);
      [part, hasParameters] = ['', false];
    } else if (isBracket && part) {
      if (text === '(' && part !== 'decltype') hasParameters = true;
    } else if (text === ' ') {
      if (label.startsWith('requires ', end)) break;
      QUALIFIER.lastIndex = end;
      const goesOn = hasParameters ? QUALIFIER.test(label) : label[end] === '<';
      if (!goesOn) [scopes, part, start, hasParameters] = [[], '', end, false];
    } else if (!hasParameters) {
      part += label.slice(at, end);
    }
  }
  return /\w/.test(part) ? {scopes: [...scopes, part], start} : {scopes: [label], start: 0};
}

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => string} keyOf
 * @returns {Map<string, T[]>}
 */
function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/**
 * Of each qualified name or path, the last word that the others do not share.
 * @param {string[]} pieces
 * @returns {string[]}
 */
function tellingWords(pieces) {
  const words = pieces.map(piece => piece.replace(/^[<>(), ]+/, '').split(/::|\//).reverse());
  /** @type {(string | undefined)[]} */
  const told = [];
  const longest = words.reduce((most, list) => Math.max(most, list.length), 0);
  for (let size = 1; size <= longest; size++)
    for (const alike of groupBy([...words.keys()], i => words[i].slice(0, size).join()).values())
      if (alike.length === 1 && told[alike[0]] === undefined)
        told[alike[0]] = words[alike[0]][size - 1];
  // What is left differs in its brackets, as a parameter does from a template's argument.
  return words.map((list, i) =>
    told[i] === undefined && /^[>) ]*\(/.test(pieces[i]) ? `(${list[0]})` : told[i] || list[0]);
}

/**
 * Walks the trie of the members' pieces, and notes a word for each member wherever it branches.
 * @param {{pieces: string[], words: string[]}[]} members
 */
function noteBranches(members) {
  const pending = [{group: members, depth: 0}];
  for (const {group, depth} of pending) {
    const branches = groupBy(group, member => member.pieces[depth] || '');
    const words = branches.size > 1 ? tellingWords([...branches.keys()]) : [];
    [...branches].forEach(([piece, branch], i) => {
      if (words[i]) for (const member of branch) member.words.push(words[i]);
      if (piece && branch.length > 1) pending.push({group: branch, depth: depth + 1});
    });
  }
}

/** The short names of a set of functions. Hints are worked out when they are first asked for. */
class Names {
  /** @param {Named[]} all */
  constructor(all) {
    /** @type {Map<Named, ReturnType<typeof parseName>>} */
    this.parsed = new Map();
    this.namesakes = groupBy(all, named => this.short(named));
    /** @type {Map<Named, string>} */
    this.hints = new Map();
  }

  /**
   * What was not demangled has no structure to rely on.
   * @param {Named} named
   * @returns {ReturnType<typeof parseName>}
   */
  parse(named) {
    const parsed = this.parsed.get(named) ||
      (named.name ? parseName(named.label) : {scopes: [named.label], start: 0});
    this.parsed.set(named, parsed);
    return parsed;
  }

  /**
   * @param {Named} named
   * @returns {string[]} Its scopes, and then its own name.
   */
  scopes(named) {
    return this.parse(named).scopes;
  }

  /**
   * @param {Named} named
   * @returns {string[]} The end of that: from the nearest scope that has a name.
   */
  innerScopes(named) {
    const scopes = this.scopes(named);
    let first = Math.max(0, scopes.length - 2);
    while (first && NAMELESS_SCOPE.test(scopes[first])) first--;
    return scopes.slice(first);
  }

  /**
   * @param {Named} named
   * @returns {string}
   */
  short(named) {
    return this.innerScopes(named).join('::');
  }

  /**
   * @param {Named} named
   * @returns {string} Unlike that of any other with its short name. Empty if there is no other.
   */
  hint(named) {
    if (!this.hints.has(named)) this.tellApart(this.namesakes.get(this.short(named)) || []);
    return this.hints.get(named) || '';
  }

  /**
   * @param {Named} named
   * @returns {string} The short name and the hint.
   */
  brief(named) {
    return `${this.short(named)} ${this.hint(named)}`.trimEnd();
  }

  /** @param {Named[]} group */
  tellApart(group) {
    const members = group.map(named => {
      const name = named.label.slice(this.parse(named).start)
        .replace(/\(anonymous namespace\)::/g, '');
      const pieces = name.match(/[<>(), ]*[^<>(),]+|[<>(), ]+/g) || [];
      return {named, pieces: [...pieces, named.file || ''], words: []};
    });
    noteBranches(members);
    const known = this.innerScopes(group[0]);
    const hints =
      groupBy(members, ({words}) => words.filter(word => !known.includes(word)).join(', '));
    // Such as a constructor's two variants, which demangle alike.
    for (const [text, alike] of hints)
      alike.forEach(({named}, i) => {
        const hint = alike.length > 1 ? `${text} #${i + 1}`.trim() : text;
        this.hints.set(named, hint && `‹${hint}›`);
      });
  }
}
