//! What scripts lack is an error that names it, and standard JavaScript is as in Node.

use waitdeck::clock::Duration;

use crate::script_setting::{Setting, check};

/// Each use, and the words that its error must hold.
const MISSING: &[(&str, &str)] = &[
    ("new GlideRecord('task')", "GlideRecord is not defined"),
    ("new ReminderUtils().send()", "ReminderUtils is not defined"),
    ("lookUpOwner()", "lookUpOwner is not defined"),
    ("new sn_ws.RESTMessageV2()", "sn_ws.RESTMessageV2"),
    ("new global.ArrayUtil()", "global.ArrayUtil"),
    ("Packages.java.lang.Thread.sleep(1)", "Packages.java.lang.Thread.sleep"),
    ("gs.sleep(5)", "gs.sleep"),
    ("new gs.Mailer()", "gs.Mailer"),
    ("gs.getSession().putClientData('a', 1)", "putClientData"),
    ("activity.vars.wait", "activity.vars"),
    ("workflow.context.name.length", "workflow.context"),
    ("activity.workflow_version.name.length", "activity.workflow_version"),
    ("current.insert()", "current.insert"),
    ("current.state.changes()", "current.state.changes"),
    ("current.caller.getRefRecord()", "current.caller.getRefRecord"),
    ("new GlideDateTime().isSunny()", "isSunny"),
    ("[1].forEach(function () { new GlideAggregate('task'); })", "GlideAggregate"),
    ("new GlideSchedule('ofice').whenNext()", "\"ofice\""),
    ("new GlideSchedule('office', 'Mars/Olympus')", "Mars/Olympus"),
    ("new GlideSchedule().load('office', '', 'span')", "one of its spans"),
    ("new DurationCalculator().calcRelativeDuration('never')", "\"never\""),
    ("new GlideDate().getByFormat('QQ')", "\"QQ\""),
    ("new GlideDate().getDisplayValueLang('short', 'en-AU')", "\"en-AU\""),
    ("new GlideTime().getDisplayValueEx('full')", "\"full\""),
    ("new Date().toLocaleDateString('en-US', { weekday: 'long' })", "toLocaleDateString"),
    ("new Date().toLocaleString(undefined, { timeZone: 'UTC' })", "toLocaleString"),
    ("(1.5).toLocaleString('de')", "toLocaleString"),
    ("'a10'.localeCompare('a9', 'en', { numeric: true })", "localeCompare"),
    ("'ä'.localeCompare('z')", "localeCompare"),
    ("new Intl.DateTimeFormat()", "Intl is not defined"),
    ("new Date('March 1')", "no year"),
    ("eval('try { new GlideRecord() } catch (e) {}')", "eval"),
];

fn assert_names(setting: &Setting, source: &str, words: &str) {
    let source = format!("answer = 60;\n{source}");
    let ran = setting.duration(&source);
    let fault = ran.answer.expect_err(&source);
    assert!(fault.message.en.contains(words), "{source}: {fault:?}");
    assert_eq!(fault.line, Some(2), "{source}: {fault:?}");
    assert_eq!(ran.log.len(), 1, "{source}: the script went on");
}

#[test]
fn a_missing_api_is_named_whether_or_not_it_is_caught() {
    let setting = Setting::new("GMT");
    for (used, words) in MISSING {
        assert_names(&setting, used, words);
        assert_names(
            &setting,
            &format!("try {{ {used}; }}\ncatch (e) {{ gs.info('caught'); }}"),
            words,
        );
    }
}

#[test]
fn no_way_of_catching_hides_a_missing_api() {
    let setting = Setting::new("GMT");
    for source in [
        "try { # } catch { }",
        "try { # } catch ({ message }) { gs.info(message); }",
        "try { try { # } catch (e) { throw 'other'; } } catch (e) { }",
        "(function () { try { # } finally { return; } })()",
        "function f() { # }\ntry { f() } catch (e) { }",
        "try /* { */ { var s = '}' + `}${/[/}]/.source}`; # // }\n} catch (e) { }",
        "'use strict'; try{#}catch(e){}",
        "(async function () { # })()",
        "new Promise(function () { # })",
    ] {
        assert_names(&setting, &source.replace('#', "new GlideRecord('task')"), "GlideRecord");
    }
}

#[test]
fn other_errors_can_be_caught_and_an_api_can_be_asked_for() {
    for source in [
        "try { JSON.parse('{'); } catch (e) { answer = e instanceof SyntaxError ? 5 : 0; }",
        "try { throw 5; } catch (e) { answer = e; }",
        "try { null.x; } catch (e) { answer = 2; } finally { answer += 3; }",
        "try { new GlideDateTime('soon').getValue(); } catch (e) { answer = 5; }",
        "for (answer = 0; ; answer++) try { if (answer == 5) break; } catch (e) {}",
        "answer = typeof GlideRecord == 'undefined' && !gs.sleep ? 5 : 0",
        "answer = new GlideSchedule('nowhere').isValid() ? 0 : 5",
        "var t = new GlideDateTime(); try { t.setValueUTC('x', 'yyyy'); }
            catch (e) { answer = t.getErrorMsg() == 'Could not parse DateTime: x' ? 5 : 0; }",
    ] {
        let answer = Setting::new("GMT").duration(source).answer;
        assert_eq!(answer, Ok(Duration::seconds(5)), "{source}");
    }
}

#[test]
fn dates_are_read_as_in_node() {
    for (text, expected) in [
        ("3/1/27", "2027-03-01T05:00:00.000Z"),
        ("3/1/50", "1950-03-01T05:00:00.000Z"),
        ("3/1/2027, 4:05:06 PM", "2027-03-01T21:05:06.000Z"),
        ("3-1-2027 12:30 am", "2027-03-01T05:30:00.000Z"),
        ("2027/3/1 16:00 GMT+0530", "2027-03-01T10:30:00.000Z"),
        ("2027-3-1", "2027-03-01T05:00:00.000Z"),
        ("1 Mar 27 16:00 PST", "2027-03-02T00:00:00.000Z"),
        ("Tue Mar 01 2027 16:00:00 GMT+0100 (CET)", "2027-03-01T15:00:00.000Z"),
        ("March 2027", "2027-03-01T05:00:00.000Z"),
        ("2/30/2027", "2027-03-02T05:00:00.000Z"),
        ("2027-03-01T16:00:00.5Z", "2027-03-01T16:00:00.500Z"),
        ("13/1/27", "null"),
        ("13/1/27 4 PM", "null"),
        ("2027-03-01 25:00", "null"),
        // These three are read although Node reads them otherwise, or not at all.
        ("01.03.2027 16:00", "2027-03-01T21:00:00.000Z"),
        ("3/1/27 4 PM", "2027-03-01T21:00:00.000Z"),
        ("2027-03-01 16:00 Europe/Berlin", "2027-03-01T15:00:00.000Z"),
    ] {
        check("America/New_York", &[(&format!("new Date('{text}').toJSON()"), expected)]);
    }
}

#[test]
fn regexp_keeps_the_last_match_and_texts_sort_as_in_node() {
    check(
        "GMT",
        &[
            ("/(\\d+)(x)?h/.test('in 12h.'); [RegExp.$1, RegExp.$2, RegExp.$3]", "12,,"),
            (
                "'in 12h.'.match(/(\\d+)h/); [RegExp.leftContext, RegExp['$&'], RegExp.rightContext]",
                "in ,12h,.",
            ),
            ("'a1b2'.replace(/(\\d)/g, ''); /z/.test('q'); RegExp.$1", "2"),
            ("RegExp.$1", ""),
            (
                "['b', 'A', 'a1', 'a_', 'a', 'B'].sort((a, b) => a.localeCompare(b))",
                "a,A,a_,a1,b,B",
            ),
            ("new Date().toLocaleDateString()", "2027-03-01"),
        ],
    );
}
