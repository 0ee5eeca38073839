//! The past and the next firings of a series.

use serde::Serialize;

use crate::calendar::Zone;
use crate::clock::Timestamp;
use crate::model::{Explanation, State, Timer, TimerId};
use crate::text::Language;
use crate::{tr, words};

/// How many occurrences a preview and a timer's page show.
pub const OCCURRENCES_SHOWN: usize = 10;

/// The coming occurrences, in JSON.
#[derive(Serialize, utoipa::ToSchema)]
pub struct OccurrencesJson {
    /// The next instants of a series, from its due time on.
    occurrences: Vec<Timestamp>,
    /// For each of them, why it is on its day. It is null for one as any other.
    occurrence_reasons: Vec<Option<String>>,
}

impl OccurrencesJson {
    pub fn new(explanation: &Explanation, count: usize) -> Self {
        let found = words::occurrences(explanation, count, Language::English).into_iter();
        let (occurrences, occurrence_reasons) = found.map(|it| (it.at, it.reason)).unzip();
        Self { occurrences, occurrence_reasons }
    }
}

/// One line for each coming occurrence, and one for the series' end if that comes with them.
pub fn next_firings(
    explanation: &Explanation,
    count: usize,
    zone: Zone,
    language: Language,
) -> Vec<String> {
    let found = words::occurrences(explanation, count, language).into_iter();
    let lines = found.map(|it| it.explained(words::instant(it.at, zone, language)));
    lines.chain(words::end_of_series(explanation, count, language)).collect()
}

/// The live one among the latest timers of a series.
pub fn live_timer(series: &[Timer]) -> Option<&Timer> {
    series.first().filter(|latest| !latest.state.has_ended())
}

/// One line for each timer of a series that has ended, newest first.
pub fn past_firings(series: &[Timer], zone: Zone, language: Language) -> Vec<String> {
    let mut lines = Vec::new();
    for timer in series.iter().filter(|timer| timer.state.has_ended()) {
        let mut notes = vec![format!("#{}", timer.id), words::instant(timer.since, zone, language)];
        if timer.state == State::Cancelled {
            notes.push(words::state(timer.state, language).to_owned());
        }
        let place = timer.details.series;
        if place.missed > 0 {
            notes.push(tr!(language, "({} more missed)", "({} weitere verpasst)", place.missed));
        }
        lines.push(notes.join(" "));
    }
    lines
}

/// Tells where the series of a timer that has ended goes on.
pub fn series_goes_on(timer: TimerId, series: &[Timer], language: Language) -> Option<String> {
    let id = live_timer(series).map(|live| live.id).filter(|live| *live != timer)?;
    Some(words::goes_on_as(id).get(language).to_owned())
}
