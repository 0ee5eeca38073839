//! Checks of the store, the engine and the definitions.

use chrono::Datelike;

use super::Service;
use super::obstacles::{missing_action, missing_workflows};
use crate::calendar::tzdb_version;
use crate::clock::{Duration, Timestamp};
use crate::model::{Catalog, ConfigVersion, EngineInfo, Finding, Hold, Relative, Summary, Verdict};
use crate::text::Text;
use crate::{Error, Result, text};

const COVERAGE_NOTICE: Duration = Duration::days(90);

/// Gives one finding for each problem, or else the one that all is well.
fn findings(
    check: &'static str,
    verdict: Verdict,
    problems: impl IntoIterator<Item = Text>,
    well: Text,
) -> Vec<Finding> {
    let mut problems = problems.into_iter().peekable();
    if problems.peek().is_none() {
        return vec![Finding { check, verdict: Verdict::Ok, message: well }];
    }
    problems.map(|message| Finding { check, verdict, message }).collect()
}

fn stuck_finding(stuck: u64) -> Finding {
    let (verdict, message) = if stuck == 0 {
        (Verdict::Ok, text!("Nothing is stuck.", "Nichts ist festgefahren."))
    } else {
        let message = text!(
            "Stuck: {stuck}. See `waitdeck stuck`.",
            "Festgefahren: {stuck}. Siehe `waitdeck stuck`."
        );
        (Verdict::Warning, message)
    };
    Finding { check: "stuck", verdict, message }
}

impl Service {
    /// Checks the file, every live row, the invariants, writing, the engine, the config, the zone
    /// rules and the holidays' coverage. If the file is damaged, it reports only that.
    pub fn doctor(&self) -> Result<Vec<Finding>> {
        let damage = match self.read(|view| view.file_damage()) {
            Ok(faults) => faults.into_iter().map(Text::verbatim).collect(),
            Err(error) => vec![error.message],
        };
        let is_damaged = !damage.is_empty();
        let mut all = findings(
            "integrity",
            Verdict::Failed,
            damage,
            text!("The file is sound.", "Die Datei ist intakt."),
        );
        if is_damaged {
            return Ok(all);
        }

        all.extend(self.row_findings());
        if !self.is_read_only {
            let refused = self.core.store.check_writable(true).err().map(|error| error.message);
            let writable = text!("Changes can be committed.", "Änderungen lassen sich speichern.");
            all.extend(findings("writes", Verdict::Failed, refused, writable));
        }
        let summary = self.summary()?;
        all.push(self.engine_finding(&summary));
        all.extend(self.config_findings()?);
        all.push(stuck_finding(summary.stuck));
        all.push(self.hold_finding(&summary.holds)?);
        all.push(self.zone_finding());

        all.push(self.drift_finding()?);
        let covered = text!(
            "No holiday source ends within 90 days.",
            "Keine Feiertagsquelle endet in den nächsten 90 Tagen."
        );
        all.extend(findings("holidays", Verdict::Warning, self.coverage_warnings(), covered));
        Ok(all)
    }

    fn row_findings(&self) -> Vec<Finding> {
        let rows = self.read(|view| view.damaged_rows());
        let rows = rows.map_or_else(|error| vec![error.message], |rows| rows.messages);
        let readable = text!("Every row can be read.", "Alle Zeilen sind lesbar.");
        let mut all = findings("rows", Verdict::Failed, rows, readable);
        let broken =
            self.read(|view| view.broken_invariants()).unwrap_or_else(|error| vec![error.message]);
        let consistent = text!(
            "Timers, runs, totals and histories agree, and nothing fired early.",
            "Timer, Läufe, Summen und Verläufe stimmen überein, und nichts hat zu früh ausgelöst."
        );
        all.extend(findings("invariants", Verdict::Failed, broken, consistent));
        all
    }

    fn hold_finding(&self, holds: &[Hold]) -> Result<Finding> {
        if holds.is_empty() {
            let message = text!("No action is held.", "Keine Aktion ist gesperrt.");
            return Ok(Finding { check: "holds", verdict: Verdict::Ok, message });
        }
        let waiting = self.count_held()?;
        let mut message = text!(
            "Deliveries that wait for `waitdeck release`: {waiting}.",
            "Zustellungen, die auf `waitdeck release` warten: {waiting}."
        );
        for hold in holds {
            let Hold { since, actor, .. } = hold;
            let origin = text!("(since {since} by {actor}).", "(seit {since} von {actor}).");
            message =
                message.then(&text!("Held:", "Gesperrt:")).then(&hold.scope.name()).then(&origin);
        }
        Ok(Finding { check: "holds", verdict: Verdict::Warning, message })
    }

    fn drift_finding(&self) -> Result<Finding> {
        let (moving, _) = self.drift(0)?;
        let (verdict, message) = if moving == 0 {
            (
                Verdict::Ok,
                text!(
                    "Every timer agrees with today's schedules.",
                    "Alle Timer entsprechen den heutigen Zeitplänen."
                ),
            )
        } else {
            let message = text!(
                "Timers that would move under today's definitions and zone rules: {moving}. See `waitdeck schedule changes`.",
                "Timer, die sich nach heutigen Definitionen und Zeitzonen verschieben würden: {moving}. Siehe `waitdeck schedule changes`."
            );
            (Verdict::Warning, message)
        };
        Ok(Finding { check: "schedules", verdict, message })
    }

    fn engine_finding(&self, summary: &Summary) -> Finding {
        let (verdict, message) = match (&summary.engine, self.probe_engine()) {
            (_, Some(failure)) => (Verdict::Failed, failure),
            (Some(EngineInfo { pid, role, .. }), None) => (
                Verdict::Ok,
                text!(
                    "Process {pid} runs the engine ({role}).",
                    "Prozess {pid} betreibt die Engine ({role})."
                ),
            ),
            (None, None) => (
                Verdict::Warning,
                text!(
                    "No engine is running, so no timer fires ({} waiting). Start `waitdeck` or `waitdeck serve`.",
                    "Es läuft keine Engine, also löst kein Timer aus ({} warten). Starten Sie `waitdeck` oder `waitdeck serve`.",
                    summary.timers.waiting
                ),
            ),
        };
        Finding { check: "engine", verdict, message }
    }

    fn config_findings(&self) -> Result<Vec<Finding>> {
        let mut problems = self.read(|view| {
            let mut problems = Vec::from_iter(self.core.configs.refusal(&view)?);
            problems.extend(self.missing_actions(&view)?.iter().map(missing_action));
            problems.extend(missing_workflows(&view, &*self.core.configs.in_force(&view)?)?);
            Ok(problems)
        })?;
        problems.extend(self.core.store.engine_badge().and_then(|badge| badge.not_delivering));
        let well = match self.config_version()? {
            Some(ConfigVersion { version, file: Some(file), .. }) => text!(
                "The store's config is {file}, in version {version}.",
                "Die Konfiguration des Speichers ist {file}, in Version {version}."
            ),
            Some(ConfigVersion { version, .. }) => text!(
                "The store's config is a program's own, in version {version}.",
                "Die Konfiguration des Speichers ist die eines Programms, in Version {version}."
            ),
            None => text!(
                "The store has no config, so the built-in definitions apply.",
                "Der Speicher hat keine Konfiguration; es gelten die eingebauten Definitionen."
            ),
        };
        Ok(findings("definitions", Verdict::Warning, problems, well))
    }

    fn zone_finding(&self) -> Finding {
        let version = tzdb_version();
        // Some country changes its rules every year.
        let year = version.get(..4).and_then(|year| year.parse::<i32>().ok());
        let is_old = year.is_none_or(|year| year < self.now().to_utc().year() - 1);
        let mut message =
            text!("The zone rules are tzdb {version}.", "Die Zeitzonenregeln sind tzdb {version}.");
        if is_old {
            message = message.then(&text!(
                "They are over a year old: upgrade waitdeck.",
                "Sie sind über ein Jahr alt: Aktualisieren Sie waitdeck."
            ));
        }
        Finding {
            check: "zones",
            verdict: if is_old { Verdict::Warning } else { Verdict::Ok },
            message,
        }
    }

    /// Gives a warning for each schedule whose holidays end within 90 days. It reads every preset
    /// in use.
    pub fn coverage_warnings(&self) -> Vec<Text> {
        ending_holidays(&self.catalog(), self.now())
    }

    /// Lists the syntax errors in the scripts and conditions of the definitions in force.
    pub fn check_scripts(&self) -> Vec<Error> {
        self.syntax_errors(&self.catalog())
    }

    pub(super) fn syntax_errors(&self, catalog: &Catalog) -> Vec<Error> {
        let mut faults = Vec::new();
        for (place, source) in scripts_of(catalog) {
            if let Err(fault) = self.core.scripts.check_syntax(source, catalog) {
                let error =
                    Error::invalid(fault.message).within(Text::verbatim(format!("{place}:")));
                faults.push(error.at(&place));
            }
        }
        faults
    }
}

/// Gives a warning for each schedule whose holidays end soon.
pub(super) fn ending_holidays(catalog: &Catalog, now: Timestamp) -> Vec<Text> {
    let year = (now + COVERAGE_NOTICE).to_utc().year();
    let ending = catalog.schedules.iter().filter_map(|(name, schedule)| {
        let coverage = schedule.coverage().filter(|coverage| coverage.last_year < year)?;
        let source = coverage.source; let last = coverage.last_year;
        Some(text!(
            "The holidays of schedule {name} from {source} end with {last}; timers due later fail. Update the source.",
            "Die Feiertage des Zeitplans {name} aus {source} enden mit {last}; später fällige Timer schlagen fehl. Erneuern Sie die Quelle."
        ))
    });
    ending.collect()
}

/// Lists each script with its place in the config.
fn scripts_of(catalog: &Catalog) -> Vec<(String, &str)> {
    let mut scripts = Vec::new();
    for (name, relative) in catalog.relatives.iter() {
        if let Relative::Script(source) = relative {
            scripts.push((format!("relative.{name}"), source.as_str()));
        }
    }
    for (_, workflow) in catalog.workflows.iter() {
        for (place, source) in workflow.scripts() {
            scripts.push((format!("workflows.{}.{place}", workflow.name), source));
        }
    }
    for (name, sla) in catalog.slas.iter() {
        for (key, source) in sla.conditions() {
            scripts.push((format!("slas.{name}.{key}"), source));
        }
    }
    scripts
}
