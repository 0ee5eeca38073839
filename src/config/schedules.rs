//! `[schedules.NAME]`.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use chrono::NaiveDate;

use super::files::Sources;
use super::node::{Node, Table, duplicate};
use super::{feeds, rules};
use crate::calendar::{
    Definition, Effect, LazyListing, Preset, Rule, Schedule, Span, Week, Weekdays, Zone,
};
use crate::model::{Catalog, Named, WORKFLOW, limits};
use crate::text::{Text, excerpt, printable};
use crate::{Error, Result, text};

const KEYS: &[&str] = &[
    "zone",
    "hours",
    "holidays",
    "special",
    "rules",
    "feeds",
    "include",
    "exclude",
    "from",
    "until",
    "aliases",
    "incomplete",
];
const MOST_DEPTH: usize = 16;
/// A schedule is pinned with all that it includes and excludes, each time that it is named.
const MOST_PARTS: usize = 256;
const MOST_SPECIAL_DATES: usize = 20_000;
/// The limit on holidays and rules. A rule counts once for each of its spans.
const MOST_RULES: usize = 20_000;

pub fn read(
    nodes: &[Node],
    catalog: &mut Catalog,
    sources: &mut Sources,
    warnings: &mut Vec<Text>,
) -> Result<()> {
    let mut tables = Named::default();
    for node in nodes {
        check_not_reserved(node.key).map_err(|error| node.blame_key(error))?;
        tables.insert(node.key.to_owned(), node.table(KEYS)?);
        sources.schedules.insert(node.key.to_owned(), (node.file.path.clone(), node.line()));
    }
    catalog.schedule_aliases = aliases(&tables)?;
    let mut reader = Reader {
        tables: &tables,
        catalog,
        sources,
        warnings,
        chain: Vec::new(),
        done: HashMap::new(),
    };
    let built: Vec<_> =
        tables.iter().map(|(_, table)| reader.definition(table)).collect::<Result<_>>()?;
    let parts =
        built.iter().flat_map(|definition| definition.include.iter().chain(&definition.exclude));
    let parts: HashSet<_> = parts.map(|part| part.name.clone()).collect();
    for ((name, table), definition) in tables.iter().zip(built) {
        // Whoever writes no hours at all most likely expects some by default.
        let says_nothing = ["hours", "incomplete"].iter().all(|key| table.get(key).is_none());
        if says_nothing && !definition.has_hours() && !parts.contains(name) {
            warnings.push(table.node.warning(&text!(
                "The schedule \"{name}\" is never open. Give it hours = {{ mon-fri = [\"08:00-17:00\"] }}, or hours = {{}} if it only lists holidays.",
                "Der Zeitplan „{name}“ ist nie geöffnet. Geben Sie ihm hours = {{ mon-fri = [\"08:00-17:00\"] }} oder, wenn er nur Feiertage nennt, hours = {{}}."
            )));
        }
        catalog.schedules.insert(definition.name.clone(), Arc::new(Schedule::new(definition)));
    }
    Ok(())
}

fn check_not_reserved(name: &str) -> Result<()> {
    if !name.eq_ignore_ascii_case(WORKFLOW) {
        return Ok(());
    }
    Err(Error::invalid(text!(
        "The name \"{WORKFLOW}\" stands for a workflow's own schedule. Choose another.",
        "Der Name „{WORKFLOW}“ steht für den Zeitplan eines Workflows. Wählen Sie einen anderen."
    )))
}

fn aliases(tables: &Named<Table>) -> Result<Named<String>> {
    let mut taken: Named<Node> =
        tables.iter().map(|(name, table)| (name.to_owned(), table.node)).collect();
    let mut aliases = Named::default();
    for (name, table) in tables.iter() {
        for node in table.items("aliases") {
            let alias = node.name()?;
            check_not_reserved(&alias).map_err(|error| node.blame(error))?;
            if let Some(first) = taken.insert(alias.clone(), node) {
                return Err(duplicate(&alias, first, node));
            }
            aliases.insert(alias, name.to_owned());
        }
    }
    Ok(aliases)
}

/// Builds each schedule once, after those that it includes and excludes.
struct Reader<'a> {
    tables: &'a Named<Table<'a>>,
    /// Holds the aliases and the built-in schedules.
    catalog: &'a Catalog,
    sources: &'a mut Sources,
    warnings: &'a mut Vec<Text>,
    /// The schedules that wait for their parts.
    chain: Vec<&'a str>,
    done: HashMap<&'a str, Arc<Definition>>,
}

impl<'a> Reader<'a> {
    fn definition(&mut self, table: &Table<'a>) -> Result<Arc<Definition>> {
        let name = table.node.key;
        if let Some(definition) = self.done.get(name) {
            return Ok(definition.clone());
        }
        let mut definition = own_entries(table)?;
        for node in table.items("feeds") {
            definition.listings.push(feeds::read(node, definition.zone, self.sources)?);
        }
        self.chain.push(name);
        for node in table.items("include") {
            definition.include.push(self.part(node)?);
        }
        for node in table.items("exclude") {
            let part = self.part(node)?;
            if !part.has_hours() && part.incomplete.is_none() && has_holidays(&part) {
                return Err(node.error(text!(
                    "\"{}\" has no hours, so excluding it closes nothing. To take over its holidays, use include.",
                    "„{}“ hat keine Zeiten, der Ausschluss schließt also nichts. Seine Feiertage übernehmen Sie mit include.",
                    part.name
                )));
            }
            definition.exclude.push(part);
        }
        self.chain.pop();
        let (depth, parts) = extent(&definition);
        if depth > MOST_DEPTH || parts > MOST_PARTS {
            return Err(table.node.blame_key(too_many_parts()));
        }
        if let Some(reason) = &definition.incomplete {
            self.warnings.push(table.require("incomplete")?.warning(&text!(
                "The schedule \"{name}\" is incomplete, so timers cannot use it: {}",
                "Der Zeitplan „{name}“ ist unvollständig, Timer können ihn nicht verwenden: {}",
                printable(reason)
            )));
        }
        Ok(self.done.entry(name).or_insert(Arc::new(definition)).clone())
    }

    /// The schedule that an `include` or `exclude` names.
    fn part(&mut self, node: Node) -> Result<Arc<Definition>> {
        let typed = node.text()?;
        let name = match self.catalog.schedule_aliases.get(typed) {
            Some(name) if self.catalog.schedules.get(typed).is_none() => name,
            _ => typed,
        };
        let Some(table) = self.tables.get(name) else {
            let built_in = self.catalog.schedules.get(name).map(|found| found.definition().clone());
            let known = self.tables.names().chain(self.catalog.schedules.names());
            let unknown = || Error::unknown(&text!("schedule", "Zeitplan"), typed, known);
            return built_in.ok_or_else(|| node.blame(unknown()));
        };
        if let Some(start) = self.chain.iter().position(|name| *name == table.node.key) {
            let cycle = [&self.chain[start..], &[table.node.key]].concat().join(" > ");
            return Err(node.error(text!(
                "The schedules form a cycle: {cycle}. Remove one of these links.",
                "Die Zeitpläne bilden einen Kreis: {cycle}. Entfernen Sie einen dieser Verweise."
            )));
        }
        if self.chain.len() > MOST_DEPTH {
            return Err(node.blame(too_many_parts()));
        }
        self.definition(table)
    }
}

fn has_holidays(definition: &Definition) -> bool {
    !definition.listings.is_empty()
        || !definition.rules.is_empty()
        || definition.include.iter().any(|part| has_holidays(part))
}

/// How deep its parts nest, and how many there are.
fn extent(definition: &Definition) -> (usize, usize) {
    let mut depth = 0;
    let mut count = 0;
    for part in definition.include.iter().chain(&definition.exclude) {
        let (inner_depth, inner_count) = extent(part);
        depth = depth.max(inner_depth + 1);
        count += inner_count + 1;
    }
    (depth, count)
}

fn too_many_parts() -> Error {
    Error::too_large(text!(
        "A schedule may include and exclude {MOST_PARTS} others in all, nested {MOST_DEPTH} deep.",
        "Ein Zeitplan darf insgesamt {MOST_PARTS} andere in {MOST_DEPTH} Ebenen ein- und ausschließen."
    ))
}

/// The definition without its feeds and without the schedules that it includes and excludes.
fn own_entries(table: &Table) -> Result<Definition> {
    let (from, until) = rules::validity(table)?;
    let mut definition = Definition {
        name: table.node.key.to_owned(),
        zone: table.read("zone", |node| node.parse(Zone::parse))?,
        hours: week(&table.entries_of("hours")?)?,
        special: special(&table.entries_of("special")?)?,
        rules: table.read("rules", |node| node.each(rules::read))?.unwrap_or_default(),
        incomplete: table.read("incomplete", |node| node.filled(limits::REASON))?,
        from,
        until,
        ..Definition::default()
    };
    for node in table.items("holidays") {
        if node.is_table() {
            definition.listings.push(adjusted_preset(node)?);
        } else if node.scalar()?.trim_start().starts_with(|c: char| c.is_ascii_digit()) {
            let when = node.parse(rules::days)?;
            definition.rules.push(Rule { name: None, effect: Effect::Holiday, when });
        } else {
            definition.listings.push(node.parse(Preset::find)?.listing(Vec::new()));
        }
    }
    let weight = |rule: &Rule| match &rule.effect {
        Effect::Open(spans) | Effect::Closed(spans) => spans.len(),
        Effect::Holiday => 1,
    };
    if definition.rules.iter().map(weight).sum::<usize>() + definition.listings.len() > MOST_RULES {
        return Err(table.node.blame_key(Error::too_large(text!(
            "A schedule may have {MOST_RULES} holidays and spans in rules.",
            "Ein Zeitplan darf {MOST_RULES} Feiertage und Zeitspannen in Regeln haben."
        ))));
    }
    Ok(definition)
}

/// Reads `{ preset = "DE-BY", except = ["Assumption Day"] }`.
fn adjusted_preset(node: Node) -> Result<LazyListing> {
    let table = node.table(&["preset", "except", "first_year", "last_year"])?;
    let mut preset = table.require("preset")?.parse(Preset::find)?;
    let first_year = table.read("first_year", |node| node.integer(1900..=preset.last_year))?;
    preset.first_year = first_year.unwrap_or(preset.first_year);
    let last_year = table.read("last_year", |node| node.integer(preset.first_year..=2399))?;
    preset.last_year = last_year.unwrap_or(preset.last_year);
    let except =
        table.read("except", |list| list.each(|node| node.parse(|name| preset.holiday(name))))?;
    Ok(preset.listing(except.unwrap_or_default()))
}

fn week(entries: &[Node]) -> Result<Week> {
    let mut week = Week::default();
    let mut seen = HashMap::new();
    for &entry in entries {
        let days = Weekdays::parse(entry.key).map_err(|error| entry.blame_key(error))?;
        if let Some(first) = days.iter().find_map(|day| seen.insert(day, entry)) {
            return Err(overlap(first, entry));
        }
        week.set(days, &rules::spans(entry)?);
    }
    Ok(week)
}

fn special(entries: &[Node]) -> Result<BTreeMap<NaiveDate, Vec<Span>>> {
    let mut dates = BTreeMap::new();
    for &entry in entries {
        let (first, last) = rules::date_range(entry.key).map_err(|error| entry.blame_key(error))?;
        let spans = rules::spans(entry)?;
        for date in first.iter_days().take_while(|date| *date <= last) {
            if let Some((earlier, _)) = dates.insert(date, (entry, spans.clone())) {
                return Err(overlap(earlier, entry));
            }
            if dates.len() > MOST_SPECIAL_DATES {
                return Err(entry.blame_key(Error::too_large(text!(
                    "A schedule may have {MOST_SPECIAL_DATES} special dates. Use rules for more.",
                    "Ein Zeitplan darf {MOST_SPECIAL_DATES} Sondertage haben. Verwenden Sie für mehr „rules“."
                ))));
            }
        }
    }
    Ok(dates.into_iter().map(|(date, (_, spans))| (date, spans)).collect())
}

fn overlap(first: Node, second: Node) -> Error {
    second.key_error(text!(
        "\"{}\" and \"{}\" share a day. Name each day once, with all of its spans.",
        "„{}“ und „{}“ haben einen Tag gemeinsam. Nennen Sie jeden Tag einmal mit allen Zeitspannen.",
        excerpt(first.key),
        excerpt(second.key)
    ))
}
