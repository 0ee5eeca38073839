//! Clocks, the report and their metrics over HTTP.
#![cfg(unix)]

use serde_json::json;

use super::DESK;
use super::cli::past_desk;
use crate::http::client::Serve;
use crate::support::Sandbox;

#[test]
fn clocks_are_listed_in_pages_from_either_end() {
    let desk = past_desk();
    let (_serve, client) = Serve::listening(&desk);
    assert_eq!(client.column("/v1/clocks?filter=", "id"), [4, 3, 1, 2, 5]);
    assert_eq!(client.column("/v1/clocks?reverse=true", "id"), [5, 2, 1, 3, 4]);
    assert_eq!(client.column("/v1/clocks?filter=.team:late", "record"), ["INC-3"]);
    assert_eq!(client.get("/v1/clocks/count?filter=is:breached").json(200)["count"], 2);
    client.get("/v1/clocks?filter=state:waiting").problem(400, "filter");
    client.get("/v1/clocks?cursor=7").problem(400, "cursor");
}

#[test]
fn a_clock_is_explained_as_data_and_in_sentences() {
    let desk = past_desk();
    let (_serve, client) = Serve::listening(&desk);
    let clock = client.get("/v1/clocks/1?zone=Europe/Berlin").json(200);
    assert_eq!(clock["status"], "met");
    let explanation = &clock["explanation"];
    assert_eq!(explanation["headline"], "#1 resolve INC-1: met on Tue 3 Mar 2020 15:00 CET");
    assert_eq!(
        explanation["stretches"][1],
        json!({
            "from": "2020-03-02T12:00:00Z", "to": "2020-03-03T12:00:00Z", "state": "paused",
            "version": 2, "working_time": 32_400, "used": 7200, "target": 28_800,
            "schedule": "office",
        })
    );
    assert_eq!(explanation["stretches"][3]["used"], clock["used"]);
    assert_eq!(client.get("/v1/clocks/4").json(200)["explanation"]["remedy"], "edit_record");
    client.get("/v1/clocks/99").problem(404, "");
    client.get("/v1/clocks/1?zone=Mars").problem(400, "zone");

    let of_record = client.get("/v1/records/INC-1/clocks").json(200);
    assert_eq!(of_record["clocks"][0]["id"], 1);
    assert_eq!(of_record["idle"][0]["sla"], "resolve");
    client.get("/v1/records/INC-9/clocks").problem(404, "");
}

#[test]
fn the_report_comes_as_json_and_csv_and_tells_of_pruning() {
    let desk = past_desk();
    let (_serve, client) = Serve::listening(&desk);
    let report = client.get("/v1/report?month=2020-03&zone=Europe/Berlin").json(200);
    assert_eq!([&report["from"], &report["to"]], ["2020-02-29T23:00:00Z", "2020-03-31T22:00:00Z"]);
    assert_eq!(report["items"][0]["attainment"], 0.5);
    assert_eq!(report["notes"], json!([]));
    let csv = client.get("/v1/report?by=owner&format=csv");
    assert_eq!(csv.headers["content-type"], "text/csv; charset=utf-8");
    assert!(csv.text.contains("\nresolve,'=SUM(A1),0,1,"), "{}", csv.text);
    assert!(!csv.headers.contains_key("waitdeck-pruned-before"));
    client.get("/v1/report?month=2020-03&from=2020-03-01").problem(400, "month");
    client.get("/v1/report?format=xml").problem(400, "format");
    client.get("/v1/report?by=a,b,c,d,e,f,g,h,i").problem(413, "by");

    client.post("/v1/prune", json!({"older_than": "30d"})).json(200);
    let report = client.get("/v1/report").json(200);
    assert!(report["notes"][0].as_str().unwrap().starts_with("Pruning has cut"));
    let csv = client.get("/v1/report?format=csv");
    assert_eq!(csv.headers["waitdeck-pruned-before"], report["pruned_before"].as_str().unwrap());
}

#[test]
fn each_sla_has_its_counts_and_its_metrics() {
    let desk = past_desk();
    let (_serve, client) = Serve::listening(&desk);
    let sla = &client.get("/v1/slas").json(200)["items"][0];
    let counts = json!({"running": 1, "at_risk": 0, "breached": 1, "paused": 0, "stuck": 1});
    assert_eq!(sla["clocks"], counts);
    assert_eq!(
        sla["definition"]["targets"][2]["text"],
        "3 working days in the schedule that the field team names"
    );
    assert_eq!(client.get("/v1/catalog").json(200)["slas"], json!(["resolve"]));
    let metrics = client.get("/metrics").text;
    for (name, count) in counts.as_object().unwrap() {
        let line = format!("waitdeck_clocks_{name}{{sla=\"resolve\"}} {count}");
        assert!(metrics.lines().any(|it| it == line), "{line} in {metrics}");
    }
}

#[test]
fn the_name_of_an_sla_stays_one_label() {
    let desk = Sandbox::new(&DESK.replace("slas.resolve", r#"slas.'a"b\c'"#));
    let (_serve, client) = Serve::listening(&desk);
    let metrics = client.get("/metrics").text;
    assert!(metrics.contains(r#"waitdeck_clocks_running{sla="a\"b\\c"} 0"#), "{metrics}");
}
