//! A change to the options of a timer that exists.

use std::collections::BTreeMap;

use super::{OptionGroup, OptionValue, Timer, TimerOption, TimerRequest};
use crate::{Error, Result, text};

/// The options to change, each with its new value. An empty value takes the option away.
///
/// ```
/// use waitdeck::model::{TimerEdit, TimerOption};
///
/// let mut edit = TimerEdit::default();
/// edit.set(TimerOption::Script, "answer = 3600")?;
/// edit.set(TimerOption::Schedule, "")?;
/// assert!(edit.set(TimerOption::Key, "another").is_err());
/// # Ok::<(), waitdeck::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TimerEdit(BTreeMap<TimerOption, String>);

impl TimerOption {
    /// A timer keeps its key and its run, and the values of its record are not its own.
    pub fn is_editable(self) -> bool {
        !matches!(self, Self::Key | Self::Run | Self::Set)
    }

    pub fn editable() -> impl Iterator<Item = Self> {
        Self::all().filter(|option| option.is_editable())
    }
}

impl TimerEdit {
    pub fn set(&mut self, option: TimerOption, value: impl Into<String>) -> Result<()> {
        let key = option.key();
        if !option.is_editable() {
            let message = text!("\"{key}\" cannot be edited.", "„{key}“ lässt sich nicht ändern.");
            return Err(Error::invalid(message).at(key));
        }
        self.0.insert(option, value.into());
        Ok(())
    }

    /// The edit that makes `new` of `old`.
    pub fn between(old: &TimerRequest, new: &TimerRequest) -> Self {
        let changed = TimerOption::editable().filter(|option| old.get(*option) != new.get(*option));
        Self(changed.map(|option| (option, text_of(new, option).unwrap_or_default())).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn changes(&self) -> impl Iterator<Item = (TimerOption, &str)> {
        self.0.iter().map(|(option, value)| (*option, value.as_str()))
    }

    /// Gives the options after the edit. A new one replaces those that it excludes.
    pub(crate) fn applied_to(&self, old: &TimerRequest) -> Result<TimerRequest> {
        let mut new = TimerRequest::default();
        for (option, value) in self.changes().filter(|(_, value)| !value.trim().is_empty()) {
            new.put(option, value)?;
        }
        let given = new.clone();
        let has_no_wait = TimerOption::UNADJUSTABLE.iter().any(|source| given.has(*source));
        for option in TimerOption::editable().filter(|option| !self.0.contains_key(option)) {
            let is_replaced = option.group().is_some_and(|group| {
                TimerOption::in_group(group).any(|rival| given.has(rival))
                    || (has_no_wait && group == OptionGroup::Wait)
            });
            // The options of a series come after its source, so `new` has that by now.
            if !is_replaced
                && new.takes(option)
                && let Some(value) = text_of(old, option)
            {
                new.put(option, &value)?;
            }
        }
        Ok(new)
    }
}

fn text_of(request: &TimerRequest, option: TimerOption) -> Option<String> {
    match request.get(option)? {
        OptionValue::Text(text) => Some(text.to_owned()),
        OptionValue::Switch(is_on) => Some(is_on.to_string()),
        OptionValue::Run(_) | OptionValue::Values(_) => None,
    }
}

impl Timer {
    /// The options that it has, which an edit starts from.
    pub fn options(&self) -> TimerRequest {
        TimerRequest {
            name: Some(self.name.clone()),
            record: self.record.clone(),
            start: (!self.spec.from_run).then(|| self.started.to_string()),
            ..(&self.spec).into()
        }
    }
}
