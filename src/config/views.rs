//! `[views.NAME]`: a list's filter, columns and order under a name.

use super::node::Node;
use crate::Result;
use crate::calendar::Zone;
use crate::clock::Timestamp;
use crate::model::{Filter, ListColumn, Order, SavedView, ViewedList, field_path};

pub(super) fn read(node: Node) -> Result<SavedView> {
    let table = node.table(&["list", "filter", "columns", "sort", "group", "key"])?;
    let list = table.read("list", |node| node.parse(ViewedList::parse))?.unwrap_or_default();
    let filter = table.read("filter", |node| {
        node.parse(|text| Filter::parse(text, list.subject(), Zone::UTC).map(|_| text.to_owned()))
    })?;
    let column = |node: Node| node.parse(|name| ListColumn::parse(name, list));
    let sort = table.read("sort", |node| {
        let check = |text| Order::parse(text, list.subject(), Timestamp::default());
        node.parse(|text| check(text).map(|_| text.to_owned()))
    })?;
    Ok(SavedView {
        name: node.key.to_owned(),
        list,
        filter: filter.unwrap_or_default(),
        columns: table.read("columns", |node| node.each(column))?.unwrap_or_default(),
        sort,
        group: table.read("group", |node| node.parse(field_path))?,
        key: table.read("key", |node| node.scalar().map(str::to_owned))?,
    })
}
