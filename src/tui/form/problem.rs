//! What is wrong with a form, and the field in which it is mended.

use super::field::{Control, Field};
use super::layout::Purpose;
use super::state::Form;
use crate::Error;
use crate::model::{Catalog, TimerOption, ValueKind};

impl Form {
    /// Returns what stands between the form and its submission, as far as is known.
    pub fn problem(&self, catalog: &Catalog) -> Option<Error> {
        let of_preview = || self.preview.as_ref()?.as_ref().err().cloned();
        match self.purpose {
            Purpose::Timer | Purpose::WhatIf => self.preview_request().err().or_else(of_preview),
            Purpose::EditTimer(..) => self.timer_edit().err().or_else(of_preview),
            Purpose::Run => match self.run_request() {
                Ok(request) => {
                    let unknown = catalog.workflow(&request.workflow).err();
                    unknown.map(|error| error.at(Field::Workflow.key()))
                }
                Err(error) => Some(error),
            },
            Purpose::NewRecord | Purpose::EditRecord(_) => self.record_changes().err(),
        }
    }

    /// The error that stands under a field. An empty field is only complained about once the form
    /// is submitted, and a refusal that no field is to blame for stands under the button.
    pub fn complaint(&self, catalog: &Catalog) -> Option<(Field, Error)> {
        if let Some(error) = &self.refusal {
            return Some((self.field_of(error).unwrap_or(Field::Submit), error.clone()));
        }
        let error = self.problem(catalog)?;
        let named = self.field_named_by(&error)?;
        if named.control() != Control::Choice && self.text(named).is_empty() {
            return None;
        }
        Some((self.field_of(&error)?, error))
    }

    /// The field in which an error is mended.
    pub fn field_of(&self, error: &Error) -> Option<Field> {
        let named = self.field_named_by(error)?;
        Some(if self.lacks_a_good_value(named) { Field::Values } else { named })
    }

    /// Whether `field` names a record field well enough, so that the value is what to mend.
    fn lacks_a_good_value(&self, field: Field) -> bool {
        if field.kind() != Some(ValueKind::FieldPath)
            || !self.applying_fields().contains(&Field::Values)
            || self.timer_request().is_err()
        {
            return false;
        }
        let fields = self.record_fields();
        fields.is_empty() || fields.get(&self.text(field)).is_some()
    }

    fn field_named_by(&self, error: &Error) -> Option<Field> {
        let key = error.field.as_deref()?;
        let fields = self.applying_fields();
        let is_of_preview = !self.text(Field::PreviewStart).is_empty() && self.refusal.is_none();
        if is_of_preview
            && key == Field::PreviewStart.key()
            && fields.contains(&Field::PreviewStart)
        {
            return Some(Field::PreviewStart);
        }
        if let Some(field) = fields.iter().find(|field| field.key() == key) {
            return Some(*field);
        }
        // The option has no field of its own, so the error goes to what was chosen in its place.
        let chooser = Field::Chooser(TimerOption::from_key(key)?.group()?);
        let chosen = self.revealed(chooser).unwrap_or(chooser);
        fields.contains(&chosen).then_some(chosen)
    }
}
