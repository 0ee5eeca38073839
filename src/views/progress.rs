//! How far a timer has come, in all and day by day.

use chrono::{Days, NaiveDate};

use crate::calendar::{Calendar, Day};
use crate::clock::{Duration, Timestamp};
use crate::model::{Pause, Progress, State, Timer};
use crate::text::Language;
use crate::{tr, words};

/// A timeline is the stretch from a timer's start to its due time.
#[derive(Clone, Copy)]
pub struct Timeline<'a> {
    pub start: Timestamp,
    /// The timer has counted up to here.
    pub reached: Timestamp,
    pub due: Timestamp,
    pub pauses: &'a [Pause],
}

impl<'a> Timeline<'a> {
    pub fn of(timer: &'a Timer, now: Timestamp) -> Option<Self> {
        let due = timer.due?;
        let pauses = timer.details.pauses.spans();
        let reached = if timer.state == State::Waiting { now } else { timer.since };
        Some(Self { start: timer.started, reached: reached.min(due), due, pauses })
    }

    /// Returns at most `most` days: some from where the timer stands, and the last before it fires.
    /// `None` stands for the days that are left out between them.
    pub fn days(&self, calendar: &Calendar, most: usize) -> Vec<Option<Day>> {
        let date = |at| calendar.zone().local(at).date();
        let last = date(self.due);
        let most = most.max(3);
        let first_of_last = |count: usize| last - Days::new(count as u64 - 1);
        let first = date(self.start.min(self.due)).max(date(self.reached).min(first_of_last(most)));
        let days = |from: NaiveDate, count| {
            from.iter_days().take(count).map(|date| Some(calendar.day(date)))
        };
        let count = usize::try_from((last - first).num_days()).unwrap_or(0) + 1;
        if count <= most {
            return days(first, count).collect();
        }
        let tail = (most - 1) / 2;
        days(first, most - 1 - tail).chain([None]).chain(days(first_of_last(tail), tail)).collect()
    }

    /// The working time of `day` that the timer counts, without its pauses.
    pub fn counted_on(&self, calendar: &Calendar, day: &Day) -> Duration {
        let within = |from, to| {
            calendar.between(day.extent.start.max(from), day.extent.end.min(to)).max(Duration::ZERO)
        };
        let paused = self.pauses.iter().filter_map(|pause| Some(within(pause.from, pause.to?)));
        paused.fold(within(self.start, self.due), |counted, paused| counted - paused)
    }
}

/// Words a timer's progress, such as "20m of 2h counted".
pub fn counted(progress: Progress, language: Language) -> String {
    let [done, all] = [progress.counted, progress.counted + progress.left].map(words::working_time);
    tr!(language, "{done} of {all} counted", "{done} von {all} gezählt")
}
