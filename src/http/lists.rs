//! What the lists of timers, runs and clocks share: views, orders, record fields and cursors.

use serde::Serialize;

use super::app::App;
use super::input;
use super::paging::{foreign_cursor, list_query, read_page};
use super::problem::{Problem, Reply};
use crate::Result;
use crate::clock::Timestamp;
use crate::model::{
    Cursor, Filter, ListColumn, Listed, Order, OrderKey, Page, SavedView, ViewedList, field_path,
};
use crate::views::{ChosenFields, ListQuery, ListRequest};

/// Each field is a key in each item, so their number multiplies the size of a reply.
const MOST_FIELDS: usize = 100;

list_query!(RowQuery {
    /// Terms that must all hold, such as `invoice .priority:P1 due:<2h`. They narrow a `view`.
    filter: String,
    /// For dates in the filter that have no offset. GMT by default.
    zone: String,
    /// A view of the server's config. It gives a filter, an order and fields.
    view: String,
    /// One of the list's keys, or a record field such as `.priority`. A `-` in front descends.
    sort: String,
    /// Lists from the other end.
    reverse: bool,
    /// Record fields for each item's `fields`, with commas between, such as `.priority,.owner`.
    fields: String,
});

/// One page of a list, and the columns whose fields its items get.
pub struct Rows<T> {
    listed: Vec<Listed<T>>,
    columns: Vec<ListColumn>,
    pub next: Option<String>,
}

impl<T> Rows<T> {
    pub fn items<'a, J: Serialize>(
        &'a self,
        json: impl Fn(&'a T, Option<ChosenFields<'a>>) -> J,
    ) -> Vec<J> {
        let rows = self.listed.iter();
        rows.map(|row| json(&row.item, ChosenFields::of(&self.columns, &row.fields))).collect()
    }
}

impl RowQuery {
    pub fn read<T>(
        &self,
        list: ViewedList,
        app: &App,
        read: impl FnOnce(&Filter, &Order, &Page<Cursor>, usize) -> Result<Vec<Listed<T>>>,
    ) -> Reply<Rows<T>> {
        let view = view(self.view.as_deref(), app)?;
        let request = ListRequest {
            list,
            view: view.as_ref(),
            filter: self.filter.as_deref().unwrap_or_default(),
            sort: self.sort.as_deref(),
            reverse: self.reverse.unwrap_or_default(),
        };
        let ListQuery { filter, mut order, mut columns } =
            request.read(input::zone(self.zone.as_deref())?, app.service.now())?;
        if let Some(fields) = &self.fields {
            columns = field_columns(fields)?;
        }
        let tag = tag(&order, list);
        let mut page = Page::First;
        if let Some(cursor) = &self.cursor {
            (order.as_of, page) = decode_cursor(cursor, &tag).ok_or_else(foreign_cursor)?;
        }
        // A cursor carries the instant that the order is measured at, which must hold for all pages.
        let cursor_of = |last: &Listed<T>| {
            format!("{tag}.{}.{}", order.as_of.as_millis(), last.cursor.encode())
        };
        let (listed, next) =
            read_page(self.limit, |size| read(&filter, &order, &page, size), cursor_of)?;
        Ok(Rows { listed, columns, next })
    }
}

pub fn view(name: Option<&str>, app: &App) -> Result<Option<SavedView>> {
    let found = name.map(|name| app.config.borrow().view(name).cloned());
    found.transpose().map_err(|error| error.at("view"))
}

fn field_columns(typed: &str) -> Reply<Vec<ListColumn>> {
    let names = typed.split(',').map(str::trim).filter(|name| !name.is_empty());
    let paths: Result<Vec<_>> = names.map(field_path).collect();
    let paths = paths.map_err(|error| error.at("fields"))?;
    if paths.len() > MOST_FIELDS {
        let detail = format!("There are {} fields; the limit is {MOST_FIELDS}.", paths.len());
        return Err(Problem::invalid("fields", detail));
    }
    Ok(paths.into_iter().map(ListColumn::Field).collect())
}

/// Names the key of an order in characters that are safe in a URL.
fn tag(order: &Order, list: ViewedList) -> String {
    match &order.key {
        OrderKey::Field(path) => format!("field-{}", hex::encode(path)),
        key => key.text(list.subject()),
    }
}

fn decode_cursor(text: &str, tag: &str) -> Option<(Timestamp, Page<Cursor>)> {
    let (as_of, position) = text.strip_prefix(tag)?.strip_prefix('.')?.split_once('.')?;
    let as_of = Timestamp::from_millis(as_of.parse().ok()?).clamp(Timestamp::MIN, Timestamp::MAX);
    Some((as_of, Page::After(Cursor::decode(position).ok()?)))
}
