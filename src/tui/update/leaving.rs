//! Quitting and suspending. Both ask first if typed text would be lost, or if firing would stop.

use crate::tui::command::Command;
use crate::tui::effect::Effect;
use crate::tui::model::{Dialog, Leaving, Model};

pub fn begin(model: &mut Model, command: Command) {
    // A key that is pressed twice must not confirm.
    if let Some(Dialog::Leave(leaving)) =
        model.dialog.take_if(|dialog| matches!(dialog, Dialog::Leave(_)))
    {
        model.dialog = leaving.below;
    }
    let has_reason = matches!(&model.dialog, Some(Dialog::Confirm(confirm)) if !confirm.reason.text().is_empty());
    let loses_input = command == Command::Quit && (has_reason || model.has_unsaved_form());
    let can_answer = model.settings.keymap.is_bound(Command::Confirm);
    if can_answer && (loses_input || model.is_needed_as_engine()) {
        let leaving = Leaving { command, loses_input, below: model.dialog.take() };
        model.dialog = Some(Dialog::Leave(Box::new(leaving)));
    } else {
        leave(model, command);
    }
}

pub fn leave(model: &mut Model, command: Command) {
    model.emit(if command == Command::Quit { Effect::Quit } else { Effect::Suspend });
}
