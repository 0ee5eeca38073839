//! `[slas.NAME]`, with its targets and its alerts.

use super::node::{Node, Table};
use super::timers;
use crate::model::{
    Alert, Catalog, Origin, Percent, Reopen, Sla, SlaTarget, Source, TimerOption, check_path,
    parse_percent,
};
use crate::text::Text;
use crate::words::names_days;
use crate::{Error, Result, text};

const KEYS: &[&str] = &[
    "start_when",
    "pause_when",
    "stop_when",
    "cancel_when",
    "start_field",
    "reopen",
    "at_risk",
    "targets",
    "alerts",
];
/// The options of a timer that a target may have.
const OPTIONS: [TimerOption; 7] = [
    TimerOption::Duration,
    TimerOption::Relative,
    TimerOption::Field,
    TimerOption::Schedule,
    TimerOption::ScheduleField,
    TimerOption::Zone,
    TimerOption::ZoneField,
];
const MOST_TARGETS: usize = 200;
const MOST_ALERTS: usize = 50;

pub fn read(node: Node, catalog: &Catalog, warnings: &mut Vec<Text>) -> Result<Sla> {
    let table = node.table(KEYS)?;
    let mut alerts = Vec::new();
    for alert in at_most(&table, "alerts", MOST_ALERTS)? {
        let read = read_alert(alert, catalog)?;
        if alerts.contains(&read) {
            return Err(
                alert.error(text!("This alert is given twice.", "Diese Warnung steht doppelt da."))
            );
        }
        alerts.push(read);
    }
    alerts.sort_by_key(|alert| alert.percent);
    let path =
        |node: Node| node.parse(|path| check_path(path.trim()).map(|()| path.trim().to_owned()));
    Ok(Sla {
        name: node.key.to_owned(),
        start_when: table.require("start_when")?.script()?,
        stop_when: table.require("stop_when")?.script()?,
        pause_when: table.read("pause_when", Node::script)?,
        cancel_when: table.read("cancel_when", Node::script)?,
        start_field: table.read("start_field", path)?,
        reopen: table.read("reopen", |node| node.parse(parse_reopen))?.unwrap_or_default(),
        at_risk: table.read("at_risk", percent)?.unwrap_or(Percent::new(Sla::AT_RISK)),
        targets: read_targets(&table, catalog, warnings)?,
        alerts,
    })
}

fn at_most<'a>(table: &Table<'a>, key: &str, most: usize) -> Result<Vec<Node<'a>>> {
    let items = table.items(key);
    match items.get(most) {
        Some(item) => Err(item.blame(Error::too_large(text!(
            "An SLA may have {most} {key} at most.",
            "Ein SLA darf unter {key} höchstens {most} Einträge haben."
        )))),
        None => Ok(items),
    }
}

fn parse_reopen(word: &str) -> Result<Reopen> {
    match word.trim().to_lowercase().as_str() {
        "new" => Ok(Reopen::New),
        "continue" => Ok(Reopen::Continue),
        _ => Err(Error::unknown(
            &text!("value for reopen", "Der Wert für reopen"),
            word,
            ["new", "continue"],
        )),
    }
}

fn percent(node: Node) -> Result<Percent> {
    node.parse(parse_percent)
}

fn read_alert(node: Node, catalog: &Catalog) -> Result<Alert> {
    let table = node.table(&["percent", "action"])?;
    let action = table.require("action")?.parse(|name| catalog.action(name))?;
    Ok(Alert { percent: percent(table.require("percent")?)?, action: action.name.clone() })
}

fn read_targets(
    table: &Table,
    catalog: &Catalog,
    warnings: &mut Vec<Text>,
) -> Result<Vec<SlaTarget>> {
    let list = table.require("targets")?;
    let mut targets: Vec<SlaTarget> = Vec::new();
    for node in at_most(table, "targets", MOST_TARGETS)? {
        if targets.last().is_some_and(|earlier| earlier.when.is_none()) {
            return Err(node.error(text!(
                "This target can never apply, because the one before it has no \"when\" and matches every record. Put that one last.",
                "Dieses Ziel gilt nie, denn das davor hat kein „when“ und trifft auf jeden Datensatz zu. Stellen Sie jenes ans Ende."
            )));
        }
        targets.push(read_target(node, catalog, warnings)?);
    }
    if targets.is_empty() {
        return Err(list.must_be(&text!(
            "a list of at least one target, such as [{{ duration = \"8h\" }}]",
            "eine Liste mit mindestens einem Ziel, etwa [{{ duration = \"8h\" }}]"
        )));
    }
    Ok(targets)
}

fn read_target(node: Node, catalog: &Catalog, warnings: &mut Vec<Text>) -> Result<SlaTarget> {
    let keys: Vec<_> = OPTIONS.into_iter().map(TimerOption::key).chain(["when"]).collect();
    let table = node.table(&keys)?;
    table.one_of(&["duration", "relative", "field"])?;
    let request = timers::request(&table, &OPTIONS, catalog)?;
    let spec = timers::spec(&table, &request)?;
    for (key, is_workflows) in
        [("schedule", spec.schedule == Origin::Workflow), ("zone", spec.zone == Origin::Workflow)]
    {
        if is_workflows {
            return Err(table.require(key)?.error(text!(
                "An SLA belongs to no workflow. Give a name, or use {key}_field.",
                "Ein SLA gehört zu keinem Workflow. Nennen Sie einen Namen, oder verwenden Sie {key}_field."
            )));
        }
    }
    match (&spec.source, table.get("duration")) {
        (Source::Relative(name), _) if catalog.is_scripted(name) => {
            return Err(table.require("relative")?.error(text!(
                "A target cannot use a relative duration that is a script. Use one that counts days, or a field.",
                "Ein Ziel kann keine relative Dauer verwenden, die ein Skript ist. Verwenden Sie eine, die Tage zählt, oder ein Feld."
            )));
        }
        (Source::Duration(length), Some(duration))
            if spec.schedule != Origin::None
                && length.as_millis() > 0
                && names_days(duration.scalar()?) =>
        {
            let hours = length.as_seconds() / 3600.0;
            warnings.push(duration.warning(&text!(
                "A day is 24 hours, so this target is {hours} working hours. For working days, write such as 3wd.",
                "Ein Tag hat 24 Stunden; dieses Ziel sind also {hours} Arbeitsstunden. Arbeitstage schreiben Sie etwa als 3wd."
            )));
        }
        _ => {}
    }
    Ok(SlaTarget { when: table.read("when", Node::script)?, spec })
}
