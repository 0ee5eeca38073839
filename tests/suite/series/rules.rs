//! Which instants a rule gives, how they are explained, and which rules are refused.

use serde_json::json;
use waitdeck::text::Language;
use waitdeck::words;

use super::{first, refusal, store};
use crate::support::request;

#[test]
fn each_form_gives_its_occurrences() {
    let store = store();
    let office = |mut options: serde_json::Value| {
        options["schedule"] = json!("office");
        options
    };
    for (options, expected) in [
        (json!({ "every": "2h" }), "03-01T12:00 03-01T14:00 03-01T16:00"),
        (office(json!({ "every": "4h" })), "03-01T14:00 03-02T09:00 03-02T13:00"),
        (office(json!({ "every": "7h" })), "03-01T17:00 03-02T15:00 03-03T13:00"),
        (json!({ "every": "3wd" }), "03-04T10:00 03-09T10:00 03-12T10:00"),
        (json!({ "every": "day", "time": "10:00" }), "03-02T10:00 03-03T10:00 03-04T10:00"),
        (
            office(json!({ "every": "Tag", "time": "7pm", "start": "2027-03-05 12:00" })),
            "03-05T19:00 03-08T19:00 03-09T19:00",
        ),
        (office(json!({ "every": "week" })), "03-08T08:00 03-15T08:00 03-22T08:00"),
        (
            office(json!({ "every": "month", "day": -1, "time": "close" })),
            "03-31T17:00 04-30T17:00 05-31T17:00",
        ),
        // Months with fewer working days are skipped.
        (office(json!({ "every": "month", "day": 23 })), "03-31T08:00 12-31T08:00 03-31T08:00"),
        (office(json!({ "every": "quarter", "day": 2 })), "04-02T08:00 07-02T08:00 10-04T08:00"),
        (office(json!({ "every": "year", "day": "last" })), "12-31T08:00 12-29T08:00 12-31T08:00"),
        (
            json!({ "every": "day", "time": "close", "schedule": "nights", "start": "2027-03-05 03:00" }),
            "03-05T06:00 03-06T06:00 03-09T06:00",
        ),
        (
            json!({ "every": "day", "time": "05:00", "schedule": "nights", "start": "2027-03-04 12:00" }),
            "03-05T05:00 03-06T05:00 03-09T05:00",
        ),
        // Friday and Monday are holidays, and what is left of their nights is no shift.
        (
            json!({ "every": "day", "schedule": "nights", "start": "2027-03-25 12:00" }),
            "03-25T22:00 03-30T22:00 03-31T22:00",
        ),
        (json!({ "every": "3wd", "time": "11:00" }), "03-04T11:00 03-09T11:00 03-12T11:00"),
        (json!({ "every": "2wd", "time": "close" }), "03-04T00:00 03-06T00:00 03-10T00:00"),
        (
            json!({ "every": "day", "schedule": "desk", "zone": "Pacific/Pago_Pago", "time": "open", "until": "2027-03-02" }),
            "03-01T14:00 03-02T14:00",
        ),
        (office(json!({ "cron": "0 9 15 * *" })), "03-15T09:00 04-15T09:00 06-15T09:00"),
        (
            office(json!({ "cron": "0 9 15 * *", "closed": "next" })),
            "03-15T09:00 04-15T09:00 05-17T09:00",
        ),
        (
            office(json!({ "cron": "0 9 * * sat,sun", "closed": "previous" })),
            "03-05T09:00 03-12T09:00 03-19T09:00",
        ),
        (json!({ "every": "1d", "times": 2 }), "03-02T10:00 03-03T10:00"),
        (json!({ "every": "1d", "until": "2027-03-03" }), "03-02T10:00 03-03T10:00"),
        (json!({ "every": "1d", "until": "Wed 9:00" }), "03-02T10:00"),
    ] {
        assert_eq!(first(&store, options.clone(), 3).join(" "), expected, "{options}");
    }
}

#[test]
fn a_skipped_time_moves_forward_and_a_repeated_one_fires_once() {
    let store = store();
    let from = |start: &str, cron: &str| {
        first(&store, json!({ "cron": cron, "zone": "Europe/Berlin", "start": start }), 3)
    };
    assert_eq!(from("2027-03-27", "30 2 * * *"), ["03-27T01:30", "03-28T01:30", "03-29T00:30"]);
    assert_eq!(from("2027-03-28", "30 2,3 * * *"), ["03-28T01:30", "03-29T00:30", "03-29T01:30"]);
    assert_eq!(from("2027-10-31", "30 2,3 * * *"), ["10-31T00:30", "10-31T02:30", "11-01T01:30"]);
}

#[test]
fn an_occurrence_names_the_day_that_moved_it() {
    let store = store();
    let reasons = |options, language| {
        let explanation = store.service.preview(&request(options)).unwrap().explanation;
        let found = words::occurrences(&explanation, 5, language).into_iter();
        found.map(|occurrence| occurrence.reason.unwrap_or_default()).collect::<Vec<_>>()
    };
    let month_end = json!({ "every": "month", "day": -1, "schedule": "desk" });
    assert_eq!(
        reasons(month_end.clone(), Language::English),
        ["", "", "since Mon 31 May is Memorial Day", "", "since Sat 31 Jul is closed"]
    );
    assert_eq!(reasons(month_end, Language::German)[4], "denn Sa 31. Jul ist geschlossen");
    let moved = json!({ "cron": "0 9 15 * *", "closed": "next", "schedule": "office" });
    assert_eq!(reasons(moved, Language::English)[2], "since Sat 15 May is closed");
    let gap =
        json!({ "every": "day", "time": "2:30", "zone": "Europe/Berlin", "start": "2027-03-27" });
    assert_eq!(reasons(gap, Language::English)[..3], ["", "since the clocks go forward", ""]);
}

#[test]
fn a_rule_that_cannot_work_is_refused_with_its_reason() {
    let store = store();
    for (options, reason) in [
        (json!({ "every": "999ms" }), "once a second at most"),
        (json!({ "every": "0s" }), "once a second at most"),
        (json!({ "every": "fortnight" }), "no way to repeat"),
        (json!({ "cron": "0 9 30 2 *" }), "can never occur"),
        (json!({ "cron": "0 9 * *" }), "not a cron expression"),
        (json!({ "cron": "0 9 * * sat", "schedule": "office" }), "can never occur"),
        (json!({ "every": "week", "day": 6, "schedule": "office" }), "can never occur"),
        (json!({ "every": "month", "day": 32 }), "from 1 to 31"),
        (json!({ "every": "month", "day": 0 }), "from 1 to 31"),
        (json!({ "every": "month", "until": "2027-03-20" }), "no occurrence before its end"),
        (json!({ "every": "2h", "time": "9:00" }), "has no time of day"),
        (json!({ "every": "day", "day": 2 }), "needs every week"),
        (json!({ "every": "day", "time": "25:00" }), "not a time of day"),
        (json!({ "every": "day", "closed": "next" }), "is for a cron expression"),
        (json!({ "every": "day", "percent": 50 }), "cannot have \"percent\""),
        (json!({ "every": "day", "times": 0 }), "from 1 to 100000"),
        (json!({ "every": "day", "missed": "al" }), "all"),
        (json!({ "every": "day", "workflow": "closng" }), "closing"),
        (json!({ "duration": "1h", "times": 3 }), "is for a series"),
    ] {
        let message = refusal(&store, options.clone());
        assert!(message.contains(reason), "{options}: {message}");
    }
}
