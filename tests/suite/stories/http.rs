//! Stories and futures over HTTP.

use serde_json::json;

use super::{CONFIG, START, assert_has, events, simulate};
use crate::http::client::{Serve, TOKEN, listen};
use crate::support::Sandbox;

#[test]
fn a_read_only_token_can_play_a_story_that_reaches_no_file() {
    let sandbox = Sandbox::new(&format!("{CONFIG}[tokens.board]\nenv = 'BOARD'\nread_only = true"));
    let variables = [("WAITDECK_TOKEN", TOKEN), ("BOARD", "a-token-that-only-reads")];
    let serve = Serve::spawn(&sandbox, listen(&sandbox).envs(variables));
    let reader = serve.client("a-token-that-only-reads");
    let play = |story: &str| reader.post("/v1/simulate", json!({ "story": story }));

    let story = format!("{START} workflow start chase --record INV-1\n+3d list");
    let played = play(&story).json(200);
    assert_eq!(played["events"], json!(events(&simulate(&sandbox, &story, &["--json"]))));
    assert_eq!(played["failure"], json!(null));
    let transcript = played["transcript"].as_str().unwrap();
    assert_has(transcript, "would send chat: {");
    assert!(!transcript.contains("for-the-receiver"), "{transcript}");
    assert_eq!(reader.get("/v1/runs/count").json(200)["count"], 0);

    assert_eq!(play(&format!("{START} list\n+1h show 1")).json(200)["failure"]["line"], 2);
    for line in [
        "import config.toml",
        "record import config.toml --key a",
        "add a --script config.toml",
        "config apply --config config.toml",
    ] {
        let refusal = play(&format!("{START} {line}")).problem(400, "story");
        assert_has(&refusal, "Line 1: This story may read no file.");
    }
    play(&format!("{START} export timers --out a.csv")).problem(400, "story");
    let too_many = json!({ "story": story, "max_events": 50_001 });
    reader.post("/v1/simulate", too_many).problem(413, "max_events");

    serve.client(TOKEN).post("/v1/runs", json!({ "workflow": "chase" })).json(201);
    let future = reader.get("/v1/runs/1/future").json(200);
    assert_eq!(future["steps"][1]["sends"], "chat");
    assert_eq!(future["end"]["kind"], "waiting");
    reader.get("/v1/runs/2/future").problem(404, "");
}
