//! Writes down what happens in a story.

use std::io::{self, Write};

use crate::cli::style::Style;
use crate::clock::{Duration, Timestamp};
use crate::model::{Event, EventKind, State};
use crate::service::{Moment, Sent, Service};
use crate::views::{self, EventRow};
use crate::{tr, words};

pub struct Transcript<'a> {
    out: &'a mut dyn Write,
    on_event: &'a mut dyn FnMut(&Event) -> io::Result<()>,
    pub style: Style,
    /// The time of the last heading.
    heading: Option<Timestamp>,
}

impl<'a> Transcript<'a> {
    /// The text goes to `out`, and each event to `on_event` as well.
    pub fn new(
        out: &'a mut dyn Write,
        on_event: &'a mut dyn FnMut(&Event) -> io::Result<()>,
        style: Style,
    ) -> Self {
        Self { out, on_event, style, heading: None }
    }

    pub fn line(&mut self, text: &str) -> io::Result<()> {
        writeln!(self.out, "{}", self.style.plain(text).trim_end())
    }

    pub fn command(&mut self, at: Timestamp, typed: &str, printed: &str) -> io::Result<()> {
        self.heading(at)?;
        self.line(&format!("  $ {typed}"))?;
        printed.lines().try_for_each(|line| self.line(&format!("    {line}")))
    }

    pub fn moment(&mut self, moment: &Moment, service: &Service) -> io::Result<()> {
        self.heading(moment.at)?;
        let mut sent = moment.sent.iter();
        for event in &moment.events {
            (self.on_event)(event)?;
            // The next event tells how the calculation went.
            if event.kind == EventKind::Transition && event.to == Some(State::Executing) {
                continue;
            }
            let sent = if event.kind == EventKind::Delivered { sent.next() } else { None };
            let text = match sent {
                Some(sent) => self.sending(sent),
                None => self.happening(event, service),
            };
            self.line(&format!("  * {text}"))?;
        }
        Ok(())
    }

    fn heading(&mut self, at: Timestamp) -> io::Result<()> {
        match self.heading.replace(at) {
            Some(last) if last == at => return Ok(()),
            Some(_) => self.line("")?,
            None => {}
        }
        self.line(&self.style.instant(at))
    }

    fn sending(&self, sent: &Sent) -> String {
        let language = self.style.language;
        let action = &sent.action;
        match &sent.body {
            Ok(body) => {
                tr!(language, "would send {action}: {body}", "würde {action} senden: {body}")
            }
            Err(cause) => tr!(
                language,
                "would fail to send {action}: {}",
                "würde am Senden von {action} scheitern: {}",
                cause.get(language)
            ),
        }
    }

    fn happening(&self, event: &Event, service: &Service) -> String {
        let language = self.style.language;
        let EventRow { mut subject, mut what, mut detail } =
            views::event_row(event, self.style.zone, language);
        if let Some(Ok(timer)) = event.timer.map(|id| service.timer(id)) {
            subject = Some(format!("#{} {}", timer.id, timer.name));
        }
        if event.late == Some(Duration::ZERO) {
            what = tr!(language, "fired", "ausgelöst");
            let reason = event.reason.as_ref().map(|reason| reason.get(language).to_owned());
            detail = reason.unwrap_or_default();
        } else if let (EventKind::Transition, Some(to)) = (event.kind, event.to) {
            words::state(to, language).clone_into(&mut what);
        }
        let parts = [subject.unwrap_or_default(), what, detail];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ")
    }
}
