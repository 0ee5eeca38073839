//! Sorts and groups a list, and picks its columns.

use super::navigate;
use crate::model::{ListColumn, Order, OrderKey, OwnColumn};
use crate::tui::command::Command;
use crate::tui::list::{Group, List, Source, columns, order_label};
use crate::tui::model::{Dialog, Model};
use crate::tui::picker::{Asking, Offer, Pick, Picker};

/// A field's note shows this many of its values.
const EXAMPLES: usize = 4;

/// Offers each field of the list's records, the most telling first.
fn field_offers(list: &List, pick: impl Fn(String) -> Pick) -> Vec<Offer> {
    let offer = |path: &String| {
        let mut examples: Vec<&str> = Vec::new();
        for value in list.window.rows.iter().filter_map(|row| row.fields.get(path)) {
            if examples.len() < EXAMPLES && !examples.contains(&value.as_str()) {
                examples.push(value);
            }
        }
        Offer::new(format!(".{path}"), examples.join(", "), pick(path.clone()))
    };
    list.fields.all_paths().map(offer).collect()
}

pub fn pick_sort(model: &mut Model) {
    let language = model.language();
    let list = model.list();
    let kind = list.source.kind;
    let own = kind.subject().map(OrderKey::columns).unwrap_or_default().into_iter();
    let own = own.map(|key| Offer::new(order_label(&key, kind, language), "", Pick::Sort(key)));
    let offers = own.chain(field_offers(list, |path| Pick::Sort(OrderKey::Field(path)))).collect();
    let current = Pick::Sort(list.source.order.key.clone());
    let picker = Picker::new(Command::Sort.about(language), offers, Some(&current));
    model.dialog = Some(Dialog::Picker(picker.asking(Asking::Sort)));
}

/// Sorting by the same key again reverses the order.
pub fn sort(model: &mut Model, key: OrderKey) {
    let as_of = model.now;
    let list = model.list_mut();
    let descending = list.source.order.key == key && !list.source.order.descending;
    list.set_source(Source { order: Order { key, descending, as_of }, ..list.source.clone() });
}

/// `index` is the column's place among those that were drawn.
pub fn sort_by_column(model: &mut Model, index: usize) {
    if let Some(key) = model.drawn.columns.get(index).and_then(columns::order_of) {
        sort(model, key);
    }
}

pub fn pick_group(model: &mut Model) {
    let language = model.language();
    let list = model.list();
    let mut offers = field_offers(list, |path| Pick::GroupRows(Some(path)));
    if list.source.group.is_some() {
        let label = language.pick("no groups", "keine Gruppen");
        offers.insert(0, Offer::new(label, "", Pick::GroupRows(None)));
    }
    let title = language.pick("Count the rows by a field", "Zeilen nach einem Feld zählen");
    model.dialog = Some(Dialog::Picker(Picker::new(title, offers, None).asking(Asking::Group)));
}

pub fn group(model: &mut Model, path: Option<String>) {
    let list = model.list_mut();
    list.set_source(list.source.grouped(path.map(|path| Group { path, value: None })));
}

/// Lists only the rows of the group at `index`, or all of them at zero.
pub fn show_group(model: &mut Model, index: usize) {
    let list = model.list_mut();
    let (Some(group), Some(counts)) = (&list.source.group, &list.groups) else { return };
    let counted = index.checked_sub(1).and_then(|index| counts.values.get(index));
    let group = Group { path: group.path.clone(), value: counted.map(|it| it.value.clone()) };
    list.set_source(list.source.grouped(Some(group)));
}

pub fn step_group(model: &mut Model, by: isize) {
    let list = model.list();
    let count = list.groups.as_ref().map_or(0, |counts| counts.values.len());
    let index = (list.group_index().cast_signed() + by).rem_euclid(count.cast_signed() + 1);
    show_group(model, index.cast_unsigned());
}

/// Until the operator picks columns, those on screen are the starting point.
fn current_columns(model: &Model) -> Vec<ListColumn> {
    let list = model.list();
    if !list.columns.is_empty() {
        return list.columns.clone();
    }
    let usual = list.ranked_columns().into_iter();
    let is_shown = |(column, rank): &columns::Ranked| match model.drawn.columns.as_slice() {
        [] => *rank < columns::SPARE,
        drawn => drawn.contains(column),
    };
    usual.filter(is_shown).map(|(column, _)| column).collect()
}

/// Opens the picker, or opens it anew with its cursor on the column that was just changed.
pub fn pick_columns(model: &mut Model, at: Option<ListColumn>) {
    let language = model.language();
    let list = model.list();
    let Some(viewed) = list.source.kind.viewed() else { return };
    let current = current_columns(model);
    let own = viewed.own_columns().iter().map(|own| {
        let note = columns::about(*own, viewed).get(language);
        Offer::new(own.to_string(), note, Pick::Column(ListColumn::Own(*own)))
    });
    let mut others = field_offers(list, |path| Pick::Column(ListColumn::Field(path)));
    others.extend(own);
    let mut offers = Vec::new();
    for column in current {
        let pick = Pick::Column(column.clone());
        let known = others.extract_if(.., |offer| offer.pick == pick).next();
        let offer = known.unwrap_or_else(|| Offer::new(column.to_string(), "", pick));
        offers.push(Offer { fits: true, ..offer });
    }
    offers.extend(others);
    if !list.columns.is_empty() {
        let label = language.pick("usual columns", "übliche Spalten");
        let note = language.pick("let waitdeck choose again", "waitdeck wählt wieder selbst");
        offers.push(Offer::new(label, note, Pick::UsualColumns));
    }
    let picker =
        Picker::new(Command::Columns.about(language), offers, at.map(Pick::Column).as_ref());
    model.dialog = Some(Dialog::Picker(picker.asking(Asking::Columns)));
}

pub fn toggle_column(model: &mut Model, column: ListColumn) {
    let mut columns = current_columns(model);
    if columns == [column.clone()] {
        model.warn("A list needs a column.", "Eine Liste braucht eine Spalte.");
    } else if columns.contains(&column) {
        columns.retain(|other| *other != column);
    } else {
        columns.insert(place_for(&column, &columns, model.list()), column.clone());
    }
    model.list_mut().columns = columns;
    pick_columns(model, Some(column));
}

/// A new column stands where it usually does, and a field before the state.
fn place_for(new: &ListColumn, columns: &[ListColumn], list: &List) -> usize {
    let usual = list.source.kind.viewed().map_or(&[][..], |viewed| viewed.own_columns());
    let from = match new {
        ListColumn::Own(own) => *own,
        ListColumn::Field(_) => OwnColumn::State,
    };
    let later: Vec<_> = usual.iter().skip_while(|own| **own != from).collect();
    let is_later =
        |column: &ListColumn| matches!(column, ListColumn::Own(own) if later.contains(&own));
    columns.iter().position(is_later).unwrap_or(columns.len())
}

/// Moves the column under the picker's cursor to the left or right.
pub fn move_column(model: &mut Model, by: isize) {
    let Some(Dialog::Picker(picker)) = &model.dialog else { return };
    let Some(Pick::Column(column)) = picker.chosen() else { return };
    let mut columns = current_columns(model);
    let Some(from) = columns.iter().position(|other| *other == column) else { return };
    let to = from.saturating_add_signed(by).min(columns.len() - 1);
    columns.swap(from, to);
    model.list_mut().columns = columns;
    pick_columns(model, Some(column));
}

/// Takes back the view, or else the filter, or else the groups.
pub fn undo_last_layer(model: &mut Model) {
    let list = model.list();
    if list.view.is_some() {
        reset(model);
    } else if list.source.is_default() {
        group(model, None);
    } else {
        navigate::set_filter(model, list.source.kind.default_filter());
    }
}

/// Gives the list its usual filter, order and columns.
pub fn reset(model: &mut Model) {
    let kind = model.list().source.kind;
    let Ok(source) = Source::all(kind).filtered(kind.default_filter(), model.zone()) else {
        return;
    };
    let list = model.list_mut();
    list.set_source(source);
    list.view = None;
    list.columns.clear();
}
