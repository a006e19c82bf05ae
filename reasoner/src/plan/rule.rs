//! The plans that keep a stratum up to date. Bulk and incremental evaluation share them.

use std::sync::OnceLock;

use tenet_kb::{Slot, Word};
use tenet_lang::Span;
use tenet_lang::ir::{AgentTypeId, Atom, Literal, LocalId, Source, WORLD};

use super::chain::{Sink, Unpack};
use super::order::Planner;
use super::seeds::{Change, Entry, entries};
use super::solutions::CROWD;
use super::{GO_ON, STOP};
use crate::compile::{Compiled, Compiler, Mode};
use crate::fault::{Fault, Outcome};
use crate::host::Host;
use crate::library::Library;
use crate::machine::{Code, Env, Machine, code};
use crate::theory::{Alarm, Clause, Stratum, clock_literals};

/// A join that starts from a given row.
pub(crate) struct Plan<H> {
    unpack: Unpack,
    compiled: Compiled<H>,
}

impl<H: Host> Plan<H> {
    /// Runs the join from each row, until it stops or the machine's effort passes `budget`. Gives whether
    /// either happened.
    #[inline(always)]
    pub fn run<'r>(
        &self,
        m: &mut Machine<H>,
        env: &Env<H>,
        rows: impl Iterator<Item = &'r [Word]>,
        budget: u64,
    ) -> Outcome<bool> {
        m.reserve(self.compiled.size);
        let mut outcome = Ok(GO_ON);
        for row in rows {
            if self.unpack.apply(m, row) {
                outcome = if m.effort > budget { Ok(STOP) } else { (self.compiled.code)(m, env) };
                if !matches!(outcome, Ok(GO_ON)) {
                    break;
                }
            }
        }
        m.release(&self.compiled);
        outcome.map(|flow| flow == STOP)
    }
}

/// What it takes to derive a stratum from nothing.
pub(crate) struct BulkPlans<H> {
    /// One per clause, from an empty row.
    pub whole: Vec<Plan<H>>,
    /// From a row of one of the stratum's own outputs.
    pub recursive: Vec<(usize, Plan<H>)>,
    /// No recursive plan looks up the stratum's own tables.
    pub is_linear: bool,
}

/// What it takes to follow a change.
pub(crate) struct ChangePlans<H> {
    pub direct: Vec<Direct<H>>,
    pub indirect: Vec<Indirect<H>>,
    /// By output, from a head: these stop if they can derive it. One that copies stored facts has their table.
    pub checks: Vec<Vec<(Plan<H>, Option<Slot>)>>,
}

/// From a row that a slot gained or lost, to the heads that this helps or helped to derive.
pub(crate) struct Direct<H> {
    pub slot: Slot,
    /// It is the row's absence that helps.
    pub denies: bool,
    pub plan: Plan<H>,
}

/// For a change that can both add and remove solutions: in a `not`, an aggregate, an appearance or the clock.
pub(crate) struct Indirect<H> {
    pub slot: Slot,
    /// From a changed row, to values of some of the rule's variables, derived as output 0.
    pub affected: Plan<H>,
    pub width: usize,
    /// Whether `affected` reads anything but the row, and so must run in the past as well.
    pub joins: bool,
    /// From those values, to heads.
    pub retry: Plan<H>,
}

pub(crate) struct StratumPlans<H> {
    bulk: OnceLock<BulkPlans<H>>,
    change: OnceLock<ChangePlans<H>>,
    keys: OnceLock<Compiled<H>>,
}

impl<H> Default for StratumPlans<H> {
    fn default() -> Self {
        StratumPlans { bulk: OnceLock::new(), change: OnceLock::new(), keys: OnceLock::new() }
    }
}

impl<H: Host> StratumPlans<H> {
    /// For a `when` that orders late: the code of its `by`.
    pub fn keys(&self, compile: impl FnOnce() -> Compiled<H>) -> &Compiled<H> {
        self.keys.get_or_init(compile)
    }

    #[inline]
    pub fn bulk(&self, library: &Library<H>, agent_type: AgentTypeId, stratum: &Stratum) -> &BulkPlans<H> {
        self.bulk.get_or_init(|| {
            let mut plans = BulkPlans { whole: Vec::new(), recursive: Vec::new(), is_linear: true };
            for planning in Planning::each(library, agent_type, stratum) {
                plans.whole.push(planning.whole_from(&[], Ending::Derive));
                let recursive = planning.entries().into_iter().filter_map(|entry| match entry.change {
                    Change::Fact(atom) => Some((planning.own_output(atom)?, planning.direct(atom, &entry))),
                    Change::Denial(..) | Change::Appearance(_) => None,
                });
                let before = plans.recursive.len();
                plans.recursive.extend(recursive);
                plans.is_linear &= plans.recursive.len() <= before + 1;
            }
            plans
        })
    }

    #[inline]
    pub fn change(
        &self,
        library: &Library<H>,
        agent_type: AgentTypeId,
        stratum: &Stratum,
    ) -> &ChangePlans<H> {
        self.change.get_or_init(|| {
            let checks = stratum.outputs.iter().map(|_| Vec::new()).collect();
            let mut plans = ChangePlans { direct: Vec::new(), indirect: Vec::new(), checks };
            Planning::each(library, agent_type, stratum)
                .for_each(|planning| planning.add_changes(&mut plans));
            plans
        })
    }
}

/// What the compiler needs to know of the rule that it is in.
pub(crate) struct RuleContext<'a> {
    stratum: &'a Stratum,
    alarms: Vec<(&'a Literal, &'a Alarm)>,
    /// That of the literal being compiled.
    pub alarm: Option<&'a Alarm>,
}

impl<'a, H: Host> Compiler<'a, H> {
    pub(super) fn enter_literal(&mut self, literal: &Literal) -> Option<&'a Alarm> {
        let rule = self.rule.as_mut()?;
        let own =
            rule.alarms.iter().find(|(other, _)| std::ptr::eq(*other, literal)).map(|(_, alarm)| *alarm);
        let outer = rule.alarm;
        rule.alarm = own.or(outer);
        outer
    }

    pub(super) fn leave_literal(&mut self, outer: Option<&'a Alarm>) {
        self.rule.iter_mut().for_each(|rule| rule.alarm = outer);
    }

    /// The slot whose changes reach a rule through this atom. The stratum's own tables have none.
    pub(super) fn channel_of(&self, atom: &Atom) -> Option<Slot> {
        let stratum = self.rule.as_ref()?.stratum;
        if atom.source == Source::World && self.mode.agent_type != WORLD {
            return self.theory.world_channels.get(&self.library.theory(WORLD).slot_of(atom)).copied();
        }
        Some(self.theory.slot_of(atom)).filter(|&slot| stratum.output_at(slot).is_none())
    }
}

#[derive(Clone, Copy)]
enum Ending<'v> {
    Derive,
    Stop,
    Project(&'v [LocalId]),
}

/// Plans one clause.
struct Planning<'a, H> {
    library: &'a Library<H>,
    agent_type: AgentTypeId,
    stratum: &'a Stratum,
    index: usize,
    clause: &'a Clause,
}

impl<'a, H: Host> Planning<'a, H> {
    fn each(
        library: &'a Library<H>,
        agent_type: AgentTypeId,
        stratum: &'a Stratum,
    ) -> impl Iterator<Item = Self> {
        stratum.clauses().iter().enumerate().map(move |(index, clause)| Planning {
            library,
            agent_type,
            stratum,
            index,
            clause,
        })
    }

    fn entries(&self) -> Vec<Entry<'a>> {
        entries(self.library.program(), &self.clause.rule.body.literals, &self.clause.variables())
    }

    fn output(&self) -> usize {
        let slot = self.library.theory(self.agent_type).places[self.clause.rule.predicate].derived;
        self.stratum.output_at(slot).expect("a clause derives an output of its stratum")
    }

    fn own_output(&self, atom: &Atom) -> Option<usize> {
        let is_own = atom.source == Source::Own || self.agent_type == WORLD;
        self.stratum.output_at(self.library.theory(self.agent_type).slot_of(atom)).filter(|_| is_own)
    }

    fn alarms(&self) -> impl Iterator<Item = &'a Alarm> {
        self.stratum.alarms.iter().filter(|alarm| alarm.clause == self.index)
    }

    fn add_changes(&self, plans: &mut ChangePlans<H>) {
        let stored = self
            .library
            .theory(self.agent_type)
            .stored(self.clause.rule.predicate)
            .filter(|_| self.clause.is_copy);
        plans.checks[self.output()].push((self.whole_from(&self.clause.head, Ending::Stop), stored));
        for mut entry in self.entries() {
            let slot = match entry.change {
                Change::Fact(atom) | Change::Denial(atom, _) => self.compiler().channel_of(atom),
                Change::Appearance(_) => Some(self.library.theory(self.agent_type).sightings),
            };
            match (slot, entry.change, &entry.affects) {
                (Some(slot), Change::Fact(atom), None) => {
                    plans.direct.push(Direct { slot, denies: false, plan: self.direct(atom, &entry) });
                }
                (Some(slot), Change::Denial(atom, denial), None) => {
                    // Where stamps are followed, a fact that is only renewed both goes and comes.
                    let theory = self.library.theory(self.agent_type);
                    if theory.tables[slot].identity > theory.places[atom.predicate].width() {
                        entry.literals.insert(0, denial);
                    }
                    plans.direct.push(Direct { slot, denies: true, plan: self.direct(atom, &entry) });
                }
                (Some(slot), _, Some(affects)) => plans.indirect.push(self.indirect(slot, &entry, affects)),
                _ => {}
            }
        }
        for Alarm { slot, variables, .. } in self.alarms() {
            let compiler = self.compiler();
            let slots = compiler.slots_of(variables);
            let unpack = Unpack::new([None].into_iter().chain(slots.iter().map(|&slot| Some((slot, false)))));
            let affected = self.plan(compiler, unpack, Vec::new(), Vec::new(), Ending::Project(variables));
            let retry = self.whole_from(variables, Ending::Derive);
            plans.indirect.push(Indirect { slot: *slot, affected, width: slots.len(), joins: false, retry });
        }
    }

    fn direct(&self, atom: &Atom, entry: &Entry<'a>) -> Plan<H> {
        let (compiler, mut unbound) = (self.compiler(), entry.variables.clone());
        let unpack = Unpack::new(compiler.layout(atom, &unbound));
        unbound.retain(|&local| !atom.locals().any(|bound| bound == local));
        self.plan(compiler, unpack, entry.literals.clone(), unbound, Ending::Derive)
    }

    fn indirect(&self, slot: Slot, entry: &Entry<'a>, affects: &[LocalId]) -> Indirect<H> {
        let (mut compiler, mut unbound) = (self.compiler(), entry.variables.clone());
        compiler.rule.iter_mut().for_each(|rule| rule.alarms.clear());
        let (unpack, bound): (_, Vec<LocalId>) = match entry.change {
            Change::Fact(atom) | Change::Denial(atom, _) => {
                (Unpack::new(compiler.layout(atom, &unbound)), atom.locals().collect())
            }
            Change::Appearance(agent) => (
                Unpack::new(agent.map(|agent| Some((compiler.slots[agent], false)))),
                agent.into_iter().collect(),
            ),
        };
        unbound.retain(|local| !bound.contains(local));
        let (joins, width) =
            (affects.iter().any(|local| unbound.contains(local)), compiler.slots_of(affects).len());
        let literals = if joins { entry.literals.clone() } else { Vec::new() };
        let affected = self.plan(compiler, unpack, literals, unbound, Ending::Project(affects));
        Indirect { slot, affected, width, joins, retry: self.whole_from(affects, Ending::Derive) }
    }

    /// The whole body, from a row of the values of `given`.
    fn whole_from(&self, given: &[LocalId], ending: Ending<'_>) -> Plan<H> {
        let (compiler, mut unbound) = (self.compiler(), self.clause.variables());
        let unpack = Unpack::new(compiler.slots_of(given).into_iter().map(|slot| Some((slot, false))));
        unbound.retain(|local| !given.contains(local));
        self.plan(compiler, unpack, self.clause.rule.body.literals.iter().collect(), unbound, ending)
    }

    fn compiler(&self) -> Compiler<'a, H> {
        let mut compiler =
            Compiler::new(self.library, Mode::own(self.agent_type), &self.clause.rule.locals, &[]);
        let literals = clock_literals(&self.clause.rule.body.literals);
        let alarms = self.alarms().map(|alarm| (literals[alarm.literal], alarm)).collect();
        compiler.rule = Some(RuleContext { stratum: self.stratum, alarms, alarm: None });
        compiler.joining = true;
        compiler
    }

    fn plan(
        &self,
        mut compiler: Compiler<'a, H>,
        unpack: Unpack,
        mut literals: Vec<&'a Literal>,
        unbound: Vec<LocalId>,
        ending: Ending<'_>,
    ) -> Plan<H> {
        let (program, span) = (compiler.program, self.clause.rule.span);
        let derive = |output, locals: &[LocalId]| {
            let slots = compiler.slots_of(locals);
            Sink::Custom(Box::new(move |_| deriving(output, slots, span)))
        };
        let sink = match ending {
            Ending::Derive => derive(self.output(), &self.clause.head),
            Ending::Project(locals) => derive(0, locals),
            Ending::Stop => Sink::First,
        };
        let join = if self.clause.boxed_members.is_empty() {
            compiler.chain(Planner::new(program, literals, unbound), &[], sink)
        } else {
            // Such a clause is only ever run whole. Its scope comes first, and names the instance.
            let scope = literals.remove(0);
            let mut rest = Planner::new(program, literals, unbound.clone());
            rest.bind(scope);
            let after_scope = Sink::Custom(Box::new(|compiler| {
                let next = compiler.chain(rest, &[], sink);
                self.loading_members(compiler, next)
            }));
            compiler.chain(Planner::new(program, [scope], unbound), &[], after_scope)
        };
        Plan { unpack, compiled: compiler.finish(join) }
    }

    fn loading_members(&self, compiler: &mut Compiler<'a, H>, next: Code<H>) -> Code<H> {
        let instance = compiler.slots[self.clause.head[0]];
        let members = self.clause.boxed_members.iter().map(|&(local, place)| {
            (compiler.slots[local], place..place + compiler.shape_of_locals(&[local]).width)
        });
        let members: Vec<_> = members.collect();
        code::<H>(move |m, env| {
            for (slot, places) in &members {
                let Some(all) = m.host.members(m.get(instance)) else { return Ok(GO_ON) };
                let mut values = all.slice(places.clone());
                // Writing it brings the lane of sequences into being, so that empty ones are copied too.
                values.seq_mut(0);
                m.put_values(*slot, &values);
            }
            next(m, env)
        })
    }
}

fn deriving<H: Host>(output: usize, slots: Vec<usize>, span: Span) -> Code<H> {
    if slots.is_empty() {
        // One solution says all there is to say.
        return code(move |m, _| {
            m.derive(output, &[]);
            Ok(STOP)
        });
    }
    code(
        move |m, _| {
            if m.derive(output, &slots) < m.crowd.max(CROWD) { Ok(GO_ON) } else { m.thin_out(output, span) }
        },
    )
}

impl<H: Host> Machine<H> {
    #[cold]
    fn thin_out(&mut self, output: usize, span: Span) -> Outcome {
        self.derived[output].make_set();
        self.crowd = 2 * self.derived[output].len();
        self.check_size(self.derived[output].len(), span).map(|()| GO_ON)
    }

    #[inline]
    pub(crate) fn check_size(&self, facts: usize, span: Span) -> Outcome<()> {
        let limit = self.limits.facts;
        if facts > limit { Err(too_many(limit, span)) } else { Ok(()) }
    }
}

#[cold]
fn too_many(limit: usize, span: Span) -> Fault {
    Fault::new(format!("this gives a predicate over {limit} facts, which is the limit"), span)
}
