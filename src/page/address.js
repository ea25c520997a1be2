// The address holds the view, as in "report.html#fn=main&q=lex". A page changes its view only here,
// and draws whatever it is told. So a reload, Back and a link all give what was on the screen.

/** @typedef {Record<string, string>} View A missing or empty value is the default. */

/** Browsers refuse more than about three changes of the address in a second. */
const ADDRESS_PAUSE = 350;

class Address {
  /** @param {() => void} onChange */
  constructor(onChange) {
    this.onChange = () => keepingFocus(onChange);
    this.view = Address.read();
    this.gesture = '';
    this.timer = 0;
    addEventListener('popstate', () => {
      clearTimeout(this.timer);
      [this.view, this.gesture, this.timer] = [Address.read(), '', 0];
      this.onChange();
    });
  }

  /** @returns {View} */
  static read() {
    return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  }

  /**
   * @param {View} view
   * @returns {string}
   */
  static spell(view) {
    return `#${new URLSearchParams(Object.entries(view).filter(([, value]) => value))}`;
  }

  /**
   * @param {View} changes
   * @param {string} gesture Changes in a row that name the same one, such as the letters of a
   *     search, are a single step for Back.
   */
  change(changes, gesture = '') {
    const view = {...this.view, ...changes};
    if (Address.spell(view) === Address.spell(this.view)) return;
    if (gesture && gesture === this.gesture) {
      this.timer = this.timer || setTimeout(() => this.catchUp(), ADDRESS_PAUSE);
    } else {
      this.catchUp();
      history.pushState(null, '', Address.spell(view));
    }
    [this.view, this.gesture] = [view, gesture];
    this.onChange();
  }

  /** Writes what a gesture has left unwritten. */
  catchUp() {
    if (this.timer) history.replaceState(null, '', Address.spell(this.view));
    clearTimeout(this.timer);
    this.timer = 0;
  }
}
