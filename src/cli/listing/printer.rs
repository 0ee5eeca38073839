//! Prints a list of any kind of row.

use super::arguments::Args;
use super::cell::Cell;
use super::groups;
use super::row::{Row, Scene, Selection};
use super::sheet::Sheet;
use super::unknown_fields::UnseenFields;
use crate::cli::context::Context;
use crate::cli::failure::Outcome;
use crate::cli::paging;
use crate::model::{Fields, ListColumn, OrderKey, OwnColumn};
use crate::service::Service;
use crate::text::Language;
use crate::views::{ChosenFields, ListQuery};

/// `more_fields` are the paths of columns that follow the others.
pub fn print<T: Row>(
    args: &Args,
    more_fields: Vec<String>,
    service: &Service,
    context: &Context,
) -> Outcome {
    args.format.check(context.globals.json)?;
    let scene = Scene { service, now: service.now(), style: context.style() };
    let query = args.query(T::LIST, scene.now, context)?;
    let limit = if args.format.is_csv() {
        args.limit
    } else {
        paging::limit_or_screenful(args.limit, context)
    };
    if let Some(field) = &args.group_by {
        return groups::print::<T>(field, &query.filter, limit, &args.format, service, context);
    }
    let has_note = query.columns.is_empty();
    let columns = columns::<T>(&query, more_fields, context.globals.json);
    let mut sheet = start_sheet::<T>(args, &columns, has_note, context)?;
    let mut unseen = UnseenFields::of(&query, &columns);
    let ListQuery { filter, order, .. } = &query;
    let selection = Selection { filter, order, limit, needs_fields: !unseen.is_empty() };
    let mut count = 0;
    let mut outcome = Ok(());
    T::each(service, &selection, &mut |row, fields| {
        unseen.strike_off(fields);
        let json = row.json(ChosenFields::of(&columns, fields), &scene);
        let cells = columns.iter().map(|column| cell(row, column, fields, &scene));
        outcome = sheet.push(&json, cells, || has_note.then(|| row.note(&scene)));
        count += 1;
        outcome.is_ok() && Some(count) != limit
    })?;
    outcome?;
    sheet.finish(limit, T::if_none(service, filter, scene.style.language))?;
    unseen.note(T::LIST, service, context)?;
    if args.limit.is_none() && Some(count) == limit {
        paging::note_the_rest(T::count(service, filter)?, context);
    }
    Ok(())
}

fn columns<T: Row>(query: &ListQuery, more_fields: Vec<String>, is_json: bool) -> Vec<ListColumn> {
    let mut columns = query.columns.clone();
    let mut paths = more_fields;
    if columns.is_empty() {
        columns.extend(T::USUAL_COLUMNS.iter().copied().map(ListColumn::Own));
        // An order by a field that is not shown would look like none.
        if let OrderKey::Field(path) = &query.order.key
            && !is_json
            && !paths.contains(path)
        {
            paths.push(path.clone());
        }
    }
    columns.extend(paths.into_iter().map(ListColumn::Field));
    columns
}

fn start_sheet<T: Row>(
    args: &Args,
    columns: &[ListColumn],
    has_note: bool,
    context: &Context,
) -> Outcome<Sheet> {
    let language = context.language();
    let names: Vec<_> = columns.iter().map(ToString::to_string).collect();
    let mut titles: Vec<_> = columns.iter().map(|it| heading::<T>(it, language)).collect();
    if has_note {
        titles.push(language.pick("NOTE", "HINWEIS").to_owned());
    }
    Sheet::start(&args.format, &names, &titles, context)
}

fn cell(row: &impl Row, column: &ListColumn, fields: &Fields, scene: &Scene) -> Cell {
    match column {
        ListColumn::Own(column) => row.cell(*column, scene),
        ListColumn::Field(path) => fields.get(path).cloned().map_or(Cell::Empty, Cell::Plain),
    }
}

fn heading<T: Row>(column: &ListColumn, language: Language) -> String {
    let column = match column {
        ListColumn::Own(column) => *column,
        ListColumn::Field(path) => return path.to_uppercase(),
    };
    let usual = match column {
        OwnColumn::Id => "ID",
        OwnColumn::Name => "NAME",
        OwnColumn::Record => language.pick("RECORD", "DATENSATZ"),
        OwnColumn::Schedule => language.pick("SCHEDULE", "ZEITPLAN"),
        OwnColumn::Action => language.pick("ACTION", "AKTION"),
        OwnColumn::State => language.pick("STATE", "STATUS"),
        OwnColumn::Step => language.pick("AT", "BEI"),
        OwnColumn::DueIn => language.pick("DUE IN", "FÄLLIG IN"),
        OwnColumn::Due => language.pick("DUE AT", "FÄLLIG AM"),
        OwnColumn::Left => language.pick("LEFT", "ÜBRIG"),
        OwnColumn::Progress => language.pick("PROGRESS", "FORTSCHRITT"),
        OwnColumn::Used => language.pick("WORKING TIME", "ARBEITSZEIT"),
        OwnColumn::Started => language.pick("STARTED", "GESTARTET"),
    };
    T::own_heading(column, language).unwrap_or(usual).to_owned()
}
