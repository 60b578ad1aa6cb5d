/** What a notebook does about the cells that it sends to the kernel. */

import { CodeCell } from '@jupyterlab/cells';
import type { NotebookPanel } from '@jupyterlab/notebook';
import type { KernelMessage } from '@jupyterlab/services';

import { showProgress } from './progress';

export function followCells(panel: NotebookPanel): void {
  panel.sessionContext.kernelChanged.connect((_, { newValue: kernel }) => {
    kernel?.anyMessage.connect((_, { msg }) => {
      const isRhai = panel.model?.defaultKernelLanguage === 'rhai';
      if (isRhai && msg.header.msg_type === 'execute_request') {
        // The cell has its future only once the request has been sent.
        queueMicrotask(() => {
          follow(panel, msg);
        });
      }
    });
  });
}

function follow(panel: NotebookPanel, request: KernelMessage.IMessage): void {
  const cell = panel.content.widgets.find(cell => cell.model.id === request.metadata.cellId);
  if (!(cell instanceof CodeCell)) {
    return;
  }
  const { future } = cell.outputArea;
  const removeBar = showProgress(cell, panel.content.rendermime);
  future.done
    .then(async ({ content }) => {
      if (content.status === 'ok' && content.payload?.some(item => item.source === 'ask_exit')) {
        await panel.sessionContext.shutdown();
      }
    })
    // A restart cancels the future, which the cell itself reports.
    .catch(() => undefined)
    .finally(removeBar);
}
