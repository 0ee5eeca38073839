//! The simulated workflows: as data for the model, and as a config for the product.

use std::fmt::Write;

pub const NAMES: [&str; 3] = ["ticket", "order", "watch"];
/// Editions of the config differ in when the schedule `desk` closes, in two durations, in a
/// `pause_when`, and in the name and the order of steps.
pub const CLOSING: [i64; 3] = [17, 13, 20];
/// A condition or script throws when the field that it reads has this value.
pub const BAD: &str = "bad";

/// A field, and the value that makes the condition hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Condition(pub &'static str, pub &'static str);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    Minutes(i64),
    /// The date in the field `deadline`.
    Deadline,
    /// The duration in the field `effort`.
    Effort,
    /// A script that reads the field `gate` and answers this many minutes.
    Script(i64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Wait {
    pub source: Source,
    pub at_desk: bool,
    pub from_run: bool,
    /// It has the action `ring`.
    pub rings: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Timer(Wait),
    WaitFor(Condition, Option<Wait>),
    If(Condition),
    Set(&'static str, &'static str),
    /// A script that reads the field `gate` and adds one to the field `count`.
    Count,
    /// The action `mail`.
    Mail,
    Manual,
    Parallel,
    Join,
    End,
}

type Names = &'static [&'static str];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    pub name: &'static str,
    pub kind: Kind,
    pub next: Names,
    pub on: &'static [(&'static str, Names)],
}

#[derive(Clone, Debug, PartialEq)]
pub struct Workflow {
    pub pause_when: Option<Condition>,
    pub cancel_when: Option<Condition>,
    pub steps: Vec<Step>,
}

impl Step {
    pub fn route(&self, outcome: &str) -> Option<Names> {
        let named = self.on.iter().find(|(name, _)| *name == outcome).map(|(_, to)| *to);
        named.or(matches!(outcome, "completed" | "yes").then_some(self.next))
    }

    pub fn successors(&self) -> impl Iterator<Item = &'static str> {
        self.next.iter().chain(self.on.iter().flat_map(|(_, to)| *to)).copied()
    }
}

impl Workflow {
    pub fn step(&self, name: &str) -> Step {
        *self.steps.iter().find(|step| step.name == name).unwrap()
    }

    /// Only for a workflow without a loop.
    pub fn leads(&self, from: &str, to: &str) -> bool {
        self.step(from).successors().any(|next| next == to || self.leads(next, to))
    }
}

/// The name of one step of `ticket` in each edition.
const WORK: [Names; 3] = [&["work"], &["work"], &["labour"]];

/// The old and the new name of the step that `new` calls otherwise, if there is one.
pub fn renamed(old: &Workflow, new: &Workflow) -> Option<(&'static str, &'static str)> {
    let only_in = |one: &Workflow, other: &Workflow| {
        let mut names = one.steps.iter().map(|step| step.name);
        names.find(|name| other.steps.iter().all(|step| step.name != *name))
    };
    only_in(old, new).zip(only_in(new, old))
}

pub fn workflow(name: &str, edition: usize) -> Workflow {
    let mut workflow = in_usual_order(name, edition);
    if edition == 2 {
        workflow.steps[1..].reverse();
    }
    workflow
}

fn in_usual_order(name: &str, edition: usize) -> Workflow {
    use {Kind::*, Source::*};
    let step = |name, kind, next, on| Step { name, kind, next, on };
    let plain = |source| Wait { source, at_desk: false, from_run: false, rings: false };
    let desk = |source| Wait { at_desk: true, ..plain(source) };
    let varying = Minutes(90 + 45 * i64::try_from(edition).unwrap());
    let replied = Condition("reply", "yes");
    let held = Condition("state", "hold");
    match name {
        "ticket" => Workflow {
            pause_when: Some(held),
            cancel_when: Some(Condition("fate", "closed")),
            steps: vec![
                step(
                    "ask",
                    WaitFor(replied, Some(desk(varying))),
                    WORK[edition],
                    &[("timeout", &["nag"])],
                ),
                step("nag", Mail, &["count"], &[]),
                step("count", Count, &["ask"], &[]),
                step(WORK[edition][0], Timer(Wait { rings: true, ..desk(Effort) }), &["due"], &[]),
                step(
                    "due",
                    Timer(Wait { from_run: true, ..plain(Deadline) }),
                    &["late"],
                    &[("error", &["triage"]), ("cancelled", &["triage"])],
                ),
                step("late", Set("reply", "no"), &[], &[]),
                step("triage", Manual, &[], &[("again", &["ask"]), ("drop", &[])]),
            ],
        },
        "order" => Workflow {
            pause_when: None,
            cancel_when: None,
            steps: vec![
                step("split", Parallel, &["pack", "pay", "approve"], &[]),
                step("pack", Timer(desk(Script(100))), &["meet"], &[]),
                step(
                    "pay",
                    WaitFor(replied, Some(plain(varying))),
                    &["meet"],
                    &[("timeout", &["hold"]), ("error", &["sorry"])],
                ),
                step("hold", Set("state", "hold"), &[], &[]),
                step(
                    "approve",
                    Manual,
                    &[],
                    &[("accept", &["cool"]), ("pass", &["meet"]), ("reject", &["stop"])],
                ),
                step("cool", Timer(plain(Deadline)), &["meet"], &[]),
                step("meet", Join, &["ship"], &[]),
                step(
                    "ship",
                    Timer(Wait { from_run: true, rings: true, ..desk(Minutes(400)) }),
                    &["open"],
                    &[],
                ),
                step("open", If(Condition("gate", "open")), &["release"], &[("error", &["sorry"])]),
                step("release", Set("state", "open"), &[], &[]),
                step("sorry", Mail, &[], &[]),
                step("stop", End, &[], &[]),
            ],
        },
        _ => Workflow {
            pause_when: (edition != 1).then_some(Condition("gate", "shut")),
            cancel_when: None,
            steps: vec![
                step("both", Parallel, &["held", "grace"], &[]),
                step("held", WaitFor(held, None), &["free"], &[]),
                step("free", Set("state", "open"), &["meet"], &[]),
                step("grace", Timer(plain(Minutes(90))), &["reply"], &[]),
                step("reply", Set("reply", "yes"), &["meet"], &[]),
                step("meet", Join, &["rest"], &[("incomplete", &["tell"])]),
                step("rest", Timer(desk(Effort)), &["tell"], &[("error", &["tell"])]),
                step("tell", Mail, &[], &[]),
            ],
        },
    }
}

const GATE: &str = "if (current.gate == 'bad') throw new Error('bad gate');";

impl Condition {
    fn toml(self) -> String {
        let Self(field, value) = self;
        format!("\"current.{field} == '{BAD}' ? missing() : current.{field} == '{value}'\"")
    }
}

impl Wait {
    fn toml(self) -> String {
        let source = match self.source {
            Source::Minutes(minutes) => format!("duration = '{minutes}m'"),
            Source::Deadline => "field = 'deadline'".to_owned(),
            Source::Effort => "field = 'effort'".to_owned(),
            Source::Script(minutes) => format!("script = \"{GATE} answer = {minutes} * 60\""),
        };
        let schedule = if self.at_desk { ", schedule = 'desk'" } else { "" };
        let from = if self.from_run { ", from = 'run'" } else { "" };
        let action = if self.rings { ", action = 'ring'" } else { "" };
        format!("{{ {source}{schedule}{from}{action} }}")
    }
}

impl Step {
    fn toml(&self) -> String {
        let kind = match self.kind {
            Kind::Timer(wait) => format!("timer = {}", wait.toml()),
            Kind::WaitFor(condition, None) => format!("wait_for = {}", condition.toml()),
            Kind::WaitFor(condition, Some(timeout)) => {
                format!("wait_for = {}\ntimeout = {}", condition.toml(), timeout.toml())
            }
            Kind::If(condition) => format!("if = {}", condition.toml()),
            Kind::Set(field, value) => format!("set = {{ {field} = '{value}' }}"),
            Kind::Count => format!("script = \"{GATE} current.count = Number(current.count) + 1\""),
            Kind::Mail => "action = 'mail'".to_owned(),
            Kind::Manual => "manual = 'Which?'".to_owned(),
            Kind::Parallel => format!("parallel = {:?}", self.next),
            Kind::Join => "join = true".to_owned(),
            Kind::End => "end = true".to_owned(),
        };
        let mut text = format!("name = '{}'\n{kind}\n", self.name);
        if !matches!(self.kind, Kind::Manual | Kind::Parallel | Kind::End) {
            writeln!(text, "next = {:?}", self.next).unwrap();
        }
        for (outcome, to) in self.on {
            writeln!(text, "on.{outcome} = {to:?}").unwrap();
        }
        text
    }
}

pub fn config(edition: usize) -> String {
    let mut text = format!(
        "actions.mail.command = ['true']\nactions.ring.command = ['true']\n\
         schedules.desk.hours.mon-fri = ['08:00-{}:00']\n",
        CLOSING[edition]
    );
    for name in NAMES {
        let workflow = workflow(name, edition);
        writeln!(text, "[workflows.{name}]").unwrap();
        if let Some(condition) = workflow.pause_when {
            writeln!(text, "pause_when = {}", condition.toml()).unwrap();
        }
        if let Some(condition) = workflow.cancel_when {
            writeln!(text, "cancel_when = {}", condition.toml()).unwrap();
        }
        for step in &workflow.steps {
            writeln!(text, "[[workflows.{name}.steps]]\n{}", step.toml()).unwrap();
        }
    }
    text
}
