//! What a list of timers, runs or clocks is asked for: a saved view, and what is given beside it.

use crate::calendar::Zone;
use crate::clock::Timestamp;
use crate::model::{Filter, ListColumn, Order, SavedView, ViewedList, field_path};
use crate::text::excerpt;
use crate::{Error, Result, text};

/// The parts that the command line and HTTP share, as they were typed.
pub struct ListRequest<'a> {
    pub list: ViewedList,
    pub view: Option<&'a SavedView>,
    /// It narrows the view's filter.
    pub filter: &'a str,
    /// It replaces the view's order.
    pub sort: Option<&'a str>,
    /// It turns round whichever order holds.
    pub reverse: bool,
}

pub struct ListQuery {
    pub filter: Filter,
    pub order: Order,
    /// The view's columns. Without any, the list has its usual ones.
    pub columns: Vec<ListColumn>,
}

impl ListRequest<'_> {
    /// `zone` is for the dates in the filter that have no offset.
    pub fn read(&self, zone: Zone, now: Timestamp) -> Result<ListQuery> {
        let subject = self.list.subject();
        let no_view = SavedView { list: self.list, ..SavedView::default() };
        let view = self.view.unwrap_or(&no_view);
        if view.list != self.list {
            return Err(of_another_list(view));
        }
        let terms = format!("{} {}", view.filter, self.filter);
        let filter = Filter::parse(terms.trim(), subject, zone).map_err(|it| it.at("filter"))?;
        let mut order = match self.sort.or(view.sort.as_deref()) {
            Some(sort) => Order::parse(sort.trim(), subject, now)?,
            None => Order { as_of: now, ..Order::usual(subject) },
        };
        order.descending ^= self.reverse;
        Ok(ListQuery { filter, order, columns: view.columns.clone() })
    }
}

fn of_another_list(view: &SavedView) -> Error {
    let (command, route) = match view.list {
        ViewedList::Timers => ("list", "timers"),
        ViewedList::Workflows => ("workflow list", "runs"),
        ViewedList::Slas => ("sla list", "clocks"),
    };
    let name = excerpt(&view.name);
    let message = text!(
        "The view \"{name}\" is of another list. Use it with `waitdeck {command}` or /v1/{route}.",
        "Die Ansicht „{name}“ gehört zu einer anderen Liste. Sie passt zu `waitdeck {command}` und /v1/{route}."
    );
    Error::invalid(message).at("view")
}

/// Reads the path of a record field. The dot may be left out, unless that names a column of the list.
pub fn typed_field(typed: &str, list: ViewedList) -> Result<String> {
    let typed = typed.trim();
    if let Ok(ListColumn::Own(_)) = ListColumn::parse(typed, list) {
        return Err(Error::invalid(text!(
            "This takes a field of the record, and \"{typed}\" is a column of the list. Write .{typed} for the field.",
            "Hier gehört ein Feld des Datensatzes hin, und „{typed}“ ist eine Spalte der Liste. Das Feld schreiben Sie .{typed}."
        )));
    }
    field_path(typed)
}
