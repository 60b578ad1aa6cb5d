/** The comm over which the explorers of one notebook ask the kernel about their tables. */

import type { ISessionContext } from '@jupyterlab/apputils';
import type { Kernel } from '@jupyterlab/services';

const TARGET = 'rhaisin.tables';

/** The kernel's words for a table that it does not have, and for work that was stopped. */
export const GONE = 'gone';
export const CANCELLED = 'cancelled';

/** A cell that is moved gets new outputs for the same tables, within this many milliseconds. */
const GRACE = 500;

export interface Filter {
  column: number;
  range: [string, string];
  picked: string[];
}

export interface Arrangement {
  search: string;
  filters: Filter[];
  order: [column: number, isReversed: boolean] | null;
}

export interface Span {
  start: number;
  end: number;
}

export interface Column {
  name: string;
  type: string;
  isNumeric: boolean;
  /** One that is missing is `null`. */
  cells: (string | null)[];
}

export interface Page {
  start: number;
  /** How many rows the arrangement keeps, and how many there are. */
  length: number;
  total: number;
  columns: Column[];
}

export interface Profile {
  missing: number;
  counts: number[];
  labels: string[];
  has_bins: boolean;
}

export type Choice = [label: string, literal: string, count: number];

/** Each action with what it needs, and what it gives. */
export interface Actions {
  page: [{ rows: Span }, Page];
  profiles: [object, { profiles: Profile[]; rows: number }];
  choices: [{ column: number }, { choices: Choice[]; isWhole: boolean }];
  cell: [{ row: number; column: number }, { text: string }];
  copy: [{ rows: Span; columns: Span; names: boolean }, { text: string }];
  code: [object, { text: string }];
}

interface Answer {
  number: number;
  error?: string;
}

export class Connection {
  private comm?: Kernel.IComm;
  private kernel?: Kernel.IKernelConnection;
  private readonly waiting = new Map<number, (answer: Answer) => void>();
  private asked = 0;
  /** For each table, what to call in each of its outputs when the kernel has lost it. */
  private readonly outputs = new Map<string, Set<() => void>>();

  constructor(private readonly session: ISessionContext) {
    session.kernelChanged.connect(() => {
      this.drop();
    });
    session.statusChanged.connect((_, status) => {
      if (['restarting', 'autorestarting', 'dead'].includes(status)) {
        this.drop();
      }
    });
  }

  /** The kernel keeps tables only while a comm is open, so this comes before a cell is sent. */
  open(): Kernel.IComm | undefined {
    const kernel = this.session.session?.kernel;
    if (kernel?.handleComms && (kernel !== this.kernel || this.comm?.isDisposed !== false)) {
      this.kernel = kernel;
      this.comm = kernel.createComm(TARGET);
      this.comm.onMsg = ({ content }) => {
        const answer = content.data as unknown as Answer;
        this.waiting.get(answer.number)?.(answer);
        this.waiting.delete(answer.number);
      };
      this.comm.onClose = () => {
        this.drop();
      };
      // The kernel sends no status for these messages, so their futures would never end.
      this.comm.open({}).dispose();
    }
    return this.comm;
  }

  async ask<A extends keyof Actions>(
    table: string,
    action: A,
    question: Actions[A][0] & { arrangement: Arrangement }
  ): Promise<Actions[A][1]> {
    await this.session.ready;
    const number = ++this.asked;
    const answer = await new Promise<Answer>(resolve => {
      if (this.open()) {
        this.waiting.set(number, resolve);
        this.send({ number, table, action, ...question });
      } else {
        resolve({ number, error: GONE });
      }
    });
    if (answer.error !== undefined) {
      throw new Error(answer.error);
    }
    return answer as unknown as Actions[A][1];
  }

  cancel(table: string): void {
    this.send({ table, action: 'cancel' });
  }

  /** Gives the function that ends the hold. The table is freed with the last. */
  hold(table: string, onLoss: () => void): () => void {
    const holders = this.outputs.get(table) ?? new Set();
    this.outputs.set(table, holders.add(onLoss));
    return () => {
      holders.delete(onLoss);
      const { comm } = this;
      const close = (): void => {
        if (holders.size === 0 && this.outputs.delete(table) && comm === this.comm) {
          this.send({ table, action: 'close' });
        }
      };
      setTimeout(close, GRACE);
    };
  }

  private send(data: object): void {
    if (this.comm?.isDisposed === false && this.kernel?.isDisposed === false) {
      this.comm.send(data as Record<string, never>).dispose();
    }
  }

  private drop(): void {
    if (!this.comm) {
      return;
    }
    this.comm.dispose();
    this.comm = undefined;
    for (const [number, resolve] of this.waiting) {
      resolve({ number, error: GONE });
    }
    this.waiting.clear();
    for (const onLoss of [...this.outputs.values()].flatMap(holders => [...holders])) {
      onLoss();
    }
  }
}
