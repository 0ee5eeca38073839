//! The names that each function of a script declares and uses.

use std::collections::HashSet;
use std::convert::Infallible;
use std::ops::ControlFlow;

use boa_engine::ast::expression::Identifier;
use boa_engine::ast::expression::access::{PropertyAccess, PropertyAccessField};
use boa_engine::ast::expression::literal::PropertyDefinition;
use boa_engine::ast::expression::operator::Assign;
use boa_engine::ast::expression::operator::assign::{AssignOp, AssignTarget};
use boa_engine::ast::expression::operator::update::UpdateTarget;
use boa_engine::ast::function::{
    ClassElement, ClassElementName, FormalParameterList, FunctionBody, FunctionDeclaration,
    FunctionExpression,
};
use boa_engine::ast::visitor::{VisitWith, Visitor};
use boa_engine::ast::{Expression, Script, Spanned};
use boa_engine::interner::{Interner, Sym};

use super::syntax::name_of;

type Flow = ControlFlow<Infallible>;
const CONTINUE: Flow = ControlFlow::Continue(());

/// The script's top level, or a function. Blocks are not told apart.
#[derive(Default)]
pub struct Function<'a> {
    /// The index of the function around it.
    pub parent: Option<usize>,
    /// A function with a name can only run if something mentions that name.
    pub name: Option<&'a str>,
    pub declared: HashSet<&'a str>,
    /// The variables and dotted paths that it assigns to.
    pub assigned: HashSet<String>,
    /// The names of the properties that it gives to any object.
    pub properties: HashSet<&'a str>,
    pub strings: HashSet<&'a str>,
    /// It calls a method whose name it computes.
    pub calls_any: bool,
    pub uses: Vec<Use<'a>>,
}

/// A path such as `gs.sleep`, or the `.name` after another kind of expression.
pub struct Use<'a> {
    pub variable: Option<&'a str>,
    pub members: Vec<&'a str>,
    pub kind: UseKind,
    pub line: u32,
    /// The same function has assigned to the variable further up.
    pub follows_assignment: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UseKind {
    Read,
    Call,
    New,
}

/// Lists a script's functions. The top level comes first, and each function after the one around it.
pub fn functions<'a>(script: &Script, interner: &'a Interner) -> Vec<Function<'a>> {
    let mut walk = Walk { interner, functions: vec![Function::default()], current: 0 };
    let _ = walk.visit_script(script);
    walk.functions
}

struct Walk<'a> {
    interner: &'a Interner,
    functions: Vec<Function<'a>>,
    current: usize,
}

impl<'a> Walk<'a> {
    fn text(&self, symbol: Sym) -> &'a str {
        name_of(symbol, self.interner)
    }

    fn here(&mut self) -> &mut Function<'a> {
        &mut self.functions[self.current]
    }

    /// Visits a function. Others call it by `name`, and `own_name` is visible only inside it.
    fn enter(
        &mut self,
        name: Option<&'a str>,
        own_name: Option<Identifier>,
        parameters: &FormalParameterList,
        body: &FunctionBody,
    ) -> Flow {
        let outer = self.current;
        let declared = own_name.map(|own| self.text(own.sym())).into_iter().collect();
        self.current = self.functions.len();
        self.functions.push(Function { parent: Some(outer), name, declared, ..Default::default() });
        self.visit_formal_parameter_list(parameters)?;
        self.visit_function_body(body)?;
        self.current = outer;
        CONTINUE
    }

    fn function_expression(&mut self, name: Option<&'a str>, node: &FunctionExpression) -> Flow {
        let own_name = if node.has_binding_identifier() { node.name() } else { None };
        self.enter(name, own_name, node.parameters(), node.body())
    }

    fn property(&mut self, name: &'a str, value: &Expression) -> Flow {
        self.here().properties.insert(name);
        match value {
            Expression::FunctionExpression(node) => self.function_expression(Some(name), node),
            _ => self.visit_expression(value),
        }
    }

    /// Splits `base.a.b` into the expression `base` and the names after it.
    fn split<'e>(&self, expression: &'e Expression) -> (&'e Expression, Vec<&'a str>) {
        let mut base = expression.flatten();
        let mut members = Vec::new();
        while let Expression::PropertyAccess(PropertyAccess::Simple(access)) = base
            && let PropertyAccessField::Const(name) = access.field()
        {
            members.push(self.text(name.sym()));
            base = access.target().flatten();
        }
        members.reverse();
        (base, members)
    }

    fn path(&mut self, expression: &Expression, kind: UseKind) -> Flow {
        let (base, members) = self.split(expression);
        let line = expression.span().start().line_number();
        if let Expression::Identifier(variable) = base {
            self.variable(*variable, members, kind);
            return CONTINUE;
        }
        let is_computed = matches!(base, Expression::PropertyAccess(_));
        self.here().calls_any |= is_computed && members.is_empty() && kind != UseKind::Read;
        let used = Use { variable: None, members, kind, line, follows_assignment: false };
        self.here().uses.push(used);
        if is_computed { base.visit_with(self) } else { self.visit_expression(base) }
    }

    fn variable(&mut self, variable: Identifier, members: Vec<&'a str>, kind: UseKind) {
        let name = self.text(variable.sym());
        let line = variable.span().start().line_number();
        let here = self.here();
        let follows_assignment = here.assigned.contains(name);
        here.uses.push(Use { variable: Some(name), members, kind, line, follows_assignment });
    }

    fn assign(&mut self, node: &Assign) -> Flow {
        match node.lhs() {
            AssignTarget::Identifier(variable) if node.op() == AssignOp::Assign => {
                self.visit_expression(node.rhs())?;
                let name = self.text(variable.sym());
                self.here().assigned.insert(name.to_owned());
                CONTINUE
            }
            AssignTarget::Identifier(variable) => {
                self.variable(*variable, Vec::new(), UseKind::Read);
                self.visit_expression(node.rhs())
            }
            AssignTarget::Access(PropertyAccess::Simple(access))
                if let PropertyAccessField::Const(name) = access.field() =>
            {
                let name = self.text(name.sym());
                if let Expression::Identifier(object) = access.target() {
                    let path = format!("{}.{name}", self.text(object.sym()));
                    self.here().assigned.insert(path);
                }
                self.visit_expression(access.target())?;
                self.property(name, node.rhs())
            }
            _ => node.visit_with(self),
        }
    }

    fn call(&mut self, callee: &Expression, arguments: &[Expression], kind: UseKind) -> Flow {
        self.path(callee, kind)?;
        arguments.iter().try_for_each(|argument| self.visit_expression(argument))
    }
}

impl<'ast> Visitor<'ast> for Walk<'_> {
    type BreakTy = Infallible;

    /// An identifier that gets here is a declaration, as those that are read are handled before.
    fn visit_identifier(&mut self, node: &'ast Identifier) -> Flow {
        let name = self.text(node.sym());
        self.here().declared.insert(name);
        CONTINUE
    }

    fn visit_expression(&mut self, node: &'ast Expression) -> Flow {
        match node {
            Expression::Identifier(_) | Expression::PropertyAccess(_) => {
                self.path(node, UseKind::Read)
            }
            Expression::Call(call) => self.call(call.function(), call.args(), UseKind::Call),
            Expression::New(new) => self.call(new.constructor(), new.arguments(), UseKind::New),
            Expression::Assign(assign) => self.assign(assign),
            Expression::Update(update) if let UpdateTarget::Identifier(name) = update.target() => {
                self.variable(*name, Vec::new(), UseKind::Read);
                CONTINUE
            }
            Expression::FunctionExpression(function) => self.function_expression(None, function),
            Expression::ArrowFunction(arrow) => {
                self.enter(None, None, arrow.parameters(), arrow.body())
            }
            Expression::Literal(literal) => {
                let text = literal.as_string().map(|symbol| self.text(symbol));
                self.here().strings.extend(text);
                CONTINUE
            }
            _ => node.visit_with(self),
        }
    }

    fn visit_function_declaration(&mut self, node: &'ast FunctionDeclaration) -> Flow {
        let name = self.text(node.name().sym());
        self.here().declared.insert(name);
        self.enter(Some(name), None, node.parameters(), node.body())
    }

    fn visit_property_definition(&mut self, node: &'ast PropertyDefinition) -> Flow {
        match node {
            PropertyDefinition::IdentifierReference(variable) => {
                let name = self.text(variable.sym());
                self.here().properties.insert(name);
                self.variable(*variable, Vec::new(), UseKind::Read);
                CONTINUE
            }
            PropertyDefinition::Property(key, value) if let Some(name) = key.literal() => {
                self.property(self.text(name.sym()), value)
            }
            PropertyDefinition::MethodDefinition(method) => {
                let name = method.name().literal().map(|key| self.text(key.sym()));
                self.here().properties.extend(name);
                self.enter(name, None, method.parameters(), method.body())
            }
            _ => node.visit_with(self),
        }
    }

    fn visit_class_element(&mut self, node: &'ast ClassElement) -> Flow {
        if let ClassElement::MethodDefinition(method) = node
            && let ClassElementName::PropertyName(key) = method.name()
        {
            let name = key.literal().map(|key| self.text(key.sym()));
            self.here().properties.extend(name);
            return self.enter(name, None, method.parameters(), method.body());
        }
        node.visit_with(self)
    }
}
