//! `[relative.NAME]`.

use super::node::Node;
use crate::Result;
use crate::calendar::{BusinessDays, parse_time};
use crate::model::Relative;

const MOST_DAYS: u32 = 10_000;

pub fn read(node: Node) -> Result<Relative> {
    let table = node.table(&["days", "at", "cutoff", "script"])?;
    let basis = table.one_of(&["days", "script"])?;
    if basis.key == "script" {
        table.refuse_beside(basis, &["at", "cutoff"])?;
        return Ok(Relative::Script(basis.script()?));
    }
    let time_or_close = |text: &str| match text {
        word if word.trim().eq_ignore_ascii_case("close") => Ok(None),
        _ => parse_time(text).map(Some),
    };
    Ok(Relative::Days(BusinessDays {
        days: basis.integer(0..=MOST_DAYS)?,
        at: table.read("at", |node| node.parse(time_or_close))?.flatten(),
        cutoff: table.read("cutoff", |node| node.parse(parse_time))?,
    }))
}
