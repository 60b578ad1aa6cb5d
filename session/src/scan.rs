//! Cuts any text into tokens, finished or not. Rhai's own lexer stops at the first fault, drops
//! comments and gives no ends, so it cannot serve text that is being typed.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Space,
    Comment,
    Text,
    Number,
    Keyword,
    Name,
    Open,
    Close,
    Symbol,
}

#[derive(Clone, Debug)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    pub span: Range<usize>,
    /// A string or a comment that lacks its end.
    pub(crate) is_unfinished: bool,
}

impl Token<'_> {
    /// By how much it changes the depth of brackets. The parts of a template count as such.
    pub(crate) fn nesting(&self) -> isize {
        let is_text = self.kind == TokenKind::Text;
        let opens = self.kind == TokenKind::Open || is_text && self.text.ends_with("${");
        let closes = self.kind == TokenKind::Close || is_text && self.text.starts_with('}');
        isize::from(opens) - isize::from(closes)
    }

    pub(crate) fn is_on_line_of(&self, later: &Token, source: &str) -> bool {
        !source[self.span.end..later.span.start].contains('\n')
    }
}

pub(crate) const KEYWORDS: [&str; 25] = [
    "as", "break", "catch", "const", "continue", "do", "else", "export", "false", "fn", "for",
    "if", "import", "in", "let", "loop", "private", "return", "switch", "this", "throw", "true",
    "try", "until", "while",
];

const LONG_SYMBOLS: [&str; 18] = [
    "..=", "**", "..", "::", "==", "!=", "<=", ">=", "&&", "||", "+=", "-=", "*=", "/=", "=>",
    "??", "?.", "%=",
];

/// The tokens cover the whole text.
pub fn scan(code: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut start) = (Vec::new(), 0);
    // For each open brace, whether it is the `${` of a template.
    let mut braces: Vec<bool> = Vec::new();
    while start < code.len() {
        let rest = &code[start..];
        let resumes_template = rest.starts_with('}') && braces.pop() == Some(true);
        let (kind, length) = if resumes_template || rest.starts_with('`') {
            let length = template_part(rest);
            braces.extend(length.filter(|&end| rest[..end].ends_with("${")).map(|_| true));
            (TokenKind::Text, length)
        } else {
            next_token(rest)
        };
        let end = start + length.unwrap_or_else(|| unfinished_length(rest));
        let text = &code[start..end];
        if kind == TokenKind::Open && text.ends_with('{') {
            braces.push(false);
        }
        tokens.push(Token { kind, text, span: start..end, is_unfinished: length.is_none() });
        start = end;
    }
    tokens
}

/// The tokens that mean something.
pub(crate) fn significant(code: &str) -> Vec<Token<'_>> {
    let mut tokens = scan(code);
    tokens.retain(|token| !matches!(token.kind, TokenKind::Space | TokenKind::Comment));
    tokens
}

/// The places of the brackets that are still open after the last token, outermost first.
pub(crate) fn open_brackets(tokens: &[Token]) -> Vec<usize> {
    let mut open = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        match token.kind {
            TokenKind::Open => open.push(index),
            TokenKind::Close => drop(open.pop()),
            _ => {}
        }
    }
    open
}

fn next_token(rest: &str) -> (TokenKind, Option<usize>) {
    let run = |holds: fn(char) -> bool| rest.find(|c| !holds(c)).unwrap_or(rest.len());
    let hashes = run(|c| c == '#');
    let (kind, length) = match rest.chars().next().unwrap_or_default() {
        '"' | '\'' => return (TokenKind::Text, quoted(rest)),
        '#' if rest[hashes..].starts_with('"') => return (TokenKind::Text, raw(rest, hashes)),
        '/' if rest.starts_with("/*") => return (TokenKind::Comment, block_comment(rest)),
        _ if ["//", "#!", "#|"].iter().any(|start| rest.starts_with(start)) => {
            (TokenKind::Comment, run(|c| c != '\n'))
        }
        _ if rest.starts_with("#{") || rest.starts_with("?[") => (TokenKind::Open, 2),
        '(' | '[' | '{' => (TokenKind::Open, 1),
        ')' | ']' | '}' => (TokenKind::Close, 1),
        '0'..='9' => (TokenKind::Number, number(rest)),
        c if c.is_whitespace() => (TokenKind::Space, run(char::is_whitespace)),
        c if is_in_name(c) => match run(is_in_name) {
            length if KEYWORDS.contains(&&rest[..length]) => (TokenKind::Keyword, length),
            length => (TokenKind::Name, length),
        },
        c => {
            let long = LONG_SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol));
            (TokenKind::Symbol, long.map_or(c.len_utf8(), |symbol| symbol.len()))
        }
    };
    (kind, Some(length))
}

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn number(rest: &str) -> usize {
    let whole = rest.find(|c| !is_in_name(c)).unwrap_or(rest.len());
    match rest.as_bytes()[whole..] {
        [b'.', b'0'..=b'9', ..] if whole > 0 => {
            let fraction = &rest[whole + 1..];
            whole + 1 + fraction.find(|c| !is_in_name(c)).unwrap_or(fraction.len())
        }
        _ => whole,
    }
}

fn quoted(rest: &str) -> Option<usize> {
    let (quote, mut bytes) = (rest.as_bytes()[0], rest.bytes().enumerate().skip(1));
    while let Some((offset, byte)) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            b'\n' => break,
            _ if byte == quote => return Some(offset + 1),
            _ => {}
        }
    }
    None
}

fn raw(rest: &str, hashes: usize) -> Option<usize> {
    let end = rest[hashes + 1..].find(&format!("\"{}", &rest[..hashes]))?;
    Some(end + 2 * (hashes + 1))
}

/// Up to and including the closing backtick or the next `${`.
fn template_part(rest: &str) -> Option<usize> {
    (1..rest.len()).find_map(|offset| match rest.as_bytes()[offset - 1..] {
        [_, b'`', ..] => Some(offset + 1),
        [before, b'$', b'{', ..] if before != b'\\' => Some(offset + 2),
        _ => None,
    })
}

fn block_comment(rest: &str) -> Option<usize> {
    let (mut depth, mut offset) = (0, 0);
    loop {
        let (change, length) = match rest.as_bytes().get(offset..offset + 2)? {
            b"/*" => (1, 2),
            b"*/" => (-1, 2),
            _ => (0, 1),
        };
        (depth, offset) = (depth + change, offset + length);
        if depth == 0 {
            return Some(offset);
        }
    }
}

/// A string in quotes ends with its line. The other kinds run on.
fn unfinished_length(rest: &str) -> usize {
    rest.find('\n').filter(|_| rest.starts_with(['"', '\''])).unwrap_or(rest.len())
}
