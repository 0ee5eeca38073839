//! Starts the operator's tools: finds their targets, and opens the dialog that asks first.

use crate::calendar::Zone;
use crate::model::{
    AnyOperation, ArgumentKind, ArgumentValues, Operation, Run, RunId, SlaClock, TargetKind, Verb,
};
use crate::tui::command::Command;
use crate::tui::confirm::{Batch, Change, Confirm, NAMED};
use crate::tui::effect::{Effect, Job, Selection};
use crate::tui::entry::Entry;
use crate::tui::list::{Item, ListKind, Source};
use crate::tui::model::{Dialog, Model};
use crate::tui::picker::Picker;
use crate::tui::targets;
use crate::tui::theme::Role;
use crate::{tr, words};

pub fn begin(model: &mut Model, command: Command) {
    let own_zone = model.timer().map_or(model.settings.viewer_zone, |timer| timer.setup.zone);
    let zone = model.zone_for(own_zone);
    if targets::acts_on_marks(model, command) {
        return begin_on_marks(model, command, zone);
    }
    if let Some(item @ Item::StuckGroup(group)) = model.selected_in_view() {
        let Some(first) = targets::of_selection(model, command).pop() else {
            return not_here(model, command);
        };
        let plan = targets::batches(targets::with_all_members(item, first));
        return ask(model, Confirm::new(plan, group.names.clone(), zone));
    }
    let plan = targets::batches(targets::of_selection(model, command));
    let Some(Batch { change, .. }) = plan.first() else { return not_here(model, command) };
    let is_retry = matches!(change, Change::Operate(spec) if *spec.verb == Verb::RETRY);
    if command == Command::Mend && is_retry {
        let values = ArgumentValues::default();
        return model.emit(Effect::Do(Job::Operate { plan, values, filter: None, reason: None }));
    }
    let is_on_run = matches!(change, Change::Operate(spec) if spec.kind() == TargetKind::Run);
    let name = match (model.timer(), run_in_view(model)) {
        (_, Some(run)) if is_on_run || model.timer().is_none() => Some(run.title()),
        (Some(timer), _) => Some(timer.name.clone()),
        _ => model.clock().map(SlaClock::name).or_else(|| model.selected().and_then(name_of)),
    };
    let mut confirm = Confirm::new(plan, name.into_iter().collect(), zone);
    confirm.has_series_choice = model.timer().is_some_and(|timer| {
        let can_skip = AnyOperation::from(Operation::Skip).spec().fits_timer(timer);
        can_skip && confirm.ids_of(Operation::Cancel) == [timer.id]
    });
    if let Some(due) = model.timer().and_then(|timer| timer.due) {
        for (argument, entry) in &mut confirm.arguments {
            if argument.kind == ArgumentKind::Date && argument.is_required {
                *entry = Entry::selected(zone.local(due).format("%Y-%m-%d %H:%M:%S").to_string());
            }
        }
    }
    ask(model, confirm);
}

fn ask(model: &mut Model, confirm: Confirm) {
    model.dialog = Some(Dialog::Confirm(Box::new(confirm)));
}

fn begin_on_marks(model: &mut Model, command: Command, zone: Zone) {
    let list = model.list();
    let kind = list.source.kind;
    // These marks reach beyond the loaded rows, so the store has to find them.
    let in_store = match kind {
        ListKind::Drift if list.marks.all && list.source.text.is_empty() => {
            Source::all(ListKind::Timers).filtered("is:outdated", zone).ok()
        }
        _ if kind.is_paged() => Some(list.source.clone()),
        _ => None,
    };
    if let (Some(source), Some(operation)) = (in_store, targets::operation_in(kind, command)) {
        let plan = vec![Batch { change: Change::Operate(operation), ids: Vec::new() }];
        let mut confirm = Confirm::new(plan, Vec::new(), zone);
        confirm.is_selecting = true;
        if list.marks.all && operation.kind().filter_subject().is_some() {
            confirm.filter = Some(source.filter.clone());
        }
        let job = Job::Select { source, marks: list.marks.clone(), operation };
        model.emit(Effect::Do(job));
        return ask(model, confirm);
    }
    let mut planned = Vec::new();
    let mut names = Vec::new();
    let mut left_out = 0;
    for row in targets::marked_rows(list) {
        let Some(target) = targets::of_row(kind, row, command) else {
            left_out += 1;
            continue;
        };
        planned.extend(targets::with_all_members(&row.item, target));
        if names.len() < NAMED {
            names.extend(name_of(&row.item));
        }
    }
    if planned.is_empty() {
        return none_fits(model);
    }
    ask(model, Confirm { left_out, ..Confirm::new(targets::batches(planned), names, zone) });
}

/// Completes the dialog that was waiting for its targets.
pub fn selected(model: &mut Model, Selection { ids, names, left_out }: Selection) {
    let Some(Dialog::Confirm(confirm)) = &mut model.dialog else { return };
    let (true, [batch]) = (confirm.is_selecting, confirm.plan.as_mut_slice()) else { return };
    if ids.is_empty() {
        model.dialog = None;
        return none_fits(model);
    }
    batch.ids = ids;
    confirm.names = names;
    confirm.left_out = left_out;
    confirm.is_selecting = false;
}

fn none_fits(model: &mut Model) {
    model.warn(
        "That applies to none of the marked rows.",
        "Das passt zu keiner der markierten Zeilen.",
    );
}

/// Tells the operator why a command does nothing here.
pub fn not_here(model: &mut Model, command: Command) {
    let language = model.language();
    let name = command.hint(language);
    let text = if let (Command::Operate(_), Some(timer)) = (command, model.timer()) {
        let id = timer.id;
        let state = words::state(timer.state, language);
        tr!(
            language,
            "\"{name}\" does not apply to #{id} ({state}).",
            "„{name}“ passt nicht zu #{id} ({state})."
        )
    } else if let Some(refusal) = targets::run_refusal(model, command) {
        refusal.get(language).to_owned()
    } else {
        tr!(
            language,
            "\"{name}\" has nothing to act on here.",
            "Für „{name}“ gibt es hier nichts zu tun."
        )
    };
    model.tell(Role::Warning, text);
}

pub fn choose_outcome(model: &mut Model) {
    let offers = run_in_view(model).map(targets::outcomes).unwrap_or_default();
    if offers.is_empty() {
        return not_here(model, Command::Choose);
    }
    let picker = Picker::new(Command::Choose.about(model.language()), offers, None);
    model.dialog = Some(Dialog::Picker(picker));
}

pub fn confirm_outcome(model: &mut Model, run: RunId, step: String, outcome: String) {
    let names = vec![format!("{step} → {outcome}")];
    let plan = vec![Batch { change: Change::Choose { step, outcome }, ids: vec![run] }];
    ask(model, Confirm::new(plan, names, model.zone()));
}

/// Returns the selected run, or the selected timer's.
fn run_in_view(model: &Model) -> Option<&Run> {
    model.run().or(model.run_of_timer())
}

fn name_of(item: &Item) -> Option<String> {
    match item {
        Item::Timer(timer, _) => Some(timer.name.clone()),
        Item::Run(run, _) => Some(run.title()),
        Item::Clock(clock) => Some(clock.name()),
        Item::Stuck(stuck) => Some(stuck.name.clone()),
        Item::StuckGroup(group) => Some(group.first.name.clone()),
        Item::Drift(drift) => Some(drift.name.clone()),
        Item::Delivery(delivery) => Some(delivery.action.clone()),
        Item::Schedule(..) | Item::Event(_) | Item::Record(_) => None,
    }
}
