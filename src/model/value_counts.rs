//! How often each value of a record field occurs.

use std::collections::HashMap;

use serde::Serialize;
use utoipa::ToSchema;

use crate::text::fold_case;

/// The rows that have one value, in any letter case.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct ValueCount {
    /// Its most common spelling. It is empty for the rows that have no value.
    pub value: String,
    pub count: u64,
}

/// Rows, grouped by the value of a record field.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct ValueCounts {
    /// The largest group comes first.
    pub values: Vec<ValueCount>,
    /// Whether smaller groups were left out.
    pub has_more: bool,
    /// The rows of all groups, with those that were left out.
    pub total: u64,
}

/// Counts values as they are spelt.
#[derive(Default)]
pub(crate) struct ValueTally(HashMap<String, u64>);

impl ValueTally {
    pub fn add(&mut self, value: &str, count: u64) {
        match self.0.get_mut(value) {
            Some(sum) => *sum += count,
            None => drop(self.0.insert(value.to_owned(), count)),
        }
    }

    /// Lists the spellings, the most common first.
    pub fn into_spellings(self) -> Vec<ValueCount> {
        let spellings = self.0.into_iter().map(|(value, count)| ValueCount { value, count });
        let mut spellings: Vec<_> = spellings.collect();
        sort_largest_first(&mut spellings);
        spellings
    }

    /// Joins the spellings of each value, and keeps the `limit` largest groups.
    pub fn into_groups(self, limit: usize) -> ValueCounts {
        let mut groups: HashMap<String, ValueCount> = HashMap::new();
        let mut total = 0;
        for ValueCount { value, count } in self.into_spellings() {
            total += count;
            groups.entry(fold_case(&value)).or_insert(ValueCount { value, count: 0 }).count +=
                count;
        }
        let mut values: Vec<_> = groups.into_values().collect();
        sort_largest_first(&mut values);
        let has_more = values.len() > limit;
        values.truncate(limit);
        ValueCounts { values, has_more, total }
    }
}

fn sort_largest_first(counts: &mut [ValueCount]) {
    counts.sort_unstable_by(|a, b| b.count.cmp(&a.count).then_with(|| a.value.cmp(&b.value)));
}
