//! Scripts, run by real worker processes.

use serde_json::json;
use waitdeck::clock::Duration;
use waitdeck::model::LogLevel;

use crate::script_setting::{Setting, check, fields};
use crate::support::at;

#[test]
fn a_timer_script_waits_until_four_in_the_zone_in_force() {
    let source = "var now = new Date(), end = new Date();\nend.setHours(16, 0, 0);\n\
        answer = (end - now) / 1000;\nworkflow.debug('fires at ' + end);";
    let ran = Setting::new("Europe/Berlin").duration(source);
    assert_eq!(ran.answer, Ok(Duration::hours(5)));
    assert_eq!(ran.log[0].message, "fires at Mon Mar 01 2027 16:00:00 GMT+0100");
    assert_eq!(ran.log[0].level, LogLevel::Debug);
}

#[test]
fn an_answer_is_a_number_or_a_numeric_string() {
    let setting = Setting::new("GMT");
    let seconds = |source: &str| setting.duration(source).answer.map(Duration::as_seconds);
    for (source, expected) in [
        ("answer = 1.2344", 1.234),
        ("answer = ' 90 '", 90.0),
        ("let answer = -5", -5.0),
        ("var answer = current.variables.days * 60", 180.0),
        ("answer = gs.getProperty('retry.wait')", 30.0),
        ("answer = current.count", 0.0),
        ("answer = current.missing.nil() ? 0 : 60", 0.0),
        ("answer = (current.missing || 0) * 60", 0.0),
        ("var d = current.missing; if (gs.nil(d)) d = 0; answer = d * 60", 0.0),
        ("answer = current.owner.nil() ? 0 : current.owner.delay * 60", 0.0),
        ("gs.info('a' + current.note); answer = current.active ? 0 : current.missing * 60", 0.0),
    ] {
        assert_eq!(seconds(source), Ok(expected), "{source}");
    }
    for wrong in
        ["undefined", "null", "NaN", "1/0", "''", "'Infinity'", "'1h'", "true", "[5]", "{}"]
    {
        let fault = seconds(&format!("answer = {wrong}")).unwrap_err();
        assert!(fault.message.en.contains("number of seconds"), "{wrong}: {fault:?}");
    }
    assert!(seconds("anwser = 3600").is_err());
}

#[test]
fn a_misspelt_field_does_not_fire_the_timer() {
    let setting = Setting::new("GMT");
    for source in [
        "answer = current.dealy",
        "var d = current.dealy; answer = d * 60",
        "answer = (current.absent ? 1 : 2) * current.dealy",
        "var d = Number(current.getValue('dealy')), e = d; if (current.active) answer = e * 60",
        "var left = current.dealy.dateNumericValue() - Date.now(); answer = left > 0 ? left : 0",
        "answer = current.dealy; if (current.active) answer *= 60",
    ] {
        let fault = setting.duration(source).answer.unwrap_err();
        assert!(fault.message.en.contains("\"dealy\""), "{source}");
    }
}

#[test]
fn faults_name_their_line_and_keep_the_log() {
    for (source, line, words) in [
        ("gs.info('before');\n\nthrow new Error('boom');", 3, "Error: boom"),
        ("gs.info('before');\nthrow 'plain';", 2, "plain"),
        ("gs.info('before');\r\nvar x = missing;", 2, "missing is not defined"),
        ("gs.info('before');\nfunction f() {\n  null.x;\n}\nf();", 3, "TypeError"),
        ("gs.info('before');\nvar r =\n new GlideRecord('task');", 3, "GlideRecord"),
        ("gs.info('before');\nif (current.a == '') gs.eventQueue('x');", 2, "gs.eventQueue"),
        ("gs.info('before');\ncurrent.insert();", 2, "current.insert"),
        ("gs.info('before');\nnew GlideDateTime().isSunny();", 2, "isSunny"),
        ("gs.info('before');\nnew GlideDateTime('soon').getValue();", 2, "soon"),
        ("gs.info('before');\nnew GlideSchedule('ofice').whenNext();", 2, "\"office\""),
        ("gs.info('before');\ncurrent.nobody.name = 'x';", 2, "setValue"),
        ("gs.info('before');\nfunction f() { f(); } f();", 2, "recursive"),
    ] {
        let ran = Setting::new("GMT").duration(source);
        let fault = ran.answer.unwrap_err();
        assert_eq!(fault.line, Some(line), "{source}: {fault:?}");
        assert!(fault.message.en.contains(words), "{source}: {fault:?}");
        let log: Vec<_> = ran.log.iter().map(|line| line.message.as_str()).collect();
        assert_eq!(log, ["before", &fault.message.en]);
    }
}

#[test]
fn syntax_is_checked_without_running() {
    let setting = Setting::new("GMT");
    assert_eq!(setting.syntax_errors("while (true);"), [""; 0]);
    for source in ["var a = 1;\nvar = 2;", "if (a) {\nb();\n"] {
        let errors = setting.syntax_errors(source);
        assert!(errors[0].contains("Script line 2: SyntaxError"), "{errors:?}");
    }
}

#[test]
fn fields_behave_as_plain_values() {
    let setting = Setting::new("GMT");
    let holds = |source| setting.condition(source).answer;
    for source in [
        "current.state == 'on hold' && current.state === 'on hold'",
        "current.priority == 2 && current.priority === 2 && current.priority === '2'",
        "current.active == true && current.active == 'true' && 'false' == current.flag",
        "current.count != '' && current.flag != '' && !current.count.nil()",
        "current.missing == '' && current.missing.nil() && !current.missing && gs.nil(current.missing)",
        "current.blank.nil() && current.getValue('missing') === null",
        "current.missing.manager.name == '' && current.missing.link.nil() && !current.state.x.y",
        "current.caller.vip && current.caller == 'abc' && current.caller.getDisplayValue() == 'Desk'",
        "current.getValue('priority') === '2' && current.getValue('caller.name') == 'Desk'",
        "current.state.startsWith('on') && current.state[9] === undefined && current.tags.includes('b')",
        "'state' in current && Object.keys(current.caller).join() == 'name,sys_id,vip'",
        "JSON.parse(JSON.stringify(current)).caller.name == 'Desk'",
        "answer = 'yes'; if (current.flag) answer = 'no';",
        "switch (current.priority) { case 2: answer = true; }",
        "switch (current.priority) { case '2': answer = true; }",
        "activity.result == 'approved' && workflow.inputs.n == 1;",
    ] {
        assert_eq!(holds(source), Ok(true), "{source}");
    }
    for source in ["current.flag", "current.missing", "current.missing && current.active"] {
        assert_eq!(holds(source), Ok(false), "{source}");
    }
}

#[test]
fn a_condition_without_a_verdict_is_a_fault() {
    let setting = Setting::new("GMT");
    let holds = |source| setting.condition(source).answer;
    for source in [
        "// nothing",
        "current.state",
        "current.priority",
        "current.flag = true",
        "var a = true;",
        "answer = 1",
    ] {
        assert!(holds(source).unwrap_err().message.en.contains("true or false"), "{source}");
    }
}

#[test]
fn no_script_sees_the_traces_of_another() {
    let mut setting = Setting::new("GMT");
    let vandal =
        "leak = 1; String.prototype.nil = null; gs.nil = null; Object.prototype.x = 1; true";
    let clean = "typeof leak == 'undefined' && gs.nil('') && ''.nil() && [].x === undefined";
    // The same text would be answered from memory, and not run again.
    let vandal_again = format!("{vandal} // again");
    for source in [vandal, clean, &vandal_again, &format!("var a; {clean}"), "answer = true"] {
        assert_eq!(setting.condition(source).answer, Ok(true), "{source}");
    }
    for (state, expected) in [("new", false), ("on hold", true), ("closed", false)] {
        setting.record = fields(json!({ "state": state }));
        setting.data = setting.record.clone();
        for source in ["current.state == 'on hold'", "workflow.scratchpad.state == 'on hold'"] {
            assert_eq!(setting.condition(source).answer, Ok(expected));
        }
    }
}

#[test]
fn a_step_reports_what_it_changed() {
    let setting = Setting::new("Europe/Berlin");
    let source = "workflow.scratchpad.n++; workflow.scratchpad.at = new GlideDateTime();
        current.state = 'new'; current.variables.x = current.state; current.setValue('a.b', 1);
        current.no.such.setValue(current.state.sys_id); current.caller.setValue('xyz');
        current.copy = current.due; current.seen = new GlideDateTime(); delete current.flag;
        activity.result = 'done';";
    let ran = setting.step(source);
    assert_eq!(ran.answer, Ok("done".into()));
    assert_eq!(ran.scratchpad, fields(json!({ "n": 2, "at": "2027-03-01 10:00:00" })));
    let assigned = json!({
        "state": "new", "variables.x": "new", "a.b": 1, "no.such": "new", "caller": "xyz", "flag": null,
        "copy": "2027-03-05T11:00:00Z", "seen": "2027-03-01T10:00:00Z",
    });
    assert_eq!(ran.record, setting.record_after(assigned));

    let ran = setting.step("gs.info('{0} {1}', workflow.scratchpad.n, activity.result)");
    assert_eq!(ran.answer, Ok("completed".into()));
    assert_eq!(ran.scratchpad, setting.data);
    assert_eq!(ran.log[0].message, "1 approved");
    assert_eq!(setting.duration("current.a = 1; answer = 1").record, setting.record);
}

#[test]
fn logs_and_results_are_bounded() {
    let setting = Setting::new("GMT");
    let ran = setting.step("for (var i = 0; i < 500; i++) gs.log('é'.repeat(9000))");
    assert_eq!((ran.log.len(), ran.log[0].message.chars().count()), (101, 2001));
    for source in [
        "workflow.scratchpad.a = 'x'.repeat(2e6)",
        "workflow.scratchpad.a = workflow.scratchpad",
        "workflow.scratchpad = 5",
        "for (var i = 0; i < 3; i++) current['f' + i] = 'x'.repeat(5e5)",
        "activity.result = 'x'.repeat(2000)",
    ] {
        assert!(setting.step(source).answer.is_err(), "{source}");
    }
}

#[test]
fn a_relative_duration_drives_the_calculator() {
    let end = |source, zone| Setting::new(zone).relative(source).answer;
    let source = "var late = calculator.isAfter(calculator.startDateTime, '10:00:00');
        calculator.calcRelativeDueDate(calculator.startDateTime, late ? 2 : 1, '16:00:00');";
    assert_eq!(end(source, "GMT"), Ok(at("2027-03-02T16:00:00Z")));
    assert_eq!(end(source, "Europe/Berlin"), Ok(at("2027-03-04T15:00:00Z")));
    assert_eq!(end("calculator.endDateTime = current.due", "GMT"), Ok(at("2027-03-05T11:00:00Z")));
    assert!(end("var days = 2;", "GMT").is_err());
}

#[test]
fn gs_has_properties_dates_and_roles() {
    check(
        "Europe/Berlin",
        &[
            (
                "JSON.stringify([gs.getProperty('retry.wait'), gs.getProperty('x', 5), gs.getProperty('x')])",
                "[\"30\",5,null]",
            ),
            ("[gs.nowDateTime(), gs.nowNoTZ()]", "2027-03-01 11:00:00,2027-03-01 10:00:00"),
            (
                "gs.dateDiff(current.due.getDisplayValue(), gs.nowDateTime(), true) === '-349200'",
                "true",
            ),
            ("[gs.hasRole('admin'), gs.nil(null), gs.nil(0)]", "true,true,false"),
        ],
    );
}
