//! The real console in a pseudo-terminal.

use std::io::{Read, Write};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};
use waitdeck::model::Timer;

use crate::Result;
use crate::figures::milliseconds;
use crate::product::Store;

const ROWS: u16 = 30;
const COLUMNS: u16 = 100;
const PAINT_PATIENCE: Duration = Duration::from_secs(60);
/// A person's pause between two keys, in which the console finishes what it was doing.
const PAUSE: Duration = Duration::from_millis(50);

/// How a timer's row in a list begins. The feed under the list writes it another way.
pub fn row_of(timer: &Timer) -> String {
    format!(" {}  {:.3}", timer.id, timer.name)
}

pub struct Console {
    child: Box<dyn Child + Send + Sync>,
    keys: Box<dyn Write + Send>,
    /// Stamped on arrival, so that emulating the terminal is not part of a figure.
    output: Receiver<(Instant, Vec<u8>)>,
    terminal: vt100::Parser,
    _master: Box<dyn MasterPty + Send>,
}

impl Console {
    /// With the milliseconds from its start until the screen shows `awaited`.
    pub fn open(store: &Store, awaited: &str) -> Result<(Self, f64)> {
        let size = PtySize { rows: ROWS, cols: COLUMNS, ..PtySize::default() };
        let pair = native_pty_system().openpty(size)?;
        let mut command = CommandBuilder::new(&store.binary);
        store.environment().into_iter().for_each(|(name, value)| command.env(name, value));
        command.env("TERM", "xterm-256color");
        let (sender, output) = channel();
        let mut reader = pair.master.try_clone_reader()?;
        std::thread::spawn(move || {
            let mut bytes = [0; 1 << 16];
            while let Ok(length @ 1..) = reader.read(&mut bytes) {
                let _ = sender.send((Instant::now(), bytes[..length].to_vec()));
            }
        });
        let (keys, terminal) = (
            pair.master.take_writer()?,
            vt100::Parser::new(ROWS.try_into()?, COLUMNS.try_into()?, 0),
        );
        let start = Instant::now();
        let child = pair.slave.spawn_command(command)?;
        drop(pair.slave);
        let mut console = Self { child, keys, output, terminal, _master: pair.master };
        let took = console.await_text(start, awaited)?;
        Ok((console, took))
    }

    /// Milliseconds from `keys` until the screen shows `awaited`, which it must not show before.
    pub fn press(&mut self, keys: &str, awaited: &str) -> Result<f64> {
        if self.screen().contains(awaited) {
            return Err(format!("{awaited:?} shows before {keys:?}:\n{}", self.screen()).into());
        }
        let start = Instant::now();
        self.keys.write_all(keys.as_bytes())?;
        self.await_text(start, awaited)
    }

    /// As it is after a pause.
    pub fn screen(&mut self) -> String {
        std::thread::sleep(PAUSE);
        self.output.try_iter().for_each(|(_, bytes)| self.terminal.process(&bytes));
        self.terminal.screen().contents()
    }

    pub fn pid(&self) -> Result<u32> {
        Ok(self.child.process_id().ok_or("the console has ended")?)
    }

    fn await_text(&mut self, start: Instant, awaited: &str) -> Result<f64> {
        let time_left = || PAINT_PATIENCE.saturating_sub(start.elapsed());
        while let Ok((arrived, bytes)) = self.output.recv_timeout(time_left()) {
            self.terminal.process(&bytes);
            if self.terminal.screen().contents().contains(awaited) {
                return Ok(milliseconds(arrived.duration_since(start)));
            }
        }
        Err(format!("{awaited:?} never showed:\n{}", self.screen()).into())
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
