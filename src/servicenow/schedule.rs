//! Converts schedules, and stands in for those that the export refers to but lacks.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use chrono::NaiveDate;
use toml_edit::{Array, InlineTable, Value};

use super::export::{Export, Index};
use super::record::Record;
use super::report::{FindingKind, Notes, Report};
use super::span::{self, Entry, Settings};
use super::writer::{Names, Toml, quoted, table};
use crate::calendar::Zone;
use crate::text;
use crate::text::{Text, excerpt};

const WEEKDAYS: &str = "08fcd0830a0a0b2600079f56b1adb9ae";
const WEEKDAYS_WITHOUT_HOLIDAYS: &str = "090eecae0a0a0b260077e1dfa71da828";
/// Schedules that every instance has, so that nobody exports them.
const STANDARD: [(&str, &str); 2] =
    [(WEEKDAYS, "8-5 weekdays"), (WEEKDAYS_WITHOUT_HOLIDAYS, "8-5 weekdays excluding holidays")];
const MOST_NESTING: usize = 12;

pub struct Schedules<'a> {
    export: &'a Export,
    spans: Index<'a>,
    /// The links to other schedules, by the schedule that has them.
    links: Index<'a>,
    /// The same links, by the schedule that they point to.
    parents: Index<'a>,
    settings: Settings<'a>,
    names: Names,
    by_id: HashMap<String, Schedule>,
    /// The ids of users' personal schedules, which are converted only if something refers to them.
    personal: BTreeSet<&'a str>,
    /// The schedules being converted, outermost first.
    path: Vec<String>,
}

#[derive(Default)]
struct Schedule {
    name: String,
    zone: Option<Zone>,
    /// The hours of each weekday, from Monday.
    week: [BTreeSet<String>; 7],
    rules: Vec<InlineTable>,
    /// The built-in list of holidays that it takes, such as `US`.
    holidays: Option<&'static str>,
    /// The ids of the schedules that it includes.
    include: BTreeSet<String>,
    exclude: BTreeSet<String>,
    /// It has working time, or what it includes has. A list of holidays has none.
    opens: bool,
    /// It closes something, or what it includes does.
    closes: bool,
    /// It or one of its parts is incomplete.
    is_incomplete: bool,
    notes: Notes,
}

impl<'a> Schedules<'a> {
    pub fn new(export: &'a Export, today: NaiveDate) -> Self {
        let fifth = export.property("glide.schedules.fifth").unwrap_or_default();
        let mut schedules = Self {
            export,
            spans: export.index("cmn_schedule_span", "schedule"),
            links: export.index("cmn_other_schedule", "schedule"),
            parents: export.index("cmn_other_schedule", "child_schedule"),
            settings: Settings { today, fifth },
            names: Names::default(),
            by_id: HashMap::new(),
            personal: BTreeSet::new(),
            path: Vec::new(),
        };
        // In a timer's options this word means the workflow's own schedule.
        schedules.names.claim("workflow");
        let own = export.all("cmn_schedule").map(|record| (record.id(), record.get("name")));
        let parts = export.all("cmn_schedule_span").chain(export.all("cmn_other_schedule"));
        for (id, name) in
            own.chain(parts.map(|part| (part.get("schedule"), part.label("schedule"))))
        {
            // An instance makes one for each user, under that user's name.
            if name.ends_with(" Personal Schedule") {
                schedules.personal.insert(id);
            } else if !id.is_empty()
                && !schedules.personal.contains(id)
                && !export.is_deleted("cmn_schedule", id)
            {
                schedules.name(id, name);
            }
        }
        schedules
    }

    /// Converts the schedule if that is still to do, and gives its name in the config. `label` is
    /// what the reference to it calls it.
    pub fn name(&mut self, id: &str, label: &str) -> String {
        if let Some(known) = self.by_id.get(id) {
            return known.name.clone();
        }
        self.path.push(id.to_owned());
        let schedule = self.convert(id, label);
        self.path.pop();
        self.by_id.entry(id.to_owned()).or_insert(schedule).name.clone()
    }

    pub fn is_incomplete(&self, id: &str) -> bool {
        self.by_id.get(id).is_some_and(|schedule| schedule.is_incomplete)
    }

    pub fn has_zone(&self, id: &str) -> bool {
        self.by_id.get(id).is_some_and(|schedule| schedule.zone.is_some())
    }

    fn convert(&mut self, id: &str, label: &str) -> Schedule {
        let record = self.export.find("cmn_schedule", id);
        let standard = STANDARD.iter().find(|(known, _)| *known == id).map(|(_, name)| *name);
        let missing = if label == id { format!("Missing schedule {id}") } else { label.to_owned() };
        let name = record.map(|record| record.get("name")).or(standard).unwrap_or(&missing);
        let mut schedule = Schedule { name: self.names.claim(name), ..Schedule::default() };

        if let Some(name) = record.and_then(|record| record.optional("time_zone")) {
            match Zone::of_java(name) {
                Ok(zone) => schedule.zone = Some(zone),
                Err(unknown) => schedule.mark_incomplete(unknown.message),
            }
        }
        let mut spans = self.spans.of(id).to_vec();
        // They are sorted by month and day, as people list holidays.
        spans.sort_by_key(|span| span.get("start_date_time").get(4..));
        for record in spans {
            schedule.add_span(record, self.settings);
        }
        if let Some(record) = record.filter(|record| !record.get("parent").is_empty()) {
            self.link(&mut schedule, record, "parent", false);
        }
        for link in self.links.of(id).to_vec() {
            self.link(&mut schedule, link, "child_schedule", link.get("type") == "exclude");
        }

        self.check_completeness(id, &mut schedule);
        schedule
    }

    /// Fills in or reports what the export does not say about a schedule.
    fn check_completeness(&self, id: &str, schedule: &mut Schedule) {
        let has_spans = !self.spans.of(id).is_empty();
        let gathers_holidays = schedule.closes && !self.parents.of(id).is_empty();
        if STANDARD.iter().any(|(known, _)| *known == id) {
            schedule.complete_standard(id, has_spans);
        } else if self.export.find("cmn_schedule", id).is_none() {
            schedule.mark_incomplete(text!(
                "The export lacks this schedule. Export it with its spans, or write its hours here.",
                "Dieser Zeitplan fehlt im Export. Exportieren Sie ihn mit seinen Einträgen oder tragen Sie seine Zeiten ein."
            ));
        } else if !has_spans && (schedule.opens || gathers_holidays) {
            schedule.notes.add(FindingKind::Assumed, text!(
                "The export has no spans for it, so it is taken to consist of what it includes.",
                "Der Export enthält keine Einträge dafür, daher besteht er nur aus dem, was er einschließt."
            ));
        } else if !has_spans {
            schedule.mark_incomplete(text!(
                "The export has none of its spans. Export its cmn_schedule_span records, or write its hours here.",
                "Der Export enthält keinen seiner Einträge. Exportieren Sie seine cmn_schedule_span-Datensätze oder tragen Sie seine Zeiten ein."
            ));
        } else if !schedule.closes && !schedule.is_incomplete {
            schedule.note_absent_holidays();
        }
    }

    /// Has `schedule` include or exclude the one that `field` of `link` refers to.
    fn link(&mut self, schedule: &mut Schedule, link: &Record, field: &str, excludes: bool) {
        let id = link.get(field);
        if id.is_empty()
            || self.path.len() > MOST_NESTING
            || self.path.iter().any(|outer| outer == id)
        {
            return schedule.mark_incomplete(text!(
                "Its link to \"{}\" is empty, circular or nested too deeply.",
                "Sein Verweis auf „{}“ ist leer, zirkulär oder zu tief verschachtelt.",
                excerpt(link.label(field))
            ));
        }
        self.name(id, link.label(field));
        if let Some(part) = self.by_id.get(id) {
            if excludes && part.closes && !part.opens {
                return schedule.mark_incomplete(text!(
                    "It excludes \"{}\", which has only days off. Include that to close them.",
                    "Er schließt „{}“ aus, der nur freie Tage hat. Mit include gelten sie.",
                    excerpt(link.label(field))
                ));
            }
            schedule.closes |= part.closes || excludes;
            schedule.opens |= part.opens && !excludes;
            schedule.is_incomplete |= part.is_incomplete;
        }
        if excludes {
            schedule.exclude.insert(id.to_owned());
        } else {
            schedule.include.insert(id.to_owned());
        }
    }

    pub fn write(&self, toml: &mut Toml, report: &mut Report) {
        let unused = self.personal.iter().filter(|id| !self.by_id.contains_key(**id)).count();
        if unused > 0 {
            let message = text!(
                "Personal schedules that nothing refers to: {unused}.",
                "Persönliche Zeitpläne, auf die nichts verweist: {unused}."
            );
            report.add(FindingKind::LeftOut, "cmn_schedule", message);
        }
        let by_name: BTreeMap<_, _> =
            self.by_id.iter().map(|(id, schedule)| (&schedule.name, (id, schedule))).collect();
        for (name, (id, schedule)) in by_name {
            report.schedules.push(name.clone());
            report.add_notes(name, &schedule.notes);
            toml.header(&format!("[schedules.{}]", quoted(name)), &schedule.notes);
            schedule.write(toml);
            for (key, ids) in [("include", &schedule.include), ("exclude", &schedule.exclude)] {
                let names: Array =
                    ids.iter().filter_map(|id| Some(&self.by_id.get(id)?.name)).collect();
                if !names.is_empty() {
                    toml.entry(key, names);
                }
            }
            if !id.is_empty() && !id.eq_ignore_ascii_case(name) {
                toml.entry("aliases", Array::from_iter([id]));
            }
        }
    }
}

impl Schedule {
    fn mark_incomplete(&mut self, reason: Text) {
        self.is_incomplete = true;
        self.notes.add(FindingKind::Missing, reason);
    }

    fn add_span(&mut self, record: &Record, settings: Settings) {
        let closes = record.get("type") == "exclude";
        self.closes |= closes;
        self.opens |= !closes;
        match span::convert(record, self.zone, settings, &mut self.notes) {
            Ok(Entry::Hours(days, hours)) => self.open_weekly(days, &hours),
            Ok(Entry::Rule(rule)) => self.rules.push(rule),
            Ok(Entry::Empty) => self.notes.add(
                FindingKind::LeftOut,
                text!(
                    "The span \"{}\" covers no time.",
                    "Der Eintrag „{}“ umfasst keine Zeit.",
                    excerpt(record.get("name"))
                ),
            ),
            Err(unreadable) => self.mark_incomplete(unreadable),
        }
    }

    fn open_weekly(&mut self, days: impl IntoIterator<Item = usize>, hours: &str) {
        self.opens = true;
        for day in days {
            self.week[day].insert(hours.to_owned());
        }
    }

    fn complete_standard(&mut self, id: &str, has_spans: bool) {
        if !has_spans {
            self.open_weekly(0..5, "08:00-17:00");
            self.notes.add(FindingKind::Assumed, text!(
                "The export has no hours for this standard schedule, so they are taken as shipped: Monday to Friday, 08:00-17:00.",
                "Der Export enthält keine Zeiten dieses Standardzeitplans. Es gilt der Auslieferungszustand: Montag bis Freitag, 08:00-17:00."
            ));
        }
        if id == WEEKDAYS_WITHOUT_HOLIDAYS && !self.closes && !self.is_incomplete {
            self.holidays = Some("US");
            self.closes = true;
            self.notes.add(FindingKind::Assumed, text!(
                "Its holidays are taken to be the federal ones of the United States. The instance's list may differ.",
                "Als Feiertage gelten die Bundesfeiertage der USA. Die Liste der Instanz kann abweichen."
            ));
        }
    }

    /// A link to a holiday schedule leaves no trace in an export that lacks it.
    fn note_absent_holidays(&mut self) {
        let doubt = text!(
            "The export has no holidays for it. If it has some, export its cmn_other_schedule links and their schedules.",
            "Der Export enthält keine Feiertage dafür. Falls es welche gibt, exportieren Sie seine cmn_other_schedule-Verweise und deren Zeitpläne."
        );
        let name = self.name.to_lowercase();
        let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
        if has(&["holiday", "feiertag"]) && has(&["excl", "without", "ohne"]) {
            self.mark_incomplete(doubt);
        } else {
            self.notes.add(FindingKind::Assumed, doubt);
        }
    }

    fn write(&self, toml: &mut Toml) {
        let gap = self.notes.0.iter().find(|(kind, _)| *kind == FindingKind::Missing);
        if let Some((_, reason)) = gap {
            toml.comment("No timer runs on this schedule until the next line is removed.");
            toml.entry("incomplete", &reason.en);
        }
        if let Some(zone) = self.zone {
            toml.entry("zone", zone.name());
        }
        let mut hours: Vec<(String, Value)> = Vec::new();
        for (day, spans) in self.week.iter().enumerate().filter(|(_, spans)| !spans.is_empty()) {
            // Days with the same hours share one key, which is written at the first of them.
            let alike: Vec<usize> = (0..7).filter(|other| self.week[*other] == *spans).collect();
            if alike.first() == Some(&day) {
                hours.push((span::weekdays_key(&alike), spans.iter().collect()));
            }
        }
        if !hours.is_empty() {
            toml.entry("hours", table(hours));
        }
        if let Some(holidays) = self.holidays {
            toml.entry("holidays", Array::from_iter([holidays]));
        }
        if !self.rules.is_empty() {
            toml.entry("rules", self.rules.iter().cloned().collect::<Array>());
        }
    }
}
