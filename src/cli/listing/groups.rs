//! `--group-by`: the values of a record field, each with the number of its rows.

use super::cell::Cell;
use super::row::Row;
use super::sheet::Sheet;
use super::unknown_fields::UnseenFields;
use crate::cli::context::Context;
use crate::cli::failure::Outcome;
use crate::cli::options::naming_the_option;
use crate::cli::table_format::TableFormat;
use crate::model::Filter;
use crate::service::Service;
use crate::{text, views};

pub fn print<T: Row>(
    field: &str,
    filter: &Filter,
    limit: Option<usize>,
    format: &TableFormat,
    service: &Service,
    context: &Context,
) -> Outcome {
    let language = context.language();
    let path = views::typed_field(field, T::LIST);
    let path = path.map_err(|error| naming_the_option(error.at("group_by")))?;
    let groups =
        service.group_by_field(T::LIST.subject(), filter, &path, limit.unwrap_or(usize::MAX))?;
    let names = [format!(".{path}"), "count".to_owned()];
    let titles = [path.to_uppercase(), language.pick("COUNT", "ANZAHL").to_owned()];
    let mut sheet = Sheet::start(format, &names, &titles, context)?;
    for group in &groups.values {
        let value = match group.value.as_str() {
            "" => Cell::worded(language.pick("(none)", "(ohne)"), ()),
            value => Cell::plain(value),
        };
        sheet.push(group, [value, Cell::plain(group.count)].into_iter(), || None)?;
    }
    sheet.finish(limit, T::if_none(service, filter, language))?;
    if groups.values.iter().all(|group| group.value.is_empty()) {
        let paths = filter.field_paths().chain([path.as_str()]);
        UnseenFields::named(paths).note(T::LIST, service, context)?;
    }
    if groups.has_more && !groups.values.is_empty() {
        let shown: u64 = groups.values.iter().map(|group| group.count).sum();
        let total = groups.total;
        context.note(&text!(
            "These groups hold {shown} of {total} rows. --limit lists more.",
            "Diese Gruppen enthalten {shown} von {total} Zeilen. --limit zeigt mehr."
        ));
    }
    Ok(())
}
