//! Cases with enough motes or facts for `near` to use its spatial index.

use super::{Builder, Plan};
use crate::dice::Dice;
use crate::model::*;

const RADIUS: usize = ATTRIBUTES - 1;

/// Something with a place, and the literals that find it.
struct Spot {
    literals: Vec<Literal>,
    place: Vec<Expr>,
    radius: Expr,
    name: (Variable, Type),
}

pub fn crowd(dice: &mut Dice) -> Case {
    let size = if dice.percent(10) { dice.between(100, 200) } else { dice.between(30, 60) };
    let domain = dice.pick(&[12, 30, 60]).max(size as i64 / 3);
    let plan = Plan { homes: vec![Home::World, Home::Mote], domain, has_others: true, ..Plan::default() };
    let has_facts = dice.percent(40);
    let mut builder = Builder::new(dice, plan, if has_facts { 3 } else { size });
    let beacons = [Home::World, Home::Mote].map(|home| has_facts.then(|| builder.add_beacons(home, size)));
    for _ in 0..if size > 60 { 1 } else { 2 } {
        builder.layer += 1;
        builder.add_neighbours(beacons);
    }
    builder.add_steps(if size > 60 { 4 } else { 8 });
    builder.case
}

impl Builder<'_> {
    /// Facts of a name, a place and a radius.
    fn add_beacons(&mut self, home: Home, count: usize) -> usize {
        let id = self.declare(home, vec![Type::Int; 1 + ATTRIBUTES]);
        self.case.predicates[id].key = if self.dice.percent(50) { vec![0] } else { Vec::new() };
        for name in 0..count as i64 {
            let row = [&[name], &self.mote().attributes[..]].concat();
            self.case.facts.push((id, row));
        }
        id
    }

    /// With variables from `first` up.
    fn spot(&mut self, beacons: Option<usize>, first: Variable) -> Spot {
        let (place, radius) = (variables([first + 1, first + 2]), Expr::Variable(first + 3));
        if let Some(id) = beacons {
            let literals = vec![Literal::atom(id, variables(first..first + 4))];
            return Spot { literals, place, radius, name: (first, Type::Int) };
        }
        let mut literals = vec![Literal::Is(first, self.dice.percent(5))];
        let seen = [0, 1].map(|axis| Expr::Seen(first, axis));
        let place = match self.dice.below(4) {
            0 => vec![Expr::Score(Some(first), Box::new(Expr::Int(3))), seen[1].clone()],
            1 => {
                literals
                    .extend((first + 1..).zip(seen).map(|(variable, value)| Literal::Bind(variable, value)));
                place
            }
            _ => seen.into(),
        };
        Spot { literals, place, radius: Expr::Seen(first, RADIUS), name: (first, Type::Mote) }
    }

    /// A predicate about who is near whom, read in some way; or the same condition, read directly.
    fn add_neighbours(&mut self, [true_beacons, believed_beacons]: [Option<usize>; 2]) {
        let home = self.dice.pick(&[Home::World, Home::Mote]);
        let is_believed = home == Home::Mote && believed_beacons.is_some() && self.dice.percent(50);
        let far = self.spot(if is_believed { believed_beacons } else { true_beacons }, 4);
        let own = || Spot {
            literals: Vec::new(),
            place: vec![Expr::Attribute(0), Expr::Attribute(1)],
            radius: Expr::Attribute(RADIUS),
            name: far.name,
        };
        let beacons = true_beacons.filter(|_| self.dice.percent(50));
        let centre = if home == Home::World { self.spot(beacons, 0) } else { own() };
        let mut search = [far.literals.clone(), vec![self.near(&centre, &far, home)]].concat();
        if home == Home::Mote && !is_believed {
            search = vec![Literal::Sight(search)];
        }
        let mut named = Vec::from_iter((home == Home::World).then_some(centre.name));
        let mut body = centre.literals;
        match self.dice.below(5) {
            0 => body.push(Literal::Not(search)),
            1 => {
                body.push(Literal::Bind(8, Expr::Aggregate(Fold::Count, None, search)));
                named.push((8, Type::Int));
            }
            _ => {
                body.extend(search);
                named.push(far.name);
            }
        }
        let (head, columns): (Vec<_>, Vec<_>) = named.into_iter().unzip();
        if self.dice.percent(25) {
            return self.add_reader(home, Reading::Code, bound_by(&body), body);
        }
        let id = self.declare(home, columns);
        self.add_rule(id, variables(head), body);
        self.add_readers_of(id);
    }

    fn near(&mut self, centre: &Spot, far: &Spot, home: Home) -> Literal {
        let mut ends = [centre, far].map(|spot| spot.place.clone());
        if self.dice.percent(20) {
            ends.iter_mut().zip([centre, far]).for_each(|(end, spot)| end.push(spot.radius.clone()));
        }
        self.dice.shuffle(&mut ends);
        let radius = match self.dice.below(7) {
            0 | 1 => centre.radius.clone(),
            2 | 3 => far.radius.clone(),
            4 if home == Home::World => Expr::Attribute(RADIUS),
            4 => Expr::WorldAttribute(RADIUS),
            _ => Expr::Int(self.dice.int(6)),
        };
        let period = self.plan.domain - self.dice.int(2) * 5;
        Literal::Near { ends, radius, period: self.dice.percent(50).then_some(period) }
    }
}

/// All variables that tell the solutions of these conditions apart.
fn bound_by(literals: &[Literal]) -> Vec<Variable> {
    let named = |term: &Expr| if let Expr::Variable(variable) = term { Some(*variable) } else { None };
    let bound = |literal: &Literal| match literal {
        Literal::Atom(atom) => atom.terms.iter().filter_map(named).collect(),
        Literal::Is(variable, _) | Literal::Bind(variable, _) => vec![*variable],
        Literal::Sight(body) => bound_by(body),
        _ => Vec::new(),
    };
    literals.iter().flat_map(bound).collect()
}
