/** The rows that are in sight, with the cursor, the selection and the scroll bar. */

import type { Page, Span } from './connection';
import { clamp, element, grouped } from './dom';

/** A browser lays out nothing much higher, so beyond this the scroll bar moves by several rows. */
const MAX_SCROLL_PIXELS = 4_000_000;
const ROW_PIXELS = 24;

/** The row of the header is -1. */
export type Place = [row: number, column: number];

export class Grid {
  readonly node: HTMLElement;
  readonly table = element('table', { role: 'grid', tabIndex: 0 });
  /** The first row in sight. */
  top = 0;
  cursor: Place = [0, 0];
  private anchor: Place = [0, 0];
  private page?: Page;
  private readonly head = this.table.createTHead().insertRow();
  private readonly body = this.table.createTBody();
  private readonly spacer = element('div');
  private readonly bar = element('div', { className: 'rhaisin-scroll', tabIndex: -1 }, this.spacer);
  /** Where the bar was put for `top`, which it may be too coarse to tell. */
  private barPosition = 0;
  private readonly widths: number[] = [];

  constructor(
    readonly height: number,
    private readonly onScroll: () => void
  ) {
    const rows = element('div', { className: 'rhaisin-rows' }, this.table);
    this.node = element('div', { className: 'rhaisin-grid' }, rows, this.bar);
    this.bar.onscroll = () => {
      const { scrollTop, scrollHeight, clientHeight } = this.bar;
      if (scrollTop !== this.barPosition && clientHeight > 0) {
        this.scrollTo(
          Math.round((scrollTop / (scrollHeight - clientHeight)) * this.lastTop),
          false
        );
      }
    };
    this.followWheel(rows);
    this.body.onpointerdown = this.body.onpointerover = event => {
      const cell = (event.target as Element).closest('td');
      if (cell && event.buttons === 1) {
        const row = this.top + (cell.parentElement as HTMLTableRowElement).sectionRowIndex;
        this.moveTo([row, cell.cellIndex - 1], event.shiftKey || event.type === 'pointerover');
      }
    };
  }

  get length(): number {
    return this.page?.length ?? 0;
  }

  private get lastTop(): number {
    return Math.max(0, this.length - this.height);
  }

  /** Whether the page has all the rows in sight. */
  get isFilled(): boolean {
    const { start = 0, columns = [] } = this.page ?? {};
    const end = start + (columns[0]?.cells.length ?? this.length);
    return start <= this.top && Math.min(this.top + this.height, this.length) <= end;
  }

  get selection(): { rows: Span; columns: Span; names: boolean } {
    const span = (side: 0 | 1): Span => ({
      start: Math.max(0, Math.min(this.cursor[side], this.anchor[side])),
      end: Math.max(this.cursor[side], this.anchor[side]) + 1
    });
    return { rows: span(0), columns: span(1), names: Math.min(this.cursor[0], this.anchor[0]) < 0 };
  }

  show(page: Page): void {
    this.page = page;
    this.bar.hidden = this.lastTop === 0;
    this.spacer.style.height = `${String(Math.min(this.lastTop * ROW_PIXELS, MAX_SCROLL_PIXELS))}px`;
    this.table.ariaRowCount = String(page.length + 1);
    this.top = Math.min(this.top, this.lastTop);
    this.draw();
  }

  showHeaders(headers: HTMLElement[]): void {
    this.head.replaceChildren(element('td'), ...headers);
    this.draw();
    if (this.cursor[0] < 0) {
      // The mark of a sort widens its header, which may push it out of sight.
      this.revealColumn();
    }
  }

  scrollTo(top: number, movesBar = true): void {
    this.top = clamp(top, 0, this.lastTop);
    if (movesBar) {
      const range = this.bar.scrollHeight - this.bar.clientHeight;
      this.bar.scrollTop = (range * this.top) / Math.max(1, this.lastTop);
    }
    this.barPosition = this.bar.scrollTop;
    this.draw();
    this.onScroll();
  }

  /** With `extend`, the selection reaches from where it began. */
  moveTo([row, column]: Place, extend = false): void {
    const columns = this.page?.columns.length ?? 0;
    this.cursor = [clamp(row, -1, this.length - 1), clamp(column, 0, columns - 1)];
    this.anchor = extend ? this.anchor : this.cursor;
    const [shown] = this.cursor;
    this.scrollTo(clamp(this.top, shown - this.height + 1, Math.max(shown, 0)));
    this.revealColumn();
  }

  private revealColumn(): void {
    const header = this.head.cells[this.cursor[1] + 1];
    const rows = this.table.parentElement;
    if (header && rows) {
      const left = header.offsetLeft - (this.head.cells[0]?.offsetWidth ?? 0);
      const least = header.offsetLeft + header.offsetWidth - rows.clientWidth;
      rows.scrollLeft = Math.min(left, Math.max(least, rows.scrollLeft));
    }
  }

  selectAll(): void {
    this.anchor = [this.length - 1, (this.page?.columns.length ?? 1) - 1];
    this.moveTo([-1, 0], true);
  }

  /** Tells whether the key was one that moves the cursor. */
  press({ key, ctrlKey, metaKey, shiftKey }: KeyboardEvent): boolean {
    const [[row, column], isFar] = [this.cursor, ctrlKey || metaKey];
    const step = isFar ? Infinity : 1;
    const places: Record<string, Place | undefined> = {
      ArrowDown: [row + step, column],
      ArrowUp: [isFar ? 0 : row - 1, column],
      ArrowRight: [row, column + step],
      ArrowLeft: [row, column - step],
      PageDown: [row + this.height, column],
      PageUp: [Math.max(0, row - this.height), column],
      Home: [isFar ? 0 : row, 0],
      End: [isFar ? Infinity : row, Infinity]
    };
    const place = places[key];
    if (place) {
      this.moveTo(place, shiftKey);
    }
    return place !== undefined;
  }

  /** The wheel scrolls the rows only under a pointer that was moved there, and not in passing. */
  private followWheel(rows: HTMLElement): void {
    let isAimed = false;
    let pixels = 0;
    rows.onpointermove = () => (isAimed = true);
    rows.onpointerleave = () => (isAimed = false);
    const onWheel = (event: WheelEvent): void => {
      const isAtEnd = this.top === (event.deltaY < 0 ? 0 : this.lastTop);
      const isUpright = Math.abs(event.deltaY) > Math.abs(event.deltaX) && !event.shiftKey;
      if (isAimed && isUpright && !isAtEnd && !event.ctrlKey) {
        event.preventDefault();
        pixels += event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : ROW_PIXELS);
        this.scrollTo(this.top + Math.trunc(pixels / ROW_PIXELS));
        pixels %= ROW_PIXELS;
      }
    };
    rows.addEventListener('wheel', onWheel, { passive: false });
  }

  /** The cells are kept and filled anew, as a double click needs the same one twice. */
  private draw(): void {
    const { start = 0, columns = [] } = this.page ?? {};
    const { rows: chosenRows, columns: chosenColumns, names } = this.selection;
    const isIn = (span: Span, place: number): boolean => span.start <= place && place < span.end;
    const mark = (cell: Element, row: number, column: number): void => {
      const isChosen = (row < 0 ? names : isIn(chosenRows, row)) && isIn(chosenColumns, column);
      const isCursor = row === this.cursor[0] && column === this.cursor[1];
      cell.ariaSelected = String(isChosen);
      cell.classList.toggle('rhaisin-cursor', isCursor);
      if (isCursor) {
        this.table.ariaActiveDescendantElement = cell;
      }
    };
    const count = Math.min(this.height, this.length);
    [...this.body.rows].slice(count).forEach(line => {
      line.remove();
    });
    for (let row = this.top; row < this.top + count; row++) {
      const line = this.body.rows[row - this.top] ?? this.body.insertRow();
      line.ariaRowIndex = String(row + 2);
      (line.cells[0] ?? line.appendChild(element('th', { scope: 'row' }))).textContent =
        grouped(row);
      columns.forEach(({ cells, isNumeric }, column) => {
        const cell = line.cells[column + 1] ?? line.insertCell();
        const text = cells[row - start];
        cell.textContent = text === null ? '()' : (text ?? '');
        cell.className = `${isNumeric ? 'rhaisin-number' : ''} ${text === null ? 'rhaisin-missing' : ''}`;
        cell.dir = isNumeric ? 'ltr' : 'auto';
        mark(cell, row, column);
      });
    }
    // A column never gets narrower, so that scrolling does not shake the table.
    const headers = [...this.head.cells];
    headers.forEach((cell, place) => {
      this.widths[place] = Math.max(this.widths[place] ?? 0, cell.getBoundingClientRect().width);
    });
    headers.forEach((cell, place) => {
      cell.style.minWidth = `${String(this.widths[place])}px`;
      mark(cell, -1, place - 1);
    });
  }
}
