//! Lowers `a.b` and `xs[i]`, and keeps track of what `is` has shown.

use super::{Lowerer, Site};
use crate::check::UNKNOWN;
use crate::check::symbols::{Members, unknown};
use crate::check::types::fits;
use crate::ir::{AgentTypeId, AttributeId, BinaryOp, Expr, ExprKind, Source, Type, WORLD};
use crate::{Diagnostic, Span, ast};

impl Lowerer<'_> {
    pub(super) fn select(&mut self, base: &ast::Expr, name: &ast::Name, span: Span) -> Option<Expr> {
        if let Some(id) = self.enum_named(base) {
            let members = &self.program.enums[id].members;
            let Some(number) = members.iter().position(|member| **member == name.text) else {
                return self.missing(unknown("member", &name.text, name.span, members));
            };
            return Some(Expr::typed(ExprKind::Word(number as i64), Type::Enum(id), span));
        }
        if let Some(metric) = self.metric_named(base, name) {
            return self.statistic(metric, name, None, span);
        }
        let value = self.value(base)?;
        let fields: Vec<(&str, &Type)> = match &value.ty {
            Type::Agent(_) => return self.attribute(base, value, name, span),
            Type::Vec => ["x", "y", "z"].map(|axis| (axis, &Type::Float)).into(),
            Type::Struct(id) => self.program.structs[*id].fields.iter().map(|f| (&*f.name, &f.ty)).collect(),
            _ => Vec::new(),
        };
        let Some(number) = fields.iter().position(|(field, _)| *field == name.text) else {
            let title = format!("{} has no field `{}`", self.described(&value.ty), name.text);
            let error = Diagnostic::error(title, name.span);
            return self.missing(error.suggest(&name.text, fields.iter().map(|(field, _)| field)));
        };
        let ty = fields[number].1.clone();
        (ty != UNKNOWN).then(|| Expr::typed(ExprKind::Field(Box::new(value), number), ty, span))
    }

    /// The enum in `Side.red`.
    pub(super) fn enum_named(&self, base: &ast::Expr) -> Option<usize> {
        match &base.kind {
            ast::ExprKind::Variable(name) if !self.is_in_scope(name) => match self.symbols.types.get(name)? {
                Type::Enum(id) => Some(*id),
                _ => None,
            },
            _ => None,
        }
    }

    fn attribute(&mut self, base: &ast::Expr, agent: Expr, name: &ast::Name, span: Span) -> Option<Expr> {
        let (agent, owner) = self.owner(base, agent, name, |members| members.attributes.has(&name.text))?;
        let id = self.attribute_of(owner, name)?;
        if let Some(ty) = self.own_type_if(&agent) {
            return self.read_own(ty, id, span);
        }
        self.check_sight(&agent, span)?;
        self.read_seen(agent, owner, id, span)
    }

    pub(super) fn read_seen(
        &mut self,
        agent: Expr,
        owner: AgentTypeId,
        id: AttributeId,
        span: Span,
    ) -> Option<Expr> {
        let ty = self.attribute_type(owner, id);
        (*ty != UNKNOWN).then(|| Expr::typed(ExprKind::Seen(Box::new(agent), id), ty.clone(), span))
    }

    /// The agent, narrowed if need be, and the type in which to look for its member `name`.
    pub(super) fn owner(
        &mut self,
        base: &ast::Expr,
        agent: Expr,
        name: &ast::Name,
        has_member: impl Fn(&Members) -> bool,
    ) -> Option<(Expr, AgentTypeId)> {
        let is_enough = matches!(agent.ty, Type::Agent(Some(ty)) if has_member(&self.symbols.agents[ty]));
        let agent = match &base.kind {
            ast::ExprKind::Name(base) if !is_enough => self.narrowest(base, agent),
            _ => agent,
        };
        if let Type::Agent(Some(ty)) = agent.ty {
            return Some((agent, ty));
        }
        let error = Diagnostic::error(
            format!("this may be any agent, so it may have no `{}`", name.text),
            agent.span,
        );
        let likely = self.symbols.agents.iter().position(has_member).filter(|&ty| ty != WORLD);
        let likely = likely.map_or("SomeType", |ty| &self.program.agent_types[ty].name);
        self.fail(error.help(format!("test its type first, with `is {likely}`")))
    }

    /// The type that runs this code, if `agent` plainly is the runner and no borrowed sight is on it.
    pub(super) fn own_type_if(&self, agent: &Expr) -> Option<AgentTypeId> {
        match (&agent.kind, self.context.site) {
            (ExprKind::SelfAgent, Site::Agent { ty, .. }) if self.context.source != Source::World => Some(ty),
            (ExprKind::World, Site::Agent { ty: WORLD, .. }) => Some(WORLD),
            _ => None,
        }
    }

    pub(super) fn check_sight(&mut self, agent: &Expr, span: Span) -> Option<()> {
        match self.context.site {
            Site::Setup | Site::Common => self.out_of_place("an agent's attribute or function", span),
            _ if self.context.has_sight() || matches!(agent.kind, ExprKind::World) => Some(()),
            _ => self.fail(
                Diagnostic::error("an agent cannot see inside another without the world's sight", span)
                    .help("borrow it, as in `if world (X = other.x) { … }`, or have the other send an event"),
            ),
        }
    }

    pub(super) fn index(&mut self, base: &ast::Expr, index: &ast::Expr, span: Span) -> Option<Expr> {
        let (base, index) = (self.value(base), self.expect(index, &Type::Int));
        let (base, element) = self.elements(base?)?;
        let kind = match base.kind {
            ExprKind::Instances(group) => ExprKind::Instance(group, Some(Box::new(index?))),
            _ => ExprKind::Index(Box::new(base), Box::new(index?)),
        };
        Some(Expr::typed(kind, element, span))
    }

    /// A value that must be a sequence, with the type of its elements.
    pub(super) fn elements(&mut self, value: Expr) -> Option<(Expr, Type)> {
        let value = self.settled(value)?;
        let Type::Seq(element) = &value.ty else {
            let title = format!("expected a sequence, found {}", self.described(&value.ty));
            return self.fail(Diagnostic::error(title, value.span));
        };
        let element = Type::clone(element);
        Some((value, element))
    }

    /// The type after `is`; `WORLD` stands for `agent`.
    pub(super) fn tested_type(&mut self, name: &ast::Name) -> Option<AgentTypeId> {
        if name.text == "agent" { Some(WORLD) } else { self.symbols.agent_type(name, &mut self.diagnostics) }
    }

    /// `value is T` without the world's sight.
    pub(super) fn type_test(&mut self, value: &ast::Expr, name: &ast::Name, span: Span) -> Option<Expr> {
        let (value, ty) = (self.expect(value, &Type::Agent(None)), self.tested_type(name));
        let value = match value? {
            Expr { kind: ExprKind::Narrow(unnarrowed), .. } => *unnarrowed,
            value => value,
        };
        Some(match ty? {
            WORLD => compared_with_none(BinaryOp::NotEqual, value),
            ty => Expr::typed(ExprKind::Is(Box::new(value), ty), Type::Bool, span),
        })
    }

    /// Notes that from here to the end of the scope, `subject is ty` holds.
    pub(super) fn narrow(&mut self, subject: &ast::Expr, ty: &ast::Name) {
        if let ast::ExprKind::Variable(name) | ast::ExprKind::Name(name) = &subject.kind
            && let Some(&Type::Agent(Some(ty))) = self.symbols.types.get(&ty.text)
        {
            self.narrowed.push((name.clone(), ty));
        }
    }

    /// Runs `work` where `test` is known to hold.
    pub(super) fn given_that<T>(&mut self, test: &ast::Expr, work: impl FnOnce(&mut Self) -> T) -> T {
        self.scoped(|this| {
            let mut known = vec![test];
            while let Some(test) = known.pop() {
                match &test.kind {
                    ast::ExprKind::Is { value, ty } => this.narrow(value, ty),
                    ast::ExprKind::Binary { op: ast::BinaryOp::And, left, right } => {
                        known.extend([&**left, right])
                    }
                    _ => {}
                }
            }
            work(this)
        })
    }

    /// The value of `name`, with the narrowest type that has been shown of it.
    pub(super) fn narrowest(&self, name: &str, value: Expr) -> Expr {
        let shown = self.narrowed.iter().rev().filter(|(narrowed, _)| narrowed == name);
        let narrower = |known: Type, &(_, ty): &(String, AgentTypeId)| {
            Some(Type::Agent(Some(ty))).filter(|ty| fits(self.program, ty, &known)).unwrap_or(known)
        };
        let ty = shown.fold(value.ty.clone(), narrower);
        self.converted(value, &ty)
    }
}

pub(super) fn compared_with_none(op: BinaryOp, agent: Expr) -> Expr {
    let span = agent.span;
    let none = Expr::typed(ExprKind::Word(0), agent.ty.clone(), span);
    Expr::binary(op, agent, none, Type::Bool, span)
}
