//! Where a stored fact came from.

use rustc_hash::FxHashMap;
use tenet_kb::{FOREVER, Row, Stamp, Word};
use tenet_lang::Span;
use tenet_lang::ir::{Node, PredicateId, RoutineId, Stmt, StmtKind};

use super::frame::{Frame, Layout};
use super::tree::Basis;
use super::{Fact, Prover};
use crate::host::Host;
use crate::roster::NONE;
use crate::value::Time;

impl<H: Host> Prover<'_, H> {
    pub(super) fn origin(&mut self, fact: &Fact, stamp: Stamp) -> Basis {
        if stamp != Stamp::GIVEN {
            let from = (stamp.from != NONE).then(|| self.library.names.roster().name(stamp.from));
            let until = (stamp.until != FOREVER).then_some(Time(stamp.until));
            return Basis::Stored { at: Time(stamp.at), from, until };
        }
        let (program, agent_type) = (self.library.program(), self.type_of(fact.holder));
        let declared = &program.agent_types[agent_type];
        let routines =
            [(declared.own_facts, fact.holder), (declared.shared_facts, NONE), (program.common_facts, NONE)];
        let place = routines.into_iter().find_map(|(routine, owner)| self.place_in(routine?, owner, fact));
        let loads = program.loads.iter().filter(|load| {
            load.predicate == fact.predicate
                && load.holders.as_ref().is_none_or(|all| all.contains(&agent_type))
        });
        let files: Vec<&str> = loads.map(|load| load.file.path.as_str()).collect();
        if place.is_some() || files.is_empty() {
            Basis::Given(place)
        } else {
            Basis::Loaded(files.join(" or "))
        }
    }

    /// Where a routine of facts writes one. `owner` is `none` if it writes the same for every holder.
    fn place_in(&mut self, routine: RoutineId, owner: Word, fact: &Fact) -> Option<Span> {
        let key = (routine, owner, fact.predicate);
        if !self.places.contains_key(&key) {
            let places = self.written_facts(routine, fact.holder, fact.predicate);
            self.places.insert(key, places);
        }
        self.places[&key].get(&fact.row).copied()
    }

    fn written_facts(
        &mut self,
        routine: RoutineId,
        holder: Word,
        wanted: PredicateId,
    ) -> FxHashMap<Row, Span> {
        let (program, mut places) = (self.library.program(), FxHashMap::default());
        let routine = &program.routines[routine];
        let frame = Frame::new(holder, &Layout::new(program, routine.locals.clone()));
        Node::Routine(routine).walk(&mut |node| {
            let Node::Stmt(Stmt { span, kind: StmtKind::Believe { predicate, row, .. } }) = node else {
                return;
            };
            let cells =
                (*predicate == wanted).then(|| row.iter().map(|cell| self.evaluate(&frame, cell)).collect());
            if let Some::<Vec<_>>(cells) = cells.flatten() {
                places.insert(cells.iter().flat_map(|cell| cell.words()).copied().collect(), *span);
            }
        });
        places
    }
}
