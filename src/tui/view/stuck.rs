//! The stuck list: its rows, and the panes about the selected one.

use super::line::{Line, line, muted, plain, strong, wrap};
use super::panes::{Pane, Space};
use super::parts::{command_hint, number};
use super::{sections, workflow};
use crate::clock::Timestamp;
use crate::model::{Remedy, Stuck, StuckGroup, Verb};
use crate::text::Text;
use crate::tui::command::Command;
use crate::tui::list::{Item, List};
use crate::tui::model::Model;
use crate::tui::targets::applies;
use crate::tui::theme::Role;
use crate::{tr, views, words};

const MOST_LINES_OF_CAUSE: usize = 3;
const MOST_LINES_OF_ADVICE: usize = 5;

/// What a row shows, whether it is one entry or a group.
pub struct Shown<'a> {
    name: Line,
    since: Timestamp,
    cause: &'a Text,
    stuck: &'a Stuck,
}

impl<'a> Shown<'a> {
    pub fn of_entry(model: &Model, stuck: &'a Stuck) -> Self {
        let subject = views::subject(stuck.timer, stuck.run, model.language());
        let subject = subject.or_else(|| stuck.clock.map(|_| "SLA".to_owned()));
        let name = Line::join([muted(subject.unwrap_or_default()), plain(&stuck.name)], " ");
        Self { name, since: stuck.since, cause: &stuck.cause, stuck }
    }

    pub fn of_group(model: &Model, group: &'a StuckGroup) -> Self {
        let language = model.language();
        let count =
            format!("{} {}", number(group.count, language), views::group_noun(group, language));
        let name = Line::join([strong(count), plain(views::group_place(group, language))], " ");
        Self { name, since: group.since, cause: group.cause(), stuck: &group.first }
    }

    pub fn cells(self, model: &Model) -> Vec<Line> {
        let language = model.language();
        vec![
            self.name,
            muted(words::countdown(model.now - self.since)),
            line(Role::Warning, gist(self.cause.get(language))),
            plain(words::remedy(self.stuck.advice.remedy, language)),
        ]
    }

    /// Cuts the panes off the bottom of the list's `inside`, and draws them.
    pub fn panes(self, model: &Model, space: Space) -> Vec<Pane> {
        let language = model.language();
        let room = space.width;
        let mut lines = wrap(Role::Warning, self.cause.get(language), room);
        lines.truncate(MOST_LINES_OF_CAUSE);
        let advice = sections::advice(self.stuck, language, room);
        lines.extend(advice.into_iter().take(MOST_LINES_OF_ADVICE));
        lines.push(keys(model, self.stuck));
        let left = space.rows.saturating_sub(lines.len() + 1);
        let age = words::countdown(model.now - self.since);
        let age = muted(tr!(language, "for {age}", "seit {age}"));
        let least = lines.len();
        let mut panes = vec![Pane::new(self.name, lines).with_aside(age).with_least(least)];
        let counts = self.stuck.workflow.as_ref().and_then(|name| workflow::counts(model, name));
        let space = Space { rows: left, ..space };
        panes
            .extend(counts.filter(|_| left > 0).map(|counts| workflow::pane(model, counts, space)));
        panes
    }
}

/// Leaves out the step and the line before a script's error, which a narrow column would cut off.
pub fn gist(cause: &str) -> &str {
    let Some(error) = cause.find("Error: ") else { return cause };
    cause[..error].rfind(": ").map_or(cause, |colon| &cause[colon + 2..])
}

/// Names what the key for the remedy does on the selected row.
pub fn remedy_label(model: &Model) -> Option<&'static str> {
    let language = model.language();
    let item = model.selected()?;
    let remedy = item.stuck()?.advice.remedy;
    Some(match (item, remedy) {
        (Item::StuckGroup(_), remedy) if remedy.is_for_one() => {
            language.pick("mend one by one", "einzeln beheben")
        }
        _ => words::remedy(remedy, language),
    })
}

/// Shows the key for the remedy, and those for the other ways out.
fn keys(model: &Model, stuck: &Stuck) -> Line {
    let language = model.language();
    let mut others = match stuck.advice.remedy {
        Remedy::RetryTimer => vec![Command::Edit],
        Remedy::SkipStep => vec![Command::Operate(&Verb::GOTO)],
        Remedy::EditRecord if stuck.timer.is_some() && stuck.step.is_none() => {
            vec![Command::Operate(&Verb::EDIT)]
        }
        Remedy::EditWorkflow => vec![Command::Operate(&Verb::SKIP), Command::Operate(&Verb::GOTO)],
        _ => Vec::new(),
    };
    others.retain(|command| applies(model, *command));
    let hint = |command: Command| match command {
        Command::Operate(&Verb::SKIP) => {
            command_hint(model, command, words::remedy(Remedy::SkipStep, language))
        }
        _ => command_hint(model, command, command.hint(language)),
    };
    let remedy = remedy_label(model).filter(|_| !model.settings.read_only);
    let remedy = remedy.map(|label| command_hint(model, Command::Mend, label));
    Line::join(remedy.into_iter().chain(others.into_iter().map(hint)), "  ")
}

/// Such as `3 causes, 122 items`. It is None unless a row is a group.
pub fn totals(model: &Model, list: &List) -> Option<String> {
    let language = model.language();
    let size = |item: &Item| if let Item::StuckGroup(group) = item { group.count } else { 1 };
    let items: u64 = list.window.rows.iter().map(|row| size(&row.item)).sum();
    let causes = list.window.rows.len() as u64;
    if items == causes {
        return None;
    }
    let items = number(items, language);
    if causes == 1 {
        return Some(tr!(language, "1 cause, {items} items", "1 Ursache, {items} Einträge"));
    }
    let causes = number(causes, language);
    Some(tr!(language, "{causes} causes, {items} items", "{causes} Ursachen, {items} Einträge"))
}
