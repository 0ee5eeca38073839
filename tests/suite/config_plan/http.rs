//! `POST /v1/config/plan`.

use serde_json::json;

use super::cli::shop;
use super::timers::SHOP;
use crate::http::client::{Serve, listen};
use crate::support::Sandbox;

const PLAN: &str = "/v1/config/plan";

fn feed(date: &str) -> String {
    format!(
        "BEGIN:VCALENDAR\nBEGIN:VEVENT\nUID:1\nDTSTART;VALUE=DATE:{date}\nSUMMARY:Stocktaking\nEND:VEVENT\nEND:VCALENDAR\n"
    )
}

fn with_feed(file: &str) -> String {
    format!(
        "[schedules.shop]\nhours = {{ mon = '10:00-12:00' }}\nfeeds = [{{ file = '{file}', open_ended = true }}]"
    )
}

#[test]
fn a_read_only_token_may_plan_and_the_stores_config_stays() {
    let sandbox = shop();
    sandbox.write("config.toml", format!("{SHOP}[tokens.board]\nenv = 'BOARD'\nread_only = true"));
    let token = "a-token-for-the-board";
    let serve = Serve::spawn(&sandbox, listen(&sandbox).env("BOARD", token));
    let client = serve.client(token);
    let longer = SHOP.replace("12:00", "18:00");
    let plan = client.send("POST", PLAN, &longer).json(200);
    assert_eq!(plan["timers"][0]["id"], 1);
    assert_eq!(client.post(PLAN, json!({ "config": longer })).json(200), plan);
    assert_eq!(client.get("/v1/config").json(200)["config"]["version"], 1);

    let in_berlin = format!("{PLAN}?from=2027-01-01&zone=Europe/Berlin");
    assert_eq!(client.send("POST", &in_berlin, SHOP).json(200)["from"], "2026-12-31T23:00:00Z");
    client.send("POST", &format!("{PLAN}?to=soon"), SHOP).problem(400, "to");
    client.send("POST", PLAN, " ").problem(400, "config");
    let detail = client.send("POST", PLAN, "holydays = []").problem(400, "config");
    assert!(detail.starts_with("config.toml, line 1, column 1: Unknown key"), "{detail}");
}

#[test]
fn it_has_the_files_that_were_sent_and_the_feeds_in_force_and_no_others() {
    let sandbox = Sandbox::new(&format!("include = ['team.toml']\n{}", with_feed("days.ics")));
    sandbox.write("team.toml", "[properties]\nlead = 'ops1'");
    sandbox.write("days.ics", feed("20270308"));
    let other = sandbox.write("other.ics", feed("20270315"));
    let (_serve, client) = Serve::listening(&sandbox);

    let files = json!({ "teams/a.toml": "include = ['../b.toml']", "b.toml": "[properties]\nlead = 'ops1'" });
    let config = format!("include = ['./teams/a.toml']\n{}", with_feed("days.ics"));
    let plan = client.post(PLAN, json!({ "config": config, "files": files })).json(200);
    assert_eq!(plan["definitions"], json!([]));
    let sent =
        json!({ "config": with_feed("days.ics"), "files": { "./days.ics": feed("20270315") } });
    assert_eq!(client.post(PLAN, sent).json(200)["definitions"][0]["change"], "changed");

    let unsent = [
        "include = ['team.toml']".to_owned(),
        format!("include = ['{}']", sandbox.path("team.toml").display()),
        with_feed("other.ics"),
        with_feed(&other.display().to_string()),
        with_feed("team.toml"),
    ];
    for config in unsent {
        let detail = client.send("POST", PLAN, &config).problem(400, "config");
        assert!(detail.contains("was not sent"), "{detail}");
    }
}
