//! Lays out the theory of each agent type.

use tenet_kb::{Order, Pattern, Rows, STAMP_WIDTH, Slot, StoredShape, Table};
use tenet_lang::ir::{
    self, AgentType, Home, Node, OWN_LIST, PredicateId, PredicateKind, Program, Rule, Source,
};
use tenet_lang::ir::{Standing, Type};

use super::reading::{Reading, atoms, clock_literals, inputs_of};
use super::standing::{When, everyone};
use super::{Alarm, Clause, Method, Output, Place, Purpose, Ranking, Scope, Stratum, Switch, TableInfo};
use super::{Theory, Trigger};
use crate::bits::Bits;
use crate::names::roots;
use crate::shape::{offsets, places_where};

pub(crate) fn theories(program: &Program) -> Vec<Theory> {
    let (mut stamped, mut published) = (Bits::default(), Bits::default());
    for atom in roots(program).flat_map(atoms) {
        stamped.set(atom.predicate, stamped.contains(atom.predicate) || atom.stamp.is_some());
        published.set(atom.predicate, published.contains(atom.predicate) || atom.source == Source::World);
    }
    for relation in
        (0..program.predicates.len()).filter(|&id| program.predicates[id].kind == PredicateKind::Relation)
    {
        stamped.insert(relation);
        if program.agent_types[1..].iter().any(|ty| ty.usage.reads.contains(&relation)) {
            published.insert(relation);
        }
    }
    let called = types_called_on(program);
    let mut theories: Vec<Theory> = Vec::new();
    for ty in &program.agent_types {
        let world = theories.first();
        let builder =
            Builder { program, ty, world, stamped: &stamped, theory: Theory::default(), carrying: true };
        let seen = !ty.usage.seen.is_empty() || called.contains(theories.len());
        theories.push(Theory { seen, ..builder.build(&published) });
    }
    theories
}

/// The types whose functions the running model calls from outside.
fn types_called_on(program: &Program) -> Bits {
    let mut called = Bits::default();
    for root in roots(program)
        .filter(|root| !matches!(root, Node::Routine(routine) if routine.runner == ir::Runner::Observer))
    {
        root.walk(&mut |node| {
            if let Node::Expr(ir::Expr { kind: ir::ExprKind::CallOn { by_type, .. }, .. }) = node {
                by_type.iter().for_each(|(agent_type, _)| called.insert(*agent_type));
            }
        });
    }
    called
}

struct Builder<'a> {
    program: &'a Program,
    ty: &'a AgentType,
    /// `None` while the world's own theory is built.
    world: Option<&'a Theory>,
    stamped: &'a Bits,
    theory: Theory,
    /// Whether what is being laid out now is carried.
    carrying: bool,
}

impl Builder<'_> {
    fn build(mut self, published: &Bits) -> Theory {
        let (program, ty) = (self.program, self.ty);
        self.theory.places.resize(program.predicates.len(), Place::default());
        self.theory.attribute_offsets = offsets(program, ty.attributes.iter().map(|attribute| &attribute.ty));
        let (used, written) = (self.used_predicates(), self.written_predicates());
        let is_kept = |predicate| used.contains(predicate) || written.contains(predicate);
        self.lay_out(is_kept, |predicate| used.contains(predicate));
        self.add_switches();
        self.add_triggers();
        if self.world.is_some() && self.theory.strata.iter().any(Stratum::looks_at_world) {
            self.theory.watches = Some(self.plain_table(usize::MAX, 3));
        }
        self.theory.carried = self.theory.tables.len();
        self.carrying = false;
        self.lay_out(|predicate| !is_kept(predicate), |predicate| !used.contains(predicate));
        if self.world.is_none() {
            self.publish(published);
        }
        self.connect();
        self.theory
    }

    /// Their stored facts are carried. Their rules need not be, and the world does not report what those read.
    fn written_predicates(&self) -> Bits {
        let mut written: Bits = self.ty.usage.writes.iter().copied().collect();
        if let Some(routine) = self.ty.own_facts {
            Node::Routine(&self.program.routines[routine]).walk(&mut |node| {
                if let Node::Stmt(ir::Stmt { kind: ir::StmtKind::Believe { predicate, .. }, .. }) = node {
                    written.insert(*predicate);
                }
            });
        }
        written
    }

    fn used_predicates(&self) -> Bits {
        let (program, usage) = (self.program, &self.ty.usage);
        let mut used: Bits = usage.reads.iter().copied().collect();
        let is_relation =
            |predicate: PredicateId| program.predicates[predicate].kind == PredicateKind::Relation;
        if self.world.is_none() {
            // Deaths change relations, and end those that are derived.
            (0..program.predicates.len()).filter(|&id| is_relation(id)).for_each(|id| used.insert(id));
            if self.ty.rules.iter().any(|&rule| is_relation(program.rules[rule].predicate)) {
                everyone(program).into_iter().for_each(|id| used.insert(id));
            }
        }
        for stratum in self.ty.strata.iter().rev() {
            if stratum.predicates.iter().any(|&predicate| used.contains(predicate)) {
                let rules = stratum.rules.iter().map(|&rule| &program.rules[rule]);
                let nodes = rules
                    .flat_map(|rule| rule.head.iter().map(Node::Expr).chain([Node::Condition(&rule.body)]));
                let read =
                    nodes.flat_map(atoms).filter(|atom| atom.source == Source::Own || self.world.is_none());
                read.map(|atom| atom.predicate)
                    .chain(stratum.predicates.iter().copied())
                    .for_each(|id| used.insert(id));
            }
        }
        used
    }

    fn lay_out(
        &mut self,
        wants_facts: impl Fn(PredicateId) -> bool,
        wants_rules: impl Fn(PredicateId) -> bool,
    ) {
        let derived: Bits = self.ty.strata.iter().flat_map(|stratum| &stratum.predicates).copied().collect();
        for predicate in (0..self.program.predicates.len()).filter(|&predicate| wants_facts(predicate)) {
            self.add_base(predicate);
            if !derived.contains(predicate) {
                self.add_selection(predicate);
            }
        }
        for stratum in self.ty.strata.iter().filter(|stratum| wants_rules(stratum.predicates[0])) {
            self.add_rules(stratum);
        }
    }

    /// The table of a predicate's stored facts, or of those that the kernel keeps.
    fn add_base(&mut self, id: PredicateId) {
        let (program, predicate) = (self.program, &self.program.predicates[id]);
        let types = || predicate.columns.iter().map(|column| &column.ty);
        let mut place = Place { offsets: offsets(program, types()), ..Place::default() };
        let is_copy = predicate.kind == PredicateKind::Relation && self.world.is_some();
        let slot = if matches!(predicate.kind, PredicateKind::Fact | PredicateKind::Relation) {
            let is_keyed = !predicate.key.is_empty() && predicate.best.is_none() && !is_copy;
            let key = is_keyed.then(|| place.words_of(predicate.key.iter().copied()));
            let shape = StoredShape::new(place.width(), key.as_deref());
            let identity = place.width() + if self.stamped.contains(id) { STAMP_WIDTH } else { 0 };
            let slot = self.table(id, shape.empty_table(), identity);
            place.stored = Some((slot, shape));
            slot
        } else {
            self.plain_table(id, place.width())
        };
        if self.carrying && matches!(predicate.kind, PredicateKind::Living(_)) {
            self.theory.censuses.push(id);
        }
        if predicate.kind == PredicateKind::Relation {
            place.parties = places_where(program, types(), |ty| matches!(ty, Type::Agent(_))).1;
        }
        if !self.carrying && (is_copy || place.stored.is_none()) {
            let outputs = vec![Output { slot, ranking: None }];
            let (method, world_predicates) =
                if is_copy { (Method::Known(id), vec![id]) } else { (Method::Supplied(id), Vec::new()) };
            self.add_stratum(Stratum {
                method,
                world_predicates,
                outputs,
                personal: true,
                ..Stratum::default()
            });
        }
        self.theory.places[id] = Place { derived: slot, visible: slot, ..place };
    }

    /// If the predicate has a best-value column, shows only the best of what it has so far.
    fn add_selection(&mut self, id: PredicateId) {
        let is_copy = self.program.predicates[id].kind == PredicateKind::Relation && self.world.is_some();
        let Some(ranking) = self.ranking(id).filter(|_| !is_copy) else { return };
        let slot = self.plain_table(id, self.theory.places[id].width());
        let all = std::mem::replace(&mut self.theory.places[id].visible, slot);
        self.add_stratum(Stratum {
            span: self.program.predicates[id].span,
            method: Method::Select,
            outputs: vec![Output { slot, ranking: Some(ranking) }],
            inputs: vec![all],
            signature: (vec![id], Vec::new(), true),
            ..Stratum::default()
        });
    }

    fn ranking(&self, id: PredicateId) -> Option<Ranking> {
        let (predicate, place) = (&self.program.predicates[id], &self.theory.places[id]);
        let (column, best) = predicate.best?;
        let rivals_agree =
            |other: &usize| *other != column && (predicate.key.is_empty() || predicate.key.contains(other));
        let group = place.words_of((0..predicate.columns.len()).filter(rivals_agree));
        let value = place.offsets[column]..place.offsets[column + 1];
        let order = Order::leading(group.iter().copied().chain(value.clone()), place.width());
        Some(Ranking {
            best,
            group: Pattern::new(&group, place.width()),
            group_width: group.len(),
            value,
            order,
        })
    }

    fn add_rules(&mut self, rules: &ir::Stratum) {
        let program = self.program;
        let mut clauses: Vec<_> =
            rules.rules.iter().map(|&rule| Clause::of_rule(program, &program.rules[rule])).collect();
        let mut outputs = Vec::new();
        for &id in &rules.predicates {
            self.theory.places.push(self.theory.places[id].clone());
            clauses.push(Clause::copying(program, id, self.theory.places.len() - 1));
            let slot = self.plain_table(id, self.theory.places[id].width());
            (self.theory.places[id].derived, self.theory.places[id].visible) = (slot, slot);
            outputs.push(Output { slot, ranking: self.ranking(id).filter(|_| rules.recursive) });
        }
        let signature = (rules.predicates.clone(), rules.rules.clone(), false);
        self.add_clauses(
            clauses,
            Stratum { outputs, signature, recursive: rules.recursive, ..Stratum::default() },
        );
        if !rules.recursive {
            rules.predicates.iter().for_each(|&id| self.add_selection(id));
        }
    }

    fn add_switches(&mut self) {
        for (id, list) in self.ty.lists.iter().enumerate() {
            let on = self.add_switch(list.follows.iter().chain(&list.activate_when).collect());
            let off = self.add_switch(list.deactivate_when.iter().collect());
            if on.is_some() || off.is_some() {
                self.theory.switches.push(Switch { list: id, on, off, follows: list.follows.is_some() });
            }
        }
    }

    fn add_switch(&mut self, conditions: Vec<&Standing>) -> Option<Slot> {
        conditions.first()?;
        let predicate = self.theory.places.len();
        let slot = self.made_up_predicate(vec![0]);
        let clauses = conditions.into_iter().map(|Standing { locals, condition }| {
            let (span, locals, body) = (condition.span, locals.clone(), condition.clone());
            Clause::new(Rule { span, locals, predicate, head: Vec::new(), body })
        });
        self.theory.switch_strata.insert(self.theory.strata.len());
        self.add_standing(clauses.collect(), slot, Purpose::Switch);
        Some(slot)
    }

    fn add_triggers(&mut self) {
        let program = self.program;
        for (id, handler) in self.ty.handlers.iter().enumerate() {
            let ir::Trigger::When { no_longer, search } = &handler.trigger else {
                self.theory.trigger_of.push(None);
                continue;
            };
            let always_live = matches!(&handler.home, Home::Lists(lists) if lists.contains(&OWN_LIST));
            let head = self.theory.places.len();
            let routine = &program.routines[handler.routine];
            let When { clause, scope, member_places, orders_late } =
                When::new(program, routine, search, head, (!always_live).then_some(head + 1));
            let columns = offsets(program, clause.types_of(&clause.head));
            let solution = columns[clause.head.len() - search.condition.named.len()];
            let slot = self.made_up_predicate(columns);
            let scope = (!always_live).then(|| Scope {
                slot: self.made_up_predicate(offsets(program, clause.types_of(&scope))),
                member_places,
                has_boxed_members: !clause.boxed_members.is_empty(),
            });
            let (trigger, stratum) = (self.theory.triggers.len(), self.theory.strata.len());
            self.theory.trigger_of.push(Some(trigger));
            self.theory.trigger_strata.insert(stratum);
            self.theory.triggers.push(Trigger {
                handler: id,
                no_longer: *no_longer,
                stratum,
                scope,
                solution,
                orders_late,
            });
            self.add_standing(vec![clause], slot, Purpose::Trigger(trigger));
        }
    }

    fn add_standing(&mut self, clauses: Vec<Clause>, slot: Slot, purpose: Purpose) {
        let outputs = vec![Output { slot, ranking: None }];
        self.add_clauses(
            clauses,
            Stratum { purpose, outputs, eager: true, personal: true, ..Stratum::default() },
        );
    }

    fn add_clauses(&mut self, clauses: Vec<Clause>, mut stratum: Stratum) {
        let mut reading = Reading::default();
        for (index, clause) in clauses.iter().enumerate() {
            reading.add(self.program, Node::Condition(&clause.rule.body));
            for (number, literal) in clock_literals(&clause.rule.body.literals).into_iter().enumerate() {
                let mut variables = inputs_of(literal);
                variables.retain(|&local| !self.program.holds_sequence(&clause.rule.locals[local].ty));
                let width = 1 + places_where(self.program, clause.types_of(&variables), |_| false).0;
                let slot = self.plain_table(usize::MAX, width);
                self.theory.alarms.extend(self.carrying.then_some(slot));
                stratum.inputs.push(slot);
                stratum.alarms.push(Alarm { slot, clause: index, literal: number, variables });
            }
        }
        // A best value that is all of its row can only improve, which the rest of a row need not.
        let is_value_alone = |output: &Output| {
            let width = self.theory.tables[output.slot].width;
            output.ranking.as_ref().is_some_and(|ranking| ranking.group_width + ranking.value.len() == width)
        };
        let only_whole = clauses.iter().any(|clause| !clause.boxed_members.is_empty())
            || (stratum.has_rankings() && !stratum.outputs.iter().all(is_value_alone));
        self.add_stratum(Stratum {
            only_whole,
            span: clauses[0].rule.span,
            method: Method::Rules(clauses),
            personal: stratum.personal || reading != Reading::default(),
            reads_lists: reading.lists,
            reads_others: reading.others,
            attributes: reading.attributes,
            ..stratum
        });
    }

    fn add_stratum(&mut self, stratum: Stratum) {
        for output in &stratum.outputs {
            self.theory.tables[output.slot].producer = Some(self.theory.strata.len());
        }
        self.theory.strata.push(Stratum { carried: self.carrying, ..stratum });
    }

    fn publish(&mut self, published: &Bits) {
        let theory = &mut self.theory;
        for predicate in published.iter().filter(|predicate| self.ty.usage.reads.contains(predicate)) {
            let stamps = theory.stored(predicate).filter(|_| self.stamped.contains(predicate));
            for slot in stamps.into_iter().chain([theory.visible(predicate)]) {
                theory.tables[slot].published = true;
                if let Some(producer) = theory.tables[slot].producer {
                    theory.strata[producer].eager = true;
                    theory.published_strata.insert(producer);
                }
            }
        }
    }

    /// Finds what each stratum reads, and tells those tables and attributes of their readers.
    fn connect(&mut self) {
        self.theory.sightings = self.channel(TableInfo { width: 1, identity: 1, ..TableInfo::default() });
        self.theory.attribute_readers.resize(self.ty.attributes.len(), Vec::new());
        let mut strata = std::mem::take(&mut self.theory.strata);
        for (id, stratum) in strata.iter_mut().enumerate() {
            self.find_inputs(stratum);
            let theory = &mut self.theory;
            stratum.feeders =
                stratum.inputs.iter().filter_map(|&slot| theory.tables[slot].producer).collect();
            if stratum.carried {
                stratum.inputs.iter().for_each(|&slot| theory.tables[slot].readers.push(id));
                stratum.attributes.iter().for_each(|&attribute| theory.attribute_readers[attribute].push(id));
                theory.list_readers.extend(stratum.reads_lists.then_some(id));
            }
        }
        for id in (0..strata.len()).rev() {
            for feeder in strata[id].feeders.clone() {
                strata[feeder].eager |= strata[id].eager;
            }
        }
        for (slot, table) in self.theory.tables.iter_mut().enumerate() {
            let readers = table.readers.iter().map(|&reader| &strata[reader]);
            let near = readers
                .flat_map(|reader| reader.outputs.iter().map(|output| &output.slot).chain(&reader.inputs));
            table.companions =
                near.copied().filter(|&other| other != slot && other < self.theory.carried).take(4).collect();
        }
        self.theory.strata = strata;
    }

    fn find_inputs(&mut self, stratum: &mut Stratum) {
        let Method::Rules(clauses) = &stratum.method else { return };
        for atom in clauses.iter().flat_map(|clause| atoms(Node::Condition(&clause.rule.body))) {
            let slot = match self.world.filter(|_| atom.source == Source::World) {
                Some(world) => {
                    stratum.world_predicates.push(atom.predicate);
                    stratum.personal = true;
                    self.world_channel(world, world.slot_of(atom))
                }
                None => self.theory.slot_of(atom),
            };
            if stratum.output_at(slot).is_none() && !stratum.inputs.contains(&slot) {
                stratum.inputs.push(slot);
            }
        }
        stratum.inputs.extend(stratum.reads_others.then_some(self.theory.sightings));
    }

    fn world_channel(&mut self, world: &Theory, slot: Slot) -> Slot {
        if !self.theory.world_channels.contains_key(&slot) {
            let TableInfo { predicate, width, identity, .. } = world.tables[slot];
            let channel = self.channel(TableInfo { predicate, width, identity, ..TableInfo::default() });
            self.theory.world_channels.insert(slot, channel);
        }
        self.theory.world_channels[&slot]
    }

    fn made_up_predicate(&mut self, offsets: Vec<usize>) -> Slot {
        let slot = self.plain_table(self.theory.places.len(), offsets[offsets.len() - 1]);
        self.theory.places.push(Place { offsets, derived: slot, visible: slot, ..Place::default() });
        slot
    }

    fn plain_table(&mut self, predicate: PredicateId, width: usize) -> Slot {
        self.table(predicate, Table::new(Rows::new(width)), width)
    }

    fn table(&mut self, predicate: PredicateId, empty: Table, identity: usize) -> Slot {
        let width = empty.rows().width();
        self.theory.blank.push(empty);
        self.channel(TableInfo { predicate, width, identity, ..TableInfo::default() })
    }

    fn channel(&mut self, info: TableInfo) -> Slot {
        self.theory.tables.push(info);
        self.theory.tables.len() - 1
    }
}

impl Theory {
    /// The table that an atom reads.
    pub(crate) fn slot_of(&self, atom: &ir::Atom) -> Slot {
        self.stored(atom.predicate).filter(|_| atom.stamp.is_some()).unwrap_or(self.visible(atom.predicate))
    }
}
