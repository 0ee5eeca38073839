//! The records that matter in a set of export files.

use std::collections::{BTreeMap, HashMap};

use super::record::Record;

/// The tables that matter, each with its fields. No other field is read, so no audit user can reach the config.
const TABLES: [(&str, &str); 15] = [
    (
        "wf_workflow_version",
        "name description workflow start published schedule timezone table condition on_cancel",
    ),
    ("wf_activity", "name activity_definition workflow_version"),
    ("wf_condition", "activity name condition order else_flag"),
    ("wf_transition", "from to condition"),
    ("sys_variable_value", "document document_key variable value"),
    ("cmn_schedule", "name time_zone parent"),
    ("cmn_other_schedule", "schedule child_schedule type"),
    (
        "cmn_schedule_span",
        "name schedule type all_day start_date_time end_date_time repeat_type repeat_count \
         days_of_week monthly_type yearly_type month float_week float_day repeat_until \
         override_start_date",
    ),
    ("cmn_relative_duration", "name script"),
    ("sys_properties", "name value type"),
    ("sys_script_include", "name api_name active script"),
    ("sysevent_register", "event_name"),
    ("item_option_new", "name"),
    (
        "contract_sla",
        "name active collection duration duration_type schedule schedule_source \
         schedule_source_field timezone timezone_source start_condition pause_condition \
         resume_condition when_to_resume stop_condition cancel_condition when_to_cancel \
         reset_condition reset_action retroactive set_start_to retroactive_pause condition_class \
         service_commitment sys_domain workflow flow",
    ),
    ("service_offering_sla", "name"),
];

#[derive(Debug, Default)]
pub struct Export {
    tables: HashMap<String, BTreeMap<String, Record>>,
    /// How many files were exports.
    pub files: usize,
    /// How many records were of tables that do not matter.
    pub other_records: usize,
    /// It has flows of the Flow Designer, which are not converted.
    pub has_flows: bool,
}

/// The records of a table by the value of one field.
pub struct Index<'a>(BTreeMap<&'a str, Vec<&'a Record>>);

impl<'a> Index<'a> {
    pub fn of(&self, key: &str) -> &[&'a Record] {
        self.0.get(key).map_or(&[], Vec::as_slice)
    }

    pub fn groups(&self) -> impl Iterator<Item = (&'a str, &[&'a Record])> {
        self.0.iter().map(|(key, records)| (*key, records.as_slice()))
    }
}

impl Export {
    /// The fields to keep, if the table matters.
    pub fn fields_of(table: &str) -> Option<impl Iterator<Item = &'static str> + Clone + use<>> {
        let (_, fields) = TABLES.iter().find(|(name, _)| *name == table)?;
        Some(fields.split(' ').chain(["sys_id", "sys_updated_on"]))
    }

    /// Counts a record that is not kept.
    pub fn pass_over(&mut self, table: &str) {
        self.other_records += 1;
        self.has_flows |= table == "sys_hub_flow";
    }

    /// Of two states of a record the later counts, in whichever order the files come.
    pub fn add(&mut self, table: &str, mut record: Record) {
        if table == "sys_variable_value" && !matches!(record.get("document"), "" | "wf_activity") {
            return self.pass_over(table);
        }
        record.shrink();
        let records = self.tables.entry(table.to_owned()).or_default();
        let key = if record.id().is_empty() {
            format!("#{}", records.len())
        } else {
            record.id().to_owned()
        };
        if records.get(&key).is_none_or(|known| recency(&record) >= recency(known)) {
            records.insert(key, record);
        }
    }

    pub fn all(&self, table: &str) -> impl Iterator<Item = &Record> + use<'_> {
        self.tables
            .get(table)
            .into_iter()
            .flat_map(BTreeMap::values)
            .filter(|record| !record.is_deleted)
    }

    pub fn find(&self, table: &str, id: &str) -> Option<&Record> {
        self.tables.get(table)?.get(id).filter(|record| !record.is_deleted)
    }

    /// The value of a system property, unless it is absent or empty.
    pub fn property(&self, name: &str) -> Option<&str> {
        self.all("sys_properties").find(|property| property.get("name") == name)?.optional("value")
    }

    pub fn is_deleted(&self, table: &str, id: &str) -> bool {
        self.tables
            .get(table)
            .and_then(|records| records.get(id))
            .is_some_and(|record| record.is_deleted)
    }

    pub fn index(&self, table: &str, field: &str) -> Index<'_> {
        let mut index = BTreeMap::<_, Vec<_>>::new();
        for record in self.all(table) {
            index.entry(record.get(field)).or_default().push(record);
        }
        Index(index)
    }
}

/// Orders the states of a record. A deletion carries the time of the last change and comes after
/// it, or carries no time and comes last of all.
fn recency(record: &Record) -> (bool, &str, bool) {
    (record.is_deleted && record.updated().is_empty(), record.updated(), record.is_deleted)
}
