//! Parses a script, and reads the parts of its syntax tree that several checks need.

use boa_engine::Source;
use boa_engine::ast::expression::access::{PropertyAccess, PropertyAccessField};
use boa_engine::ast::scope::Scope;
use boa_engine::ast::{Expression, Position, Script, Spanned};
use boa_engine::interner::{Interner, Sym};
use boa_engine::parser::Parser;

use crate::model::Fault;
use crate::script::api::ends_line;
use crate::script::host;
use crate::text;
use crate::text::Text;

/// The parts of an expression `parent.name`.
pub struct Member<'a> {
    pub parent: &'a Expression,
    pub name: Sym,
    pub end: Position,
}

/// Gives the script's tree, and the table of the names in it.
pub fn parse(source: &str) -> Result<(Script, Interner), Fault> {
    let mut interner = Interner::default();
    let script = Parser::new(Source::from_bytes(source))
        .parse_script(&Scope::new_global(), &mut interner)
        .map_err(|error| syntax_fault(&error.to_string(), source))?;
    Ok((script, interner))
}

fn syntax_fault(error: &str, source: &str) -> Fault {
    let (problem, line) = match error.rsplit_once(" at line ") {
        Some((problem, position)) => {
            (problem, position.split(',').next().and_then(|line| line.parse().ok()))
        }
        // Only an error at the end of the text has no position.
        None => (error, u32::try_from(source.trim_end().split(ends_line).count()).ok()),
    };
    let problem = problem.replace("abrupt end", "unexpected end of the script");
    fault_at_line(Text::verbatim(host::shortened(&format!("SyntaxError: {problem}"))), line)
}

/// Makes a fault whose message starts with the line, if that is known.
pub fn fault_at_line(message: Text, line: Option<u32>) -> Fault {
    let message = match line {
        Some(number) => text!("Script line {number}:", "Skriptzeile {number}:").then(&message),
        None => message,
    };
    Fault { message, line }
}

pub fn name_of(symbol: Sym, interner: &Interner) -> &str {
    interner.resolve(symbol).and_then(|name| name.utf8()).unwrap_or_default()
}

/// Gives the path `a.b` for the expression `current.a.b`, and None for what is no field.
pub fn field_path(expression: &Expression, interner: &Interner) -> Option<String> {
    let Member { parent, name, .. } = member(expression)?;
    let name = name_of(name, interner);
    match parent {
        Expression::Identifier(root) if name_of(root.sym(), interner) == "current" => {
            Some(name.to_owned())
        }
        _ => Some(format!("{}.{name}", field_path(parent, interner)?)),
    }
}

pub fn member(expression: &Expression) -> Option<Member<'_>> {
    let Expression::PropertyAccess(PropertyAccess::Simple(access)) = expression else {
        return None;
    };
    let PropertyAccessField::Const(name) = access.field() else { return None };
    Some(Member { parent: access.target(), name: name.sym(), end: name.span().end() })
}
