//! Between a series and the options that give it.

use std::str::FromStr;

use chrono::NaiveTime;

use super::limits;
use super::option::TimerOption;
use super::option_row::{OptionGroup, Section};
use super::request::TimerRequest;
use super::series::{IfMissed, Series, SeriesPlace};
use crate::calendar::{
    Cron, Cycle, DateInput, IfClosed, Repeat, TimeOfDay, format_duration, parse_duration,
    parse_working_days,
};
use crate::clock::Duration;
use crate::text::{Text, excerpt};
use crate::{Error, Result, text};

impl TimerRequest {
    /// Reads the series of a request that has `every` or `cron`.
    pub(super) fn series(&self) -> Result<Series> {
        let repeat = match &self.cron {
            Some(_) => self.cron_rule()?,
            None => self.every_rule()?,
        };
        let mut foreign =
            TimerOption::in_group(OptionGroup::Wait).chain([TimerOption::Run, TimerOption::From]);
        if let Some(option) = foreign.find(|option| self.has(*option)) {
            let key = option.key();
            let message =
                text!("A series cannot have \"{key}\".", "Eine Serie kann „{key}“ nicht haben.");
            return Err(Error::invalid(message).at(key));
        }
        Ok(Series {
            repeat,
            missed: self.read(TimerOption::Missed, parse_missed)?.unwrap_or_default(),
            until: self.read(TimerOption::Until, parse_until)?,
            times: self.read(TimerOption::Times, parse_times)?,
            workflow: self.workflow.as_deref().map(|name| name.trim().to_owned()),
        })
    }

    /// Whether an option goes with this request's source. Only those of a series may not.
    pub(crate) fn takes(&self, option: TimerOption) -> bool {
        let every = self.every.as_deref().unwrap_or_default();
        match option {
            _ if option.row().section != Section::Series => true,
            TimerOption::Day => Cycle::named(every).is_some_and(|cycle| cycle != Cycle::Day),
            TimerOption::Time => {
                Cycle::named(every).is_some() || matches!(parse_working_days(every), Ok(Some(_)))
            }
            TimerOption::Closed => self.cron.is_some(),
            _ => self.every.is_some() || self.cron.is_some(),
        }
    }

    /// Refuses the options of a series in a request for a single timer.
    pub(super) fn check_has_no_series_options(&self) -> Result<()> {
        let is_of_series = |option: &TimerOption| option.row().section == Section::Series;
        let Some(option) = TimerOption::all().filter(is_of_series).find(|it| self.has(*it)) else {
            return Ok(());
        };
        let key = option.key();
        let message = text!(
            "\"{key}\" is for a series. Give every or cron with it.",
            "„{key}“ gilt für eine Serie. Geben Sie dazu every oder cron an."
        );
        Err(Error::invalid(message).at(key))
    }

    fn read<T>(&self, option: TimerOption, parse: impl Fn(&str) -> Result<T>) -> Result<Option<T>> {
        self.text(option).map(parse).transpose().map_err(|error| error.at(option.key()))
    }

    fn refuse(&self, option: TimerOption, message: impl Fn() -> Text) -> Result<()> {
        if self.has(option) { Err(Error::invalid(message()).at(option.key())) } else { Ok(()) }
    }

    fn cron_rule(&self) -> Result<Repeat> {
        for option in [TimerOption::Time, TimerOption::Day] {
            self.refuse(option, || {
                text!(
                    "A cron expression has its own days and times.",
                    "Ein Cron-Ausdruck hat seine eigenen Tage und Uhrzeiten."
                )
            })?;
        }
        let cron = Cron::parse(self.cron.as_deref().unwrap_or_default());
        Ok(Repeat::Cron {
            cron: cron.map_err(|error| error.at(TimerOption::Cron.key()))?,
            closed: self.read(TimerOption::Closed, parse_closed)?.unwrap_or_default(),
        })
    }

    fn every_rule(&self) -> Result<Repeat> {
        self.refuse(TimerOption::Closed, || {
            text!(
                "\"closed\" is for a cron expression. \"every\" counts working days by itself.",
                "„closed“ gilt für einen Cron-Ausdruck. „every“ zählt selbst nur Arbeitstage."
            )
        })?;
        let every = self.every.as_deref().unwrap_or_default();
        let time = self.read(TimerOption::Time, TimeOfDay::parse)?;
        let cycle = Cycle::named(every);
        if cycle.is_none_or(|cycle| cycle == Cycle::Day) {
            self.refuse(TimerOption::Day, || {
                text!(
                    "\"day\" needs every week, month, quarter or year.",
                    "„day“ braucht every week, month, quarter oder year."
                )
            })?;
        }
        if let Some(cycle) = cycle {
            let day = self.read(TimerOption::Day, |text| parse_day_number(text, cycle))?;
            let time = time.unwrap_or(TimeOfDay::Open);
            return Ok(Repeat::Cycle { cycle, day: day.unwrap_or(1), time });
        }
        if let Some(days) = self.read(TimerOption::Every, parse_working_days)?.flatten() {
            return Ok(Repeat::WorkingDays { days, time });
        }
        let interval = parse_interval(every).map_err(|error| error.at(TimerOption::Every.key()))?;
        self.refuse(TimerOption::Time, || {
            text!(
                "A duration counts from the start, and has no time of day. For that, use every day, week, month or such as 2wd.",
                "Eine Dauer zählt ab dem Start und hat keine Uhrzeit. Verwenden Sie dafür every day, week, month oder etwa 2wd."
            )
        })?;
        Ok(Repeat::Interval(interval))
    }

    /// Sets the options in a text such as `every=day time=16:30`.
    pub(crate) fn put_options(&mut self, text: &str) -> Result<()> {
        for word in &shlex::split(text).unwrap_or_else(|| vec![text.to_owned()]) {
            let (key, value) = word.split_once('=').unwrap_or((word, ""));
            let option = TimerOption::from_key(key);
            let unknown =
                || Error::unknown(&text!("option", "Die Option"), key, TimerOption::keys());
            self.put(option.ok_or_else(unknown)?, value)?;
        }
        Ok(())
    }

    /// Sets the options that give this series again.
    pub(super) fn put_series(&mut self, series: &Series) {
        // Every field is named, so that a new one cannot be forgotten.
        let Series { repeat, missed, until, times, workflow } = series;
        match repeat {
            Repeat::Interval(interval) => self.every = Some(format_duration(*interval)),
            Repeat::WorkingDays { days, time } => {
                self.every = Some(format!("{days}wd"));
                self.time = time.map(|time| time.to_string());
            }
            Repeat::Cycle { cycle, day, time } => {
                self.every = Some(cycle.into_str().to_owned());
                self.day = (*day != 1).then(|| day.to_string());
                self.time = Some(time.to_string());
            }
            Repeat::Cron { cron, closed } => {
                self.cron = Some(cron.to_string());
                self.closed = (*closed != IfClosed::Skip).then(|| closed.into_str().to_owned());
            }
        }
        self.missed = (*missed != IfMissed::Once).then(|| missed.into_str().to_owned());
        self.until = until.map(|until| until.to_string());
        self.times = times.map(|times| times.to_string());
        self.workflow.clone_from(workflow);
    }
}

impl Series {
    /// The options of the rest of the series as one text, which [`TimerRequest::put_options`] reads.
    pub(crate) fn options_from(&self, place: &SeriesPlace) -> String {
        let mut request = TimerRequest::default();
        request.put_series(self);
        request.times = self.times.map(|_| (self.left_after(place) + 1).to_string());
        let pairs = TimerOption::all().filter_map(|option| {
            let value = request.text(option)?;
            let is_plain = value.chars().all(|c| c.is_alphanumeric() || "-:_".contains(c));
            let value = if is_plain { value.into() } else { shlex::try_quote(value).ok()? };
            Some(format!("{}={value}", option.key()))
        });
        pairs.collect::<Vec<_>>().join(" ")
    }
}

fn parse_interval(text: &str) -> Result<Duration> {
    let shown = excerpt(text);
    let interval = match text.trim().to_lowercase().as_str() {
        "hour" | "hourly" | "stunde" | "stündlich" => Duration::hours(1),
        "minute" => Duration::minutes(1),
        _ => parse_duration(text).map_err(|_| {
            Error::invalid(text!(
                "\"{shown}\" is no way to repeat. Give a duration such as 2h or 3wd, or day, week, month, quarter or year. For weekdays and dates, use cron.",
                "„{shown}“ ist keine Wiederholung. Geben Sie eine Dauer wie 2h oder 3wd an, oder day, week, month, quarter oder year. Für Wochentage und Daten gibt es cron."
            ))
        })?,
    };
    if interval < Duration::seconds(1) {
        return Err(Error::invalid(text!(
            "A series may repeat once a second at most, and \"{shown}\" is more often.",
            "Eine Serie darf sich höchstens einmal je Sekunde wiederholen; „{shown}“ ist häufiger."
        )));
    }
    Ok(interval)
}

/// Also reads `12.0`, which programs write in a column that has empty cells, and a typeset minus.
/// `1.000` may be a thousand, so it is refused.
fn parse_whole_number<T: FromStr>(text: &str) -> Option<T> {
    let text = text.trim();
    let whole = match text.split_once(['.', ',']) {
        Some((whole, "0" | "00")) => whole,
        _ => text,
    };
    whole.replace('\u{2212}', "-").parse().ok()
}

fn parse_day_number(text: &str, cycle: Cycle) -> Result<i32> {
    let most = cycle.most_days();
    let number: Option<i32> = match text.trim().to_lowercase().as_str() {
        "first" | "erster" => Some(1),
        "last" | "letzter" => Some(-1),
        number => parse_whole_number(number),
    };
    number.filter(|day| (1..=most).contains(&day.unsigned_abs())).ok_or_else(|| {
        Error::invalid(text!(
            "\"{}\" is not the number of a working day. Count from 1 to {most}, or from -1 for the last.",
            "„{}“ ist keine Nummer eines Arbeitstags. Zählen Sie von 1 bis {most}, oder ab -1 für den letzten.",
            excerpt(text)
        ))
    })
}

fn parse_closed(text: &str) -> Result<IfClosed> {
    let unknown = |_| Error::unknown(&text!("value", "Der Wert"), text, TimerOption::IF_CLOSED);
    text.trim().parse().map_err(unknown)
}

fn parse_missed(text: &str) -> Result<IfMissed> {
    let unknown = |_| Error::unknown(&text!("value", "Der Wert"), text, TimerOption::IF_MISSED);
    text.trim().parse().map_err(unknown)
}

/// A day without a time means the whole of that day.
fn parse_until(text: &str) -> Result<DateInput> {
    Ok(match DateInput::parse(text)? {
        DateInput::Local(local) if local.time() == NaiveTime::MIN && !text.contains(':') => {
            DateInput::Local(local + chrono::Duration::seconds(86_399))
        }
        until => until,
    })
}

fn parse_times(text: &str) -> Result<u32> {
    let most = limits::TIMES;
    let times = parse_whole_number::<u32>(text);
    times.filter(|times| (1..=most).contains(times)).ok_or_else(|| {
        Error::invalid(text!(
            "\"{}\" is not a whole number from 1 to {most}.",
            "„{}“ ist keine ganze Zahl von 1 bis {most}.",
            excerpt(text)
        ))
    })
}
