//! Upcoming firings as an iCalendar file (RFC 5545).

use std::io::{self, Write};

use crate::clock::Timestamp;
use crate::model::{State, Timer};
use crate::text::printable;

/// The most bytes on a line, before it is folded.
const LINE_BYTES: usize = 75;

pub struct CalendarExport<W: Write> {
    out: W,
    now: Timestamp,
}

impl<W: Write> CalendarExport<W> {
    pub fn new(out: W, now: Timestamp) -> io::Result<Self> {
        let mut export = Self { out, now };
        export.lines(&["BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:-//waitdeck//timers//EN"])?;
        Ok(export)
    }

    /// Writes nothing for a timer that is not waiting.
    pub fn write(&mut self, timer: &Timer) -> io::Result<()> {
        let (State::Waiting, Some(due)) = (timer.state, timer.due) else { return Ok(()) };
        self.lines(&[
            "BEGIN:VEVENT",
            // The same in every export, so that a calendar moves the entry and does not add one.
            &format!("UID:{}-{}@waitdeck", timer.id, timer.started.as_millis()),
            &format!("DTSTAMP:{}", instant(self.now)),
            &format!("DTSTART:{}", instant(due)),
            &format!("SUMMARY:{}", escaped(&timer.name)),
            &format!("DESCRIPTION:waitdeck show {}", timer.id),
            "TRANSP:TRANSPARENT",
            "END:VEVENT",
        ])
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.lines(&["END:VCALENDAR"])?;
        self.out.flush()
    }

    fn lines(&mut self, lines: &[&str]) -> io::Result<()> {
        for line in lines {
            let mut rest = *line;
            let mut indent = "";
            while !rest.is_empty() {
                let (part, tail) =
                    rest.split_at(rest.floor_char_boundary(LINE_BYTES - indent.len()));
                write!(self.out, "{indent}{part}\r\n")?;
                rest = tail;
                indent = " ";
            }
        }
        Ok(())
    }
}

fn instant(at: Timestamp) -> String {
    at.to_utc().format("%Y%m%dT%H%M%SZ").to_string()
}

fn escaped(text: &str) -> String {
    printable(text).replace('\\', "\\\\").replace(';', "\\;").replace(',', "\\,")
}
