//! `:view`: a table on the full screen, and the keys that move, sort and search it.

mod screen;

use std::collections::VecDeque;
use std::io::{self, Write, stdout};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use crossterm::event::{self, Event, KeyCode, KeyEvent, KeyModifiers};
use crossterm::{cursor, execute, terminal};
use rhaisin_session::{Arrangement, Interrupt, Result, View};

struct Viewer<'i> {
    view: View,
    interrupt: &'i Interrupt,
    /// The row and the column of the cursor, and the first of each on the screen.
    cursor: [usize; 2],
    corner: [usize; 2],
    /// The most that each column has needed, so that scrolling does not shake them.
    widths: Vec<usize>,
    page_rows: usize,
    /// The search that is being typed.
    typed: Option<String>,
    message: Option<String>,
    /// What came while the view was being arranged.
    waiting: VecDeque<Event>,
}

/// Gives the terminal back, whatever ends the view.
struct FullScreen;

impl FullScreen {
    fn enter() -> io::Result<Self> {
        terminal::enable_raw_mode()?;
        let entered = Self;
        execute!(
            stdout(),
            terminal::EnterAlternateScreen,
            terminal::DisableLineWrap,
            cursor::Hide
        )?;
        Ok(entered)
    }
}

impl Drop for FullScreen {
    fn drop(&mut self) {
        let _ = execute!(
            stdout(),
            cursor::Show,
            terminal::EnableLineWrap,
            terminal::LeaveAlternateScreen
        );
        let _ = terminal::disable_raw_mode();
    }
}

pub(crate) fn browse(view: View, interrupt: &Interrupt) -> Result<()> {
    let _screen = FullScreen::enter()?;
    let (cursor, corner, widths, page_rows, typed, message, waiting) = Default::default();
    let mut viewer =
        Viewer { view, interrupt, cursor, corner, widths, page_rows, typed, message, waiting };
    loop {
        viewer.draw()?;
        let event = viewer.waiting.pop_front().map_or_else(event::read, Ok)?;
        let Event::Key(key) = event else { continue };
        viewer.message = None;
        match viewer.typed.take() {
            _ if is_ctrl_c(key) => return Ok(()),
            Some(typed) => viewer.type_search(typed, key.code)?,
            None if key.code == KeyCode::Char('q') => return Ok(()),
            None if key.code == KeyCode::Esc && viewer.view.arrangement().search.is_empty() => {
                return Ok(());
            }
            None => viewer.press(key.code)?,
        }
    }
}

fn is_ctrl_c(key: KeyEvent) -> bool {
    key.code == KeyCode::Char('c') && key.modifiers.contains(KeyModifiers::CONTROL)
}

impl Viewer<'_> {
    fn draw(&mut self) -> Result<()> {
        let (width, height) = terminal::size()?;
        let lines = self.lines(width.into(), height.into())?;
        let text = format!("{}{}\x1b[K", cursor::MoveTo(0, 0), lines.join("\x1b[K\r\n"));
        Ok(stdout().write_all(text.as_bytes()).and_then(|()| stdout().flush())?)
    }

    /// The cursor may go too far here, and is brought back when it is drawn.
    fn press(&mut self, key: KeyCode) -> Result<()> {
        let ([row, column], mut arrangement) = (&mut self.cursor, self.view.arrangement().clone());
        match key {
            KeyCode::Down | KeyCode::Char('j') => *row += 1,
            KeyCode::Up | KeyCode::Char('k') => *row = row.saturating_sub(1),
            KeyCode::Right | KeyCode::Char('l') => *column += 1,
            KeyCode::Left | KeyCode::Char('h') => *column = column.saturating_sub(1),
            KeyCode::PageDown | KeyCode::Char(' ') => {
                [row, &mut self.corner[0]].into_iter().for_each(|row| *row += self.page_rows);
            }
            KeyCode::PageUp | KeyCode::Char('b') => {
                [row, &mut self.corner[0]]
                    .into_iter()
                    .for_each(|row| *row = row.saturating_sub(self.page_rows));
            }
            KeyCode::Home | KeyCode::Char('g') => *row = 0,
            KeyCode::End | KeyCode::Char('G') => *row = usize::MAX,
            KeyCode::Char('0') => *column = 0,
            KeyCode::Char('$') => *column = usize::MAX,
            KeyCode::Char('/') => self.typed = Some(String::new()),
            KeyCode::Esc => {
                return self.arrange(Arrangement { search: String::new(), ..arrangement });
            }
            KeyCode::Char('s') => {
                arrangement.order = match arrangement.order.filter(|order| order.0 == *column) {
                    None => Some((*column, false)),
                    Some((column, false)) => Some((column, true)),
                    Some(_) => None,
                };
                return self.arrange(arrangement);
            }
            _ => {}
        }
        Ok(())
    }

    fn type_search(&mut self, mut search: String, key: KeyCode) -> Result<()> {
        match key {
            KeyCode::Enter => {
                return self.arrange(Arrangement { search, ..self.view.arrangement().clone() });
            }
            KeyCode::Esc => return Ok(()),
            KeyCode::Backspace => drop(search.pop()),
            KeyCode::Char(typed) => search.push(typed),
            _ => {}
        }
        self.typed = Some(search);
        Ok(())
    }

    /// In raw mode Ctrl-C is no signal, so another thread reads the keys meanwhile.
    fn arrange(&mut self, arrangement: Arrangement) -> Result<()> {
        self.message = Some("working… Ctrl-C stops it".to_owned());
        self.draw()?;
        let (is_done, Self { view, interrupt, waiting, .. }) = (AtomicBool::new(false), &mut *self);
        let listen = || {
            while !is_done.load(Relaxed)
                && let Ok(has_event) = event::poll(Duration::from_millis(10))
            {
                match has_event.then(event::read).and_then(io::Result::ok) {
                    Some(Event::Key(key)) if is_ctrl_c(key) => interrupt.raise(),
                    other => waiting.extend(other),
                }
            }
        };
        let outcome = std::thread::scope(|scope| {
            drop(std::thread::Builder::new().spawn_scoped(scope, listen));
            let outcome = rhaisin_session::guarded(|| view.arrange(arrangement));
            is_done.store(true, Relaxed);
            outcome.and_then(|arranged| Ok(arranged?))
        });
        let was_stopped = self.interrupt.is_raised();
        self.interrupt.clear();
        match outcome {
            Ok(()) => (self.cursor[0], self.message) = (0, None),
            Err(_) if was_stopped => self.message = Some("stopped".to_owned()),
            Err(failure) => self.message = Some(failure.message()),
        }
        Ok(())
    }
}
