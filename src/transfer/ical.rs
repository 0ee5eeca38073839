//! Upcoming firings as an iCalendar file (RFC 5545).

use std::io::{self, Write};

use crate::clock::{Duration, Timestamp};
use crate::model::{State, Timer};
use crate::text::printable;

/// The most bytes on a line, before it is folded.
const LINE_BYTES: usize = 75;
/// How far a series is written out.
const SERIES_AHEAD: Duration = Duration::days(366);
const MOST_OCCURRENCES: usize = 400;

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

    /// Writes nothing for a timer that is not waiting. A series gets an entry for each occurrence.
    pub fn write(&mut self, timer: &Timer) -> io::Result<()> {
        let (State::Waiting, Some(due)) = (timer.state, timer.due) else { return Ok(()) };
        let (Some(series), Some(explanation)) = (timer.series(), timer.explanation()) else {
            return self.entry(timer, &format!("{}-{}", timer.id, timer.started.as_millis()), due);
        };
        let horizon = (self.now + SERIES_AHEAD).max(due);
        let ahead =
            explanation.occurrences().take_while(|at| *at <= horizon).take(MOST_OCCURRENCES);
        for (number, at) in (explanation.place.earlier + 1..).zip(ahead) {
            self.entry(timer, &format!("{series}-occurrence-{number}"), at)?;
        }
        Ok(())
    }

    /// `uid` is the same in every export, so that a calendar moves the entry and does not add one.
    fn entry(&mut self, timer: &Timer, uid: &str, due: Timestamp) -> io::Result<()> {
        self.lines(&[
            "BEGIN:VEVENT",
            &format!("UID:{uid}@waitdeck"),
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
