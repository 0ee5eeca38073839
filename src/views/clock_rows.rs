//! The tables in a clock's explanation: its stretches, its record's changes, and its alerts.

use serde::Serialize;
use utoipa::ToSchema;

use super::clocks::clock_state;
use crate::calendar::Zone;
use crate::clock::{Duration, Timestamp};
use crate::model::{Borrowed, ClockState, FieldChange, Percent, State, Timer, TimerId, Version};
use crate::service::ClockInspection;
use crate::text::Language;
use crate::{tr, words};

/// A time in which the clock's state, target and schedule stayed the same.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct StretchRow {
    pub from: Timestamp,
    /// It is null for the present stretch.
    pub to: Option<Timestamp>,
    pub state: ClockState,
    /// The number of the record's version that began it.
    pub version: i64,
    /// Seconds of working time that passed in it. It is null if the clock had ended, or is stuck here.
    pub working_time: Option<Duration>,
    /// Seconds used by its end, in all. It is null from where the clock is stuck.
    pub used: Option<Duration>,
    /// Seconds that the clock had in all, by the target that held then.
    pub target: Option<Duration>,
    pub schedule: Option<String>,
}

/// A version of the record in the clock's time.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct VersionRow {
    pub version: i64,
    pub at: Timestamp,
    pub actor: String,
    pub changes: Vec<FieldChange>,
    /// The changes in words, such as `state open → waiting`.
    pub text: String,
    /// What it did to the clock, such as `paused`. It is empty if it did nothing.
    pub effect: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum AlertState {
    Sent,
    /// It will never be sent.
    PassedOver,
    Next,
    /// It comes after the next, or waits for the clock to go on.
    Later,
    /// The clock ended without sending it.
    NotSent,
}

/// One percentage at which the SLA sends alerts.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct AlertRow {
    pub percent: f64,
    pub actions: Vec<String>,
    pub state: AlertState,
    /// When it was sent or passed over, or will be sent.
    pub at: Option<Timestamp>,
    pub timer: Option<TimerId>,
    /// The state, the time and the timer in words.
    pub text: String,
}

impl StretchRow {
    pub fn headings(language: Language) -> [&'static str; 6] {
        language.pick(
            ["FROM", "STATE", "WORK TIME", "USED", "TARGET", "SCHEDULE"],
            ["AB", "STATUS", "ARBEITSZEIT", "VERBRAUCHT", "ZIEL", "ZEITPLAN"],
        )
    }

    pub fn cells(&self, zone: Zone, language: Language) -> [String; 6] {
        let amount = |time: Option<Duration>| time.map_or_else(|| "-".to_owned(), words::in_hours);
        let state = match self.state {
            ClockState::Running if self.working_time.is_none() => {
                language.pick("not counted", "nicht gezählt")
            }
            ClockState::Running => language.pick("counted", "gezählt"),
            other => clock_state(other, language),
        };
        let schedule = match (&self.schedule, self.target) {
            (Some(name), _) => name.as_str(),
            (None, Some(_)) => language.pick("around the clock", "rund um die Uhr"),
            (None, None) => language.pick("unknown", "unbekannt"),
        };
        [
            words::instant(self.from, zone, language),
            state.to_owned(),
            amount(self.working_time),
            amount(self.used),
            amount(self.target),
            schedule.to_owned(),
        ]
    }
}

impl VersionRow {
    /// Its number, time, actor, effect and changes.
    pub fn cells(&self, zone: Zone, language: Language) -> [String; 5] {
        [
            format!("v{}", self.version),
            words::instant(self.at, zone, language),
            self.actor.clone(),
            self.effect.clone(),
            self.text.clone(),
        ]
    }
}

impl AlertRow {
    /// Its percentage, its actions, and what became of it.
    pub fn cells(&self) -> [String; 3] {
        [format!("{}%", self.percent), self.actions.join(", "), self.text.clone()]
    }
}

pub(super) fn stretch_rows(found: &ClockInspection, now: Timestamp) -> Vec<StretchRow> {
    let clock = &found.clock;
    // Nothing is counted while a condition fails.
    let counted_until = clock.doubts.failing_since.map_or(now, |(since, _)| since.min(now));
    let mut used = Some(Duration::ZERO);
    let mut rows = Vec::new();
    for (index, (stretch, end)) in clock.spans(counted_until).enumerate() {
        let terms = stretch.terms.as_ref();
        let is_counted = terms.is_some() && !stretch.state.has_ended();
        let working_time = is_counted.then(|| stretch.working_time(end));
        if stretch.state == ClockState::Running {
            used = used.zip(working_time).map(|(before, more)| before + more);
        }
        rows.push(StretchRow {
            from: stretch.from,
            to: clock.stretches.get(index + 1).map(|next| next.from),
            state: stretch.state,
            version: stretch.version,
            working_time,
            used,
            target: terms.map(|terms| terms.allowed),
            schedule: terms.and_then(|terms| terms.setup.schedule_name()).map(str::to_owned),
        });
    }
    rows
}

/// Lists the versions from the one that started the clock to the one that ended it.
pub(super) fn version_rows(found: &ClockInspection, language: Language) -> Vec<VersionRow> {
    let clock = &found.clock;
    let first = clock.stretches[0].version;
    let is_over = clock.ended().is_some() && clock.fault.is_none();
    let last = if is_over { clock.present().version } else { i64::MAX };
    let row = |version: &Version| VersionRow {
        version: version.version,
        at: version.at,
        actor: version.actor.clone(),
        changes: version.changes.clone(),
        text: words::changes(&version.changes),
        effect: effect(found, version.version, language),
    };
    found.versions.iter().filter(|it| (first..=last).contains(&it.version)).map(row).collect()
}

fn effect(found: &ClockInspection, version: i64, language: Language) -> String {
    let clock = &found.clock;
    if clock.doubts.failing_since.is_some_and(|(_, failing)| failing == version) {
        return tr!(language, "stuck", "festgefahren");
    }
    let Some(index) = clock.stretches.iter().position(|it| it.version == version) else {
        return String::new();
    };
    let stretch = &clock.stretches[index];
    let Some(before) = clock.stretches[..index].last() else {
        return match stretch.state {
            ClockState::Paused => tr!(language, "started paused", "angehalten gestartet"),
            _ => tr!(language, "started", "gestartet"),
        };
    };
    let mut effects = Vec::new();
    match (before.state, stretch.state) {
        (old, new) if old == new => {}
        (ClockState::Stopped, _) => effects.push(language.pick("reopened", "wieder geöffnet")),
        (_, ClockState::Running) => effects.push(language.pick("resumed", "fortgesetzt")),
        (_, new) => effects.push(clock_state(new, language)),
    }
    match (&before.terms, &stretch.terms) {
        (Some(old), Some(new)) => {
            if before.target != stretch.target || old.allowed != new.allowed {
                effects.push(language.pick("new target", "neues Ziel"));
            }
            if !old.setup.counts_like(&new.setup) {
                effects.push(language.pick("new schedule", "neuer Zeitplan"));
            }
        }
        (Some(_), None) => effects.push(language.pick("stuck", "festgefahren")),
        (None, _) => {}
    }
    effects.join(", ")
}

/// Says which value stands in for one that the record lacked, or that could not be used.
pub(super) fn borrowed_value(borrowed: &Borrowed, zone: Zone, language: Language) -> String {
    let Borrowed { field, value, needed_at, given_at } = borrowed;
    let [needed, given] = [needed_at, given_at].map(|at| words::instant(*at, zone, language));
    match value {
        None => tr!(
            language,
            "the versions before {given} have no {field}, so they take the fields that they lack from the version of that time, whose values count from the start",
            "den Versionen vor {given} fehlt {field}; sie übernehmen daher ihre fehlenden Felder aus der Version von damals, deren Werte ab dem Start gelten"
        ),
        Some(value) if needed_at == given_at => tr!(
            language,
            "{field} counts as \"{value}\" from {needed}, by a correction dated then",
            "{field} gilt ab {needed} als „{value}“, laut einer Korrektur für diese Zeit"
        ),
        Some(value) => tr!(
            language,
            "{field} was empty or unusable on {needed}, and counts as \"{value}\", its value on {given}",
            "{field} war am {needed} leer oder unbrauchbar und gilt als „{value}“, der Wert vom {given}"
        ),
    }
}

pub(super) fn alert_rows(found: &ClockInspection, zone: Zone, language: Language) -> Vec<AlertRow> {
    let ClockInspection { clock, sla, .. } = found;
    // A migrated clock may have sent alerts that its SLA no longer has.
    let mut percents: Vec<_> = sla.alerts.iter().map(|alert| alert.percent).collect();
    percents.extend(clock.past_alerts.iter().map(|alert| alert.percent));
    percents.sort_unstable();
    percents.dedup();
    let row = |percent: Percent| {
        let (state, at, timer) = alert_state(found, percent);
        let alerts = sla.alerts.iter().filter(|alert| alert.percent == percent);
        AlertRow {
            percent: percent.as_number(),
            actions: alerts.map(|alert| alert.action.clone()).collect(),
            state,
            at,
            timer,
            text: alert_text(state, at, timer, zone, language),
        }
    };
    percents.into_iter().map(row).collect()
}

fn alert_state(
    found: &ClockInspection,
    percent: Percent,
) -> (AlertState, Option<Timestamp>, Option<TimerId>) {
    let clock = &found.clock;
    if let Some(past) = clock.past_alerts.iter().find(|past| past.percent == percent) {
        let state = if past.timer.is_some() { AlertState::Sent } else { AlertState::PassedOver };
        return (state, Some(past.at), past.timer);
    }
    if clock.past_alerts.iter().any(|past| past.percent > percent) {
        return (AlertState::PassedOver, None, None);
    }
    match clock.next_alert {
        Some(next) if next.percent == percent => {
            let is_waiting = |timer: &&Timer| timer.state == State::Waiting;
            let due = found.timer.as_ref().filter(is_waiting).and_then(|timer| timer.due);
            (AlertState::Next, due, Some(next.timer))
        }
        Some(next) if next.percent > percent => (AlertState::PassedOver, None, None),
        _ if clock.ended().is_some() => (AlertState::NotSent, None, None),
        _ => (AlertState::Later, None, None),
    }
}

fn alert_text(
    state: AlertState,
    at: Option<Timestamp>,
    timer: Option<TimerId>,
    zone: Zone,
    language: Language,
) -> String {
    let text = match (state, at.map(|at| words::instant(at, zone, language))) {
        (AlertState::Sent, Some(at)) => tr!(language, "sent on {at}", "gesendet am {at}"),
        (AlertState::Sent, None) => tr!(language, "sent", "gesendet"),
        (AlertState::PassedOver, Some(at)) => {
            tr!(language, "passed over on {at}", "übergangen am {at}")
        }
        (AlertState::PassedOver, None) => tr!(
            language,
            "passed over, because a higher one was reached",
            "übergangen, weil eine höhere erreicht war"
        ),
        (AlertState::Next, Some(at)) => {
            tr!(language, "next, due {at}", "als Nächstes, fällig am {at}")
        }
        (AlertState::Next, None) => {
            tr!(language, "next, but on hold", "als Nächstes, aber angehalten")
        }
        (AlertState::Later, _) => tr!(language, "later", "später"),
        (AlertState::NotSent, _) => {
            tr!(language, "not sent; the clock has ended", "nicht gesendet; die Uhr ist beendet")
        }
    };
    match timer {
        Some(id) => tr!(language, "{text} (timer #{id})", "{text} (Timer #{id})"),
        None => text,
    }
}
