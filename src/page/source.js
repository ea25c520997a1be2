// Lines of source, with cells of counts before them.

/**
 * @typedef {object} Annotation
 * @property {HTMLElement[]} cells One for each heading.
 * @property {string} [className] Of the row.
 * @property {(Node | string)[]} [code] The line's text with marks in it.
 * @property {(Node | string)[]} [note] It gets a row of its own, below the line.
 */

/**
 * @param {[number, string][]} lines Numbered and in order. Where some are left out, a row says so.
 * @param {HTMLElement[]} headings
 * @param {(line: number) => Annotation | undefined} annotate
 * @returns {HTMLElement}
 */
function makeSource(lines, headings, annotate) {
  const blanks = () => headings.map(() => make('td', ''));
  const head = make('tr', '', ...headings, make('th', '', 'Line'), make('th', ''));
  const body = make('tbody', '');
  lines.forEach(([number, text], i) => {
    if (i && lines[i - 1][0] !== number - 1)
      body.append(make('tr', 'gap', ...blanks(), make('td', 'soft', '⋯'), make('td', '')));
    const {cells, className, code, note} = annotate(number) || {cells: blanks()};
    body.append(make('tr', className || '', ...cells, make('td', 'soft', String(number)),
      make('td', 'wide', ...code || [text])));
    if (!note) return;
    const indent = text.slice(0, text.length - text.trimStart().length);
    body.append(make('tr', 'aside', ...blanks(), make('td', ''),
      make('td', 'wide', indent, ...note)));
  });
  return make('table', 'source', make('thead', '', head), body);
}
