//! Tells how a date was understood, where that may differ from the times on screen.

use super::context::Context;
use super::style::Style;
use crate::calendar::Zone;
use crate::clock::Timestamp;
use crate::text::Text;
use crate::{text, words};

/// An instant in the zone in which it was read, and in the reader's too if it differs there.
pub fn as_understood(at: Timestamp, read_in: Zone, style: Style) -> String {
    let shown = style.instant(at);
    if read_in.offset(at) == style.zone.offset(at) {
        return shown;
    }
    format!("{} = {shown}", words::instant(at, read_in, style.language))
}

/// Says that dates were read as GMT. It is a warning if lists and reports go by another zone.
pub fn note_gmt(message: &Text, context: &Context) {
    let zone = context.viewer_zone();
    if zone.is_utc() {
        return context.note(message);
    }
    context.warn(&message.clone().then(&text!(
        "Lists and reports go by {zone}, which --zone {zone} would match.",
        "Listen und Berichte richten sich nach {zone}; dazu passt --zone {zone}."
    )));
}
