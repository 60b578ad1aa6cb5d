/** What opens below an explorer's rows: a column's filter, or one cell in full. */

import type { Actions, Column, Filter } from './connection';
import { button, element, grouped } from './dom';

const ORDERED_TYPES = ['i64', 'f64', 'number', 'date', 'datetime'];

export function cellPanel(
  title: string,
  text: string,
  copy: () => void,
  close: () => void
): HTMLElement {
  const bar = row(element('b', {}, title), button('Copy', copy), button('Close', close));
  return element('div', {}, bar, element('pre', { dir: 'auto', tabIndex: 0 }, text));
}

/** `apply` gets `null` for no filter. The values to pick from are shown when they come. */
export function filterPanel(
  column: Column,
  old: Filter,
  choices: Promise<Actions['choices'][1] | undefined>,
  apply: (filter: Filter | null) => void,
  close: () => void
): HTMLElement {
  const end = (label: string, value: string): HTMLInputElement =>
    element('input', { placeholder: label, ariaLabel: label, value });
  const [least, most] = [end('From', old.range[0]), end('To', old.range[1])];
  const picked = new Set(old.picked);
  const list = element('div', { className: 'rhaisin-choices' }, 'Counting the values…');
  const find = element('input', {
    type: 'search',
    placeholder: 'Find a value',
    ariaLabel: 'Find a value'
  });
  void choices.then(answer => {
    const labels = (answer?.choices ?? []).map(([label, literal, count]) => {
      const box = element('input', { type: 'checkbox', checked: picked.has(literal) });
      box.onchange = () => picked[box.checked ? 'add' : 'delete'](literal);
      const name = element('span', { dir: 'auto' }, label);
      return { label, node: element('label', {}, box, name, element('small', {}, grouped(count))) };
    });
    const rest =
      answer?.isWhole === false ? [element('small', {}, 'These are the commonest.')] : [];
    find.oninput = () => {
      const sought = find.value.toLowerCase();
      const found = labels.filter(({ label }) => label.toLowerCase().includes(sought));
      list.replaceChildren(...found.map(({ node }) => node), ...rest);
    };
    find.dispatchEvent(new Event('input'));
  });
  const bar = row(
    element('b', { dir: 'auto' }, column.name),
    ...(ORDERED_TYPES.includes(column.type) ? [least, most] : []),
    find,
    element('button', { type: 'submit' }, 'Apply'),
    button('Clear', () => {
      apply(null);
    }),
    button('Close', close)
  );
  const onsubmit = (event: Event): void => {
    event.preventDefault();
    const isAny = picked.size > 0 || (least.value + most.value).trim() !== '';
    apply(isAny ? { ...old, range: [least.value, most.value], picked: [...picked] } : null);
  };
  // JupyterLab cancels what Enter would do in a field.
  const onkeydown = (event: KeyboardEvent): void => {
    if (event.key === 'Enter' && event.target instanceof HTMLInputElement) {
      event.stopPropagation();
      onsubmit(event);
    }
  };
  return element('form', { onsubmit, onkeydown }, bar, list);
}

function row(...children: HTMLElement[]): HTMLElement {
  return element('div', { className: 'rhaisin-bar' }, ...children);
}
