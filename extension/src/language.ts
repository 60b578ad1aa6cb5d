/** Rhai as a language of CodeMirror. Its styles are the standard ones, which every theme has. */

import { type IndentContext, LanguageSupport, StreamLanguage } from '@codemirror/language';

import { isInText, startState, type State, token } from './tokens';

export function rhai(): LanguageSupport {
  const language = StreamLanguage.define<State>({
    name: 'rhai',
    startState,
    copyState: state => ({ ...state }),
    token,
    indent,
    languageData: {
      closeBrackets: { brackets: ['(', '[', '{', '"', "'", '`'] },
      commentTokens: { line: '//', block: { open: '/*', close: '*/' } },
      indentOnInput: /^\s*[)\]}.]$/
    }
  });
  return new LanguageSupport(language);
}

/** A line goes one level in from the line of its bracket, and one more if it continues another. */
function indent(state: State, line: string, { unit }: IndentContext): number | null {
  if (state.commentDepth > 0 || isInText(state)) {
    return null;
  }
  const bracket = state.brackets.at(-1);
  if (/^[)\]}]/.test(line)) {
    return bracket?.indent ?? 0;
  }
  const isAfterOperator = !state.isAfterOperand && /[-+*/%&|^<>=?]$/.test(state.last);
  const continues = state.isChain || isAfterOperator || (line.startsWith('.') && state.last !== '');
  return (bracket ? bracket.indent + unit : 0) + (continues ? unit : 0);
}
