/** Lets the tables of a notebook be explored while its kernel has their rows. */

import { NotebookActions, type NotebookPanel } from '@jupyterlab/notebook';

import { Connection } from './connection';
import { addRenderer } from './renderer';

export function addExplorers(panel: NotebookPanel): void {
  const connection = new Connection(panel.sessionContext);
  addRenderer(panel.content.rendermime, connection);
  NotebookActions.executionScheduled.connect((_, { notebook }) => {
    if (notebook === panel.content && panel.model?.defaultKernelLanguage === 'rhai') {
      connection.open();
    }
  }, panel);
}
