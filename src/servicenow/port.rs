//! Makes a script run here, or says why it needs the instance.

use std::collections::{BTreeSet, HashMap};

use super::export::{Export, Index};
use super::query::literal;
use super::record::Record;
use super::report::{FindingKind, Notes};
use super::sending;
use super::step::{Body, Sends};
use crate::clock::Duration;
use crate::model::{Catalog, Fault};
use crate::script::{self, MissingName, Scripts};
use crate::text::{Text, excerpt};
use crate::{Error, Result, text};

/// A missing name, the name that replaces it, and the definition of that.
const STAND_INS: [(&str, &str, &str); 3] = [
    (
        "Class.create",
        "createClass",
        "function createClass() {\n  \
           return function () { if (this.initialize) this.initialize.apply(this, arguments); };\n}",
    ),
    (
        "Object.extendsObject",
        "extendClass",
        "function extendClass(parent, members) {\n  \
           return Object.assign(Object.create(parent.prototype), members);\n}",
    ),
    (
        "new JSON",
        "new JsonCodec",
        "function JsonCodec() {\n  \
           this.encode = function (value) { return JSON.stringify(value); };\n  \
           this.decode = function (text) { return JSON.parse(text); };\n}",
    ),
];
const EVENT_QUEUE: &str = "gs.eventQueue";
/// A script that needs more includes and stand-ins than this is left to an operator.
const MOST_ROUNDS: usize = 64;
/// A message lists at most this many missing names.
const MOST_NAMED: usize = 6;

/// Ports scripts, by adding the script includes and stand-ins that they need.
pub struct ScriptPorter<'a> {
    scripts: &'a Scripts,
    catalog: Catalog,
    includes: Index<'a>,
    /// The action that notifications and events go to.
    pub action: Option<&'a str>,
    /// The names of the script includes that were carried over.
    pub includes_used: BTreeSet<String>,
    /// What a worker found missing in each text, since many scripts share their includes.
    missing_by_source: HashMap<String, Result<Vec<MissingName>, Fault>>,
}

/// Where a script runs.
#[derive(Clone, Copy)]
pub struct ScriptSite<'a> {
    pub activity: &'a str,
    /// Only a script step can be followed by the steps that send its events.
    pub may_queue_events: bool,
}

pub struct Ported {
    pub code: String,
    pub queues_events: bool,
}

/// A script, and what was put before it.
#[derive(Default)]
struct Bundle<'a> {
    /// The code to put before the script, each part with its name if it is a script include.
    parts: Vec<(Option<&'a str>, &'a str)>,
    /// Each name to replace, and what replaces it.
    renames: Vec<(String, String)>,
}

enum Remedy<'a> {
    /// Replaces the name by another. The second value is that one's definition, or empty.
    Rename(String, &'a str),
    Include(&'a Record),
}

impl<'a> ScriptPorter<'a> {
    pub fn new(export: &'a Export, scripts: &'a Scripts, action: Option<&'a str>) -> Result<Self> {
        let mut catalog = Catalog::default();
        // Nothing is run, and a busy machine must not turn a script into a manual step.
        catalog.policy.script_timeout = Duration::minutes(1);
        // Likewise a worker that does not start must fail the conversion, and not each script.
        scripts.find_missing("", &catalog).map_err(|fault| Error::invalid(fault.message))?;
        Ok(Self {
            scripts,
            catalog,
            includes: export.index("sys_script_include", "name"),
            action,
            includes_used: BTreeSet::new(),
            missing_by_source: HashMap::new(),
        })
    }

    /// Replaces the script of `body` by one that runs here.
    pub fn port_body(
        &mut self,
        body: &mut Body,
        activity: &str,
        notes: &mut Notes,
    ) -> Result<(), Text> {
        let Some(code) = body.script() else { return Ok(()) };
        let may_queue_events = body.is_script_step();
        let ported = self.port(code, ScriptSite { activity, may_queue_events })?;
        body.set_script(ported.code);
        if ported.queues_events {
            body.sends = Sends::Queue;
            notes.add(FindingKind::Notification, sending::delivery_note(self.action));
        }
        Ok(())
    }

    /// Supplies what `code` is missing, one name at a time, until nothing is.
    pub fn port(&mut self, code: &str, site: ScriptSite) -> Result<Ported, Text> {
        let mut bundle = Bundle::default();
        let mut rounds = 0;
        loop {
            let source = bundle.source(code);
            let missing = self.find_missing(&source).map_err(|fault| bundle.unreadable(&fault))?;
            if missing.is_empty() {
                self.includes_used.extend(bundle.include_names().map(str::to_owned));
                let queues_events = bundle.renames.iter().any(|(from, _)| from == EVENT_QUEUE);
                return Ok(Ported { code: source, queues_events });
            }
            rounds += 1;
            let mut remedies = Vec::new();
            let mut lacking = Vec::new();
            // An unknown method mostly belongs to something else that is missing.
            for missing in missing.iter().filter(|missing| !missing.is_method()) {
                match self.remedy(&missing.name, site) {
                    Some(remedy) if rounds < MOST_ROUNDS && !bundle.has(missing, &remedy) => {
                        remedies.push((missing, remedy));
                    }
                    _ => lacking.push(missing),
                }
            }
            if !lacking.is_empty() {
                return Err(bundle.not_defined(&lacking));
            }
            // Only the first is applied, so that an include comes before those that build on it.
            match remedies.into_iter().next() {
                Some((missing, remedy)) => bundle.apply(missing, remedy),
                None => return Err(bundle.not_defined(&Vec::from_iter(&missing))),
            }
        }
    }

    fn find_missing(&mut self, source: &str) -> Result<Vec<MissingName>, Fault> {
        if let Some(known) = self.missing_by_source.get(source) {
            return known.clone();
        }
        let found = self.scripts.find_missing(source, &self.catalog);
        self.missing_by_source.insert(source.to_owned(), found.clone());
        found
    }

    fn remedy(&self, name: &str, site: ScriptSite) -> Option<Remedy<'a>> {
        if let Some((_, to, definition)) = STAND_INS.iter().find(|(from, ..)| *from == name) {
            return Some(Remedy::Rename((*to).to_owned(), definition));
        }
        if name == EVENT_QUEUE && site.may_queue_events {
            let definition = sending::queue_function(self.action.is_some());
            return Some(Remedy::Rename("queueEvent".to_owned(), definition));
        }
        if name == "activity.name" {
            return Some(Remedy::Rename(literal(site.activity), ""));
        }
        let (first, second) = name.split_once('.').unwrap_or((name, ""));
        if let Some(include) = self.include(first) {
            return Some(Remedy::Include(include));
        }
        // There are no scopes here, so `global.Tools` is `Tools`.
        let is_in_scope =
            self.include(second).is_some_and(|include| include.get("api_name") == name);
        let is_global = first == "global" && !second.is_empty();
        if is_in_scope || is_global {
            return Some(Remedy::Rename(second.to_owned(), ""));
        }
        None
    }

    /// Finds the active script include `name`. If several applications have one, none is guessed.
    fn include(&self, name: &str) -> Option<&'a Record> {
        let mut active =
            self.includes.of(name).iter().filter(|include| include.get("active") != "false");
        let include = active.next()?;
        if name.is_empty() || active.next().is_some() {
            return None;
        }
        Some(include)
    }
}

impl<'a> Bundle<'a> {
    /// Joins the parts and `code` into one script, with all names replaced.
    fn source(&self, code: &str) -> String {
        let mut source: String = self.parts.iter().map(|(_, text)| Self::separated(text)).collect();
        source += code;
        for (from, to) in &self.renames {
            source = script::renamed(&source, from, to);
        }
        source
    }

    fn include_names(&self) -> impl Iterator<Item = &'a str> {
        self.parts.iter().filter_map(|(name, _)| *name)
    }

    /// The semicolon keeps the next part from continuing this one's last statement.
    fn separated(text: &str) -> String {
        format!("{text}\n;\n")
    }

    /// Whether the remedy was applied before, and so did not help.
    fn has(&self, missing: &MissingName, remedy: &Remedy) -> bool {
        match remedy {
            Remedy::Rename(..) => self.renames.iter().any(|(from, _)| *from == missing.name),
            Remedy::Include(include) => {
                self.include_names().any(|name| name == include.get("name"))
            }
        }
    }

    fn apply(&mut self, missing: &MissingName, remedy: Remedy<'a>) {
        match remedy {
            Remedy::Rename(to, definition) => {
                self.renames.push((missing.name.clone(), to));
                if !definition.is_empty() {
                    self.parts.insert(0, (None, definition));
                }
            }
            Remedy::Include(include) => {
                let (user, _) = self.locate(missing.line);
                self.parts.insert(user, (Some(include.get("name")), include.verbatim("script")));
            }
        }
    }

    /// The index of the part that holds a line, which is past the last for the script itself, and
    /// the line's number in it.
    fn locate(&self, line: u32) -> (usize, usize) {
        let mut line = line as usize;
        for (index, (_, text)) in self.parts.iter().enumerate() {
            let length = Self::separated(text).matches('\n').count();
            if line <= length {
                return (index, line);
            }
            line -= length;
        }
        (self.parts.len(), line)
    }

    fn describe_line(&self, line: u32) -> Text {
        let (index, line) = self.locate(line);
        match self.parts.get(index).and_then(|(name, _)| *name).map(excerpt) {
            Some(include) => text!("line {line} of {include}", "Zeile {line} von {include}"),
            None => text!("line {line}", "Zeile {line}"),
        }
    }

    fn not_defined(&self, lacking: &[&MissingName]) -> Text {
        let list = Text::each(|language| {
            let mut names = Vec::new();
            for missing in lacking.iter().take(MOST_NAMED) {
                let line = self.describe_line(missing.line);
                names.push(format!("{} ({})", excerpt(&missing.name), line.get(language)));
            }
            if lacking.len() > MOST_NAMED {
                names.push("…".to_owned());
            }
            names.join(", ")
        });
        Text {
            en: format!("Its script uses what is not defined here: {}.", list.en),
            de: format!("Sein Skript nutzt, was hier nicht definiert ist: {}.", list.de),
        }
    }

    fn unreadable(&self, fault: &Fault) -> Text {
        let problem = if self.include_names().next().is_some() {
            text!(
                "Its script cannot be read together with its script includes.",
                "Sein Skript ist zusammen mit seinen Script Includes nicht lesbar."
            )
        } else {
            text!("Its script cannot be read.", "Sein Skript ist nicht lesbar.")
        };
        problem.then(&fault.message)
    }
}
