//! Holds and releases actions: the picker, and the keys of the dialog.

use crossterm::event::KeyCode;

use crate::model::{Held, Hold, HoldBacklog, HoldScope, Released};
use crate::tui::effect::{Effect, Job};
use crate::tui::hold::HoldDialog;
use crate::tui::keys::Key;
use crate::tui::list::Item;
use crate::tui::model::{Dialog, Model};
use crate::tui::picker::{Offer, Pick, Picker};
use crate::tui::theme::Role;
use crate::{tr, views};

/// Offers to release each hold, and to hold what has no hold of its own.
pub fn pick(model: &mut Model) {
    let language = model.language();
    let holds = model.data.holds();
    let mut offers = Vec::new();
    for hold in holds {
        let name = hold.scope.name();
        let label = tr!(language, "release {}", "{} freigeben", name.get(language));
        let note = hold.reason.as_ref().unwrap_or(&hold.actor);
        offers.push(Offer::new(label, note, Pick::Release(hold.scope.clone())));
    }
    let actions = model.data.catalog.action_names().map(|name| HoldScope::Action(name.to_owned()));
    for scope in std::iter::once(HoldScope::All).chain(actions) {
        if !holds.iter().any(|hold| hold.scope.is_same_as(&scope)) {
            let label = tr!(language, "hold {}", "{} sperren", scope.name().get(language));
            offers.push(Offer::new(label, "", Pick::Hold(scope)));
        }
    }
    let current = match model.selected_in_view() {
        Some(Item::Delivery(delivery)) => Some(match Hold::covering(holds, &delivery.action) {
            Some(hold) => Pick::Release(hold.scope.clone()),
            None => Pick::Hold(HoldScope::Action(delivery.action.clone())),
        }),
        _ => None,
    };
    let title = language.pick("Hold or release", "Sperren oder freigeben");
    model.dialog = Some(Dialog::Picker(Picker::new(title, offers, current.as_ref())));
}

pub fn ask(model: &mut Model, scope: HoldScope, is_release: bool) {
    model.dialog = Some(Dialog::Hold(Box::new(HoldDialog::new(scope, is_release))));
}

pub fn press(dialog: &mut HoldDialog, key: Key) {
    let takes_options = dialog.is_release && !dialog.is_at_reason;
    match key.code {
        KeyCode::Enter => dialog.is_at_reason = false,
        KeyCode::Tab | KeyCode::BackTab => dialog.is_at_reason = !dialog.is_at_reason,
        KeyCode::Char(HoldDialog::DROP_CANCELLED_KEY) if takes_options => {
            dialog.options.drop_cancelled = !dialog.options.drop_cancelled;
        }
        KeyCode::Char(HoldDialog::DROP_ALERTS_KEY) if takes_options => {
            dialog.options.drop_ended_alerts = !dialog.options.drop_ended_alerts;
        }
        KeyCode::Char(' ') if !dialog.is_at_reason => {}
        _ => {
            dialog.is_at_reason |= key.letter().is_some();
            if dialog.is_at_reason {
                dialog.reason.press(key);
            }
        }
    }
}

pub fn confirm(model: &mut Model, dialog: Box<HoldDialog>) {
    if dialog.lacks_backlog() {
        model.dialog = Some(Dialog::Hold(dialog));
        return;
    }
    let reason = dialog.reason.text().to_owned();
    let HoldDialog { scope, options, is_release, .. } = *dialog;
    let job = if is_release {
        Job::Release { scope, options, reason }
    } else {
        Job::Hold { scope, reason }
    };
    model.emit(Effect::Do(job));
}

pub fn take_backlog(model: &mut Model, backlog: HoldBacklog) {
    if let Some(Dialog::Hold(dialog)) = &mut model.dialog {
        dialog.backlog = Some(backlog);
    }
}

pub fn tell_held(model: &mut Model, held: &Held) {
    let language = model.language();
    let name = held.hold.scope.name();
    model.tell(Role::Good, tr!(language, "On hold: {}.", "Gesperrt: {}.", name.get(language)));
}

pub fn tell_released(model: &mut Model, released: &Released) {
    model.tell(Role::Good, views::release_sentence(released, model.language()));
}
