// Steps through what did not run: L, R and B go to the next line, region and branch, and with Shift
// to the one before. The links at the top of a page call the same functions.
'use strict';

/**
 * Selects the neighbour of the selected element among those that match, going round at the ends.
 * @param {string} selector
 * @param {boolean} [backwards]
 */
function step(selector, backwards) {
  const all = [...document.querySelectorAll(selector)];
  const current = document.querySelector('.selected');
  if (backwards) all.reverse();
  const side = backwards ? Node.DOCUMENT_POSITION_PRECEDING : Node.DOCUMENT_POSITION_FOLLOWING;
  const next = all.find(each => current && current.compareDocumentPosition(each) & side) || all[0];
  if (!next) return;
  if (current) current.classList.remove('selected');
  next.classList.add('selected');
  next.scrollIntoView({block: 'center'});
}

/** @param {boolean} [backwards] */
function next_line(backwards) {
  step('td.uncovered-line', backwards);
}

/** @param {boolean} [backwards] */
function next_region(backwards) {
  step('span.red.region', backwards);
}

/** @param {boolean} [backwards] */
function next_branch(backwards) {
  step('span.red.branch', backwards);
}

document.addEventListener('keydown', event => {
  const moves = new Map([['l', next_line], ['r', next_region], ['b', next_branch]]);
  const move = moves.get(event.key.toLowerCase());
  if (move && !event.ctrlKey && !event.metaKey && !event.altKey) move(event.shiftKey);
});
