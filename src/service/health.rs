//! Checks of the store, the engine and the definitions.

use chrono::Datelike;

use super::Service;
use crate::calendar::tzdb_version;
use crate::clock::Duration;
use crate::model::{Finding, Relative, Source, StepKind, Verdict, Workflow};
use crate::text::Text;
use crate::{Error, Result, text};

const COVERAGE_NOTICE: Duration = Duration::days(90);

/// One finding for each problem, or else the one that all is well.
fn findings(
    check: &'static str,
    verdict: Verdict,
    problems: Vec<Text>,
    well: Text,
) -> Vec<Finding> {
    if problems.is_empty() {
        return vec![Finding { check, verdict: Verdict::Ok, message: well }];
    }
    problems.into_iter().map(|message| Finding { check, verdict, message }).collect()
}

impl Service {
    /// Checks integrity, the invariants, the engine, the zone rules and holiday coverage.
    pub fn doctor(&self) -> Result<Vec<Finding>> {
        let damage = self
            .read(|view| view.damage())
            .map(|faults| faults.into_iter().map(Text::verbatim).collect());
        let damage: Vec<Text> = damage.unwrap_or_else(|error| vec![error.message]);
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
        let broken =
            self.read(|view| view.broken_invariants()).unwrap_or_else(|error| vec![error.message]);
        let consistent = text!(
            "Timers, runs, totals and histories agree, and nothing fired early.",
            "Timer, Läufe, Summen und Verläufe stimmen überein, und nichts hat zu früh ausgelöst."
        );
        all.extend(findings("invariants", Verdict::Failed, broken, consistent));

        let summary = self.summary()?;
        let (verdict, message) = match &summary.engine {
            Some(engine) => (
                Verdict::Ok,
                text!(
                    "Process {} runs the engine ({}).",
                    "Prozess {} betreibt die Engine ({}).",
                    engine.pid,
                    engine.role
                ),
            ),
            None => (
                Verdict::Warning,
                text!(
                    "No engine is running, so no timer fires ({} waiting). Start `waitdeck` or `waitdeck serve`.",
                    "Es läuft keine Engine, also löst kein Timer aus ({} warten). Starten Sie `waitdeck` oder `waitdeck serve`.",
                    summary.timers.waiting
                ),
            ),
        };
        all.push(Finding { check: "engine", verdict, message });
        let stuck = (summary.stuck > 0).then(|| {
            text!(
                "Stuck: {}. See `waitdeck stuck`.",
                "Festgefahren: {}. Siehe `waitdeck stuck`.",
                summary.stuck
            )
        });
        all.extend(findings(
            "stuck",
            Verdict::Warning,
            Vec::from_iter(stuck),
            text!("Nothing is stuck.", "Nichts ist festgefahren."),
        ));
        all.push(self.zone_rules());

        let (moving, _) = self.drift(0)?;
        let moving = (moving > 0).then(|| text!(
            "Timers that would move under today's schedules and zone rules: {moving}. See `waitdeck schedule changes`.",
            "Timer, die sich nach heutigen Zeitplänen und Zeitzonen verschieben würden: {moving}. Siehe `waitdeck schedule changes`."
        ));
        let current = text!(
            "Every timer agrees with today's schedules.",
            "Alle Timer entsprechen den heutigen Zeitplänen."
        );
        all.extend(findings("schedules", Verdict::Warning, Vec::from_iter(moving), current));
        let covered = text!(
            "No holiday source ends within 90 days.",
            "Keine Feiertagsquelle endet in den nächsten 90 Tagen."
        );
        all.extend(findings("holidays", Verdict::Warning, self.coverage_warnings(), covered));
        Ok(all)
    }

    fn zone_rules(&self) -> Finding {
        let version = tzdb_version();
        // Some country changes its rules every year.
        let is_old = version.get(..4).and_then(|year| year.parse::<i32>().ok())
            < Some(self.now().to_utc().year() - 1);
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

    /// The holiday sources that end within 90 days. It reads every preset in use.
    pub fn coverage_warnings(&self) -> Vec<Text> {
        let year = (self.now() + COVERAGE_NOTICE).to_utc().year();
        let catalog = self.catalog();
        let ending = catalog.schedules.iter().filter_map(|(name, schedule)| {
            let coverage = schedule.coverage().filter(|coverage| coverage.last_year < year)?;
            let (source, last) = (coverage.source, coverage.last_year);
            Some(text!(
                "The holidays of schedule {name} from {source} end with {last}; timers due later fail. Update the source.",
                "Die Feiertage des Zeitplans {name} aus {source} enden mit {last}; später fällige Timer schlagen fehl. Erneuern Sie die Quelle."
            ))
        });
        ending.collect()
    }

    /// Syntax errors in the scripts and conditions of the catalog.
    pub fn check_scripts(&self) -> Vec<Error> {
        let catalog = self.catalog();
        let relatives = catalog.relatives.iter().filter_map(|(name, relative)| match relative {
            Relative::Script(source) => Some((format!("relative.{name}"), source.as_str())),
            Relative::Days(_) => None,
        });
        let scripts = relatives
            .chain(catalog.workflows.iter().flat_map(|(_, workflow)| scripts_of(workflow)));
        let faults = scripts.filter_map(|(place, source)| {
            let fault = self.core.scripts.check_syntax(source, &catalog).err()?;
            Some(
                Error::invalid(fault.message)
                    .within(Text::verbatim(format!("{place}:")))
                    .at(&place),
            )
        });
        faults.collect()
    }
}

/// Each script with its place in the config.
fn scripts_of(workflow: &Workflow) -> Vec<(String, &str)> {
    let guards = [("pause_when", &workflow.pause_when), ("cancel_when", &workflow.cancel_when)];
    let mut scripts: Vec<(&str, &str)> =
        guards.into_iter().filter_map(|(key, source)| Some((key, source.as_deref()?))).collect();
    for step in &workflow.steps {
        if let StepKind::WaitFor { condition: source, .. }
        | StepKind::Script(source)
        | StepKind::If(source) = &step.kind
        {
            scripts.push((&step.name, source));
        }
        if let Some(Source::Script(source)) = step.kind.timer().map(|spec| &spec.source) {
            scripts.push((&step.name, source));
        }
    }
    scripts
        .into_iter()
        .map(|(place, source)| (format!("workflows.{}.{place}", workflow.name), source))
        .collect()
}
