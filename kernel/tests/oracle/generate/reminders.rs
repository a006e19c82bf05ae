//! A rule with so many alarms or watches that the needless ones get cleared out.

use super::Builder;
use crate::model::*;

const SPAN: i64 = 300;

impl Builder<'_> {
    /// Each value of an attribute brings other numbers to try, against the clock or the world.
    pub fn add_reminders(&mut self) {
        let start = Expr::Attribute(0).with(Operator::Multiply, Expr::Int(-SPAN));
        let end = Expr::Int(self.plan.domain);
        let numbers = Literal::Range(0, start.with(Operator::Subtract, Expr::Int(SPAN)), end, false);
        let predicates = &self.case.predicates;
        let can_watch = |&id: &usize| {
            predicates[id].home == Home::World && predicates[id].columns.first() == Some(&Type::Int)
        };
        let watched = self.dice.pick_any(&(0..predicates.len()).filter(can_watch).collect::<Vec<_>>());
        let test = match watched {
            Some(id) => {
                let rest = (1..predicates[id].columns.len()).map(Expr::Any);
                let atom = Literal::atom(id, variables([0]).into_iter().chain(rest).collect());
                Literal::Not(vec![Literal::Sight(vec![atom])])
            }
            None => {
                let seconds = Expr::Variable(0).with(Operator::Remainder, Expr::Int(7));
                Literal::Clock(Comparison::Less, None, seconds.with(Operator::Add, Expr::Int(8)))
            }
        };
        self.layer += 1;
        let id = self.declare(Home::Mote, vec![Type::Int]);
        self.add_rule(id, variables([0]), vec![numbers, test]);
        self.add_readers_of(id);
    }
}
