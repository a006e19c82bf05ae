//! Top-level declarations.

use super::{Atom, Block, Condition, Expr, FieldValue, Member, Name, Parameter, Type};
use crate::source::Span;

/// One source file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct File {
    pub items: Vec<Item>,
}

/// A top-level declaration.
#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    pub kind: ItemKind,
    pub span: Span,
}

/// The forms of an [`Item`].
#[derive(Clone, Debug, PartialEq)]
pub enum ItemKind {
    Import(Quoted),
    Param(Binding),
    Const(Binding),
    Enum {
        name: Name,
        members: Vec<Name>,
    },
    Struct {
        name: Name,
        fields: Vec<Parameter>,
    },
    Function(Function),
    Event {
        name: Name,
        parameters: Vec<Parameter>,
        importance: Option<Expr>,
    },
    /// `fact p(…);`
    Fact(Predicate),
    /// `relation r(…);`
    Relation(Predicate),
    Rule(Rule),
    Load(Load),
    Agent {
        name: Name,
        parent: Option<Name>,
        members: Vec<Member>,
    },
    /// `extend Radar { … }`. `extend world { … }` is read as a `World`.
    Extend {
        name: Name,
        members: Vec<Member>,
    },
    World(Vec<Member>),
    Spawn(Spawn),
    Tally(Metric),
    Gauge(Metric),
    Report {
        name: Name,
        value: Expr,
    },
    Until(Expr),
    Test(Test),
}

/// Quoted text, with its escapes undone.
#[derive(Clone, Debug, PartialEq)]
pub struct Quoted {
    pub text: String,
    pub span: Span,
}

/// `name [: type] [= value]`, after `param`, `const`, `var` or `let`. The grammar lets both be absent.
#[derive(Clone, Debug, PartialEq)]
pub struct Binding {
    pub name: Name,
    pub ty: Option<Type>,
    pub value: Option<Expr>,
}

/// `fn name(parameters) [-> result] { … }`.
#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    pub name: Name,
    pub parameters: Vec<Parameter>,
    pub result: Option<Type>,
    pub body: Block,
}

/// The declaration of a predicate or a relation.
#[derive(Clone, Debug, PartialEq)]
pub struct Predicate {
    pub name: Name,
    pub columns: Vec<Column>,
}

/// `[key | min | max] name: type`.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    pub role: Option<ColumnRole>,
    pub name: Name,
    pub ty: Type,
}

/// The word before a column's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnRole {
    Key,
    Min,
    Max,
}

/// `head :- body.`, or a fact when there is no body.
#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    pub head: Atom,
    pub body: Option<Condition>,
    pub span: Span,
}

/// `load predicate from "path";`
#[derive(Clone, Debug, PartialEq)]
pub struct Load {
    pub predicate: Name,
    pub path: Quoted,
}

/// `spawn name[count] = Type [from "path"] [{ fields }];`
#[derive(Clone, Debug, PartialEq)]
pub struct Spawn {
    pub name: Name,
    pub count: Option<Expr>,
    pub ty: Name,
    pub table: Option<Quoted>,
    pub fields: Vec<FieldValue>,
}

/// `name[(keys)]: type`, after `tally` or `gauge`.
#[derive(Clone, Debug, PartialEq)]
pub struct Metric {
    pub name: Name,
    pub keys: Vec<Parameter>,
    pub ty: Type,
}

/// `test "title" [given …] { … }`.
#[derive(Clone, Debug, PartialEq)]
pub struct Test {
    pub title: Quoted,
    pub givens: Vec<Given>,
    pub body: Block,
}

/// `name in domain`.
#[derive(Clone, Debug, PartialEq)]
pub struct Given {
    pub name: Name,
    pub domain: Expr,
}
