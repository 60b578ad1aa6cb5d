//! Pictures as pixels, in the terminals that can show them.

use std::io::{IsTerminal, Write, stdin, stdout};
use std::sync::OnceLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use crossterm::terminal;
use icy_sixel::SixelImage;
use rhaisin_render::picture::Picture;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

#[derive(Clone, Copy)]
enum Protocol {
    Kitty,
    Iterm,
    Sixel,
}

/// A picture is sized as if a character had so many of its pixels, which keeps its text readable.
const CELL_PIXELS: usize = 8;
/// Kitty takes no more at a time.
const CHUNK_BYTES: usize = 4096;
const PATIENCE: Timespec = Timespec { tv_sec: 1, tv_nsec: 0 };

/// What draws a picture in at most so many columns, if this terminal can.
pub(crate) fn draw(picture: &Picture, width: usize) -> Option<String> {
    let columns = picture.frame.width.div_ceil(CELL_PIXELS).min(width);
    let png = || picture.png().ok().map(|png| (png.len(), BASE64_STANDARD.encode(png)));
    Some(match protocol()? {
        Protocol::Iterm => {
            let (bytes, png) = png()?;
            format!("\x1b]1337;File=inline=1;size={bytes};width={columns}:{png}\x07")
        }
        Protocol::Kitty => {
            // Older versions do not work the rows out from the columns.
            let [across, down] = cell_pixels();
            let rows =
                (columns * across * picture.frame.height).div_ceil(picture.frame.width * down);
            let (png, mut keys) = (png()?.1, format!("a=T,f=100,q=2,c={columns},r={rows},"));
            let chunks = (0..png.len()).step_by(CHUNK_BYTES).map(|start| {
                let (end, keys) = (png.len().min(start + CHUNK_BYTES), std::mem::take(&mut keys));
                format!("\x1b_G{keys}m={};{}\x1b\\", u8::from(end < png.len()), &png[start..end])
            });
            chunks.collect()
        }
        Protocol::Sixel => {
            let (pixels, width) = picture.pixels(columns * cell_pixels()[0]).ok()?;
            let height = pixels.len() / 4 / width;
            SixelImage::try_from_rgba(pixels, width, height).ok()?.encode().ok()?
        }
    })
}

/// The width and the height of a character, which not every terminal tells.
fn cell_pixels() -> [usize; 2] {
    let told = terminal::window_size().ok().and_then(|size| {
        Some([size.width.checked_div(size.columns)?, size.height.checked_div(size.rows)?])
    });
    told.filter(|told| !told.contains(&0))
        .map_or([CELL_PIXELS, 2 * CELL_PIXELS], |told| told.map(usize::from))
}

fn protocol() -> Option<Protocol> {
    let variable = |name| std::env::var(name).unwrap_or_default();
    let (kind, program) = (variable("TERM"), variable("TERM_PROGRAM"));
    match variable("RHAISIN_PICTURES").as_str() {
        _ if !stdout().is_terminal() => None,
        "kitty" => Some(Protocol::Kitty),
        "iterm" => Some(Protocol::Iterm),
        "sixel" => Some(Protocol::Sixel),
        "text" => None,
        // A multiplexer inherits the variables of a terminal, but does not pass pictures on to it.
        _ if ["tmux", "screen", "dumb"].iter().any(|name| kind.starts_with(name)) => None,
        _ if ["xterm-kitty", "xterm-ghostty"].contains(&kind.as_str()) => Some(Protocol::Kitty),
        _ if ["iTerm.app", "WezTerm"].contains(&program.as_str()) => Some(Protocol::Iterm),
        _ if variable("LC_TERMINAL") == "iTerm2" => Some(Protocol::Iterm),
        _ => has_sixel().then_some(Protocol::Sixel),
    }
}

/// Asks the terminal, once. The answer comes as input, so it is not asked while keys are waiting.
fn has_sixel() -> bool {
    static ANSWER: OnceLock<bool> = OnceLock::new();
    let is_in_front = rustix::termios::tcgetpgrp(stdin()) == Ok(rustix::process::getpgrp());
    if ANSWER.get().is_none() && is_in_front && terminal::enable_raw_mode().is_ok() {
        if !has_input(&Timespec::default()) {
            ANSWER
                .get_or_init(|| attributes().split([';', 'c']).skip(1).any(|number| number == "4"));
        }
        let _ = terminal::disable_raw_mode();
    }
    ANSWER.get() == Some(&true)
}

/// The terminal's primary device attributes.
fn attributes() -> String {
    let (mut answer, mut byte) = (String::new(), [0]);
    let _ = stdout().write_all(b"\x1b[c").and_then(|()| stdout().flush());
    while !answer.ends_with('c')
        && has_input(&PATIENCE)
        && rustix::io::read(stdin(), &mut byte) == Ok(1)
    {
        answer.push(byte[0].into());
    }
    answer
}

fn has_input(timeout: &Timespec) -> bool {
    poll(&mut [PollFd::new(&stdin(), PollFlags::IN)], Some(timeout)) == Ok(1)
}
