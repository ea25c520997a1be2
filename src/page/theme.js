// Light and dark. The theme is the reader's own, so the address does not hold it.

/**
 * The system chooses, until the button is pressed.
 * @param {HTMLElement} button
 */
function startTheme(button) {
  const system = matchMedia('(prefers-color-scheme: dark)');
  /** @param {boolean} isDark */
  const apply = isDark => {
    document.documentElement.dataset.theme = isDark ? 'dark' : 'light';
    button.setAttribute('aria-pressed', String(isDark));
  };
  apply(system.matches);
  system.addEventListener('change', () => apply(system.matches));
  button.addEventListener('click', () => apply(document.documentElement.dataset.theme !== 'dark'));
}
