//! Finds the definitions that differ only in their priority.

use std::collections::BTreeMap;

use crate::servicenow::query;
use crate::servicenow::record::Record;
use crate::text;
use crate::text::Text;

const CONDITIONS: [&str; 4] =
    ["start_condition", "pause_condition", "stop_condition", "cancel_condition"];
const SETTINGS: [&str; 3] = ["collection", "when_to_cancel", "retroactive"];

/// Gives, for each such group, the name of its first SLA and the advice on merging them.
pub fn merge_advice<'a>(slas: &[(&'a str, &Record)]) -> Vec<(&'a str, Text)> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (name, definition) in slas {
        if query::tests_field(definition.get("start_condition"), "priority") {
            groups.entry(apart_from_priority(definition)).or_default().push((*name, *definition));
        }
    }
    let mut advice = Vec::new();
    for group in groups.values() {
        let (first, definition) = group[0];
        let start = definition.get("start_condition");
        if group.iter().all(|(_, other)| other.get("start_condition") == start) {
            continue;
        }
        let names: Vec<_> = group.iter().map(|(name, _)| format!("\"{name}\"")).collect();
        let names = names.join(", ");
        advice.push((first, text!(
            "The conditions of {names} differ only in the priority. As in ServiceNow, a change of priority starts another SLA's clock. You can merge them into one SLA: take the priority out of the conditions, and give each priority a target with \"when\". A ticket then has one clock, which keeps its time used, its pauses and any breach, and sends each alert once. No clock is cancelled for a new priority, so attainment can differ from ServiceNow's. \"report --by priority\" splits the figures again.",
            "Die Bedingungen von {names} unterscheiden sich nur in der Priorität. Wie in ServiceNow startet ein Prioritätswechsel die Uhr eines anderen SLA. Sie können sie zu einem SLA zusammenführen: Nehmen Sie die Priorität aus den Bedingungen und geben Sie jeder Priorität ein Ziel mit „when“. Ein Ticket hat dann eine Uhr, die ihre verbrauchte Zeit, ihre Pausen und eine Verletzung behält und jede Warnung einmal sendet. Keine Uhr wird wegen einer neuen Priorität abgebrochen, daher kann die Einhaltung von der in ServiceNow abweichen. „report --by priority“ teilt die Zahlen wieder auf."
        )));
    }
    advice
}

/// What two definitions must share to be one SLA.
fn apart_from_priority(definition: &Record) -> Vec<String> {
    let mut shared = Vec::new();
    for field in CONDITIONS {
        shared.push(query::without_field(definition.get(field), "priority"));
    }
    shared.extend(SETTINGS.map(|field| definition.get(field).to_owned()));
    if definition.is_true("retroactive") {
        shared.push(definition.get("set_start_to").to_owned());
    }
    shared
}
