//! A schedule's `feeds`: days off from iCalendar files.

mod coverage;
mod events;
mod expand;
mod lines;
mod names;
mod observances;
mod regions;
mod repeats;
mod select;
mod timing;
mod zones;

use super::node::Node;
use super::{Sources, files};
use crate::calendar::{LazyListing, Zone};
use crate::text::Text;
use crate::{Result, text};

const KEYS: &[&str] = &["file", "region", "only", "except", "kinds", "all_days_off", "open_ended"];

/// Reads one entry of `feeds`. `zone` is the schedule's own. The file is checked now, and its rules
/// are expanded on first use.
pub fn read(node: Node, zone: Option<Zone>, sources: &mut Sources) -> Result<LazyListing> {
    let table = node.table(KEYS)?;
    let name = table.require("file")?;
    if name.text()?.contains("://") {
        return Err(name.must_be(&text!(
            "a file on this machine, since feeds are never downloaded",
            "eine Datei auf diesem Rechner"
        )));
    }
    let path = name.path()?;
    let file = sources.read_feed(&path).and_then(|bytes| lines::decode(&path, &bytes));
    let file = file.map_err(|error| name.blame(error))?;
    let source = files::shown(name.text()?.as_ref());
    let in_feed =
        |error: crate::Error| name.blame(error.within(Text::verbatim(format!("{source}:"))));

    let events = events::read(&file.text).map_err(in_feed)?;
    let chosen = select::days_off_and_workdays(events, &table)?;
    let is_open_ended = table.flag("open_ended")?;
    if chosen.iter().all(events::Event::is_workday) && !is_open_ended {
        return Err(name.error(text!(
            "{source} gives no day off. Check the file and its filters, or set open_ended = true if that is right.",
            "{source} ergibt keinen freien Tag. Prüfen Sie Datei und Filter oder setzen Sie open_ended = true, wenn das so stimmt."
        )));
    }
    let entries = expand::checked(chosen).map_err(in_feed)?;
    let options = KEYS.iter().map(|key| table.read(key, Node::json));
    let inputs = (&file.text, options.collect::<Result<Vec<_>>>()?, zone);
    Ok(LazyListing::new(&inputs, move || expand::listing(source, &entries, zone, is_open_ended)))
}
