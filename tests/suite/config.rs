//! The config's keys, its errors and its limits.

use std::path::Path;

use waitdeck::clock::Duration;
use waitdeck::config::{Config, EXAMPLE, Watcher};
use waitdeck::model::{
    OptionGroup, Relative, Setting, StepKind, Target, TimerOption, TimerRequest, ValueKind,
};
use waitdeck::text::Language;

use crate::support::Sandbox;

pub fn load(text: &str) -> Config {
    Config::parse(text, Path::new("")).unwrap_or_else(|error| panic!("{error}"))
}

pub fn refusal(text: &str) -> String {
    Config::parse(text, Path::new("")).map(drop).expect_err(text).to_string()
}

#[track_caller]
pub fn assert_says(message: &str, part: &str) {
    assert!(message.contains(part), "{part:?} is not in: {message}");
}

fn workflow(steps: &str) -> String {
    format!("[actions.a]\ncommand = ['true']\n[workflows.w]\nsteps = [{steps}]")
}

/// Each step as `name outcome>successor+successor`.
fn routes(steps: &str) -> Vec<String> {
    let config = load(&workflow(steps));
    let steps = &config.catalog.workflow("w").unwrap().steps;
    let describe = |step: &waitdeck::model::Step| {
        step.routes.iter().fold(step.name.clone(), |text, route| {
            let names: Vec<_> = route.to.iter().map(|index| steps[*index].name.as_str()).collect();
            format!("{text} {}>{}", route.outcome, names.join("+"))
        })
    };
    steps.iter().map(describe).collect()
}

#[test]
fn the_example_loads_without_warnings_even_with_every_setting_switched_on() {
    let config = load(EXAMPLE);
    assert_eq!(config.warnings, []);
    assert!(config.catalog.schedule("Office-DE").is_ok());

    let is_setting = |line: &&str| {
        let key = line.split(" = ").next().unwrap();
        let names_a_file = ["include", "feeds"].contains(&key);
        line.starts_with('[') || line.contains(" = ") && !key.contains(' ') && !names_a_file
    };
    let lines =
        EXAMPLE.lines().map(|line| line.strip_prefix("# ").filter(is_setting).unwrap_or(line));
    let config = load(&lines.collect::<Vec<_>>().join("\n"));
    assert_eq!(config.language, Some(Language::German));
    assert_eq!(config.catalog.policy.prune_after, Some(Duration::days(90)));
    assert!(config.tokens[0].read_only);
}

#[test]
fn settings_arrive_in_the_catalog() {
    let config = load(
        r#"
        [relative.three]
        days = 3
        at = 17:00:00
        [relative.scripted]
        script = "calculator.calcDuration(60)"
        [properties]
        retry.wait = 30
        [actions.page]
        webhook_env = "PAGER_URL"
        headers = { X-Team = "ops" }
        headers_env = { Authorization = "PAGER_KEY" }
        attempts = 3
        [console.keys]
        cancel = ["x", "ctrl-k"]
        quit = "q"
        [schedules.office]
        aliases = ["08fc"]
        hours.sat = "09:00-13:00"
        "#,
    );
    let catalog = &config.catalog;
    assert!(
        matches!(catalog.relative("THREE"), Ok(Relative::Days(it)) if it.at == "17:00:00".parse().ok())
    );
    assert!(matches!(catalog.relative("scripted"), Ok(Relative::Script(_))));
    assert_eq!(catalog.properties["retry.wait"], "30");
    let page = catalog.action("page").unwrap();
    let Target::Webhook { url, headers, .. } = &page.target else { panic!() };
    assert_eq!((url, page.attempts), (&Setting::Env("PAGER_URL".into()), 3));
    assert_eq!(headers[1], ("Authorization".into(), Setting::Env("PAGER_KEY".into())));
    assert_eq!(config.console.keys["quit"], ["q"]);
    assert_eq!(catalog.schedule("08fc").unwrap().summary(Language::German), "Sa 09:00-13:00");
    assert_eq!(config.schedule_origin("office").map(|origin| origin.1), Some(17));
    assert_eq!(config.schedule_origin("24x7"), None);
}

#[test]
fn a_step_takes_each_timer_option_that_the_table_allows_it() {
    for option in TimerOption::all() {
        let example = option.row().example;
        let value = match option.kind() {
            ValueKind::Switch { .. } => example.to_owned(),
            _ => format!("'{example}'"),
        };
        let source =
            if option.group() == Some(OptionGroup::Source) { "" } else { "field = 'due'," };
        let text = format!(
            "[actions.{}]\ncommand = ['true']\n[workflows.w]\nsteps = [{{ name = 's', timer = {{ {source} {} = {value} }} }}]",
            TimerOption::Action.row().example,
            option.key()
        );
        if !option.row().in_steps {
            assert_says(&refusal(&text), "A step's timer cannot");
            continue;
        }
        let config = load(&text);
        let StepKind::Timer(spec) = &config.catalog.workflow("w").unwrap().steps[0].kind else {
            panic!("{option:?}")
        };
        let mut expected = TimerRequest::default();
        expected.put(option, example).unwrap();
        assert_eq!(TimerRequest::from(spec).get(option), expected.get(option), "{option:?}");
    }
}

#[test]
fn errors_give_the_place_and_the_way_out() {
    for (text, place, cause) in [
        ("[schedule.a]", "line 1, column 2", "mean \"schedules\""),
        ("[schedules.a]\n  holydays = []", "line 2, column 3", "mean \"holidays\""),
        ("[schedules.'ä']\nzone = 'Europe/Berln'", "line 2, column 8", "Europe/Berlin"),
        ("[schedules.a]\nhours = { mon = ['8-17'] }", "line 2, column 18", "08:00-17:00"),
        ("[schedules.a.hours]\nmon-fri = []\nfri = []", "line 3", "share a day"),
        ("[schedules.a]\nholidays = ['24-12']", "line 2", "month first"),
        ("[schedules.a]\nholidays = ['03/04/2027']", "line 2", "ambiguous"),
        ("[schedules.a]\n[schedules.A]", "line 2", "already defined in config.toml, line 1"),
        ("[schedules.a]\n[schedules.b]\naliases = ['A']", "line 3", "already defined"),
        ("[schedules.Workflow]", "line 1", "Choose another"),
        ("[schedules.a]\ninclude = 'b'\n[schedules.b]\nexclude = 'a'", "line 4", "a > b > a"),
        ("[schedules.a]\nrules = [{ closed = true }]", "line 2", "date, weekdays"),
        ("[schedules.a]\nrules = [{ closed = true, nth = 2 }]", "line 2", "\"weekdays\""),
        ("[schedules.a]\nrules = [{ open = true, every = '2 weeks' }]", "line 2", "\"from\""),
        ("[schedules.a]\nrules = [{ open = true, month = 2, day = 30 }]", "line 2", "day = -1"),
        ("[schedules.a]\nfrom = 2027-02-01\nuntil = 2027-01-01", "line 3", "before the start"),
        ("[actions.a]\ncommand = 'echo hi'", "line 2", "list of a program"),
        ("[actions.a]\nwebhook = 'ftp://x'", "line 2", "http://"),
        ("[actions.a]\ncommand = ['x']\nwebhook = 'http://x'", "line 3", "does not go with"),
        ("[actions.a]\ncommand = ['x']\ntimeout = 30", "line 3", "30s"),
        ("[relative.a]\ndays = -1", "line 2", "0 to 10000"),
        ("[tokens.a]\nenv = 's3cr-et!'", "line 2", "environment variable"),
        ("a = = 1", "line 1, column 5", "not valid TOML"),
    ] {
        let message = refusal(text);
        assert_says(&message, &format!("config.toml, {place}"));
        assert_says(&message, cause);
    }
}

#[test]
fn routes_become_explicit() {
    let steps = "
        { name = 'fork', parallel = ['t', 'w'] },
        { name = 't', timer = { duration = '1h' }, next = 'join', on.cancelled = [] },
        { name = 'w', wait_for = 'x', timeout = '2d', on.timeout = 'end' },
        { name = 'join', join = true },
        { name = 'if', if = 'x' },
        { name = 'ask', manual = '?', on = { retry = ['fork', 'ok'], abort = 'end' } },
        { name = 'end', end = true },
        { name = 'ok', manual = '?' },
        { name = 's', script = 'x', on.again = 's' }";
    let expected = [
        "fork completed>t+w",
        "t completed>join cancelled>",
        "w completed>join timeout>end",
        "join completed>if",
        "if yes>ask no>",
        "ask retry>fork+ok abort>end",
        "end",
        "ok done>s",
        "s completed> again>s",
    ];
    assert_eq!(routes(steps), expected);
}

#[test]
fn faulty_steps_are_refused() {
    for (steps, cause) in [
        ("", "list of 1 to"),
        ("{ name = 'x' }", "timer, wait_for"),
        ("{ name = 'x', log = 'a', action = 'a' }", "does not go with"),
        ("{ name = 'x', log = 'a' }, { name = 'x', log = 'a' }", "already defined"),
        ("{ name = 'first', log = 'a', next = 'frist' }", "mean \"first\""),
        ("{ name = 'x', action = 'b' }", "Unknown action"),
        ("{ name = 'x', timer = { relative = 'soon' } }", "Unknown relative duration"),
        ("{ name = 'x', timer = { duration = '1h', schedule = 'ofice' } }", "mean \"office\""),
        ("{ name = 'x', timer = { duration = '1h', zone = 'Mars' } }", "Unknown time zone"),
        ("{ name = 'x', timer = { duration = '1h', key = 'k' } }", "cannot have \"key\""),
        ("{ name = 'x', timer = { duration = '1h', percent = 50 } }", "column 61"),
        ("{ name = 'x', timer = '1h', on.canceled = [] }", "mean \"cancelled\""),
        ("{ name = 'x', wait_for = 'a', timeout = '1h' }", "on = { timeout"),
        ("{ name = 'x', if = 'a', next = [], on.yes = [] }", "does not go with"),
        ("{ name = 'x', end = false }", "must be true"),
        ("{ name = 'x', parallel = ['x', 'x'] }", "named twice"),
        (
            "{ name = 'p', parallel = ['a', 'b'] }, { name = 'a', log = 'a' },
             { name = 'a2', log = 'a' }, { name = 'b', log = 'b' }",
            "\"a2\" falls through into \"b\"",
        ),
    ] {
        assert_says(&refusal(&workflow(steps)), cause);
    }
}

#[test]
fn likely_slips_are_warnings() {
    let steps = "{ name = 'x', end = true }, { name = 'y', log = 'a' }";
    for (text, slip) in [
        (workflow(steps).as_str(), "\"y\" is unreachable"),
        ("[schedules.a]\nincomplete = 'no holidays'", "no holidays"),
        ("[schedules.office]\nholidays = 'DE'", "never open"),
    ] {
        let warnings = load(text).warnings;
        assert_eq!(warnings.len(), 1, "{text}");
        assert_says(&warnings[0].en, slip);
    }
}

#[test]
fn a_workflows_zone_governs_its_timers_and_needs_no_warning() {
    let zoned = "[workflows.w]\nzone = 'Asia/Tokyo'\nsteps = [{ name = 'x', timer = { duration = '1h', schedule = 'office' } }]";
    assert_eq!(load(zoned).warnings, []);
    let desk = crate::support::TestStore::new(zoned);
    desk.start("w", serde_json::json!({}));
    // Tuesday, 09:00 in Tokyo.
    assert_eq!(desk.due(1), "2027-03-02T00:00:00Z");
}

#[test]
fn includes_are_relative_read_once_and_free_of_cycles_and_duplicates() {
    let sandbox = Sandbox::new("include = ['more/a.toml', 'b.toml']");
    std::fs::create_dir(sandbox.path("more")).unwrap();
    sandbox.write("more/a.toml", "include = '../b.toml'\n[actions.x]\ncommand = ['true']");
    let load_with = |b: &[u8]| {
        sandbox.write("b.toml", b);
        Config::load(&sandbox.path("config.toml")).map_err(|error| error.to_string())
    };
    let catalog =
        load_with("\u{feff}[schedules.b]\r\nzone = 'UTC'\r\n".as_bytes()).unwrap().catalog;
    assert!(catalog.schedule("b").is_ok());
    let Target::Command { folder, .. } = &catalog.action("x").unwrap().target else { panic!() };
    assert_eq!(*folder, sandbox.path("more"));

    assert_says(&load_with(b"include = 'config.toml'").unwrap_err(), "cycle");
    assert_says(&load_with(b"include = 'none.toml'").unwrap_err(), "Cannot read");
    assert_says(&load_with(b"[actions.X]\ncommand = ['x']").unwrap_err(), "already defined");
    assert_says(
        &load_with(b"\n# B\xfcro").unwrap_err(),
        "line 2, column 4: The file is not in UTF-8",
    );
}

#[test]
fn the_watcher_follows_includes_through_a_broken_state() {
    let sandbox = Sandbox::new("include = 'a.toml'");
    sandbox.write("a.toml", "");
    let path = sandbox.path("config.toml");
    let mut watcher = Watcher::new(&path, &Config::load(&path).unwrap());
    assert!(watcher.poll().is_none());
    sandbox.write("a.toml", "[schedules");
    assert!(watcher.poll().unwrap().is_err());
    assert!(watcher.poll().is_none());
    sandbox.write("a.toml", "[schedules.new]");
    assert!(watcher.poll().unwrap().unwrap().catalog.schedule("new").is_ok());
    std::fs::remove_file(&path).unwrap();
    assert!(watcher.poll().unwrap().is_err());

    let mut watcher = Watcher::new(&path, &Config::load(&path).unwrap());
    assert!(watcher.poll().is_none());
    sandbox.write("config.toml", "language = 'de'");
    assert_eq!(watcher.poll().unwrap().unwrap().language, Some(Language::German));
}

#[test]
fn limits_admit_their_size_and_refuse_one_more() {
    let repeat =
        |count: usize, each: &dyn Fn(usize) -> String| (0..count).map(each).collect::<String>();
    let chain = |depth| {
        repeat(depth, &|n| format!("[schedules.s{n}]\ninclude = 's{}'\n", n + 1))
            + &format!("[schedules.s{depth}]")
    };
    let parts = |count| format!("[schedules.a]\ninclude = [{}]", "'office',".repeat(count));
    let spans = |count| format!("[schedules.a]\nhours.mon = [{}]", "'08:00-09:00',".repeat(count));
    let steps = |count| workflow(&repeat(count, &|n| format!("{{ name = 's{n}', log = 'a' }},")));
    let script = |size| format!("[relative.a]\nscript = '{}'", "x".repeat(size));
    let holidays = |count| format!("[schedules.a]\nholidays = [{}]", "'12-24',".repeat(count));
    let cases: [(&dyn Fn(usize) -> String, usize); 6] = [
        (&holidays, 20_000),
        (&chain, 16),
        (&parts, 256),
        (&spans, 96),
        (&steps, 2000),
        (&script, 256 << 10),
    ];
    for (config, limit) in cases {
        load(&config(limit));
        assert_says(&refusal(&config(limit + 1)), &limit.to_string());
    }
    assert_says(&refusal("[schedules.a]\nspecial.'1900-01-01..2399-01-01' = []"), "20000");
    assert_says(&refusal(&format!("a = {}", "[".repeat(100_000))), "not valid TOML");

    let sandbox = Sandbox::new("");
    for depth in 0..17 {
        sandbox.write(&format!("{depth}.toml"), format!("include = '{}.toml'", depth + 1));
    }
    sandbox.write("17.toml", "");
    assert!(Config::load(&sandbox.path("1.toml")).is_ok());
    assert_says(&Config::load(&sandbox.path("0.toml")).unwrap_err().to_string(), "16 deep");
    let file = std::fs::File::create(sandbox.path("config.toml")).unwrap();
    file.set_len((32 << 20) + 1).unwrap();
    assert_says(&Config::load(&sandbox.path("config.toml")).unwrap_err().to_string(), "32 MiB");
}

#[test]
fn closing_time_is_read_in_any_letter_case() {
    let relative = |at: &str| {
        let config =
            Config::parse(&format!("[relative.a]\ndays = 1\n{at}"), std::path::Path::new("."));
        config.unwrap().catalog.relative("a").unwrap().clone()
    };
    assert_eq!(relative("at = 'CLOSE'"), relative(""));
}
