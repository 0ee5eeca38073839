//! The terminal: its modes, its input, and frames written as differences. It is never asked
//! anything, so one that answers no queries will do.

use std::io::{self, BufWriter, IsTerminal, Stdout, stdin, stdout};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{
    self, DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture,
    Event,
};
use crossterm::style::Print;
use crossterm::terminal::{self, Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute, queue};

use ratatui::backend::{Backend, CrosstermBackend};
use ratatui::buffer::{Buffer, Cell};
use ratatui::layout::{Position, Size};
use tokio::sync::{Mutex, MutexGuard};

use crate::platform;

/// One wait for a key lasts this long. crossterm spins through the last millisecond of each.
const POLL_TIMEOUT: Duration = Duration::from_secs(2);

/// Whether the terminal is in the console's modes. The panic hook has to know too.
static IS_TAKEN: AtomicBool = AtomicBool::new(false);

pub struct Terminal {
    output: CrosstermBackend<BufWriter<Stdout>>,
    shown: Buffer,
    cursor: Option<Position>,
    mouse: bool,
}

impl Terminal {
    pub fn take(mouse: bool) -> io::Result<Self> {
        let previous = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            give_back();
            previous(panic);
        }));
        let output = CrosstermBackend::new(BufWriter::with_capacity(64 * 1024, stdout()));
        let mut terminal = Self { output, shown: Buffer::default(), cursor: None, mouse };
        terminal.take_again()?;
        Ok(terminal)
    }

    pub fn take_again(&mut self) -> io::Result<()> {
        terminal::enable_raw_mode()?;
        IS_TAKEN.store(true, Ordering::SeqCst);
        execute!(self.output, EnterAlternateScreen, EnableBracketedPaste, cursor::Hide)?;
        self.forget_screen();
        if self.mouse { self.set_mouse(true) } else { Ok(()) }
    }

    pub fn set_mouse(&mut self, mouse: bool) -> io::Result<()> {
        self.mouse = mouse;
        if mouse {
            execute!(self.output, EnableMouseCapture)
        } else {
            execute!(self.output, DisableMouseCapture)
        }
    }

    /// Copies by OSC 52, which also works over SSH.
    pub fn copy(&mut self, text: &str) -> io::Result<()> {
        execute!(self.output, CopyToClipboard::to_clipboard_from(text))
    }

    pub fn ring(&mut self) -> io::Result<()> {
        execute!(self.output, Print('\x07'))
    }

    /// The next frame is written whole.
    pub fn forget_screen(&mut self) {
        self.shown = Buffer::default();
    }

    pub fn show(&mut self, frame: Buffer, cursor: Option<Position>) -> io::Result<()> {
        if self.shown.area != frame.area {
            queue!(self.output, Clear(ClearType::All))?;
            self.shown = Buffer::empty(frame.area);
        }
        invalidate_rows_with_joined_symbols(&mut self.shown, &frame);
        let changes = self.shown.diff(&frame);
        if changes.is_empty() && cursor == self.cursor {
            return Ok(());
        }
        if self.cursor.is_some() {
            queue!(self.output, cursor::Hide)?;
        }
        self.output.draw(changes.into_iter())?;
        if let Some(Position { x, y }) = cursor {
            queue!(self.output, cursor::MoveTo(x, y), cursor::Show)?;
        }
        self.shown = frame;
        self.cursor = cursor;
        Backend::flush(&mut self.output)
    }
}

/// Terminals differ on the width of flags and joined emoji, and overwriting one can leave a piece of
/// it behind. So a row that held one is written whole when it changes.
fn invalidate_rows_with_joined_symbols(shown: &mut Buffer, frame: &Buffer) {
    let width = usize::from(frame.area.width).max(1);
    for (old, new) in shown.content.chunks_mut(width).zip(frame.content.chunks(width)) {
        if old.iter().any(|cell| cell.symbol().chars().nth(1).is_some()) && old != new {
            old.fill(Cell::new("\u{fffd}"));
        }
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        give_back();
    }
}

/// Leaves the terminal as it was found. It may be gone, so failures are ignored.
pub fn give_back() {
    if IS_TAKEN.swap(false, Ordering::SeqCst) {
        let _ = execute!(
            stdout(),
            DisableMouseCapture,
            DisableBracketedPaste,
            LeaveAlternateScreen,
            cursor::Show
        );
        let _ = terminal::disable_raw_mode();
    }
}

/// Returns false after a panic on any thread.
pub fn is_taken() -> bool {
    IS_TAKEN.load(Ordering::SeqCst)
}

/// A terminal that has closed stops being one.
pub fn is_present() -> bool {
    stdin().is_terminal() && stdout().is_terminal()
}

/// A pseudo-terminal that nobody has sized reports zero.
pub fn size() -> Size {
    let size = terminal::size().ok().filter(|(width, height)| *width > 0 && *height > 0);
    size.unwrap_or((80, 24)).into()
}

/// Reads events on a thread of its own, until it is dropped.
pub struct Input(Arc<Mutex<()>>);

impl Input {
    /// `deliver` gets None when the terminal has closed.
    pub fn start(deliver: impl Fn(Option<Event>) + Send + 'static) -> Self {
        let input = Self(Arc::default());
        let gate = Arc::downgrade(&input.0);
        std::thread::spawn(move || {
            while let Some(gate) = gate.upgrade() {
                let _reading = gate.blocking_lock();
                match event::poll(POLL_TIMEOUT)
                    .and_then(|ready| ready.then(event::read).transpose())
                {
                    Ok(Some(event)) => deliver(Some(event)),
                    Ok(None) if is_present() => {}
                    _ => return deliver(None),
                }
            }
        });
        input
    }

    /// Leaves the keys to another program for as long as the guard lives.
    pub async fn pause(&self) -> MutexGuard<'_, ()> {
        let (guard, ()) = tokio::join!(self.0.lock(), async { platform::announce_resize() });
        guard
    }
}

impl Drop for Input {
    fn drop(&mut self) {
        self.0 = Arc::default();
        platform::announce_resize();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_cells_of_a_flag_are_overwritten_and_other_rows_are_spared() {
        let mut shown = Buffer::with_lines(["🇯🇵 1", "🇩🇪 2", "ab 3"]);
        let frame = Buffer::with_lines(["   1", "🇩🇪 2", "ab 4"]);
        invalidate_rows_with_joined_symbols(&mut shown, &frame);
        let written: Vec<_> = shown.diff(&frame).into_iter().map(|(x, y, _)| (x, y)).collect();
        assert_eq!(written, [(0, 0), (1, 0), (2, 0), (3, 0), (3, 2)]);
    }
}
