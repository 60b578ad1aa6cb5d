//! Colour in the terminal, where it is wanted.

use anstyle::{AnsiColor, Style};
use rhaisin_session::{TokenKind, scan};

pub(crate) const PROMPT: Style = AnsiColor::Blue.on_default().bold();

pub(crate) fn has_colour() -> bool {
    anstream::AutoStream::choice(&std::io::stdout()) != anstream::ColorChoice::Never
}

pub(crate) fn paint(style: Style, text: &str) -> String {
    format!("{style}{text}{style:#}")
}

pub(crate) fn highlight(code: &str) -> String {
    let style = |kind| match kind {
        TokenKind::Keyword => AnsiColor::Magenta.on_default(),
        TokenKind::Text => AnsiColor::Green.on_default(),
        TokenKind::Number => AnsiColor::Cyan.on_default(),
        TokenKind::Comment => Style::new().dimmed(),
        _ => Style::new(),
    };
    scan(code).iter().map(|token| paint(style(token.kind), token.text)).collect()
}
