//! Random conditions, safe and stratified by construction.

use crate::dice::Dice;
use crate::model::Comparison::*;
use crate::model::*;

/// Writes the conditions of one rule or reader.
pub struct Writer<'a> {
    pub dice: &'a mut Dice,
    pub predicates: &'a [Predicate],
    pub home: Home,
    /// Plain atoms may read this layer if it is recursive. Anything may read lower ones.
    pub layer: usize,
    pub recursive: bool,
    /// Ints are about this large.
    pub domain: i64,
    /// Whether attributes, the clock and other agents may be read.
    pub reads_attributes: bool,
    pub reads_clock: bool,
    pub reads_others: bool,
    pub place: Place,
    pub next: Variable,
}

/// Where in a condition the writer is.
#[derive(Clone, Default)]
pub struct Place {
    pub bound: Vec<(Variable, Type)>,
    /// Inside a mote's `world (…)`.
    pub borrows_sight: bool,
    /// Inside a `not` or an aggregate.
    pub is_nested: bool,
    pub depth: usize,
}

impl Writer<'_> {
    fn has_sight(&self) -> bool {
        self.reads_others && (self.home == Home::World || self.place.borrows_sight)
    }

    pub fn unused(&mut self) -> Variable {
        self.next += 1;
        self.next - 1
    }

    pub fn fresh(&mut self, ty: Type) -> Variable {
        let variable = self.unused();
        self.place.bound.push((variable, ty));
        variable
    }

    pub fn known(&mut self, ty: Type) -> Option<Variable> {
        let all: Vec<_> =
            self.place.bound.iter().filter(|(_, other)| *other == ty).map(|(v, _)| *v).collect();
        self.dice.pick_any(&all)
    }

    /// Variables that `write` binds are local to it.
    fn inside<T>(&mut self, is_nested: bool, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.place.clone();
        (self.place.is_nested, self.place.depth) = (outer.is_nested || is_nested, outer.depth + 1);
        let written = write(self);
        self.place = outer;
        written
    }

    fn bounded(&self, expr: Expr) -> Expr {
        expr.with(Operator::Remainder, Expr::Int(self.domain))
    }

    fn operand(&mut self) -> Expr {
        let (index, in_mote) = (self.dice.below(ATTRIBUTES), self.home == Home::Mote);
        let seen = self.known(Type::Mote).filter(|_| self.has_sight());
        match (self.dice.below(20), seen, self.known(Type::Int)) {
            (0..8, Some(mote), _) => Expr::Seen(mote, index),
            (8..10, Some(mote), _) => {
                let argument = Box::new(self.operand());
                self.bounded(Expr::Score(Some(mote), argument))
            }
            (10..12, ..) if self.reads_attributes => Expr::Attribute(index),
            (12, ..) if self.reads_attributes && in_mote => {
                self.bounded(Expr::Score(None, Box::new(Expr::Int(index as i64))))
            }
            (13..15, ..) if self.reads_others && in_mote => Expr::WorldAttribute(index),
            (0..18, _, Some(variable)) => Expr::Variable(variable),
            _ => Expr::Int(self.dice.int(self.domain)),
        }
    }

    /// It never leaves the range of its operands and the domain, so recursion through it ends.
    pub fn int(&mut self) -> Expr {
        use Operator::*;
        if self.dice.percent(70) {
            return self.operand();
        }
        let (operator, right) = (self.dice.pick(&[Add, Add, Subtract, Multiply, Min, Max]), self.operand());
        let expr = self.operand().with(operator, right);
        self.bounded(expr)
    }

    fn term(&mut self, ty: Type, binds: bool) -> Expr {
        match (self.dice.below(20), self.known(ty)) {
            (0..6, Some(variable)) => Expr::Variable(variable),
            (6..8, _) if ty == Type::Int => self.int(),
            (6, _) if self.home == Home::Mote => Expr::Me,
            (8..11, _) => Expr::Any(self.unused()),
            _ if binds => Expr::Variable(self.fresh(ty)),
            (..15, Some(variable)) => Expr::Variable(variable),
            _ => Expr::Any(self.unused()),
        }
    }

    fn readable(&self) -> Vec<usize> {
        let is_readable = |predicate: &Predicate| {
            let is_peer = self.recursive && !self.place.is_nested && predicate.home == self.home;
            let sight = if self.place.borrows_sight { Home::World } else { self.home };
            (predicate.home == sight || predicate.is_relation)
                && predicate.layer < self.layer + usize::from(is_peer)
        };
        (0..self.predicates.len()).filter(|&id| is_readable(&self.predicates[id])).collect()
    }

    pub fn atom_of(&mut self, predicate: usize, binds: bool) -> Literal {
        let columns = &self.predicates[predicate].columns;
        Literal::atom(predicate, columns.iter().map(|&ty| self.term(ty, binds)).collect())
    }

    fn atom(&mut self, binds: bool) -> Literal {
        // The later of two picks, so that rules pile up on each other.
        let readable = self.readable();
        let predicate =
            self.dice.pick(&readable).max(if self.dice.percent(50) { self.dice.pick(&readable) } else { 0 });
        self.atom_of(predicate, binds)
    }

    pub fn borrowing_sight(&mut self, write: impl FnOnce(&mut Self) -> Vec<Literal>) -> Vec<Literal> {
        if self.has_sight() {
            return write(self);
        }
        self.place.borrows_sight = true;
        let literals = write(self);
        self.place.borrows_sight = false;
        vec![Literal::Sight(literals)]
    }

    pub fn census(&mut self) -> Literal {
        Literal::Is(self.fresh(Type::Mote), self.dice.percent(20))
    }

    /// A literal that has rows of its own.
    fn source(&mut self) -> Literal {
        match self.dice.below(10) {
            0..4 if self.has_sight() => self.census(),
            0..4 if self.reads_others => {
                let most = self.dice.below(3);
                self.borrowing_sight(|this| this.condition(most)).remove(0)
            }
            _ => self.atom(true),
        }
    }

    /// A source, and at most this many other literals.
    pub fn condition(&mut self, most: usize) -> Vec<Literal> {
        let mut literals = vec![self.source()];
        (0..self.dice.between(0, most)).for_each(|_| self.add_literal(&mut literals));
        literals
    }

    pub fn add_literal(&mut self, literals: &mut Vec<Literal>) {
        let may_nest = self.place.depth < 2;
        let literal = match self.dice.below(24) {
            0..4 if may_nest => Literal::Not(self.inside(true, |this| this.condition(2))),
            4..6 => Literal::Not(vec![self.inside(true, |this| this.atom(false))]),
            6..8 if may_nest => self.alternatives(),
            8..11 if may_nest => self.aggregate(),
            11..14 => self.comparison(),
            14 => {
                let value = self.int();
                Literal::Bind(self.fresh(Type::Int), value)
            }
            15 => self.range(),
            18 if let Some(divisor) = self.known(Type::Int) => {
                let dividend = self.int();
                Literal::Quotient(self.fresh(Type::Int), dividend, Expr::Variable(divisor))
            }
            16..18 if self.reads_clock => self.clock(literals),
            _ => self.source(),
        };
        literals.push(literal);
    }

    fn comparison(&mut self) -> Literal {
        let how = self.dice.pick(&[Less, AtMost, AtMost, Greater, AtLeast, AtLeast, Equal, Unequal, Unequal]);
        match (self.known(Type::Mote), self.known(Type::Mote), self.dice.below(4)) {
            (Some(a), Some(b), 0 | 1) if a != b => {
                Literal::Compare(Unequal, Expr::Variable(a), Expr::Variable(b))
            }
            (Some(a), _, 0) if self.home == Home::Mote => {
                Literal::Compare(Unequal, Expr::Variable(a), Expr::Me)
            }
            _ => Literal::Compare(how, self.int(), self.int()),
        }
    }

    fn range(&mut self) -> Literal {
        let (from, to) = (Expr::Int(self.dice.int(2)), self.int());
        let from = if self.dice.percent(25) { self.int() } else { from };
        let tested = self.known(Type::Int).filter(|_| self.dice.percent(40));
        let variable = tested.unwrap_or_else(|| self.fresh(Type::Int));
        Literal::Range(variable, self.bounded(from), self.bounded(to), self.dice.percent(50))
    }

    fn clock(&mut self, literals: &mut Vec<Literal>) -> Literal {
        let (how, mut since) = (self.dice.pick(&[Less, AtMost, Greater, AtLeast]), None);
        if self.dice.percent(40) {
            let mut stamped = self.atom(true);
            if let Literal::Atom(atom) = &mut stamped {
                since = Some(self.fresh(Type::Time));
                atom.stamp = since;
            }
            literals.push(stamped);
        }
        let later = Expr::Int(if since.is_some() { 0 } else { self.dice.int(6) });
        Literal::Clock(how, since, self.int().with(Operator::Add, later))
    }

    fn alternatives(&mut self) -> Literal {
        let binds = self.dice.percent(60).then(|| self.unused());
        let branches =
            (0..self.dice.between(2, 3)).map(|_| self.inside(false, |this| this.branch(binds))).collect();
        self.place.bound.extend(binds.map(|variable| (variable, Type::Int)));
        Literal::Or(Vec::from_iter(binds), branches)
    }

    fn branch(&mut self, binds: Option<Variable>) -> Vec<Literal> {
        let mut literals =
            vec![if binds.is_none() && self.dice.percent(30) { self.comparison() } else { self.atom(false) }];
        if let (Some(variable), Literal::Atom(atom)) = (binds, &mut literals[0]) {
            let columns = &self.predicates[atom.predicate].columns;
            let ints: Vec<_> = (0..columns.len()).filter(|&column| columns[column] == Type::Int).collect();
            match self.dice.pick_any(&ints) {
                Some(column) => atom.terms[column] = Expr::Variable(variable),
                None => literals.push(Literal::Bind(variable, self.int())),
            }
            self.place.bound.push((variable, Type::Int));
        }
        match self.dice.below(8) {
            0 => literals.push(self.comparison()),
            1 => literals.push(Literal::Not(self.inside(true, |this| this.condition(1)))),
            2 if self.reads_clock => {
                literals.push(Literal::Clock(self.dice.pick(&[Less, AtLeast]), None, self.int()))
            }
            _ => {}
        }
        literals
    }

    fn aggregate(&mut self) -> Literal {
        let fold = self.dice.pick(&[Fold::Count, Fold::Count, Fold::Sum, Fold::Mean, Fold::Min, Fold::Max]);
        let aggregate = self.inside(true, |this| {
            let body = this.condition(2);
            let term = (fold != Fold::Count || this.dice.percent(40)).then(|| Box::new(this.int()));
            Expr::Aggregate(fold, term, body)
        });
        if self.dice.percent(30) {
            return Literal::Compare(
                self.dice.pick(&[AtMost, Greater, AtLeast, Unequal]),
                aggregate,
                self.int(),
            );
        }
        let value = if self.recursive || self.dice.percent(50) { self.bounded(aggregate) } else { aggregate };
        Literal::Bind(self.fresh(Type::Int), value)
    }

    /// A value for a column of a head, with whatever it takes to bind it.
    pub fn column(&mut self, ty: Type, body: &mut Vec<Literal>) -> Expr {
        match (ty, self.known(ty)) {
            (_, Some(variable)) if ty == Type::Mote || self.dice.percent(70) => Expr::Variable(variable),
            (Type::Mote, _) => {
                body.extend(self.borrowing_sight(|this| vec![this.census()]));
                self.column(ty, body)
            }
            _ => self.int(),
        }
    }
}
