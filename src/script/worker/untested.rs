//! Finds the fields that a script calculates with and never tests. If one is empty, it counts as zero.

use std::collections::{BTreeSet, HashMap};
use std::convert::Infallible;
use std::ops::ControlFlow;

use boa_engine::ast::declaration::{Binding, Variable};
use boa_engine::ast::expression::Call;
use boa_engine::ast::expression::operator::assign::{AssignOp, AssignTarget};
use boa_engine::ast::expression::operator::binary::{ArithmeticOp, BinaryOp};
use boa_engine::ast::expression::operator::unary::UnaryOp;
use boa_engine::ast::statement::{If, Switch};
use boa_engine::ast::visitor::{VisitWith, Visitor};
use boa_engine::ast::{Expression, Script};
use boa_engine::interner::{Interner, Sym};

use super::syntax::{field_path, member, name_of};

const TESTS: [&str; 3] = ["hasValue", "nil", "notNil"];

/// Gives the dotted paths of those fields.
pub fn fields(script: &Script, interner: &Interner) -> BTreeSet<String> {
    let mut uses =
        Uses { interner, copies: HashMap::new(), counted: Vec::new(), tested: Vec::new() };
    let _ = script.visit_with(&mut uses);
    let tested = uses.fields_behind(&uses.tested);
    // A test of a reference also covers the fields in it.
    let is_tested = |path: &String| {
        tested.iter().any(|field| path == field || path.starts_with(&format!("{field}.")))
    };
    uses.fields_behind(&uses.counted).into_iter().filter(|path| !is_tested(path)).collect()
}

/// Where a value comes from, when nothing has been calculated with it yet.
enum Origin {
    Field(String),
    Variable(Sym),
}

struct Uses<'a> {
    interner: &'a Interner,
    /// What is assigned to each variable.
    copies: HashMap<Sym, Vec<Origin>>,
    /// What the script calculates with.
    counted: Vec<Origin>,
    /// What it compares or branches on.
    tested: Vec<Origin>,
}

impl Uses<'_> {
    fn origin(&self, expression: &Expression) -> Option<Origin> {
        match expression.flatten() {
            Expression::Identifier(name) => Some(Origin::Variable(name.sym())),
            Expression::Call(call) => self.origin_of_call(call),
            Expression::Unary(unary) => self.origin(unary.target()),
            other => field_path(other, self.interner).map(Origin::Field),
        }
    }

    /// Looks through `current.getValue('a')`, `current.a.nil()` and `Number(current.a)`.
    fn origin_of_call(&self, call: &Call) -> Option<Origin> {
        let receiver = member(call.function()).map(|member| member.parent);
        let Some(argument) = call.args().first() else { return self.origin(receiver?) };
        match (receiver, argument) {
            (Some(Expression::Identifier(root)), Expression::Literal(path))
                if name_of(root.sym(), self.interner) == "current" =>
            {
                Some(Origin::Field(name_of(path.as_string()?, self.interner).to_owned()))
            }
            _ => self.origin(argument),
        }
    }

    fn count(&mut self, expression: &Expression) {
        self.counted.extend(self.origin(expression));
    }

    fn test(&mut self, expression: &Expression) {
        self.tested.extend(self.origin(expression));
    }

    fn copy(&mut self, variable: Sym, value: &Expression) {
        if name_of(variable, self.interner) == "answer" {
            self.count(value);
        }
        let origin = self.origin(value);
        self.copies.entry(variable).or_default().extend(origin);
    }

    /// Follows variables back to the fields that were assigned to them.
    fn fields_behind(&self, origins: &[Origin]) -> BTreeSet<String> {
        let mut fields = BTreeSet::new();
        let mut followed = BTreeSet::new();
        let mut left: Vec<_> = origins.iter().collect();
        while let Some(origin) = left.pop() {
            match origin {
                Origin::Field(path) => {
                    fields.insert(path.clone());
                }
                Origin::Variable(name) if followed.insert(*name) => {
                    left.extend(self.copies.get(name).into_iter().flatten());
                }
                Origin::Variable(_) => {}
            }
        }
        fields
    }
}

impl<'ast> Visitor<'ast> for Uses<'_> {
    type BreakTy = Infallible;

    fn visit_expression(&mut self, node: &'ast Expression) -> ControlFlow<Infallible> {
        match node {
            Expression::Binary(binary) => {
                for operand in [binary.lhs(), binary.rhs()] {
                    match binary.op() {
                        // Adding an empty field joins texts, as messages for the log do.
                        BinaryOp::Arithmetic(ArithmeticOp::Add)
                        | BinaryOp::Bitwise(_)
                        | BinaryOp::Comma => {}
                        BinaryOp::Arithmetic(_) => self.count(operand),
                        BinaryOp::Logical(_) | BinaryOp::Relational(_) => self.test(operand),
                    }
                }
            }
            Expression::Assign(assign) => match (assign.op(), assign.lhs()) {
                (AssignOp::Assign, AssignTarget::Identifier(name)) => {
                    self.copy(name.sym(), assign.rhs());
                }
                (AssignOp::Sub | AssignOp::Mul | AssignOp::Div, target) => {
                    self.count(assign.rhs());
                    if let AssignTarget::Identifier(name) = target {
                        self.counted.push(Origin::Variable(name.sym()));
                    }
                }
                _ => {}
            },
            Expression::Conditional(conditional) => self.test(conditional.condition()),
            Expression::Unary(unary) if unary.op() == UnaryOp::Not => self.test(unary.target()),
            Expression::Call(call)
                if member(call.function())
                    .is_some_and(|method| TESTS.contains(&name_of(method.name, self.interner))) =>
            {
                self.test(node);
            }
            _ => {}
        }
        node.visit_with(self)
    }

    fn visit_variable(&mut self, node: &'ast Variable) -> ControlFlow<Infallible> {
        if let (Binding::Identifier(name), Some(value)) = (node.binding(), node.init()) {
            self.copy(name.sym(), value);
        }
        node.visit_with(self)
    }

    fn visit_if(&mut self, node: &'ast If) -> ControlFlow<Infallible> {
        self.test(node.cond());
        node.visit_with(self)
    }

    fn visit_switch(&mut self, node: &'ast Switch) -> ControlFlow<Infallible> {
        self.test(node.val());
        node.visit_with(self)
    }
}
