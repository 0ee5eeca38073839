//! Points out the usual slips in a filter that matches nothing.

use super::line::{Line, wrap};
use crate::model::{Term, Test};
use crate::text::{Language, excerpt, nearest};
use crate::tr;
use crate::tui::list::List;
use crate::tui::theme::Role;

pub fn lines(list: &List, language: Language, room: usize) -> Vec<Line> {
    let terms = &list.source.filter.terms;
    let mut slips = (0..terms.len()).filter_map(|at| slip(list, &terms[at..], language));
    slips.next().map(|slip| wrap(Role::Warning, &slip, room)).unwrap_or_default()
}

/// Looks at the first of the terms.
fn slip(list: &List, terms: &[Term], language: Language) -> Option<String> {
    let known = &list.fields.known;
    match (&terms[0].test, terms.get(1).map(|next| &next.test)) {
        (Test::Word(word), _) => {
            let (path, _) = word.split_once(':').filter(|(path, _)| known.contains(*path))?;
            Some(tr!(
                language,
                "For a record's field, write .{path}: with a dot.",
                "Ein Feld des Datensatzes hat einen Punkt davor: .{path}:"
            ))
        }
        (Test::Field(path, _), _) if !known.contains(path) => {
            let meant = nearest(path, known)?;
            Some(tr!(language, "Did you mean .{meant}?", "Meinten Sie .{meant}?"))
        }
        (Test::Field(_, values), _) if values.iter().any(|it| it.starts_with(['<', '>'])) => {
            Some(tr!(
                language,
                "A field can be tested for a value, but not with < or >.",
                "Ein Feld lässt sich auf einen Wert prüfen, aber nicht mit < oder >."
            ))
        }
        (Test::Field(path, values), Some(Test::Word(_))) => {
            let start = excerpt(values.last()?);
            Some(tr!(
                language,
                "A value with spaces needs quotes: .{path}:\"{start} …\"",
                "Ein Wert mit Leerzeichen braucht Anführungszeichen: .{path}:\"{start} …\""
            ))
        }
        _ => None,
    }
}
