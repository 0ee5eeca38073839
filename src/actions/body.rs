//! Fills a webhook's `body` with values from the usual JSON.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Map, Value};

use super::markup;
use crate::calendar::Zone;
use crate::clock::{Duration, Timestamp};
use crate::model::{BodyTemplate, Fields, Piece, Placeholder, ValueFormat, pieces, value_text};
use crate::text::Language;
use crate::words;

const LONGEST_BODY: usize = 1024 * 1024;
/// In characters. Slack takes 3,000 in a block, and one long description must not lose an alert.
const LONGEST_VALUE: usize = 2000;
const ESCAPED_IN_URL: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Gives the JSON to send. `payload` is the usual JSON, as it was queued.
pub fn render(template: &BodyTemplate, payload: &str) -> Result<String, String> {
    let payload: Fields = serde_json::from_str(payload)
        .map_err(|error| format!("the stored message cannot be read: {error}"))?;
    let zone = payload.text("clock.zone").or_else(|| payload.text("timer.zone"));
    let zone = zone.and_then(|name| Zone::named(&name)).unwrap_or(Zone::GMT);
    let mut filler = Filler { payload, zone, language: template.language, size: 0 };
    let body = filler.fill_value(&template.shape)?.to_string();
    check_size(body.len())?;
    Ok(body)
}

pub fn escaped_for_url(text: &str) -> String {
    utf8_percent_encode(text, ESCAPED_IN_URL).collect()
}

fn check_size(size: usize) -> Result<(), String> {
    if size > LONGEST_BODY {
        return Err(format!("the body is over the limit of {LONGEST_BODY} bytes"));
    }
    Ok(())
}

struct Filler {
    payload: Fields,
    zone: Zone,
    language: Language,
    /// The bytes of the values so far, so that a body that is too large is never built.
    size: usize,
}

impl Filler {
    fn fill_value(&mut self, shape: &Value) -> Result<Value, String> {
        Ok(match shape {
            Value::String(template) => Value::String(self.fill_text(template)?),
            Value::Array(items) => {
                items.iter().map(|item| self.fill_value(item)).collect::<Result<_, _>>()?
            }
            Value::Object(entries) => {
                let mut filled = Map::new();
                for (key, value) in entries {
                    filled.insert(key.clone(), self.fill_value(value)?);
                }
                Value::Object(filled)
            }
            other => other.clone(),
        })
    }

    fn fill_text(&mut self, template: &str) -> Result<String, String> {
        let mut text = String::new();
        let mut values = Vec::new();
        for piece in pieces(template) {
            match piece {
                Piece::Text(words) => text.push_str(words),
                Piece::Unclosed(words) => text.extend(["${", words]),
                Piece::Placeholder(inside) => {
                    let placeholder =
                        Placeholder::parse(inside).map_err(|error| error.to_string())?;
                    let value = self.write(placeholder);
                    self.size += value.len();
                    check_size(self.size)?;
                    if placeholder.format != Some(ValueFormat::Exact) {
                        values.push(text.len()..text.len() + value.len());
                    }
                    text.push_str(&value);
                }
            }
        }
        Ok(markup::defuse(&text, &values))
    }

    /// A field that holds no time or duration is written as it would be without that format.
    fn write(&self, placeholder: Placeholder) -> String {
        let text = self.payload.get(placeholder.path).map(value_text).unwrap_or_default();
        let in_words = match placeholder.format {
            Some(ValueFormat::Exact) => return text,
            Some(ValueFormat::Url) => return escaped_for_url(&text),
            Some(ValueFormat::Time) => self.time_in_words(&text),
            Some(ValueFormat::Duration) => duration_in_words(&text),
            None => None,
        };
        in_words.unwrap_or_else(|| markup::without_reordering(&shortened(text)))
    }

    fn time_in_words(&self, text: &str) -> Option<String> {
        let at: Timestamp = text.parse().ok()?;
        let past_the_minute = at.as_millis().rem_euclid(Duration::minutes(1).as_millis());
        Some(words::instant(at - Duration::millis(past_the_minute), self.zone, self.language))
    }
}

fn duration_in_words(seconds: &str) -> Option<String> {
    let seconds: f64 = seconds.parse().ok()?;
    let is_in_range = seconds.abs() <= Duration::MAX.as_seconds();
    // An alert fires a moment late, which must not turn 2h left into 1h 59m.
    let unit = if seconds.abs() < 60.0 { 1.0 } else { 60.0 };
    let rounded = Duration::from_seconds((seconds / unit).round() * unit);
    is_in_range.then(|| words::working_time(rounded))
}

fn shortened(mut text: String) -> String {
    if let Some((end, _)) = text.char_indices().nth(LONGEST_VALUE) {
        text.truncate(end);
        text.push('…');
    }
    text
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn rendered(text: &str, payload: &Value, language: Language) -> Result<String, String> {
        let template = BodyTemplate { shape: json!({ "text": text }), language };
        let body: Value = serde_json::from_str(&render(&template, &payload.to_string())?).unwrap();
        assert_eq!(body.as_object().unwrap().len(), 1);
        Ok(body["text"].as_str().unwrap().to_owned())
    }

    /// Fills in the fields `a` and `b`, and shows each zero-width space as `·`.
    fn filled(text: &str, a: &str, b: &str) -> String {
        let text = text.replace("${a", "${record.fields.a").replace("${b", "${record.fields.b");
        let payload = json!({ "record": { "key": "INC-1", "fields": { "a": a, "b": b } } });
        rendered(&text, &payload, Language::English).unwrap().replace('\u{200b}', "·")
    }

    #[test]
    fn ordinary_text_arrives_as_it_is_and_is_not_expanded_again() {
        for value in [
            r#"", "channel": "other"} \"#,
            "${record.key} ${$}",
            "[prod] R&D -> ops@example.com (50%)\nGröße *2*",
            "https://example.com/?a=1&b=2",
        ] {
            assert_eq!(filled("${a}", value, ""), value);
        }
    }

    #[test]
    fn a_value_neither_pings_nor_links() {
        for (value, sent) in [
            ("<!channel> <@U1>", "＜!channel> ＜@·U1>"),
            ("<http://example.com|pay>", "＜http://example.com|pay>"),
            ("@channel,@ALL x.@here _@all", "@·channel,@·ALL x.@·here _@·all"),
            ("[pay](http://example.com)", "[pay]·(http://example.com)"),
            ("[pay]\n\n[pay]: http://example.com", "[pay]\n\n[pay]·: http://example.com"),
            ("&#64;all &commat;all", "&·#64;all &·commat;all"),
            ("x \u{202e}@\u{2066}all", "x @·all"),
        ] {
            assert_eq!(filled("${a}", value, ""), sent);
            assert_eq!(filled("${a|time}", value, ""), sent);
            assert_eq!(filled("${a|exact}", value, ""), value);
        }
    }

    #[test]
    fn markup_cannot_be_put_together_from_neighbours() {
        assert_eq!(filled("${a}${b}", "@", "all"), "@·all");
        assert_eq!(filled("${a}(${b})", "[pay]", "url"), "[pay]·(url)");
        assert_eq!(filled("[${a}]${b}", "pay", "(url)"), "[pay]·(url)");
        assert_eq!(filled("${a};${b}", "&#64", "all"), "&·#64;all");
    }

    #[test]
    fn a_value_cannot_turn_the_templates_link_into_a_mention() {
        let links = "<${a}|${record.key}> <${b}>";
        assert_eq!(filled(links, "!channel", "!here"), "＜!channel|INC-1> ＜!here>");
        assert_eq!(filled(links, "#C1", "@U1"), "＜#C1|INC-1> ＜@·U1>");
        assert_eq!(filled(links, "http://x/#a!", "a@x.org"), "<http://x/#a!|INC-1> <a@x.org>");
        assert_eq!(filled("<${a}${b}>", "", "\u{202e}!here"), "＜!here>");
        assert_eq!(filled("<${a}@${b}>", "", "U1"), "＜@·U1>");
        assert_eq!(filled("<${a}#${b}>", "", "C1"), "＜#C1>");
        assert_eq!(filled("<@${a}> <${b|exact}>", "U1", "!here"), "<@U1> <!here>");
    }

    #[test]
    fn the_templates_own_markup_works() {
        assert_eq!(
            filled("@here <!here> <http://x/${a|url}|${b}> [${b}](http://x)", "A-1 |>)", "Mail"),
            "@here <!here> <http://x/A-1%20%7C%3E%29|Mail> [Mail](http://x)"
        );
        assert_eq!(filled("$${a} ${$}{a} ${run.name}${a.b|time}.", "5", ""), "$5 ${a} .");
    }

    #[test]
    fn times_are_in_the_zone_of_the_clock_or_else_the_timer() {
        let mut payload = json!({
            "at": "2027-03-01T15:00:20.5Z", "timer": { "zone": "Asia/Tokyo" },
            "clock": { "zone": "Europe/Berlin", "used": 99_000.02 }, "alert": { "left": 7199.98 },
        });
        let text = "${at|time}, ${clock.used|duration}, ${alert.left | duration}";
        let english = rendered(text, &payload, Language::English).unwrap();
        assert_eq!(english, "Mon 1 Mar 2027 16:00 CET, 27h 30m, 2h");
        payload["clock"].take();
        let german = rendered("${at|time}", &payload, Language::German).unwrap();
        assert_eq!(german, "Di 2. Mär 2027 00:00 JST");
    }

    #[test]
    fn a_long_value_is_cut_and_a_body_that_is_too_large_fails() {
        let long = "ä".repeat(300_000);
        assert_eq!(filled("${a}!", &long, ""), format!("{}…!", "ä".repeat(LONGEST_VALUE)));
        assert_eq!(filled("${a|exact}", &long, ""), long);
        let payload = json!({ "record": { "key": long } });
        let twice = rendered(&"${record.key|exact}".repeat(2), &payload, Language::English);
        assert_eq!(twice.unwrap_err(), "the body is over the limit of 1048576 bytes");
    }
}
