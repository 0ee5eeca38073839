//! Why an SLA clock stands where it does, step by step.

use serde::Serialize;
use utoipa::ToSchema;

use super::clock_holidays::skipped_holidays;
use super::clock_rows::{
    AlertRow, StretchRow, VersionRow, alert_rows, borrowed_value, stretch_rows, version_rows,
};
use super::clocks::{clock_headline, clock_share, clock_usage, sla_target, target_length};
use super::condition_values::named_values;
use crate::calendar::{DateInput, Zone};
use crate::clock::{Duration, Timestamp};
use crate::model::{ClockState, Fields, Remedy, SlaTarget, Source, Terms, Wait};
use crate::service::ClockInspection;
use crate::text::Language;
use crate::tr;
use crate::words::{self, AccountStep, in_hours};

/// A clock's explanation, as data and in words.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct ClockAccount {
    /// The zone of every time in its words.
    pub zone: String,
    /// The clock on one line.
    pub headline: String,
    /// Its figures in one sentence.
    pub summary: String,
    /// Its start, its target and why, its schedule, its due time or breach, its holidays, and the values that it borrowed.
    pub steps: Vec<AccountStep>,
    pub stretches: Vec<StretchRow>,
    /// The record's versions in the clock's time, from among its latest 1,000.
    pub versions: Vec<VersionRow>,
    pub alerts: Vec<AlertRow>,
    /// Why it is stuck, and whether it is outdated.
    pub warnings: Vec<String>,
    /// What mends a stuck clock.
    pub remedy: Option<Remedy>,
    /// Why, and what else could, in the words of the stuck list.
    pub advice: Option<String>,
}

/// Explains a clock as it is at `now`, with all times in `zone`.
pub fn clock_account(
    found: &ClockInspection,
    now: Timestamp,
    zone: Zone,
    language: Language,
) -> ClockAccount {
    let explainer = Explainer { found, now, zone, language };
    let stretches = stretch_rows(found, now);
    ClockAccount {
        zone: zone.name().to_owned(),
        headline: clock_headline(&found.clock, now, zone, language),
        summary: explainer.summary(),
        steps: explainer.steps(&stretches),
        stretches,
        versions: version_rows(found, language),
        alerts: alert_rows(found, zone, language),
        warnings: explainer.warnings(),
        remedy: found.advice.as_ref().map(|advice| advice.remedy),
        advice: found.advice.as_ref().map(|advice| advice.message.get(language).to_owned()),
    }
}

/// Writes the sentences of an account.
#[derive(Clone, Copy)]
struct Explainer<'a> {
    found: &'a ClockInspection,
    now: Timestamp,
    zone: Zone,
    language: Language,
}

impl Explainer<'_> {
    fn instant(&self, at: Timestamp) -> String {
        words::instant(at, self.zone, self.language)
    }

    fn summary(&self) -> String {
        let Self { found, now, language, .. } = *self;
        let clock = &found.clock;
        let Some((usage, share)) = clock_usage(clock, now, language).zip(clock_share(clock, now))
        else {
            if clock.fault.is_none() {
                return tr!(
                    language,
                    "It ended before its target could be worked out.",
                    "Sie endete, bevor sich ihr Ziel berechnen ließ."
                );
            }
            return tr!(
                language,
                "It has no figures and sends no alert until it is mended.",
                "Bis die Ursache behoben ist, hat sie keine Zahlen und sendet keine Warnung."
            );
        };
        let mut parts = vec![format!("{usage} ({share})")];
        let left = clock.allowed().unwrap_or_default() - clock.used(now);
        if left < Duration::ZERO {
            parts.push(tr!(language, "{} over", "{} darüber", in_hours(left.abs())));
        } else if clock.ended().is_none() && !clock.is_breached(now) {
            parts.push(tr!(language, "{} left", "{} übrig", in_hours(left)));
        }
        if clock.paused(now) > Duration::ZERO {
            let paused = in_hours(clock.paused(now));
            parts.push(tr!(language, "paused for {paused}", "{paused} angehalten"));
        }
        format!("{}.", parts.join(", "))
    }

    fn steps(&self, stretches: &[StretchRow]) -> Vec<AccountStep> {
        let Self { found, language, .. } = *self;
        let ClockInspection { clock, sla, .. } = found;
        let mut steps = Vec::new();
        let mut step = |english: &str, german: &str, text: String| {
            steps.push(AccountStep { label: language.pick(english, german).to_owned(), text });
        };
        step("Start", "Start", self.start());
        let present = clock.present();
        // Such a clock has never been given a target, whatever its stretch says.
        let has_target = !clock.doubts.may_not_have_started && !clock.doubts.is_damaged;
        if let Some(target) = sla.targets.get(present.target).filter(|_| has_target) {
            step("Target", "Ziel", self.target(target));
            step("Why", "Grund", self.why_this_target(target));
            if let Some(terms) = &present.terms {
                step("Schedule", "Zeitplan", self.schedule(target, terms));
            }
        }
        for borrowed in &clock.borrowed {
            step("Borrowed", "Übernommen", borrowed_value(borrowed, self.zone, language));
        }
        let holds = |key: &str, source: Option<&str>| {
            let since = self.instant(clock.state_since());
            let source = source.unwrap_or_default();
            tr!(
                language,
                "{since}, when {key} held: {source}",
                "{since}, als {key} zutraf: {source}"
            )
        };
        if let Some(breach) = self.breach(stretches) {
            step("Breached", "Verletzt", breach);
        } else if let Some(due) = self.due() {
            step("Due", "Fällig", due);
        }
        match present.state {
            ClockState::Running => {}
            ClockState::Paused => {
                step("Paused", "Angehalten", holds("pause_when", sla.pause_when.as_deref()));
            }
            ClockState::Stopped => {
                step("Stopped", "Gestoppt", holds("stop_when", Some(&sla.stop_when)));
            }
            ClockState::Cancelled => step("Cancelled", "Abgebrochen", self.cancellation()),
        }
        if let Some(holidays) = skipped_holidays(clock, self.now, language) {
            step("Holidays", "Feiertage", holidays);
        }
        steps
    }

    fn start(&self) -> String {
        let Self { found, language, .. } = *self;
        let ClockInspection { clock, sla, .. } = found;
        let started = self.instant(clock.started());
        let number = clock.stretches[0].version;
        if clock.doubts.may_not_have_started {
            return tr!(
                language,
                "{started}, if at all: the conditions have failed since version {number}",
                "{started}, wenn überhaupt: Die Bedingungen scheitern seit Version {number}"
            );
        }
        match &sla.start_field {
            Some(path) if clock.doubts.lacks_start => tr!(
                language,
                "not known until the field {path} can be read",
                "unbekannt, bis sich das Feld {path} lesen lässt"
            ),
            // Its first values are borrowed, and so are no version of the record.
            Some(path) if number == 0 => {
                tr!(language, "{started}, from the field {path}", "{started}, aus dem Feld {path}")
            }
            Some(path) if self.counts_from_field(path) => tr!(
                language,
                "{started}, from the field {path}; start_when held at version {number}: {}",
                "{started}, aus dem Feld {path}; start_when traf bei Version {number} zu: {}",
                sla.start_when
            ),
            _ => tr!(
                language,
                "{started}, when start_when held at version {number}: {}",
                "{started}, als start_when bei Version {number} zutraf: {}",
                sla.start_when
            ),
        }
    }

    /// A clock does not keep where its start came from, so the times are compared.
    fn counts_from_field(&self, path: &str) -> bool {
        let ClockInspection { clock, record, versions, .. } = self.found;
        let first = &clock.stretches[0];
        if let Some(version) = versions.iter().find(|it| it.version == first.version) {
            return version.at != first.from;
        }
        let zone = first.terms.as_ref().map_or(Zone::GMT, |terms| terms.setup.zone);
        let date = record.fields.text(path).and_then(|text| DateInput::parse(text.trim()).ok());
        date.is_some_and(|date| date.in_zone(zone) == first.from)
    }

    fn target(&self, target: &SlaTarget) -> String {
        let language = self.language;
        let Some(terms) = &self.found.clock.present().terms else {
            return sla_target(target, language);
        };
        let allowed = in_hours(terms.allowed);
        let allowed = match terms.setup.schedule {
            Some(_) => tr!(language, "{allowed} of work time", "{allowed} Arbeitszeit"),
            None => allowed,
        };
        let is_plain =
            matches!(target.spec.source, Source::Duration(_)) && target.spec.wait == Wait::Whole;
        if is_plain {
            return allowed;
        }
        let length = target_length(target, language);
        tr!(language, "{length} = {allowed}, from the start", "{length} = {allowed}, ab dem Start")
    }

    fn why_this_target(&self, target: &SlaTarget) -> String {
        let Self { found, language, .. } = *self;
        let index = found.clock.present().target;
        let (number, count) = (index + 1, found.sla.targets.len());
        let reason = match &target.when {
            Some(when) => tr!(
                language,
                "target {number} of {count} is the first whose condition held: {when}",
                "Ziel {number} von {count} ist das erste, dessen Bedingung zutraf: {when}"
            ),
            None if index == 0 => {
                tr!(language, "it applies to every record", "es gilt für jeden Datensatz")
            }
            None => tr!(
                language,
                "target {number} of {count} has no condition, and no earlier one matched",
                "Ziel {number} von {count} hat keine Bedingung, und kein früheres traf zu"
            ),
        };
        match self.deciding_values(index) {
            Some(values) => format!("{reason} ({values})"),
            None => reason,
        }
    }

    /// The fields that the conditions up to this target name, as they were when it was chosen.
    fn deciding_values(&self, target: usize) -> Option<String> {
        let Self { found, language, .. } = *self;
        let ClockInspection { clock, sla, .. } = found;
        let with_target = clock.stretches.iter().rev().take_while(|it| it.target == target);
        let version = with_target.last()?.version;
        let conditions: Vec<_> =
            sla.targets[..=target].iter().filter_map(|target| target.when.as_deref()).collect();
        let then = named_values(&conditions, &self.fields_at(version)?, language)?;
        let mut text = match version {
            0 => tr!(language, "{then} at the start", "{then} beim Start"),
            _ => tr!(language, "{then} at version {version}", "{then} bei Version {version}"),
        };
        // A target stays when none matches any longer, so the values may have moved on.
        let last = if clock.ended().is_some() { clock.present().version } else { i64::MAX };
        let latest = named_values(&conditions, &self.fields_at(last)?, language)?;
        if latest != then {
            text += &tr!(language, "; later {latest}", "; später {latest}");
        }
        Some(text)
    }

    /// The record's fields just after a version. It is None if the inspection's history is too short.
    fn fields_at(&self, version: i64) -> Option<Fields> {
        let ClockInspection { record, versions, .. } = self.found;
        if versions.first()?.version - 1 > version {
            return None;
        }
        let mut fields = record.fields.clone();
        for later in versions.iter().rev().take_while(|later| later.version > version) {
            fields.undo(&later.changes);
        }
        // A partial version was judged with the fields that it has borrowed.
        let at = versions.iter().rfind(|it| it.version <= version).map(|it| it.at);
        match self.found.clock.completed_at() {
            Some(completed_at) if at < Some(completed_at) => {
                self.found.fields_at(completed_at).with(&[fields]).ok()
            }
            _ => Some(fields),
        }
    }

    fn schedule(&self, target: &SlaTarget, terms: &Terms) -> String {
        let language = self.language;
        let Some(schedule) = &terms.setup.schedule else {
            return tr!(language, "none, so all time counts", "keiner, also zählt jede Stunde");
        };
        let zone = terms.setup.calendar.zone();
        let mut text = format!("{} ({} {zone})", schedule.name(), schedule.summary(language));
        if let Some(path) = target.spec.schedule.field() {
            text += &tr!(language, ", from the field {path}", ", aus dem Feld {path}");
        }
        if let Some(path) = target.spec.zone.field() {
            text +=
                &tr!(language, "; zone from the field {path}", "; Zeitzone aus dem Feld {path}");
        }
        text
    }

    fn breach(&self, stretches: &[StretchRow]) -> Option<String> {
        let Self { found, now, language, .. } = *self;
        let clock = &found.clock;
        let due = clock.figures.due.filter(|_| clock.is_breached(now))?;
        let at = self.instant(due);
        let cut = stretches.windows(2).find_map(|pair| {
            let (used, target) = pair[0].used.zip(pair[1].target)?;
            (pair[1].from == due && used > target).then(|| (in_hours(used), in_hours(target)))
        });
        let when = match cut {
            Some((used, target)) => tr!(
                language,
                "{at}, when the target became {target} with {used} already used",
                "{at}, als das Ziel auf {target} sank und schon {used} verbraucht waren"
            ),
            None => tr!(language, "{at}, when its time ran out", "{at}, als die Zeit ablief"),
        };
        let Some(allowed) = clock.allowed().filter(|_| clock.fault.is_none()) else {
            return Some(when);
        };
        let over = clock.used(now) - allowed;
        Some(match over.cmp(&Duration::ZERO) {
            std::cmp::Ordering::Greater => {
                tr!(
                    language,
                    "{when}; {} over the target",
                    "{when}; {} über dem Ziel",
                    in_hours(over)
                )
            }
            std::cmp::Ordering::Equal => tr!(
                language,
                "{when}; no work time has been counted since",
                "{when}; seither wurde keine Arbeitszeit gezählt"
            ),
            std::cmp::Ordering::Less => tr!(
                language,
                "{when}; a breach stays, although the target has grown since",
                "{when}; die Verletzung bleibt, obwohl das Ziel seither größer wurde"
            ),
        })
    }

    /// The due time of a clock that is not breached.
    fn due(&self) -> Option<String> {
        let Self { found, now, language, .. } = *self;
        let clock = &found.clock;
        let allowed = clock.allowed().filter(|_| clock.fault.is_none())?;
        let left = in_hours(allowed - clock.used(now));
        let due = clock.figures.due.map(|due| self.instant(due));
        match (clock.state(), due) {
            (ClockState::Running, Some(due)) => Some(match clock.figures.at_risk {
                Some(from) => tr!(
                    language,
                    "{due}, unless it pauses; at risk from {} ({}%)",
                    "{due}, wenn sie nicht anhält; gefährdet ab {} ({}%)",
                    self.instant(from),
                    found.sla.at_risk
                ),
                None => due,
            }),
            (ClockState::Paused, _) => Some(tr!(
                language,
                "not while it is paused; {left} will be left when it goes on",
                "nicht, solange sie angehalten ist; danach bleiben {left}"
            )),
            (ClockState::Stopped, _) => Some(tr!(
                language,
                "it stopped in time, with {left} to spare",
                "sie stoppte rechtzeitig; {left} blieben übrig"
            )),
            _ => None,
        }
    }

    fn cancellation(&self) -> String {
        let Self { found, language, .. } = *self;
        let present = found.clock.present();
        let at = self.instant(present.from);
        let version = present.version;
        let mut text = tr!(
            language,
            "{at}, at version {version}; it counts neither as met nor as breached",
            "{at}, bei Version {version}; sie zählt weder als eingehalten noch als verletzt"
        );
        if let Some(source) = &found.sla.cancel_when {
            text = format!("{text} (cancel_when: {source})");
        }
        text
    }

    fn warnings(&self) -> Vec<String> {
        let Self { found, language, .. } = *self;
        let mut warnings = Vec::new();
        if let Some(fault) = &found.clock.fault {
            let cause = fault.message.get(language);
            warnings.push(tr!(language, "Stuck: {cause}", "Festgefahren: {cause}"));
        }
        if found.is_outdated {
            warnings.push(tr!(
                language,
                "Outdated: the config has changed its SLA or a schedule. It keeps the old ones until it is migrated.",
                "Veraltet: Die Konfiguration hat ihr SLA oder einen Zeitplan geändert. Bis zur Migration behält sie den alten Stand."
            ));
        }
        warnings
    }
}
