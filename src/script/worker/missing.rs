//! Finds what a script uses and the realm lacks. What the realm has is read from a real one.

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use boa_engine::{Context, JsResult, JsString, JsValue, Source};

use super::syntax;
use super::uses::{self, Function, Use, UseKind};
use crate::model::Fault;
use crate::script::api;
use crate::script::protocol::{MissingName, worker_failure};

/// Methods that run although the script does not name them.
const CALLED_UNNAMED: [&str; 5] = ["constructor", "initialize", "toJSON", "toString", "valueOf"];
/// The classes of the values that a record's fields have.
const FIELD_CLASSES: [&str; 4] = ["Array", "Boolean", "Number", "String"];
/// Gives the names of an object's properties, with those that it inherits.
const LIST_NAMES: &str = "(function list(object) { return object == null ? '' : \
    Object.getOwnPropertyNames(object).join(' ') + ' ' + list(Object.getPrototypeOf(object)); })";

/// Lists what is missing in the order of the script's lines, each name once.
pub fn find(source: &str) -> Result<Vec<MissingName>, Fault> {
    static REALM: OnceLock<Result<Realm, Fault>> = OnceLock::new();
    let (script, interner) = syntax::parse(source)?;
    let realm = REALM.get_or_init(|| {
        api::new_realm().and_then(|mut context| Realm::read(&mut context)).map_err(worker_failure)
    });
    let realm = realm.as_ref().map_err(Fault::clone)?;
    let functions = uses::functions(&script, &interner);
    Ok(Search::new(&functions, realm).missing())
}

/// The names that a new realm has.
#[derive(Default)]
struct Realm {
    globals: HashMap<String, Global>,
    /// The names of the members of all globals and of their instances.
    methods: HashSet<String>,
}

#[derive(Default)]
struct Global {
    /// The names of its members, if it is an object.
    members: Option<HashSet<String>>,
    /// The names of its instances' members, if it is a class.
    instance_members: Option<HashSet<String>>,
}

impl Realm {
    fn read(context: &mut Context) -> JsResult<Self> {
        let list = context.eval(Source::from_bytes(LIST_NAMES))?.to_object(context)?;
        let names = |value: JsValue, context: &mut Context| -> JsResult<HashSet<String>> {
            let listed = list.call(&JsValue::undefined(), &[value], context)?;
            Ok(api::text_of(&listed, context)?.split_whitespace().map(str::to_owned).collect())
        };
        let global_object = context.global_object();
        let mut realm = Self::default();
        for name in names(global_object.clone().into(), context)? {
            // A name that only refuses to be read is as missing as any other.
            let Ok(value) = global_object.get(JsString::from(name.as_str()), context) else {
                continue;
            };
            let mut global = Global::default();
            if let Some(object) = value.as_object() {
                global.members = Some(names(value, context)?);
                if object.is_constructor() {
                    let prototype = object.get(JsString::from("prototype"), context)?;
                    global.instance_members = Some(names(prototype, context)?);
                }
            }
            let members = global.members.iter().chain(&global.instance_members).flatten();
            realm.methods.extend(members.cloned());
            realm.globals.insert(name, global);
        }
        Ok(realm)
    }

    fn is_method_of_fields(&self, name: &str) -> bool {
        let of_class = |class: &&str| self.globals.get(*class)?.instance_members.as_ref();
        let of_references =
            self.globals.get("current").and_then(|current| current.members.as_ref());
        FIELD_CLASSES
            .iter()
            .filter_map(of_class)
            .chain(of_references)
            .any(|members| members.contains(name))
    }
}

struct Search<'a> {
    functions: &'a [Function<'a>],
    realm: &'a Realm,
    /// The indexes of the functions that can run. A library's other methods may need anything.
    live: Vec<usize>,
    /// For each variable or path, the live functions that assign to it.
    assigners: HashMap<&'a str, Vec<usize>>,
    properties: HashSet<&'a str>,
}

impl<'a> Search<'a> {
    fn new(functions: &'a [Function<'a>], realm: &'a Realm) -> Self {
        let live = live_functions(functions);
        let mut assigners = HashMap::<_, Vec<_>>::new();
        let mut properties = HashSet::new();
        for &index in &live {
            properties.extend(&functions[index].properties);
            for name in &functions[index].assigned {
                if !is_declared(functions, index, name) {
                    assigners.entry(name.as_str()).or_default().push(index);
                }
            }
        }
        Self { functions, realm, live, assigners, properties }
    }

    fn missing(&self) -> Vec<MissingName> {
        let mut found = Vec::new();
        for &index in &self.live {
            for used in &self.functions[index].uses {
                if let Some(name) = self.missing_name(index, used) {
                    found.push(MissingName { name, line: used.line });
                }
            }
        }
        found.sort_by_key(|missing| missing.line);
        let mut seen = HashSet::new();
        found.retain(|missing| seen.insert(missing.name.clone()));
        found
    }

    /// Names what this use needs and nothing defines, if there is such a thing.
    fn missing_name(&self, function: usize, used: &Use) -> Option<String> {
        let Some(variable) = used.variable.filter(|name| !self.is_own(function, name, used)) else {
            return self.unknown_method(used);
        };
        let path = match used.members.first() {
            Some(member) => format!("{variable}.{member}"),
            None => variable.to_owned(),
        };
        let Some(global) = self.realm.globals.get(variable) else { return Some(path) };
        let Some(members) = &global.members else { return self.unknown_method(used) };
        match (variable, used.members.as_slice(), used.kind) {
            (_, [], UseKind::New) if global.instance_members.is_none() => {
                Some(format!("new {path}"))
            }
            (_, [], _) | ("current", _, UseKind::Read) => None,
            ("current", [_, .., method], _) if self.realm.is_method_of_fields(method) => None,
            ("current", [_, .., method], _) => Some(format!("{method}()")),
            (_, [member, ..], _) if members.contains(*member) => self.unknown_method(used),
            _ if self.assigners.contains_key(path.as_str()) => self.unknown_method(used),
            _ => Some(path),
        }
    }

    /// Whether the script declares the variable, or makes it by assigning to it.
    fn is_own(&self, function: usize, variable: &str, used: &Use) -> bool {
        let assigners = self.assigners.get(variable).map_or(&[][..], Vec::as_slice);
        variable == "arguments"
            || used.follows_assignment
            || assigners.iter().any(|other| *other != function)
            || is_declared(self.functions, function, variable)
    }

    /// The type of a value is not known, but no value has a method that nothing defines.
    fn unknown_method(&self, used: &Use) -> Option<String> {
        let method = used.members.last()?;
        let is_known = self.realm.methods.contains(*method) || self.properties.contains(method);
        if is_known || used.kind == UseKind::Read {
            return None;
        }
        Some(format!("{method}()"))
    }
}

fn is_declared(functions: &[Function], function: usize, name: &str) -> bool {
    std::iter::successors(Some(function), |index| functions[*index].parent)
        .any(|index| functions[index].declared.contains(name))
}

/// Finds the functions that can run: the top level, and then all that a function found so far names.
fn live_functions(functions: &[Function]) -> Vec<usize> {
    let mut is_live = vec![false; functions.len()];
    let mut mentioned = HashSet::from(CALLED_UNNAMED);
    let mut calls_any = false;
    let mut live = Vec::new();
    loop {
        let before = live.len();
        for (index, function) in functions.iter().enumerate() {
            let is_named = calls_any || function.name.is_none_or(|name| mentioned.contains(name));
            if is_live[index] || !is_named || function.parent.is_some_and(|parent| !is_live[parent])
            {
                continue;
            }
            is_live[index] = true;
            live.push(index);
            calls_any |= function.calls_any;
            mentioned.extend(&function.strings);
            for used in &function.uses {
                mentioned.extend(used.variable.iter().chain(&used.members));
            }
        }
        if live.len() == before {
            return live;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_script_lacks_is_found_without_running_it() {
        for (source, expected) in [
            (
                "try { new GlideRecord('t').insert(); } catch (e) { gs.info(e); }",
                "GlideRecord insert()",
            ),
            (
                "gs.sleep(1); new sn_ws.Client(); workflow.context.id",
                "gs.sleep sn_ws.Client workflow.context",
            ),
            (
                "current.insert(); current.a.b.changes(); current.c.equals('')",
                "current.insert changes() equals()",
            ),
            ("a = a + 1; b++; c += 1; f({ d }); function g() { var e; } e", "a b c f d e"),
            ("var t = new GlideDateTime(); t.addDaysUTC(1); t.addMoons(1)", "addMoons()"),
            ("new JSON()", "new JSON"),
            ("var o = { used: function () { A; }, spare: function () { B; } }; o.used()", "A"),
            ("var o = { one: function () { A; } }; o[current.name]()", "A"),
            (
                "function spare() { A; } function used(p) { return p + arguments[0] + B; } used()",
                "B",
            ),
            (
                "n = 1; for (k in current) n += k; set(); function set() { m = 1; } answer = m + n",
                "",
            ),
            (
                "class A { go() {} } new A().go(); [1].map((x, { y }) => x + y); /'/.test(`${NaN}`)",
                "",
            ),
            (
                "current.a.b.setValue(gs.getProperty('p')); current.due.getGlideObject().getDate()",
                "",
            ),
            ("gs.own = function () {}; gs.own(); calculator.calcDuration(Math.max(1, 2))", ""),
        ] {
            let missing = find(source).unwrap();
            let mut names: Vec<_> =
                missing.iter().flat_map(|found| found.name.split(' ')).collect();
            let mut expected: Vec<_> = expected.split_whitespace().collect();
            names.sort_unstable();
            expected.sort_unstable();
            assert_eq!(names, expected, "{source}");
        }
    }
}
