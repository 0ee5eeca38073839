//! Lets a column's heading stand for the field that an import made of it.

use crate::Result;
use crate::model::{ReportRequest, check_path, limits};
use crate::service::Service;
use crate::transfer::headings;

/// Gives `assignment_group` for `Assignment group`, if clocks have the first and not the second.
pub fn clock_field(service: &Service, typed: &str) -> Result<String> {
    let path = headings::path(typed);
    if path == typed || check_path(typed).is_err() || check_path(&path).is_err() {
        return Ok(typed.to_owned());
    }
    let unknown = service.unknown_clock_fields([typed, &path])?;
    let is_heading = matches!(unknown.as_slice(), [only] if only.path == typed);
    Ok(if is_heading { path } else { typed.to_owned() })
}

/// Replaces each heading among the report's groups by its field.
pub fn group_by_fields(service: &Service, request: &mut ReportRequest) -> Result<()> {
    // The report refuses so many, and each may cost a search.
    if request.by.len() > limits::REPORT_FIELDS {
        return Ok(());
    }
    for by in std::mem::take(&mut request.by) {
        let group = match ReportRequest::field(&by) {
            Some(typed) => by.replace(typed, &clock_field(service, typed)?),
            None => by,
        };
        if !request.by.contains(&group) {
            request.by.push(group);
        }
    }
    Ok(())
}
