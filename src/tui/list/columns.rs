//! Which columns a list of timers, runs or clocks has, and which of them give way first.

use super::fields::FieldColumns;
use super::row::{Item, Row};
use super::source::Source;
use crate::model::{ListColumn, OrderKey, OwnColumn, Test, UNNAMED, ViewedList};
use crate::text::Wording;

/// From this rank on, a column only takes width that names and summaries can spare.
pub const SPARE: u8 = 12;

/// The column with the highest rank is dropped first. One with zero always stays.
pub type Ranked = (ListColumn, u8);

/// Ranks the columns that the operator has picked. The last gives way first, but a row's name,
/// state and countdown outlast the rest.
pub fn picked(columns: &[ListColumn]) -> Vec<Ranked> {
    use OwnColumn::{DueIn, Name, State};
    let ranked = columns.iter().enumerate().map(|(index, column)| match column {
        _ if index == 0 => (column.clone(), 0),
        ListColumn::Own(Name | State | DueIn) => (column.clone(), 1),
        _ => (column.clone(), 2),
    });
    ranked.collect()
}

pub fn about(column: OwnColumn, list: ViewedList) -> Wording {
    use ViewedList::{Slas, Timers, Workflows};
    match (column, list) {
        (OwnColumn::Id, _) => Wording("its number", "Nummer"),
        (OwnColumn::Name, Timers) => Wording("the timer's name", "Name des Timers"),
        (OwnColumn::Name, Workflows) => Wording("the run's workflow", "Workflow des Laufs"),
        (OwnColumn::Name, Slas) => Wording("the clock's SLA", "SLA der Uhr"),
        (OwnColumn::Record, _) => Wording("its record's key", "Schlüssel des Datensatzes"),
        (OwnColumn::Schedule, _) => Wording("its schedule", "Zeitplan"),
        (OwnColumn::Action, _) => Wording("what it calls when it fires", "Aktion beim Auslösen"),
        (OwnColumn::State, _) => Wording("its state", "Status"),
        (OwnColumn::Step, _) => Wording("where the run stands", "Schritt, bei dem der Lauf steht"),
        (OwnColumn::DueIn, _) => Wording("the countdown", "Countdown bis zur Fälligkeit"),
        (OwnColumn::Due, _) => Wording("when it is due", "Zeitpunkt der Fälligkeit"),
        (OwnColumn::Left, _) => Wording("the working time left", "verbleibende Arbeitszeit"),
        (OwnColumn::Progress, _) => Wording("the share used, as a bar", "Verbrauch als Balken"),
        (OwnColumn::Used, _) => Wording("time used and target", "verbrauchte Zeit und Ziel"),
        (OwnColumn::Started, _) => Wording("when it started", "Zeitpunkt des Starts"),
    }
}

/// Gives the columns of a list for which none were picked.
pub fn usual(
    list: ViewedList,
    source: &Source,
    fields: &FieldColumns,
    rows: &[Row],
) -> Vec<Ranked> {
    use OwnColumn::{
        Action, Due, DueIn, Id, Left, Name, Progress, Record, Schedule, Started, State, Step, Used,
    };
    // Beside a ticket's own data, these figures are the lesser need.
    let figures =
        if fields.short.is_empty() && fields.summary.is_none() { SPARE - 2 } else { SPARE };
    let (before, after): (&[_], &[_]) = match list {
        ViewedList::Timers => (
            &[(Id, 2), (Name, 0), (Record, 1)],
            &[
                (Schedule, SPARE + 2),
                (Action, SPARE + 3),
                (State, 0),
                (DueIn, 0),
                (Due, 7),
                (Left, figures),
                (Progress, figures + 1),
            ],
        ),
        ViewedList::Workflows => (
            &[(Id, 1), (Name, 0), (Record, 2)],
            &[(State, 0), (Step, 2), (DueIn, 1), (Due, figures), (Started, SPARE + 1)],
        ),
        ViewedList::Slas => (
            &[(Record, 0)],
            &[(Name, 1), (State, 0), (DueIn, 1), (Due, 10), (Progress, 2), (Used, SPARE)],
        ),
    };
    let own = |ranked: &[(OwnColumn, u8)]| -> Vec<Ranked> {
        let telling = ranked.iter().filter(|(column, rank)| *rank == 0 || tells(*column, rows));
        telling.map(|(column, rank)| (ListColumn::Own(*column), *rank)).collect()
    };
    let mut of_fields = of_fields(fields);
    // A word is most likely found in the summary.
    if source.filter.required().any(|test| matches!(test, Test::Word(_))) {
        let is_summary = |column: &ListColumn| column.field() == fields.summary.as_deref();
        for (_, rank) in of_fields.iter_mut().filter(|(column, _)| is_summary(column)) {
            *rank = 1;
        }
    }
    // What the list is sorted by must be seen.
    if let OrderKey::Field(path) = &source.order.key {
        match of_fields.iter_mut().find(|(column, _)| column.field() == Some(path)) {
            Some((_, rank)) => *rank = 1,
            None => of_fields.insert(0, (ListColumn::Field(path.clone()), 1)),
        }
    }
    [own(before), of_fields, own(after)].concat()
}

pub fn of_fields(fields: &FieldColumns) -> Vec<Ranked> {
    let short = fields.short.iter().zip([3, 4, 8, SPARE]);
    let extra = fields.extra.iter().zip(SPARE + 4..);
    let all = short.chain(fields.summary.iter().zip([5])).chain(extra);
    all.map(|(path, rank)| (ListColumn::Field(path.clone()), rank)).collect()
}

/// Whether the column says something about enough of the rows that their names do not.
fn tells(column: OwnColumn, rows: &[Row]) -> bool {
    let tells_of = |row: &&Row| match (column, &row.item) {
        (OwnColumn::Record, Item::Timer(timer, _)) => {
            let key = timer.record.as_deref();
            key.is_some_and(|key| !key.starts_with(UNNAMED) && timer.name != key)
        }
        (OwnColumn::Record, Item::Run(run, _)) => !run.record.starts_with(UNNAMED),
        (OwnColumn::Schedule, Item::Timer(timer, _)) => timer.setup.schedule.is_some(),
        (OwnColumn::Action, Item::Timer(timer, _)) => timer.spec.action.is_some(),
        _ => true,
    };
    rows.iter().filter(tells_of).count() * 4 >= rows.len()
}

/// Gives the order that a click on the column's heading asks for.
pub fn order_of(column: &ListColumn) -> Option<OrderKey> {
    let own = match column {
        ListColumn::Field(path) => return Some(OrderKey::Field(path.clone())),
        ListColumn::Own(own) => own,
    };
    Some(match own {
        OwnColumn::Id => OrderKey::Id,
        OwnColumn::Name => OrderKey::Name,
        OwnColumn::Record => OrderKey::Record,
        OwnColumn::State => OrderKey::State,
        OwnColumn::DueIn | OwnColumn::Due => OrderKey::Due,
        OwnColumn::Left => OrderKey::Left,
        OwnColumn::Progress | OwnColumn::Used => OrderKey::Progress,
        OwnColumn::Started => OrderKey::Started,
        OwnColumn::Schedule | OwnColumn::Action | OwnColumn::Step => return None,
    })
}
