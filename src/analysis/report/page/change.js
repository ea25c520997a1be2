// How a share differs from the baseline's. Shares are compared, since two runs are seldom equally
// long.

/**
 * @param {Count[]} pair
 * @returns {number}
 */
function changeOf(pair) {
  return shareOf(pair, NOW) - shareOf(pair, BEFORE);
}

/**
 * The lists of `pgokit diff` draw the same lines.
 * @param {Fn} fn
 * @returns {string} "new", "gone", "hotter", "colder", or nothing.
 */
function trendOf(fn) {
  if (fn.only) return fn.only;
  const change = changeOf(fn.self);
  if (!change || Math.abs(change) < Math.min(0.001, 0.01 * shareOf(fn.self, BEFORE))) return '';
  return change > 0 ? 'hotter' : 'colder';
}

/**
 * Full colour stands for a share that grew or shrank threefold. A small share of samples does that
 * by chance. Chance moves the square root of a share about equally whatever its size, so for
 * samples the colour is also no stronger than that root has moved: fully at 0.1, as from 0 to 1%.
 * @param {Count[]} pair
 * @returns {Fill}
 */
function changeFill(pair) {
  const [now, before] = [shareOf(pair, NOW), shareOf(pair, BEFORE)];
  let level = Math.min(1, 2 * Math.abs(now - before) / (now + before || 1));
  if (isSampled || isBaselineSampled)
    level = Math.min(level, Math.abs(Math.sqrt(now) - Math.sqrt(before)) / 0.1);
  return [now > before ? 'more' : 'less', level];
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
  const grew = points > 0;
  return make('span', grew ? 'grew' : 'shrank', `${only || ''} ${grew ? '+' : '−'}${size}`.trim());
}
