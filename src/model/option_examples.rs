//! Requests made from the table's examples, with which each interface tests every option.

use super::{OptionGroup, Section, TimerOption, TimerRequest};

/// A valid request that lacks `option`. It has a source that the option goes with.
pub fn request_without(option: TimerOption) -> TimerRequest {
    let source = match option {
        TimerOption::Field => TimerOption::At,
        TimerOption::Closed => TimerOption::Cron,
        _ if option.row().section == Section::Series => TimerOption::Every,
        _ => TimerOption::Field,
    };
    let mut request = TimerRequest::default();
    put_example(&mut request, source);
    if option == TimerOption::From {
        put_example(&mut request, TimerOption::Run);
    }
    request
}

/// The same request with the example of `option`. A source replaces the other source.
pub fn request_with(option: TimerOption) -> TimerRequest {
    let is_source = option.group() == Some(OptionGroup::Source);
    let mut request = if is_source { TimerRequest::default() } else { request_without(option) };
    put_example(&mut request, option);
    request
}

fn put_example(request: &mut TimerRequest, option: TimerOption) {
    request.put(option, option.row().example).unwrap();
}

mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_option_has_its_own_field_and_its_key_in_json() {
        for option in TimerOption::all() {
            let mut request = TimerRequest::default();
            put_example(&mut request, option);
            assert_eq!(request.given().map(|(given, _)| given).collect::<Vec<_>>(), [option]);
            let value = &json!(request)[option.key()];
            assert_eq!(json!(request), json!({ option.key(): value }));
            for key in [option.key().to_owned(), option.key().replace('_', "-")] {
                let read: TimerRequest = serde_json::from_value(json!({ key: value })).unwrap();
                assert_eq!(read, request);
            }
        }
    }

    #[test]
    fn every_option_of_a_step_or_a_series_survives_in_the_definition() {
        for option in TimerOption::all().filter(|option| {
            let row = option.row();
            row.in_steps || matches!(row.section, Section::Source | Section::Series)
        }) {
            let request = request_with(option);
            let again = TimerRequest::from(&request.spec().unwrap());
            assert_eq!(again.get(option), request.get(option), "{option:?}");
        }
    }

    #[test]
    fn a_default_fills_each_option_unless_the_request_has_one_of_its_group() {
        for option in TimerOption::all() {
            let mut defaults = TimerRequest::default();
            put_example(&mut defaults, option);
            let mut empty = TimerRequest::default();
            empty.fill_from(&defaults);
            assert_eq!(empty == defaults, option.row().section != Section::Identity, "{option:?}");

            let rivals = option.group().into_iter().flat_map(TimerOption::in_group);
            for rival in rivals.filter(|rival| *rival != option) {
                let mut request = TimerRequest::default();
                put_example(&mut request, rival);
                request.fill_from(&defaults);
                assert!(!request.has(option), "{option:?} beside {rival:?}");
            }
        }
    }
}
