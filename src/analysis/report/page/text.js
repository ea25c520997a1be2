// Numbers and names for people, and elements to hold them. Text from a profile reaches the page
// only through `make`, as text nodes.

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(Node | string)} children
 * @returns {HTMLElement}
 */
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

/**
 * @param {Node | string} content
 * @param {() => void} action
 * @returns {HTMLElement}
 */
function makeButton(content, action) {
  const button = make('button', '', content);
  button.addEventListener('click', action);
  return button;
}

/**
 * @param {string} term
 * @param {Node | string} value
 * @param {string} remark
 * @returns {HTMLElement}
 */
function makeFigure(term, value, remark = '') {
  return make('div', '', make('dt', '', term), make('dd', '', value, make('small', '', remark)));
}

/**
 * @param {HTMLElement} element
 * @param {[string, number]} fill A class of page.css, and its level.
 * @returns {HTMLElement}
 */
function paint(element, [className, level]) {
  element.classList.add(className);
  element.style.setProperty('--level', level.toFixed(3));
  return element;
}

/**
 * @param {number} level From 0 to 1.
 * @returns {HTMLElement}
 */
function makeMeter(level) {
  return paint(make('i', ''), ['meter', level]);
}

/**
 * Full colour stands for a share that grew or shrank threefold.
 * @param {Count[]} pair
 * @returns {[string, number]}
 */
function changeFill(pair) {
  const ratio = changeOf(pair) / (shareOf(pair, NOW) + shareOf(pair, BEFORE) || 1);
  return [ratio > 0 ? 'more' : 'less', Math.min(1, 2 * Math.abs(ratio))];
}

/**
 * @param {Count} count
 * @returns {string}
 */
function exact(count) {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ',');
}

/**
 * @param {number} count
 * @param {string} noun
 * @returns {string}
 */
function counted(count, noun) {
  return `${exact(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/**
 * @param {number} share
 * @returns {string}
 */
function percent(share) {
  if (share === 0) return '0%';
  if (share > 0.9995) return share > 1 - 1e-12 ? '100%' : '>99.9%';
  return share < 0.0001 ? '<0.01%' : `${(share * 100).toFixed(share < 0.1 ? 2 : 1)}%`;
}

/**
 * The change of a share, in percentage points.
 * @param {Count[]} pair
 * @param {Presence} [only]
 * @returns {HTMLElement}
 */
function makeChange(pair, only) {
  const points = changeOf(pair) * 100;
  const size = Math.abs(points).toFixed(2);
  if (size === '0.00' && !only) return make('span', 'soft', size);
  const grew = only ? only === 'new' : points > 0;
  return make('span', grew ? 'grew' : 'shrank', `${only || ''} ${grew ? '+' : '−'}${size}`.trim());
}

/**
 * @param {string} text
 * @param {number} start Of an opening bracket.
 * @returns {number} Just after its partner.
 */
function skipBrackets(text, start) {
  let depth = 0;
  for (let at = start; at < text.length; at++) {
    if ('<([{'.includes(text[at])) depth++;
    else if ('>)]}'.includes(text[at]) && text[at - 1] !== '-' && --depth === 0) return at + 1;
  }
  return text.length;
}

/**
 * The scopes of a C++ or Rust name and then its own part, without the return type, template
 * arguments and parameters.
 * @param {string} label
 * @returns {string[]}
 */
function splitScopes(label) {
  const token = /operator\b(?:\(\)|\[\]|[^\w\s(]+| [^(]+)?|::|\w+|[^]/y;
  /** @type {string[]} */
  let parts = [];
  let part = '';
  let isComplete = false;
  for (let at = 0; at < label.length;) {
    token.lastIndex = at;
    const [text] = /** @type {RegExpExecArray} */ (token.exec(label));
    const isBracket = text.length === 1 && '<([{'.includes(text);
    const end = isBracket ? skipBrackets(label, at) : at + text.length;
    if (text === '::' && label[end] !== '<') {
      parts.push(part);
      [part, isComplete] = ['', false];
    } else if (isBracket && part) {
      isComplete = isComplete || text === '(';
    } else if (text === ' ') {
      if (!isComplete && label[end] !== '<') [parts, part] = [[], ''];
    } else if (!isComplete && text !== '::') {
      part += label.slice(at, end);
    }
    at = end;
  }
  return /\w/.test(part) ? [...parts, part] : [label];
}

/** @type {Map<Fn, string[]>} */
const knownScopes = new Map();

/**
 * @param {Fn} fn
 * @returns {string[]}
 */
function scopesOf(fn) {
  // What was not demangled has no structure to rely on.
  const scopes = knownScopes.get(fn) || (fn.name ? splitScopes(fn.label) : [fn.label]);
  knownScopes.set(fn, scopes);
  return scopes;
}

/**
 * @param {Fn} fn
 * @returns {string} Its own name and the scope around it.
 */
function shortName(fn) {
  return scopesOf(fn).slice(-2).join('::');
}
