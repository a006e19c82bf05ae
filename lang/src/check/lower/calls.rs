//! Lowers calls of functions and the making of structs.

use super::builtins::{BUILTIN_NAMES, is_builtin};
use super::names::the_world;
use super::{Lowerer, Site};
use crate::check::symbols::{Function, Members, Signature, unknown};
use crate::ir::{Candidates, Expr, ExprKind, OWN_LIST, RoutineId, Type, WORLD};
use crate::{Diagnostic, Span, ast};

impl<'a> Lowerer<'a> {
    pub(super) fn call(
        &mut self,
        callee: &ast::Expr,
        args: &[ast::Expr],
        filter: Option<&ast::Condition>,
        span: Span,
    ) -> Option<Expr> {
        if let Some(op) = self.aggregate_named(callee, args, filter.is_some()) {
            return self.aggregate(op, args, filter, span);
        }
        if let Some(filter) = filter {
            let error = Diagnostic::error("`where` can stand only in an aggregate", filter.span);
            return self.fail(error.note("the aggregates are `count`, `sum`, `mean`, `min` and `max`"));
        }
        match &callee.kind {
            ast::ExprKind::Name(name) => self.call_named(name, callee.span, args, span),
            ast::ExprKind::Variable(name) => self.make(name, callee.span, args, span),
            ast::ExprKind::Field { base, name } => self.call_selected(base, name, args, span),
            _ => self.fail(Diagnostic::error("only a function can be called", callee.span)),
        }
    }

    /// Whether the model has a function of this name that can be called here.
    pub(super) fn is_function(&self, name: &str) -> bool {
        self.own_function(name).is_some() || self.symbols.functions.has(name) || self.is_worlds_function(name)
    }

    fn own_function(&self, name: &str) -> Option<(&'a Members, &'a Function)> {
        let Site::Agent { ty, origin } = self.context.site else { return None };
        let members = &self.symbols.agents[ty];
        let in_list = members.held(self.context.list, name).filter(|function| function.list != OWN_LIST);
        let in_agent = self.symbols.agents[origin].held(OWN_LIST, name).and(members.held(OWN_LIST, name));
        Some((members, in_list.or(in_agent)?))
    }

    fn is_worlds_function(&self, name: &str) -> bool {
        self.context.site == Site::Observer
            && self.symbols.agents[WORLD].held(OWN_LIST, name).is_some()
            && !self.symbols.predicates.has(name)
    }

    fn call_named(&mut self, name: &str, place: Span, args: &[ast::Expr], span: Span) -> Option<Expr> {
        if let Some((members, function)) = self.own_function(name) {
            self.invoke(name, &function.signature, members.candidates(function), args, span)
        } else if let Some(signature) = self.symbols.functions.get(name) {
            self.invoke(name, signature, vec![(OWN_LIST, signature.routine)], args, span)
        } else if self.is_worlds_function(name) {
            self.call_on(the_world(place), WORLD, &ast::Name { text: name.into(), span: place }, args, span)
        } else if is_builtin(name) {
            self.builtin(name, args, span)
        } else {
            self.missing(self.unknown_callee(name, place))
        }
    }

    /// The error for `name(…)`, which is neither a predicate nor a function here.
    pub(super) fn unknown_callee(&self, name: &str, span: Span) -> Diagnostic {
        let own: &[Function] = match self.context.site {
            Site::Agent { ty, .. } => &self.symbols.agents[ty].functions,
            _ => &[],
        };
        if let Some(function) = own.iter().find(|function| function.name == name && function.list != OWN_LIST)
        {
            return Diagnostic::error(format!("`{name}` can be called only from its own list"), span)
                .also(function.signature.span, "declared in a list here")
                .help("declare it in the agent too, and let the list override it");
        }
        if name == "contains" {
            return crate::check::unsupported("compounds (`contains`) are", span);
        }
        let names = (self.symbols.predicates.names().chain(self.symbols.functions.names()))
            .chain(own.iter().map(|function| function.name.as_str()))
            .chain(BUILTIN_NAMES.split(' '))
            .chain(["active", "running", "in_state"]);
        unknown("predicate or function", name, span, names)
    }

    fn invoke(
        &mut self,
        name: &str,
        signature: &Signature,
        candidates: Candidates<RoutineId>,
        args: &[ast::Expr],
        span: Span,
    ) -> Option<Expr> {
        let arguments = self.arguments(name, (&signature.parameters, signature.span), args, span)?;
        Some(Expr::typed(ExprKind::Call(candidates, arguments), signature.returns.clone()?, span))
    }

    /// `Entry(1, "x")`.
    fn make(&mut self, name: &str, place: Span, args: &[ast::Expr], span: Span) -> Option<Expr> {
        let types = &self.symbols.types;
        let (Some(&Type::Struct(id)), Some(declared)) = (types.get(name), types.place(name)) else {
            let mut error =
                unknown("struct", name, place, types.names().chain(self.symbols.predicates.names()));
            if self.symbols.events.has(name) {
                error =
                    error.help(format!("`{name}` is an event: it is sent with `send` and taken with `on`"));
            } else if self.symbols.running.contains_key(name) {
                error = error.help(format!(
                    "`{name}` is a behavior: it is begun with `start` and tested with `running`"
                ));
            } else if let Some(Type::Agent(_)) = types.get(name) {
                error = error.help(format!(
                    "an agent is made with `spawn {name} {{ … }}`, and tested with `is {name}`"
                ));
            }
            return self.missing(error);
        };
        let fields = self.arguments(name, (&self.program.structs[id].fields, declared), args, span)?;
        Some(Expr::typed(ExprKind::Make(fields), Type::Struct(id), span))
    }

    /// `base.name(args)`.
    fn call_selected(
        &mut self,
        base: &ast::Expr,
        name: &ast::Name,
        args: &[ast::Expr],
        span: Span,
    ) -> Option<Expr> {
        if matches!(&base.kind, ast::ExprKind::Name(base) if base == "super") {
            return self.call_super(name, args, span);
        }
        if let Some(metric) = self.metric_named(base, name) {
            return self.statistic(metric, name, Some(args), span);
        }
        let agent = self.value(base)?;
        if !matches!(agent.ty, Type::Agent(_)) {
            let title = format!("{} has no functions of its own", self.described(&agent.ty));
            let help = format!("pass the value as an argument, as in `{}(x)`", name.text);
            return self.fail(Diagnostic::error(title, name.span).help(help));
        }
        let (agent, owner) =
            self.owner(base, agent, name, |members| members.held(OWN_LIST, &name.text).is_some())?;
        if self.own_type_if(&agent).is_some() && self.own_function(&name.text).is_some() {
            return self.call_named(&name.text, name.span, args, span);
        }
        self.call_on(agent, owner, name, args, span)
    }

    fn call_on(
        &mut self,
        agent: Expr,
        owner: usize,
        name: &ast::Name,
        args: &[ast::Expr],
        span: Span,
    ) -> Option<Expr> {
        let agents = &self.symbols.agents;
        let Some(Function { signature, .. }) = agents[owner].held(OWN_LIST, &name.text) else {
            let title = format!("`{}` has no function `{}`", self.program.agent_types[owner].name, name.text);
            let names = agents[owner].holdings[OWN_LIST].functions.keys();
            return self.missing(Diagnostic::error(title, name.span).suggest(&name.text, names));
        };
        self.check_sight(&agent, span)?;
        let arguments = self.arguments(&name.text, (&signature.parameters, signature.span), args, span)?;
        let by_type = (agents.iter().enumerate())
            .filter(|&(ty, _)| self.program.is_subtype(ty, owner))
            .filter_map(|(ty, members)| Some((ty, members.candidates(members.held(OWN_LIST, &name.text)?))))
            .collect();
        let kind = ExprKind::CallOn { agent: Box::new(agent), by_type, arguments };
        Some(Expr::typed(kind, signature.returns.clone()?, span))
    }

    fn call_super(&mut self, name: &ast::Name, args: &[ast::Expr], span: Span) -> Option<Expr> {
        let Some(Function { signature, .. }) = self.replaced(&name.text) else {
            let title = format!("there is no overridden `{}` for `super` to call", name.text);
            return self.missing(Diagnostic::error(title, name.span));
        };
        self.invoke(&name.text, signature, vec![(OWN_LIST, signature.routine)], args, span)
    }

    /// The function that `super.name` means here.
    fn replaced(&self, name: &str) -> Option<&'a Function> {
        let Site::Agent { ty, origin } = self.context.site else { return None };
        let members = &self.symbols.agents[ty];
        if self.context.list != OWN_LIST {
            let extended =
                members.holdings[self.context.list].parent.and_then(|list| members.held(list, name));
            return extended.or(members.held(OWN_LIST, name));
        }
        let within = self.context.function.filter(|&index| members.functions[index].name == name);
        let is_earlier = |index: usize, function: &Function| match within {
            Some(within) => index < within,
            None => function.origin != origin && self.program.is_subtype(origin, function.origin),
        };
        let mut own =
            members.functions.iter().enumerate().filter(|(_, f)| f.list == OWN_LIST && f.name == name);
        own.rfind(|&(index, function)| is_earlier(index, function)).map(|(_, function)| function)
    }
}
