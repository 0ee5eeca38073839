//! What can be told about a script before it runs.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::convert::Infallible;
use std::ops::ControlFlow;

use boa_engine::ast::expression::Call;

use boa_engine::ast::expression::operator::assign::{AssignOp, AssignTarget};
use boa_engine::ast::expression::operator::binary::{BinaryOp, RelationalOp};
use boa_engine::ast::expression::operator::unary::UnaryOp;

use boa_engine::ast::statement::{If, Switch};
use boa_engine::ast::visitor::{VisitWith, Visitor};
use boa_engine::ast::{Expression, Position, Spanned, Statement, StatementListItem};
use boa_engine::interner::{Interner, Sym};

use super::syntax::{self, Member, field_path, member, name_of};
use super::untested;
use crate::model::Fault;
use crate::script::api;

/// Built-in functions and methods that change nothing but what they make, and call nothing back.
const HARMLESS_CALLS: &str = "Boolean Date GlideDateTime Number String abs after before ceil \
    compareTo dateDiff dateNumericValue endsWith floor getDisplayValue getGlideObject \
    getNumericValue getProperty getTime getValue hasRole includes indexOf isNaN max min nil now \
    nowDateTime nowNoTZ parse parseFloat parseInt round split startsWith toLowerCase toString \
    toUpperCase trim";

/// The methods of a field that change it.
const FIELD_SETTERS: [&str; 3] = ["setValue", "setDisplayValue", "setDateNumericValue"];

pub struct Analysis {
    /// The source to run. Its lines are those of the original.
    pub text: String,
    /// It only reads, so no other script can tell that it ran in the same realm.
    pub leaves_no_trace: bool,
    /// Its last statement is an expression that could be meant as a condition.
    pub ends_in_expression: bool,
    /// It has an `if` or the like, so it may have allowed for an empty field.
    pub has_branches: bool,
    /// The fields that it calculates with and never tests.
    pub untested: BTreeSet<String>,
    /// The lines that read each variable, in order.
    pub reads: HashMap<String, BTreeSet<u32>>,
}

impl Analysis {
    pub fn of(source: &str) -> Result<Self, Fault> {
        // With one kind of line ending, the parser's positions are easy to find in the text.
        let source = source.replace("\r\n", "\n").replace('\r', "\n");
        let (script, interner) = syntax::parse(&source)?;
        let mut analyser = Analyser {
            interner: &interner,
            only_reads: true,
            has_branches: false,
            reads: HashMap::new(),
            insertions: Insertions::new(),
        };
        let items = script.statements().statements();
        for item in items {
            if let Some(expression) = expression_of(item) {
                let _ = analyser.visit_expression(analyser.without_answer(expression));
            } else {
                analyser.only_reads = false;
                let _ = analyser.visit_statement_list_item(item);
            }
        }
        let last = items.last().and_then(expression_of);
        Ok(Self {
            text: api::with_checked_tries(&with_insertions(&source, &analyser.insertions)),
            leaves_no_trace: analyser.only_reads,
            ends_in_expression: last
                .is_some_and(|last| !matches!(last.flatten(), Expression::Assign(_))),
            has_branches: analyser.has_branches,
            untested: untested::fields(&script, &interner),
            reads: analyser.reads,
        })
    }
}

fn expression_of(item: &StatementListItem) -> Option<&Expression> {
    let StatementListItem::Statement(statement) = item else { return None };
    let Statement::Expression(expression) = statement.as_ref() else { return None };
    Some(expression)
}

/// Text to put before a line and column.
type Insertions = BTreeMap<(u32, u32), String>;

fn with_insertions(source: &str, insertions: &Insertions) -> String {
    let mut text = String::with_capacity(source.len());
    let mut line = 1;
    let mut column = 1;
    for character in source.chars() {
        text.extend(insertions.get(&(line, column)).map(String::as_str));
        text.push(character);
        if api::ends_line(character) {
            line += 1;
            column = 1;
        } else {
            column += 1;
        }
    }
    text.extend(insertions.get(&(line, column)).map(String::as_str));
    text
}

/// Walks the syntax tree, and collects the facts and the insertions for an [`Analysis`].
struct Analyser<'a> {
    interner: &'a Interner,
    only_reads: bool,
    has_branches: bool,
    reads: HashMap<String, BTreeSet<u32>>,
    insertions: Insertions,
}

impl<'a> Analyser<'a> {
    fn name(&self, symbol: Sym) -> &'a str {
        name_of(symbol, self.interner)
    }

    /// Gives the right side of `answer = ...`. That assignment leaves no trace, because the worker
    /// clears `answer`.
    fn without_answer<'e>(&self, expression: &'e Expression) -> &'e Expression {
        if let Expression::Assign(assign) = expression
            && assign.op() == AssignOp::Assign
            && matches!(assign.lhs(), AssignTarget::Identifier(target) if self.name(target.sym()) == "answer")
        {
            return assign.rhs();
        }
        expression
    }

    fn is_harmless(&self, callee: &Expression) -> bool {
        let name = match callee {
            Expression::Identifier(name) => Some(name.sym()),
            _ => member(callee).map(|member| member.name),
        };
        name.is_some_and(|name| HARMLESS_CALLS.split(' ').any(|known| known == self.name(name)))
    }

    fn insert(&mut self, at: Position, text: String) {
        self.insertions.insert((at.line_number(), at.column_number()), text);
    }

    /// Turns a field into text. Otherwise `current.active == 'true'` would be false for a boolean,
    /// and `current.count == ''` true for zero.
    fn compare_as_text(&mut self, field: &Expression) {
        if let Some(Member { end, .. }) = member(field.flatten())
            && field_path(field.flatten(), self.interner).is_some()
        {
            self.insert(end, "+''".to_owned());
        }
    }

    /// Makes the operands sortable. Otherwise a field `05.03.2027`, which stays as it was typed,
    /// would be ordered by its day.
    fn order_as_dates(&mut self, operands: [&Expression; 2]) {
        let is_field = |operand: &Expression| field_path(operand, self.interner).is_some();
        let is_number =
            |operand: &Expression| matches!(operand, Expression::Literal(_)) && !is_string(operand);
        let operands = operands.map(Expression::flatten);
        if operands.into_iter().any(is_number) || !operands.into_iter().any(is_field) {
            return;
        }
        let plain: Vec<_> = operands
            .into_iter()
            .filter(|operand| is_field(operand) || is_string(operand))
            .collect();
        for operand in plain {
            let end = member(operand).map_or(operand.span().end(), |member| member.end);
            self.insert(operand.span().start(), " $waitdeck.sortable(".to_owned());
            self.insert(end, ")".to_owned());
        }
    }

    /// A plain value does not know its field, so `current.a.setValue(1)` becomes
    /// `current.a.setValueOf('a')(1)`.
    fn name_the_field_to_set(&mut self, call: &Call) {
        if let Some(Member { parent: field, name: method, end }) = member(call.function())
            && FIELD_SETTERS.contains(&self.name(method))
            && call.args().len() == 1
            && let Some(path) = field_path(field, self.interner)
        {
            self.insert(end, format!("Of('{path}')"));
        }
    }
}

fn is_string(expression: &Expression) -> bool {
    matches!(expression, Expression::Literal(literal) if literal.as_string().is_some())
}

impl<'ast> Visitor<'ast> for Analyser<'_> {
    type BreakTy = Infallible;

    fn visit_expression(&mut self, node: &'ast Expression) -> ControlFlow<Infallible> {
        use RelationalOp::{
            Equal, GreaterThan, GreaterThanOrEqual, LessThan, LessThanOrEqual, NotEqual,
            StrictEqual, StrictNotEqual,
        };
        match node {
            Expression::Identifier(name) => {
                // `calculator` keeps the time and zone of the script that first read it.
                self.only_reads &= !["calculator", "globalThis"].contains(&self.name(name.sym()));
                let lines = self.reads.entry(self.name(name.sym()).to_owned()).or_default();
                lines.insert(name.span().start().line_number());
            }
            Expression::Binary(binary) => match binary.op() {
                BinaryOp::Logical(_) => self.has_branches = true,
                BinaryOp::Relational(Equal | NotEqual | StrictEqual | StrictNotEqual) => {
                    if is_string(binary.rhs()) {
                        self.compare_as_text(binary.lhs());
                    } else if is_string(binary.lhs()) {
                        self.compare_as_text(binary.rhs());
                    }
                }
                BinaryOp::Relational(
                    LessThan | LessThanOrEqual | GreaterThan | GreaterThanOrEqual,
                ) => {
                    self.order_as_dates([binary.lhs(), binary.rhs()]);
                }
                _ => {}
            },
            Expression::Conditional(_) => self.has_branches = true,
            Expression::Call(call) => {
                self.only_reads &= self.is_harmless(call.function());
                self.name_the_field_to_set(call);
            }
            Expression::New(new) => self.only_reads &= self.is_harmless(new.constructor()),
            Expression::Unary(unary) => self.only_reads &= unary.op() != UnaryOp::Delete,
            Expression::Literal(_)
            | Expression::ArrayLiteral(_)
            | Expression::PropertyAccess(_)
            | Expression::Parenthesized(_) => {}
            _ => self.only_reads = false,
        }
        node.visit_with(self)
    }

    fn visit_if(&mut self, node: &'ast If) -> ControlFlow<Infallible> {
        self.has_branches = true;
        node.visit_with(self)
    }

    fn visit_switch(&mut self, node: &'ast Switch) -> ControlFlow<Infallible> {
        self.has_branches = true;
        if node.cases().iter().filter_map(|case| case.condition()).all(is_string) {
            self.compare_as_text(node.val());
        }
        node.visit_with(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_fields_beside_a_string_become_text() {
        let source =
            "'ü😀' != current.a.b &&\r\n current.n == 1 && x.y == 'z' && current.c=='current.d'";
        let text = "'ü😀' != current.a.b+'' &&\n current.n == 1 && x.y == 'z' && current.c+''=='current.d'";
        assert_eq!(Analysis::of(source).unwrap().text, text);
    }

    #[test]
    fn only_scripts_that_read_share_a_realm() {
        let shares = |source| Analysis::of(source).unwrap().leaves_no_trace;
        assert!(shares("current.state == 'on hold' && !current.owner.nil()"));
        assert!(shares("answer = parseInt(gs.getProperty('wait')) * 60;"));
        for source in ["x = 1", "var x", "gs.n++", "delete gs.nil", "eval('x=1')", "[].push(1)"] {
            assert!(!shares(source), "{source}");
        }
        assert!(!shares("answer = String(answer = (x = 1))"));
    }
}
