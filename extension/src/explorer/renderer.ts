/** An output that holds a table: the static one, until the kernel has answered for its rows. */

import type { IRenderMime, IRenderMimeRegistry } from '@jupyterlab/rendermime';
import { Panel, Widget } from '@lumino/widgets';

import type { Connection } from './connection';
import { Explorer } from './explorer';

const MEDIA_TYPE = 'application/vnd.rhaisin.table+json';

export function addRenderer(rendermime: IRenderMimeRegistry, connection: Connection): void {
  rendermime.addFactory({
    // The static table is sanitised as any HTML is, and the explorer takes nothing from the notebook.
    safe: true,
    mimeTypes: [MEDIA_TYPE],
    defaultRank: 0,
    createRenderer: () => new Renderer(rendermime.createRenderer('text/html'), connection)
  });
}

class Renderer extends Panel implements IRenderMime.IRenderer {
  private readonly live = new Widget();
  private end?: () => void;

  constructor(
    private readonly fixed: IRenderMime.IRenderer,
    private readonly connection: Connection
  ) {
    super();
    this.addWidget(fixed);
    this.addWidget(this.live);
    fixed.addClass('rhaisin-Static');
  }

  async renderModel(model: IRenderMime.IMimeModel): Promise<void> {
    this.end?.();
    const { id, rows } = model.data[MEDIA_TYPE] as { id?: unknown; rows?: unknown };
    const showStatic = (): void => {
      this.live.node.replaceChildren();
      this.fixed.show();
    };
    showStatic();
    // Only a table that comes into sight costs the kernel any work.
    const observer = new IntersectionObserver(entries => {
      if (entries.some(entry => entry.isIntersecting)) {
        observer.disconnect();
        const title = this.fixed.node.querySelector('table')?.parentElement?.children ?? [];
        const lines = [...title].slice(
          0,
          [...title].findIndex(part => part.tagName === 'TABLE')
        );
        const caption = lines.map(line => line.textContent);
        const explorer = new Explorer(
          this.connection,
          String(id),
          Number(rows),
          caption,
          showStatic
        );
        void explorer.start(() => {
          if (this.end === end) {
            this.live.node.replaceChildren(explorer.node);
            this.fixed.hide();
          }
        });
      }
    });
    const release = this.connection.hold(String(id), showStatic);
    const end = (): void => {
      observer.disconnect();
      release();
    };
    this.end = end;
    await this.fixed.renderModel(model);
    if (this.end === end) {
      observer.observe(this.node);
    }
  }

  override dispose(): void {
    this.end?.();
    this.end = undefined;
    super.dispose();
  }
}
