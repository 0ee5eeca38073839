//! The form that edits a timer.

use super::field::{Choice, Field};
use super::layout::Purpose;
use super::state::Form;
use crate::Result;
use crate::calendar::Zone;
use crate::model::{Timer, TimerEdit, TimerRequest};
use crate::text::Language;

impl Form {
    /// The timer's form, filled in, with the focus on what gives its length.
    pub fn of_timer(timer: &Timer, viewer_zone: Zone, language: Language) -> Self {
        let options = TimerRequest { run: timer.run, ..timer.options() };
        let mut form = Self::of_request(&options, viewer_zone, language);
        form.purpose = Purpose::EditTimer(timer.id, Box::default());
        // A form may spell a value otherwise than the timer does, and that is no edit.
        let opened_with = form.timer_request().unwrap_or(options);
        form.purpose = Purpose::EditTimer(timer.id, Box::new(opened_with));
        if let Choice::From(source) = form.choice(Field::BasedOn) {
            form.focus_on(source);
        }
        form
    }

    /// The options that were changed. The others are left out, so that what someone else changed
    /// meanwhile stands.
    pub fn timer_edit(&self) -> Result<TimerEdit> {
        let Purpose::EditTimer(_, opened_with) = &self.purpose else {
            return Ok(TimerEdit::default());
        };
        self.required(Field::Name)?;
        Ok(TimerEdit::between(opened_with, &self.timer_request()?))
    }
}
