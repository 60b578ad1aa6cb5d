/**
 * Keeps a cell's progress bar out of the document. As an output it would be saved, and would stay
 * frozen after a restart or a reload.
 */

import type { CodeCell } from '@jupyterlab/cells';
import type { IRenderMimeRegistry } from '@jupyterlab/rendermime';
import type { KernelMessage } from '@jupyterlab/services';

/** The kernel starts the display id of a bar so. */
const PREFIX = 'rhaisin-progress-';

type Display = Partial<KernelMessage.IDisplayDataMsg['content']>;

/** Draws the bars of a running cell below it, and gives the function that removes the last. */
export function showProgress(cell: CodeCell, rendermime: IRenderMimeRegistry): () => void {
  const node = document.createElement('div');
  node.className = 'rhaisin-Progress jp-RenderedHTMLCommon';
  cell.outputArea.future.registerMessageHook(message => {
    const { data, transient } = message.content as Display;
    if (!transient?.display_id?.startsWith(PREFIX)) {
      return true;
    }
    const html = data?.['text/html'];
    if (typeof html === 'string') {
      node.innerHTML = rendermime.sanitizer.sanitize(html);
      cell.node.append(node);
    } else {
      node.remove();
    }
    return false;
  });
  return () => {
    node.remove();
  };
}
