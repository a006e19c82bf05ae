//! Recursion through best values: shortest and widest paths over whatever lies below.

use super::Builder;
use crate::model::*;

#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// `best(To, Value)`.
    Plain,
    /// The same, by way of a predicate that has no best column.
    Relayed,
    /// `best(key To, Value, Via)`, with the place before.
    LastHop,
    /// The same, with a tag that is handed on from the start.
    Tagged,
    /// `best(From, To, Value)`, from two halves.
    Halves,
}

impl Builder<'_> {
    pub fn add_paths(&mut self, home: Home) {
        use Form::*;
        let form = self.dice.pick(&[Plain, Plain, Relayed, LastHop, Tagged, Halves]);
        let (best, has_payload) = (self.dice.pick(&[Best::Min, Best::Max]), matches!(form, LastHop | Tagged));
        let edge = self.add_edges(home);
        self.layer += 1;
        let id = self.declare(home, vec![Type::Int; if has_payload || form == Halves { 3 } else { 2 }]);
        self.case.predicates[id].best = Some((if form == Halves { 2 } else { 1 }, best));
        self.case.predicates[id].key = if has_payload { vec![0] } else { Vec::new() };
        self.add_facts(id, 2);

        let [from, to, value, weight, tag] = [0, 1, 2, 3, 4];
        let operator = if best == Best::Min { Operator::Add } else { Operator::Min };
        let longer = Expr::Variable(value).with(operator, Expr::Variable(weight));
        let hop = Literal::atom(edge, variables([from, to, weight]));
        if form == Halves {
            self.add_rule(id, variables([from, to, weight]), vec![hop]);
            let halves =
                [[from, tag, value], [tag, to, weight]].map(|half| Literal::atom(id, variables(half)));
            return self.add_rule(id, [variables([from, to]), vec![longer]].concat(), halves.into());
        }
        let (mut head, mut before) = (vec![Expr::Variable(to), longer], variables([from, value]));
        if has_payload {
            head.push(Expr::Variable(if form == Tagged { tag } else { from }));
            before.push(Expr::Variable(tag));
        }
        let mut body = vec![Literal::atom(id, before), hop];
        self.restrict(home, best, value, &mut body);
        if form == Relayed {
            let relay = self.declare(home, vec![Type::Int; 2]);
            self.add_rule(id, variables([to, value]), vec![Literal::atom(relay, variables([to, value]))]);
            self.add_rule(relay, head, body);
        } else {
            self.add_rule(id, head, body);
        }
    }

    /// A predicate of two places and a weight that is not negative.
    fn add_edges(&mut self, home: Home) -> usize {
        let edge = self.declare(home, vec![Type::Int; 3]);
        self.add_facts(edge, 2 * self.plan.domain as usize);
        if self.dice.percent(50) {
            let (mut head, body) = self.random_rule(edge, false);
            head[2] = head[2].clone().with(Operator::Max, Expr::Int(0));
            self.add_rule(edge, head, body);
        }
        edge
    }

    /// Perhaps bounds the value, and adds literals about the two places.
    fn restrict(&mut self, home: Home, best: Best, value: Variable, body: &mut Vec<Literal>) {
        if self.dice.percent(25) {
            let (how, limit) =
                if best == Best::Min { (Comparison::Less, 6) } else { (Comparison::Greater, 0) };
            body.push(Literal::Compare(how, Expr::Variable(value), Expr::Int(limit)));
        }
        if self.dice.percent(30) {
            let mut writer = self.writer(home, false);
            (writer.place.bound, writer.next) = (vec![(0, Type::Int), (1, Type::Int)], 5);
            writer.add_literal(body);
        }
    }
}
