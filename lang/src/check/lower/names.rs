//! Resolves the names in expressions.

use super::{Lowerer, Nature, Site};
use crate::check::UNKNOWN;
use crate::check::infer::Slot;
use crate::check::members::no_value_yet;
use crate::check::symbols::{Value, unknown};
use crate::diagnostic::did_you_mean;
use crate::ir::{AgentTypeId, AttributeId, EnumId, Expr, ExprKind, GroupId, GroupSize, Type, WORLD};
use crate::{Diagnostic, Span};

const BUILT_IN: [&str; 5] = ["now", "self", "world", "sender", "elapsed"];

impl<'a> Lowerer<'a> {
    /// A lower-case name: a local, else an attribute, else a top-level value, else a built-in one.
    pub(super) fn name(&mut self, name: &str, span: Span, hint: Option<&Type>) -> Option<Expr> {
        if let Some(local) = self.frame.find(name, span) {
            return self.read_local(local, span);
        }
        let top_level = self.symbols.values.get(name);
        if let Some((ty, id)) = self.own_attribute(name)
            && (self.is_ready(id) || top_level.is_none())
        {
            return self.read_own(ty, id, span);
        }
        match top_level {
            Some(&Value::Global(id)) => {
                self.reads.push(Slot::Global(id));
                let ty = &self.program.globals[id].ty;
                (*ty != UNKNOWN).then(|| Expr::typed(ExprKind::Global(id), ty.clone(), span))
            }
            Some(&Value::Group(id)) => self.group(id, span),
            Some(Value::Member(members)) => self.enum_member(name, members, hint, span),
            None => self.built_in(name, span),
        }
    }

    pub(super) fn own_attribute(&self, name: &str) -> Option<(AgentTypeId, AttributeId)> {
        let Site::Agent { ty, origin } = self.context.site else { return None };
        Some((ty, *self.symbols.agents[origin].attributes.get(name)?))
    }

    fn is_ready(&self, id: AttributeId) -> bool {
        self.context.attributes_before.is_none_or(|limit| id < limit)
    }

    pub(super) fn attribute_type(&mut self, ty: AgentTypeId, id: AttributeId) -> &'a Type {
        let attribute = &self.program.agent_types[ty].attributes[id];
        self.reads.push(Slot::Attribute(attribute.span));
        &attribute.ty
    }

    pub(super) fn read_own(&mut self, ty: AgentTypeId, id: AttributeId, span: Span) -> Option<Expr> {
        if !self.is_ready(id) {
            return self.fail(no_value_yet(&self.program.agent_types[ty].attributes[id], span));
        }
        let ty = self.attribute_type(ty, id);
        (*ty != UNKNOWN).then(|| Expr::typed(ExprKind::Attribute(id), ty.clone(), span))
    }

    fn group(&mut self, id: GroupId, span: Span) -> Option<Expr> {
        let group = Some(&self.program.groups[id]).filter(|group| group.agent_type != WORLD)?;
        let ty = Type::Agent(Some(group.agent_type));
        Some(match group.size {
            GroupSize::Single => Expr::typed(ExprKind::Instance(id, None), ty, span),
            _ => Expr::typed(ExprKind::Instances(id), Type::Seq(ty.into()), span),
        })
    }

    fn enum_member(
        &mut self,
        name: &str,
        members: &[(EnumId, usize)],
        hint: Option<&Type>,
        span: Span,
    ) -> Option<Expr> {
        let fits = |(id, _): &&(EnumId, usize)| members.len() == 1 || hint == Some(&Type::Enum(*id));
        let Some(&(id, number)) = members.iter().find(fits) else {
            let choices: Vec<_> =
                members.iter().map(|(id, _)| format!("`{}.{name}`", self.program.enums[*id].name)).collect();
            let error = Diagnostic::error(format!("`{name}` is a member of several enums"), span);
            return self.fail(error.help(format!("write {}", choices.join(" or "))));
        };
        Some(Expr::typed(ExprKind::Word(number as i64), Type::Enum(id), span))
    }

    fn built_in(&mut self, name: &str, span: Span) -> Option<Expr> {
        let site = self.context.site;
        let (kind, ty) = match (name, site) {
            ("world", _) => return Some(the_world(span)),
            ("now" | "sender" | "elapsed", _) if self.context.standing => {
                return self.fail(not_standing(name, span));
            }
            ("self", Site::Agent { origin: ty, .. } | Site::Newborn(ty)) => {
                (ExprKind::SelfAgent, Type::Agent(Some(ty)))
            }
            ("self", Site::Caller) => (ExprKind::SelfAgent, Type::Agent(None)),
            ("sender", Site::Agent { .. } | Site::Caller) => (ExprKind::Sender, Type::Agent(None)),
            ("self" | "sender", _) | ("now", Site::Setup) => {
                return self.out_of_place(&format!("`{name}`"), span);
            }
            ("now", _) => (ExprKind::Now, Type::Time),
            ("elapsed", _) if self.context.has_state() => (ExprKind::Elapsed, Type::Time),
            ("elapsed", _) => {
                let title = "`elapsed` can stand only in a behavior, an `on enter` or an `on exit`";
                let error = Diagnostic::error(title, span).note("it is the time spent in the current state");
                return self.fail(error.help("a function can take it as an argument"));
            }
            _ => match self.symbols.agents[WORLD].attributes.get(name) {
                Some(&id) if site == Site::Observer => {
                    return self.read_seen(the_world(span), WORLD, id, span);
                }
                _ => return self.missing(self.unknown_name(name, span)),
            },
        };
        Some(Expr::typed(kind, ty, span))
    }

    /// The lower-case names that mean something here.
    fn names_in_scope(&self) -> Vec<&str> {
        let mut names: Vec<&str> = self.frame.visible().map(|entry| entry.name.as_str()).collect();
        if let Site::Agent { origin, .. } = self.context.site {
            names.extend(self.symbols.agents[origin].attributes.names());
        }
        names.extend(self.symbols.values.names().chain(BUILT_IN));
        names
    }

    fn unknown_name(&self, name: &str, span: Span) -> Diagnostic {
        let error = unknown("value named", name, span, self.names_in_scope());
        let owner = self.symbols.agents.iter().position(|members| members.attributes.has(name));
        let help = if self.symbols.predicates.has(name) {
            format!("`{name}` is a predicate, which is written with parentheses: `{name}()`")
        } else if self.is_function(name) {
            format!("`{name}` is a function, which is called with parentheses: `{name}()`")
        } else if self.symbols.metrics.has(name) {
            format!("`{name}` is set with `record`, and reports and queries read it as in `{name}.mean`")
        } else if owner == Some(WORLD) && self.context.site != Site::Setup {
            format!("the world's attribute is read as `world.{name}`")
        } else if name == "index" {
            "`index` stands only in the values of a top-level `spawn`".into()
        } else if name == "super" {
            "`super` stands only in a call, as in `super.f()`".into()
        } else if error.help.is_some() {
            return error;
        } else if owner.is_some() && self.context.site == Site::of(WORLD) && self.frame.outer.is_some() {
            format!("the world runs this block: copy `{name}` into a local before it, or name its agent")
        } else if let Some(owner) = owner {
            format!(
                "`{name}` is an attribute of `{}`, whose code this is not",
                self.program.agent_types[owner].name
            )
        } else if self.context.in_logic {
            let mut variable = name.to_owned();
            variable.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
            format!("text is written in quotes, `\"{name}\"`, and a variable with a capital, `{variable}`")
        } else {
            return error;
        };
        error.help(help)
    }

    /// A logic variable, with the narrowest type that is known of it.
    pub(super) fn read_variable(&mut self, name: &str, span: Span) -> Option<Expr> {
        let Some(local) = self.frame.find(name, span) else {
            let error = self.unknown_variable(name, span);
            // Declared, so that it is reported once.
            self.declare(name, UNKNOWN, Nature::Mutable, span);
            return self.missing(error);
        };
        let value = self.read_local(local, span)?;
        Some(self.narrowest(name, value))
    }

    fn unknown_variable(&self, name: &str, span: Span) -> Diagnostic {
        if self.symbols.types.has(name) {
            return Diagnostic::error(format!("`{name}` is a type, not a value"), span);
        }
        if self.symbols.active.contains_key(name) {
            let error = Diagnostic::error(format!("`{name}` is a list, not a value"), span);
            return error.help(format!("to test it, write `active(self, {name})`"));
        }
        let error = self.unbound(name, span);
        let of_this_rule = if self.context.standing { self.frame.entries.as_slice() } else { &[] };
        match of_this_rule.iter().rfind(|entry| entry.name == name) {
            Some(inner) => error.also(inner.span, "this one is local to what it stands in"),
            None => error,
        }
    }

    pub(super) fn unbound(&self, name: &str, span: Span) -> Diagnostic {
        let error = Diagnostic::error(format!("nothing binds the variable `{name}`"), span);
        let close = |other: &&str| name.len() > 2 || other.eq_ignore_ascii_case(name);
        error.help(match did_you_mean(name, self.names_in_scope().into_iter().filter(close)) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None if self.context.site == Site::Setup => {
                format!("a name with a capital is a variable; text is written in quotes, `\"{name}\"`")
            }
            None => {
                "a variable gets its value from an atom, `=` or `in`, outside any `not` or aggregate".into()
            }
        })
    }
}

pub(super) fn the_world(span: Span) -> Expr {
    Expr::typed(ExprKind::World, Type::Agent(Some(WORLD)), span)
}

fn not_standing(name: &str, span: Span) -> Diagnostic {
    if name == "now" {
        let title = "in a standing condition, `now` must stand alone on one side of `<`, `<=`, `>` or `>=`";
        return Diagnostic::error(title, span).help("write `now >= T + 5s` for `now - T >= 5s`");
    }
    Diagnostic::error(format!("`{name}` cannot stand in a rule, a `when` or a list's condition"), span)
}
