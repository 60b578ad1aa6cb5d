/** The plugins. None changes anything in a notebook or a file of another language. */

import type { JupyterFrontEndPlugin } from '@jupyterlab/application';
import { IEditorLanguageRegistry } from '@jupyterlab/codemirror';
import { INotebookTracker } from '@jupyterlab/notebook';

import { addExplorers } from './explorer';
import { rhai } from './language';
import { followCells } from './notebook';

const MIME_TYPE = 'text/x-rhai';

const language: JupyterFrontEndPlugin<void> = {
  id: 'rhaisin:language',
  description: 'Colours, indentation and comments for Rhai.',
  autoStart: true,
  requires: [IEditorLanguageRegistry],
  activate: (app, languages: IEditorLanguageRegistry) => {
    const names = { name: 'rhai', displayName: 'Rhai' };
    languages.addLanguage({ ...names, mime: MIME_TYPE, extensions: ['rhai'], support: rhai() });
    app.docRegistry.addFileType({ ...names, mimeTypes: [MIME_TYPE], extensions: ['.rhai'] });
  }
};

const notebook: JupyterFrontEndPlugin<void> = {
  id: 'rhaisin:notebook',
  description: 'Explorers of tables, progress bars that are never saved, and `:quit`.',
  autoStart: true,
  requires: [INotebookTracker],
  activate: (_, notebooks: INotebookTracker) => {
    notebooks.widgetAdded.connect((_, panel) => {
      addExplorers(panel);
      followCells(panel);
    });
  }
};

export default [language, notebook];
