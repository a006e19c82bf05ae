//! Chooses for a derived fact a rule's instance that does not lean on the fact itself.
//!
//! The search goes backwards from the fact, breadth first, over instances whose premises are all true. A fact is
//! **supported** once some instance's premises within its stratum are, so support is well-founded, and the first
//! that is found is a shallow one. Only what the fact could rest on is ever read.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::clause::Body;
use super::frame::Frame;
use super::{Fact, Prover};
use crate::fault::Outcome;
use crate::host::Host;

#[derive(Clone)]
pub(super) enum Support {
    Stored,
    Instance {
        clause: usize,
        body: usize,
        frame: Frame,
    },
    /// Only a beaten value led to it.
    Outlived,
}

#[derive(Default)]
struct Search {
    goals: Vec<Goal>,
    numbers: FxHashMap<Fact, usize>,
    ways: Vec<Way>,
    /// Goals that would complete a way. Preferring them makes `p :- p, p` as cheap as a linear rule.
    promising: VecDeque<usize>,
    /// Every goal before this one has been expanded.
    next: usize,
}

struct Goal {
    fact: Fact,
    is_supported: bool,
    is_expanded: bool,
    has_ways: bool,
    /// The ways that wait for it.
    users: Vec<usize>,
}

struct Way {
    goal: usize,
    support: Support,
    waiting: usize,
}

impl Search {
    fn next_goal(&mut self) -> Option<usize> {
        loop {
            let goal = self.promising.pop_front().unwrap_or_else(|| {
                self.next += 1;
                self.next - 1
            });
            let Some(found) = self.goals.get_mut(goal) else {
                self.next = self.goals.len();
                return None;
            };
            if !std::mem::replace(&mut found.is_expanded, true) && !found.is_supported {
                return Some(goal);
            }
        }
    }
}

impl<H: Host> Prover<'_, H> {
    /// The support of a fact that holds.
    pub(super) fn support(&mut self, fact: &Fact) -> Outcome<Support> {
        let mut search = Search::default();
        let root = self.discover(&mut search, fact.clone())?;
        while !search.goals[root].is_supported {
            match search.next_goal() {
                Some(goal) => self.expand(&mut search, goal)?,
                None => {
                    let survivor = self.survivor(&search);
                    self.settle(&mut search, survivor, Support::Outlived);
                }
            }
        }
        Ok(self.supports[fact].clone())
    }

    fn discover(&mut self, search: &mut Search, fact: Fact) -> Outcome<usize> {
        if let Some(&goal) = search.numbers.get(&fact) {
            return Ok(goal);
        }
        let is_supported = self.supports.contains_key(&fact) || self.support_outright(&fact)?;
        search.numbers.insert(fact.clone(), search.goals.len());
        search.goals.push(Goal {
            fact,
            is_supported,
            is_expanded: false,
            has_ways: false,
            users: Vec::new(),
        });
        Ok(search.goals.len() - 1)
    }

    /// Supports a fact that is stored, or that follows without recursion, and says whether it is such.
    fn support_outright(&mut self, fact: &Fact) -> Outcome<bool> {
        let mut support =
            self.living_holdings(fact.holder, fact.predicate)?.stamp(&fact.row).map(|_| Support::Stored);
        for (number, clause) in self.clauses(fact.holder, fact.predicate)?.iter().enumerate() {
            for (index, body) in
                clause.bodies.iter().enumerate().filter(|(_, body)| body.recursive.is_empty())
            {
                if support.is_none() {
                    let frame = self.instances(fact, clause, body, 1)?.pop();
                    support = frame.map(|frame| Support::Instance { clause: number, body: index, frame });
                }
            }
        }
        Ok(support.map(|support| self.supports.insert(fact.clone(), support)).is_some())
    }

    fn expand(&mut self, search: &mut Search, goal: usize) -> Outcome<()> {
        let fact = search.goals[goal].fact.clone();
        for (number, clause) in self.clauses(fact.holder, fact.predicate)?.iter().enumerate() {
            for (index, body) in
                clause.bodies.iter().enumerate().filter(|(_, body)| !body.recursive.is_empty())
            {
                for frame in self.instances(&fact, clause, body, usize::MAX)? {
                    let premises = self.discover_premises(search, body, &frame)?;
                    self.add_way(
                        search,
                        goal,
                        &premises,
                        Support::Instance { clause: number, body: index, frame },
                    );
                    if search.goals[goal].is_supported {
                        return Ok(());
                    }
                }
            }
        }
        Ok(())
    }

    fn discover_premises(&mut self, search: &mut Search, body: &Body, frame: &Frame) -> Outcome<Vec<usize>> {
        let premises = body.recursive.iter().map(|atom| {
            let row = atom.terms.iter().filter_map(|&term| frame.term(term)).flatten().copied().collect();
            self.discover(search, Fact { holder: frame.holder, predicate: atom.predicate, row })
        });
        premises.collect()
    }

    fn add_way(&mut self, search: &mut Search, goal: usize, premises: &[usize], support: Support) {
        let open: Vec<usize> =
            premises.iter().copied().filter(|&it| !search.goals[it].is_supported).collect();
        if open.is_empty() {
            return self.settle(search, goal, support);
        }
        if open.len() == 1 && open.last() == premises.last() {
            search.promising.push_back(open[0]);
        }
        open.iter().for_each(|&premise| search.goals[premise].users.push(search.ways.len()));
        search.goals[goal].has_ways = true;
        search.ways.push(Way { goal, support, waiting: open.len() });
    }

    /// Supports a goal, and all that waited for nothing else.
    fn settle(&mut self, search: &mut Search, goal: usize, support: Support) {
        let mut settled = VecDeque::from([(goal, support)]);
        while let Some((goal, support)) = settled.pop_front() {
            let goal = &mut search.goals[goal];
            if std::mem::replace(&mut goal.is_supported, true) {
                continue;
            }
            self.supports.insert(goal.fact.clone(), support);
            for &user in &goal.users {
                let way = &mut search.ways[user];
                way.waiting -= 1;
                if way.waiting == 0 {
                    settled.push_back((way.goal, way.support.clone()));
                }
            }
        }
    }

    /// When no instance is left to try, the best value whose own source must have been beaten.
    fn survivor(&self, search: &Search) -> usize {
        let is_best = |goal: &Goal| self.library.program().predicates[goal.fact.predicate].best.is_some();
        let open = search.goals.iter().enumerate().filter(|(_, goal)| !goal.is_supported);
        open.max_by_key(|(_, goal)| (is_best(goal), !goal.has_ways)).map_or(0, |(number, _)| number)
    }
}
