// Making elements, and the manners of every page. A page's scripts share one scope. Text from a
// profile reaches the page only through `make`, as text nodes.

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @returns {any} What was embedded at the template's mark for data; see embed.h. */
function embeddedData() {
  return JSON.parse(byId('data').textContent || '');
}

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
 * @param {HTMLElement} element
 * @param {string} help
 * @returns {HTMLElement}
 */
function withHelp(element, help) {
  element.title = help;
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

/** @typedef {[string, number]} Fill A class of the styles, and its level. */

/**
 * @param {HTMLElement} element
 * @param {Fill} fill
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

/** A row of buttons of which one is pressed. */
class Choice {
  /**
   * @param {HTMLElement} parent
   * @param {string} name
   * @param {Record<string, string>} titles By value. The first is the default.
   * @param {(value: string) => void} onChoose
   */
  constructor(parent, name, titles, onChoose) {
    this.values = Object.keys(titles);
    this.buttons = this.values.map(value => makeButton(titles[value], () => onChoose(value)));
    const group = make('div', '', ...this.buttons);
    group.setAttribute('role', 'group');
    group.setAttribute('aria-label', name);
    parent.append(group);
  }

  /** @param {string} value */
  show(value) {
    const pressed = Math.max(0, this.values.indexOf(value));
    this.buttons.forEach((button, i) => button.setAttribute('aria-pressed', String(i === pressed)));
  }
}

/**
 * Scrolls no more than needed. Unlike scrollIntoView, it leaves the page itself where it is.
 * @param {HTMLElement} pane
 * @param {number} top
 * @param {number} bottom
 */
function scrollToShow(pane, top, bottom) {
  pane.scrollTop = Math.min(Math.max(pane.scrollTop, bottom - pane.clientHeight), top);
}

/**
 * If `redraw` removes the element that has the focus, the focus goes to the element whose id is in
 * the nearest `data-heir` around it.
 * @param {() => void} redraw
 */
function keepingFocus(redraw) {
  const focused = document.activeElement || document.body;
  const around = focused.closest('[data-heir]');
  redraw();
  if (around instanceof HTMLElement && !focused.isConnected)
    byId(around.dataset.heir || '').focus({preventScroll: true});
}

/**
 * A click often moves what is under the pointer, so the second of a double click would hit
 * something else. Text that is no control can still be selected by a double click.
 * @param {string} controls A selector.
 */
function ignoreSecondClicks(controls) {
  let wasOnControl = false;
  /** @param {MouseEvent} event */
  const filter = event => {
    if (event.detail <= 1) {
      wasOnControl = event.target instanceof Element && event.target.closest(controls) !== null;
    } else if (wasOnControl) {
      event.preventDefault();
      event.stopPropagation();
    }
  };
  document.addEventListener('mousedown', filter, true);
  document.addEventListener('click', filter, true);
}
