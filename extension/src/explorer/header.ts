/** The header of a column: its name, its type, its missing values and a small histogram. */

import type { Column, Profile } from './connection';
import { button, element, grouped } from './dom';

export interface HeaderState {
  profile?: Profile;
  /** Whether the profile is of a sample. */
  isRough: boolean;
  isReversed?: boolean;
  isFiltered: boolean;
}

export function header(
  column: Column,
  { profile, isRough, isReversed, isFiltered }: HeaderState,
  actions: { sort: () => void; filter: () => void }
): HTMLTableCellElement {
  const arrow = isReversed === undefined ? '' : isReversed ? ' ↓' : ' ↑';
  const name = element('span', { className: 'rhaisin-name', dir: 'auto' }, column.name);
  const filter = button('▾', actions.filter, `Filter ${column.name}`);
  filter.tabIndex = -1;
  filter.ariaPressed = String(isFiltered);
  const cell = element(
    'th',
    { scope: 'col', className: column.isNumeric ? 'rhaisin-number' : '' },
    element('div', { className: 'rhaisin-title' }, name, arrow, filter),
    element('div', { className: 'rhaisin-type' }, column.type + missing(profile, isRough)),
    histogram(profile, isRough)
  );
  cell.ariaSort = arrow ? (isReversed ? 'descending' : 'ascending') : null;
  cell.onclick = event => {
    if (event.target !== filter) {
      actions.sort();
    }
  };
  return cell;
}

/** A share that rounds to none or to all must not read as that. */
function missing(profile: Profile | undefined, isRough: boolean): string {
  const percent = 100 * (profile?.missing ?? 0);
  const rounded = (isRough ? '≈' : '') + percent.toFixed(0);
  const text = percent < 1 ? '<1' : percent > 99 && percent < 100 ? '>99' : rounded;
  return percent > 0 ? ` · ${text}% missing` : '';
}

function histogram(profile: Profile | undefined, isRough: boolean): HTMLElement {
  const node = element('div', { className: 'rhaisin-histogram', role: 'img' });
  const { counts = [], labels = [], has_bins: hasBins = false } = profile ?? {};
  for (const count of counts) {
    const bar = element('span');
    const height = count === 0 ? 0 : Math.max(6, (100 * count) / Math.max(...counts));
    bar.style.height = `${height.toFixed(0)}%`;
    node.append(bar);
  }
  const commonest = labels.map((label, place) => `${label}: ${grouped(counts[place] ?? 0)}`);
  const lines = hasBins ? [labels.join(' to ')] : commonest;
  node.classList.toggle('rhaisin-values', !hasBins);
  node.title = node.ariaLabel = [...(isRough ? ['In a sample:'] : []), ...lines].join('\n');
  return node;
}
