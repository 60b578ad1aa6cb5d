/**
 * Cuts Rhai into styled tokens, a line at a time. Any text will do, finished or not.
 *
 * The style `meta` is not used, as JupyterLab's dark theme makes it dark purple.
 */

import type { StringStream } from '@codemirror/language';

export interface Bracket {
  /** `(`, `[`, `{`, `#{`, `${` or a backtick. */
  readonly text: string;
  /** That of the line on which it stands. */
  readonly indent: number;
  /** Whether the statement around it had a line that starts with `.`. */
  readonly wasChain: boolean;
}

export interface State {
  /** The open ones, outermost first. The array is shared between states, and so never changed. */
  brackets: readonly Bracket[];
  commentDepth: number;
  /** What ends the string that is open, unless that is in backticks. */
  quote: string | null;
  /** The last token that was no comment. It is empty where a command can stand. */
  last: string;
  isAfterOperand: boolean;
  isInParameters: boolean;
  isChain: boolean;
}

const words = (list: string): Set<string> => new Set(list.split(' '));

const KEYWORDS = words(
  'as break catch const continue do else export fn for if import in let loop private return ' +
    'switch throw try until while'
);
const DEFINERS = words('as const fn for let');
const BUILT_IN = words('Fn INF debug eval global is_def_fn is_def_var is_shared print type_of');

const NUMBER = /^(0[xob][\da-f_]+|\d[\d_]*(\.(?![.a-z_])[\d_]*)?(e[+-]?\d[\d_]*)?)/i;
const OPERATOR = /^(\.\.=?|=>|\?\?|\|\||&&|(\*\*|<<|>>|[-+*/%&|^<>=!])=?)/;

export function startState(): State {
  return {
    brackets: [],
    commentDepth: 0,
    quote: null,
    last: '',
    isAfterOperand: false,
    isInParameters: false,
    isChain: false
  };
}

export function isInText(state: State): boolean {
  return state.quote !== null || state.brackets.at(-1)?.text === '`';
}

export function token(stream: StringStream, state: State): string | null {
  if (state.commentDepth > 0) {
    return comment(stream, state);
  } else if (!isInText(state)) {
    if (stream.eatSpace()) {
      return null;
    } else if (stream.match(/^(\/\/|#[|!]).*/)) {
      return 'comment';
    } else if (stream.match('/*', false)) {
      return comment(stream, state);
    } else if (!state.last && stream.match(/^(:time\b|:\w*.*|\?.*)/)) {
      return 'keyword';
    }
  }
  const style = isInText(state) ? text(stream, state) : code(stream, state);
  state.last = stream.current();
  return style;
}

function comment(stream: StringStream, state: State): string {
  do {
    if (stream.match('/*')) {
      state.commentDepth++;
    } else if (stream.match('*/')) {
      state.commentDepth--;
    } else {
      stream.next();
    }
  } while (state.commentDepth > 0 && !stream.eol());
  return 'comment';
}

function text(stream: StringStream, state: State): string {
  if (state.quote === null) {
    return template(stream, state);
  }
  const isRaw = state.quote.length > 1;
  const isClosed = isRaw
    ? stream.skipTo(state.quote) && stream.match(state.quote)
    : stream.match(/^(\\.|""|[^"\\])*"/);
  if (!isClosed) {
    stream.skipToEnd();
  }
  // Only a backslash carries a string in plain quotes over the end of its line.
  if (isClosed || (!isRaw && !stream.string.endsWith('\\'))) {
    state.quote = null;
  }
  return 'string';
}

function template(stream: StringStream, state: State): string {
  if (stream.match('${')) {
    open(stream, state);
    return 'operator';
  } else if (!stream.match(/^(``|\\\$\{|[^`$\\]+|[$\\])/)) {
    stream.next();
    close(state);
  }
  return 'string';
}

function code(stream: StringStream, state: State): string | null {
  const wasAfterOperand = state.isAfterOperand;
  state.isAfterOperand = true;
  if (stream.match(/^#*"/)) {
    const hashes = stream.current().slice(0, -1);
    state.quote = hashes || !stream.eol() ? `"${hashes}` : null;
    return 'string';
  } else if (stream.match(/^'(\\.[\da-f]*|[^\\'])?'?/iu)) {
    return 'string';
  } else if (stream.match(NUMBER)) {
    return 'number';
  } else if (stream.match(/^[\p{L}_][\p{L}\p{N}_]*/u)) {
    return name(stream, state);
  } else if (stream.match(/^[)\]}]/)) {
    return close(state) === '${' ? 'operator' : null;
  } else if (stream.match(/^(#\{|[([{`])/)) {
    open(stream, state);
    return stream.current() === '`' ? 'string' : null;
  }
  state.isAfterOperand = false;
  if ((state.isInParameters || !wasAfterOperand) && stream.match('|')) {
    state.isInParameters = !state.isInParameters;
    return 'keyword';
  } else if (stream.match(OPERATOR)) {
    return 'operator';
  } else if (stream.match(/^\??\./)) {
    state.isChain ||= stream.column() === stream.indentation();
  } else if (stream.match(/^[;,]/)) {
    state.isChain = false;
    state.isInParameters &&= stream.current() === ',';
  } else {
    stream.next();
  }
  return null;
}

function name(stream: StringStream, state: State): string | null {
  const word = stream.current();
  const isKey = state.brackets.at(-1)?.text === '#{' && stream.match(/^\s*:(?!:)/, false);
  if (isKey || state.last === '.' || state.last === '?.') {
    return 'propertyName';
  } else if (KEYWORDS.has(word)) {
    state.isAfterOperand = false;
    return 'keyword';
  } else if (word === 'true' || word === 'false') {
    return 'bool';
  } else if (word === 'this') {
    return 'self';
  } else if (state.isInParameters || DEFINERS.has(state.last)) {
    return 'variableName.definition';
  }
  return BUILT_IN.has(word) ? 'variableName.standard' : 'variableName';
}

function open(stream: StringStream, state: State): void {
  const bracket = { text: stream.current(), indent: stream.indentation(), wasChain: state.isChain };
  state.brackets = [...state.brackets, bracket];
  state.isAfterOperand = state.isInParameters = state.isChain = false;
}

/** Gives the bracket that was open. */
function close(state: State): string | undefined {
  const bracket = state.brackets.at(-1);
  state.brackets = state.brackets.slice(0, -1);
  state.isChain = bracket?.wasChain ?? false;
  state.isAfterOperand = true;
  state.isInParameters = false;
  return bracket?.text;
}
