/** A table that can be scrolled, sorted, searched and filtered. The kernel does all that work. */

import { Clipboard } from '@jupyterlab/apputils';

import type { Actions, Arrangement, Connection, Filter, Page } from './connection';
import { CANCELLED, GONE } from './connection';
import { button, clamp, counted, element, grouped } from './dom';
import { Grid } from './grid';
import { header } from './header';
import { cellPanel, filterPanel } from './panels';

const HEIGHTS = [10, 40] as const;
/** A page reaches so many rows beyond each end of those in sight. */
const MARGIN = 30;
/** In milliseconds: work shows after the first, and a search starts after a pause of the second. */
const PATIENCE = 200;
const TYPING_PAUSE = 300;

const KEYS =
  'Enter sorts or opens a cell · F filters · / searches · G goes to a row · Ctrl+C copies';

export class Explorer {
  readonly node = element('div', { className: 'rhaisin-Explorer tex2jax_ignore mathjax_ignore' });
  private readonly grid: Grid;
  private readonly status = element('div', { className: 'rhaisin-status', role: 'status' });
  private readonly notice = element('div', { className: 'rhaisin-notice', role: 'alert' });
  private readonly chips = element('div', { className: 'rhaisin-bar' });
  private readonly panel = element('div', { className: 'rhaisin-panel' });
  private readonly search = element('input', {
    type: 'search',
    placeholder: 'Search',
    ariaLabel: 'Search'
  });
  private readonly goTo = element('input', {
    placeholder: 'Go to row',
    ariaLabel: 'Go to row',
    size: 9
  });
  /** The one that the rows in sight have, and the one that has been asked for. */
  private shown: Arrangement = { search: '', filters: [], order: null };
  private wanted = this.shown;
  private page?: Page;
  private profiles?: Actions['profiles'][1];
  private isFetching = false;
  private running = 0;

  /** `rows` is how many the static table has, and `caption` has its lines. */
  constructor(
    private readonly connection: Connection,
    private readonly id: string,
    rows: number,
    private readonly caption: string[],
    private readonly onLoss: () => void
  ) {
    this.grid = new Grid(clamp(rows || 0, ...HEIGHTS), () => void this.fetch());
    const code = button('Copy as code', () => void this.copy('code', {}));
    const tools = element('div', { className: 'rhaisin-tools' }, this.search, this.goTo, code);
    const bar = element('div', { className: 'rhaisin-bar' }, this.status, tools);
    const keys = element('div', { className: 'rhaisin-keys' }, KEYS);
    this.node.append(bar, this.chips, this.grid.node, this.notice, this.panel, keys);
    this.listen();
  }

  /** Calls `onReady` once there are rows to show in place of the static table. */
  async start(onReady: () => void): Promise<void> {
    await this.fetch();
    if (this.page) {
      this.node.classList.toggle('rhaisin-whole', this.page.total <= this.grid.height);
      onReady();
    }
  }

  private listen(): void {
    const { table } = this.grid;
    // The notebook would take plain keys for its commands, such as `d d`. Its selectors match the
    // focused element itself, so that needs the attribute. Ctrl+S and the like still get through.
    const guard = (event: Event): void => {
      const isCommand = event instanceof KeyboardEvent && (event.ctrlKey || event.metaKey);
      (event.target as Element).toggleAttribute('data-lm-suppress-shortcuts', !isCommand);
    };
    for (const kind of ['focusin', 'keydown', 'keyup']) {
      this.node.addEventListener(kind, guard, true);
    }
    let timer = 0;
    this.search.oninput = () => {
      clearTimeout(timer);
      timer = window.setTimeout(() => {
        this.arrange({ search: this.search.value });
      }, TYPING_PAUSE);
    };
    this.goTo.onkeydown = event => {
      const row = Number(this.goTo.value.replace(/[\s,_]/g, '') || NaN);
      if (event.key === 'Enter' && Number.isInteger(row)) {
        const place = row < 0 ? Math.max(0, this.grid.length + row) : row;
        this.grid.scrollTo(place);
        this.grid.moveTo([place, this.grid.cursor[1]]);
        table.focus();
      }
    };
    table.ondblclick = event => {
      if ((event.target as Element).closest('tbody td')) {
        void this.openCell();
      }
    };
    table.onkeydown = event => {
      if (this.grid.press(event) || this.press(event)) {
        event.preventDefault();
        event.stopPropagation();
      }
    };
    this.node.onkeydown = event => {
      if (event.key !== 'Escape') {
        return;
      } else if (this.running > 0) {
        this.connection.cancel(this.id);
      } else if (event.target === table && !this.panel.hasChildNodes()) {
        this.node.closest<HTMLElement>('.jp-Cell')?.focus();
      } else {
        this.closePanel();
      }
    };
  }

  /** Tells whether the key has a meaning here. */
  private press({ key, ctrlKey, metaKey, altKey }: KeyboardEvent): boolean {
    const [row, column] = this.grid.cursor;
    switch ((ctrlKey || metaKey ? '^' : '') + (altKey ? '' : key.toLowerCase())) {
      case 'enter':
        if (row < 0) {
          this.sort(column);
        } else {
          void this.openCell();
        }
        return true;
      case 's':
        this.sort(column);
        return true;
      case 'f':
        this.openFilter(column);
        return true;
      case '/':
        this.search.select();
        return true;
      case 'g':
        this.goTo.select();
        return true;
      case '^a':
        this.grid.selectAll();
        return true;
      case '^c':
        void this.copy('copy', this.grid.selection);
        return true;
      default:
        return false;
    }
  }

  private sort(column: number): void {
    const [sorted, isReversed] = this.wanted.order ?? [];
    this.arrange({
      order: sorted !== column ? [column, false] : isReversed ? null : [column, true]
    });
  }

  private filter(column: number, filter: Filter | null): void {
    const others = this.wanted.filters.filter(other => other.column !== column);
    this.arrange({ filters: filter ? [...others, filter] : others });
  }

  private arrange(change: Partial<Arrangement>): void {
    this.wanted = { ...this.wanted, ...change };
    if (this.running > 0) {
      this.connection.cancel(this.id);
    }
    void this.fetch();
  }

  /** One page is asked for at a time, until the one that is needed has come. */
  private async fetch(): Promise<void> {
    while (!this.isFetching && (!this.page || this.wanted !== this.shown || !this.grid.isFilled)) {
      const arrangement = this.wanted;
      const top = arrangement === this.shown ? this.grid.top : 0;
      const rows = { start: Math.max(0, top - MARGIN), end: top + this.grid.height + MARGIN };
      this.isFetching = true;
      const page = await this.ask('page', { rows }, arrangement);
      this.isFetching = false;
      if (page) {
        this.accept(page, arrangement);
      } else if (arrangement === this.wanted) {
        this.wanted = this.shown;
        this.search.value = this.shown.search;
        return;
      }
    }
  }

  private accept(page: Page, arrangement: Arrangement): void {
    const [old, isFirst] = [this.shown, !this.page];
    [this.page, this.shown, this.isFetching] = [page, arrangement, true];
    this.grid.show(page);
    if (old !== arrangement) {
      this.grid.moveTo([Math.min(0, this.grid.cursor[0]), this.grid.cursor[1]]);
    }
    this.isFetching = false;
    if (isFirst || old.search !== arrangement.search || old.filters !== arrangement.filters) {
      this.profiles = undefined;
    }
    if (isFirst || old !== arrangement) {
      this.drawHeaders(page);
      void this.fetchProfiles(page);
    }
  }

  private async fetchProfiles(page: Page): Promise<void> {
    const arrangement = this.shown;
    if (!this.profiles && arrangement === this.wanted) {
      const profiles = await this.ask('profiles', {});
      if (arrangement === this.shown) {
        this.profiles = profiles;
        this.drawHeaders(page);
      }
    }
  }

  private drawHeaders({ columns, length, total }: Page): void {
    const { order, filters, search } = this.shown;
    const isRough = (this.profiles?.rows ?? length) < length;
    const headers = columns.map((column, place) => {
      const isReversed = order?.[0] === place ? order[1] : undefined;
      const isFiltered = filters.some(filter => filter.column === place);
      const state = { profile: this.profiles?.profiles[place], isRough, isReversed, isFiltered };
      const sort = (): void => {
        this.grid.moveTo([-1, place]);
        this.sort(place);
      };
      return header(column, state, { sort, filter: this.openFilter.bind(this, place) });
    });
    this.grid.showHeaders(headers);
    const isCut = search !== '' || filters.length > 0;
    const lines = isCut ? [`${grouped(length)} of ${counted(total, 'row')}`] : this.caption;
    this.status.replaceChildren(...lines.map(line => element('div', {}, line)));
    const chips = filters.map(({ column, range: [least, most], picked }) => {
      const parts = [least && `≥ ${least}`, most && `≤ ${most}`, picked.join(', ')];
      const text = `${columns[column]?.name ?? ''} ${parts.filter(Boolean).join(' ')}`;
      return button(`✕ ${text}`, this.filter.bind(this, column, null), `Remove the filter ${text}`);
    });
    this.chips.replaceChildren(...chips);
  }

  private openFilter(place: number): void {
    const column = this.page?.columns[place];
    const old = this.wanted.filters.find(filter => filter.column === place);
    const apply = (filter: Filter | null): void => {
      this.closePanel();
      this.filter(place, filter);
    };
    if (column) {
      const choices = this.ask('choices', { column: place });
      const blank: Filter = { column: place, range: ['', ''], picked: [] };
      this.openPanel(filterPanel(column, old ?? blank, choices, apply, this.closePanel.bind(this)));
    }
  }

  private async openCell(): Promise<void> {
    const [row, column] = this.grid.cursor;
    const answer = await this.ask('cell', { row, column });
    if (answer) {
      const title = `${this.page?.columns[column]?.name ?? ''}, row ${grouped(row)}`;
      const copy = this.toClipboard.bind(this, answer.text);
      this.openPanel(cellPanel(title, answer.text, copy, this.closePanel.bind(this)));
    }
  }

  private openPanel(content: HTMLElement): void {
    this.panel.replaceChildren(content);
    content.querySelector<HTMLElement>('input, pre')?.focus();
  }

  private closePanel(): void {
    this.grid.table.focus();
    this.panel.replaceChildren();
  }

  private async copy<A extends 'code' | 'copy'>(action: A, question: Actions[A][0]): Promise<void> {
    const answer = await this.ask(action, question);
    if (answer?.text === '' && action === 'code') {
      this.notice.textContent = 'Sort, search or filter first.';
    } else if (answer) {
      this.toClipboard(answer.text);
    }
  }

  private toClipboard(text: string): void {
    const focused = document.activeElement;
    Clipboard.copyToSystem(text);
    if (focused instanceof HTMLElement) {
      focused.focus();
    }
    this.notice.textContent = 'Copied.';
  }

  /** Gives nothing after a failure, which it shows. */
  private async ask<A extends keyof Actions>(
    action: A,
    question: Actions[A][0],
    arrangement = this.wanted
  ): Promise<Actions[A][1] | undefined> {
    const cancel = button('Cancel', this.connection.cancel.bind(this.connection, this.id));
    const timer = setTimeout(() => {
      this.notice.replaceChildren('Working… ', cancel);
    }, PATIENCE);
    let message = '';
    this.running++;
    try {
      return await this.connection.ask(this.id, action, { ...question, arrangement });
    } catch (error) {
      message = error instanceof Error ? error.message : String(error);
      if (message === GONE) {
        this.onLoss();
      }
      return undefined;
    } finally {
      clearTimeout(timer);
      if (--this.running === 0 || (message && message !== CANCELLED)) {
        this.notice.textContent = message === CANCELLED ? 'Stopped.' : message;
      }
    }
  }
}
