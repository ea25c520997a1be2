// The search box, which "/" leads to from anywhere.

/**
 * @template T
 * @param {T[]} items
 * @param {string} query Words that must all occur, in any case.
 * @param {(item: T) => string} textOf
 * @returns {T[]}
 */
function findAll(items, query, textOf) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  if (!words.length) return items;
  return items.filter(item => {
    const text = textOf(item).toLowerCase();
    return words.every(word => text.includes(word));
  });
}

class SearchBox {
  /**
   * @param {HTMLElement} element
   * @param {(query: string) => void} onType
   * @param {() => void} onAccept By Enter or the down arrow.
   */
  constructor(element, onType, onAccept) {
    const input = /** @type {HTMLInputElement} */ (element);
    this.input = input;
    input.addEventListener('input', () => onType(input.value));
    input.addEventListener('keydown', event => {
      if (event.isComposing || (event.key !== 'Enter' && event.key !== 'ArrowDown')) return;
      event.preventDefault();
      onAccept();
    });
    document.addEventListener('keydown', event => {
      if (event.key !== '/' || event.target === input) return;
      event.preventDefault();
      input.focus();
      input.select();
    });
  }

  /** @param {string} query */
  show(query) {
    if (this.input.value !== query) this.input.value = query;
  }
}
