//! Proofs of generated programs, checked against their rules by an evaluator that shares no code with the engine.

use std::collections::{BTreeMap, BTreeSet};

use tenet::kernel::proof::{Basis, Proof, Role, Step, StepId};
use tenet::{Run, Setup, Value};

use crate::support::Folder;

const PROGRAMS: u64 = 30;
/// Stored facts are pairs of numbers below this.
const DOMAIN: i64 = 4;
/// Predicates `p0` to `p5` are binary. Those of one layer may recurse, and `p6` has a `min` column.
const LAYERS: [std::ops::Range<usize>; 4] = [0..2, 2..4, 4..6, 6..7];
const BEST: usize = 6;

type Fact = (usize, [i64; 2]);
type Facts = BTreeSet<Fact>;
type Bindings = BTreeMap<char, i64>;

#[derive(Clone, Copy)]
enum Term {
    Variable(char),
    Constant(i64),
    Any,
    Sum(char, char),
}

#[derive(Clone, Copy)]
struct Atom(usize, [Term; 2]);

#[derive(Clone, Copy)]
enum Literal {
    Holds(Atom),
    Either(Atom, Atom),
    Not(Atom),
    Less(char, char),
    /// `N = count(atom)`.
    Count(Atom),
}

struct Rule(Atom, Vec<Literal>);

struct Program {
    rules: Vec<Rule>,
    stored: Facts,
}

#[test]
fn every_proof_checks_against_the_rules() {
    let mut seen = BTreeMap::new();
    for seed in 1..=PROGRAMS {
        let program = Dice(seed).program();
        let (text, model) = (program.to_string(), program.model());
        let folder = Folder::with_model(&text);
        let mut run = tenet::open(folder.path("m.tenet").to_str().unwrap(), &Setup::default()).unwrap();
        run.advance(None).unwrap();
        let grid =
            (0..=BEST).flat_map(|p| (0..DOMAIN).flat_map(move |a| (0..DOMAIN).map(move |b| (p, [a, b]))));
        let missing = grid.filter(|fact| !model.contains(fact)).skip(seed as usize % 3).step_by(3);
        for fact in model.iter().copied().chain(missing) {
            let proof = run.why(&written(fact), None).unwrap();
            let checker = Checker { program: &program, model: &model, run: &run, proof: &proof };
            if let Err(fault) = checker.check(fact, &mut seen) {
                let mut shown = Vec::new();
                tenet::explain::write_proof(&mut shown, &proof, run.sources(), false).unwrap();
                panic!("seed {seed}: {fault}\n{text}\n{}", String::from_utf8_lossy(&shown));
            }
        }
    }
    for kind in ["rule", "given", "negation", "expression", "attempt", "missing"] {
        assert!(seen.get(kind) > Some(&100), "too few steps of the kind {kind}: {seen:?}");
    }
}

struct Checker<'a> {
    program: &'a Program,
    model: &'a Facts,
    run: &'a Run,
    proof: &'a Proof,
}

type Verdict = Result<(), String>;

fn require(holds: bool, step: &Step, fault: &str) -> Verdict {
    if holds { Ok(()) } else { Err(format!("{fault}: {}", step.claim)) }
}

impl Checker<'_> {
    fn check(&self, asked: Fact, seen: &mut BTreeMap<&str, usize>) -> Verdict {
        let root = &self.proof.steps[self.proof.roots[0]];
        require(root.claim == written(asked), root, "another question was answered")?;
        require(self.proof.holds() == self.model.contains(&asked), root, "the verdict is wrong")?;
        self.check_founded(self.proof.roots[0], &mut Vec::new())?;
        if root.holds {
            let unproved =
                self.proof.steps.iter().find(|step| matches!(step.basis, Basis::Derived | Basis::Outlived));
            unproved.map_or(Ok(()), |step| require(false, step, "a leaf is not stored"))?;
        }
        for step in &self.proof.steps {
            *seen.entry(self.check_step(step)?).or_default() += 1;
        }
        Ok(())
    }

    fn check_founded(&self, id: StepId, above: &mut Vec<StepId>) -> Verdict {
        let step = &self.proof.steps[id];
        require(!above.contains(&id), step, "the proof is circular")?;
        above.push(id);
        step.links.iter().try_for_each(|link| self.check_founded(link.step, above))?;
        above.pop();
        Ok(())
    }

    fn check_step(&self, step: &Step) -> Result<&'static str, String> {
        if step.basis.is_atom() {
            let fits = |fact: &Fact| fits(&step.claim, *fact);
            require(self.model.iter().any(fits) == step.holds, step, "a fact is misjudged")?;
        }
        match step.basis {
            Basis::Given(_) => {
                let is_stored = self.program.stored.iter().any(|fact| fits(&step.claim, *fact));
                require(is_stored && step.links.is_empty(), step, "not stored").map(|()| "given")
            }
            Basis::Rule(_) => self.check_instance(step).map(|()| "rule"),
            Basis::Missing(_) => self.check_attempts(step).map(|()| "missing"),
            Basis::Attempt(_) => Ok("attempt"),
            Basis::Negation => Ok("negation"),
            Basis::Evaluated => Ok("expression"),
            _ => Ok("other"),
        }
    }

    /// A rule's line is its number, counting from 1.
    fn rule_of(&self, step: &Step) -> Option<(usize, Bindings)> {
        let (Basis::Rule(span) | Basis::Attempt(span)) = step.basis else { return None };
        let number = |value: &Value| if let Value::Int(number) = value { *number } else { panic!("{value}") };
        let bindings = step.values.iter().map(|(name, value)| (name.chars().next().unwrap(), number(value)));
        Some((self.run.sources().location(span).line - 1, bindings.collect()))
    }

    fn check_instance(&self, step: &Step) -> Verdict {
        let (rule, bindings) = self.rule_of(step).unwrap();
        let Rule(head, body) = &self.program.rules[rule];
        require(written(head.fact(&bindings)) == step.claim, step, "the head is another fact")?;
        require(step.links.len() == body.len(), step, "premises are missing")?;
        self.check_premises(step, body, &bindings)
    }

    fn check_premises(&self, step: &Step, literals: &[Literal], bindings: &Bindings) -> Verdict {
        for (literal, link) in literals.iter().zip(&step.links) {
            let premise = &self.proof.steps[link.step];
            require(
                premise.holds && literal.solve(bindings, self.model) == [bindings.clone()],
                premise,
                "false",
            )?;
            let is_shown =
                |atom: &Atom| atom.matches(bindings, self.model).any(|(it, _)| written(it) == premise.claim);
            let is_this = match literal {
                Literal::Holds(atom) => is_shown(atom),
                Literal::Either(a, b) => is_shown(a) || is_shown(b),
                Literal::Not(atom) => premise.claim == format!("not {}", atom.text(bindings)),
                Literal::Less(..) | Literal::Count(_) => premise.claim == literal.to_string(),
            };
            require(is_this, premise, "not the rule's premise")?;
        }
        Ok(())
    }

    /// Each attempt must get as far as any binding can, and for the question no rule may be left out.
    fn check_attempts(&self, step: &Step) -> Verdict {
        let Some((predicate, wanted)) = parsed(&step.claim) else { return Ok(()) };
        let links = step.links.iter().filter(|link| link.role == Role::Premise);
        let mut tried = Vec::new();
        for attempt in links.map(|link| &self.proof.steps[link.step]) {
            let (rule, bindings) = self.rule_of(attempt).unwrap();
            let Rule(head, body) = &self.program.rules[rule];
            let passed = attempt.links.len() - usize::from(!attempt.holds);
            self.check_premises(attempt, &body[..passed], &bindings)?;
            let further = solve(&body[..body.len().min(passed + 1)], &head.aimed_at(wanted), self.model);
            let gives =
                further.iter().any(|bindings| passed < body.len() || fits(&step.claim, head.fact(bindings)));
            require(gives == attempt.holds, attempt, "the literal that is blamed does not fail")?;
            require(!attempt.holds || predicate == BEST, attempt, "a rule gives a missing fact")?;
            tried.push(rule);
        }
        let is_apt = |head: &Atom| {
            let fits = |(term, wanted)| !matches!((term, wanted), (Term::Constant(a), Some(b)) if a != b);
            head.0 == predicate && head.1.into_iter().zip(wanted).all(fits)
        };
        let apt = (0..self.program.rules.len()).filter(|&rule| is_apt(&self.program.rules[rule].0));
        require(
            !std::ptr::eq(step, &self.proof.steps[self.proof.roots[0]]) || apt.eq(tried),
            step,
            "a rule was not tried",
        )
    }
}

/// The predicate and the numbers of a claim that names no variable twice.
fn parsed(claim: &str) -> Option<(usize, [Option<i64>; 2])> {
    let (predicate, arguments) = claim.strip_prefix('p')?.strip_suffix(')')?.split_once('(')?;
    let (a, b) = arguments.split_once(", ")?;
    let columns = [a.parse().ok(), b.parse().ok()];
    (a != b || a == "_" || columns[0].is_some()).then_some((predicate.parse().ok()?, columns))
}

fn fits(claim: &str, (predicate, row): Fact) -> bool {
    match parsed(claim) {
        Some((named, wanted)) => {
            named == predicate && wanted.iter().zip(row).all(|(a, b)| a.is_none_or(|a| a == b))
        }
        None => claim.starts_with(&format!("p{predicate}(")) && row[0] == row[1],
    }
}

fn written((predicate, [a, b]): Fact) -> String {
    format!("p{predicate}({a}, {b})")
}

fn solve(literals: &[Literal], given: &Bindings, model: &Facts) -> Vec<Bindings> {
    literals.iter().fold(vec![given.clone()], |found, literal| {
        found.iter().flat_map(|bindings| literal.solve(bindings, model)).collect()
    })
}

impl Program {
    fn model(&self) -> Facts {
        let mut model = self.stored.clone();
        for layer in LAYERS {
            loop {
                let mut next = model.clone();
                for Rule(head, body) in self.rules.iter().filter(|rule| layer.contains(&rule.0.0)) {
                    next.extend(solve(body, &Bindings::new(), &model).iter().map(|found| head.fact(found)));
                }
                let all = next.clone();
                next.retain(|&(p, [a, b])| p != BEST || all.range((p, [a, 0])..(p, [a, b])).next().is_none());
                if next == std::mem::replace(&mut model, next.clone()) {
                    break;
                }
            }
        }
        model
    }
}

impl Literal {
    fn solve(&self, given: &Bindings, model: &Facts) -> Vec<Bindings> {
        let keep_if = |passes: bool| Vec::from_iter(passes.then(|| given.clone()));
        let found: BTreeSet<Bindings> = match self {
            Literal::Holds(atom) => atom.matches(given, model).map(|(_, found)| found).collect(),
            Literal::Either(a, b) => {
                a.matches(given, model).chain(b.matches(given, model)).map(|it| it.1).collect()
            }
            Literal::Not(atom) => return keep_if(atom.matches(given, model).next().is_none()),
            Literal::Less(a, b) => return keep_if(given[a] < given[b]),
            Literal::Count(atom) => {
                let (count, mut found) = (atom.matches(given, model).count() as i64, given.clone());
                (*found.entry('N').or_insert(count) == count).then_some(found).into_iter().collect()
            }
        };
        found.into_iter().collect()
    }
}

impl Atom {
    fn matches<'a>(
        self,
        given: &'a Bindings,
        model: &'a Facts,
    ) -> impl Iterator<Item = (Fact, Bindings)> + 'a {
        model.iter().filter(move |fact| fact.0 == self.0).filter_map(move |&fact| {
            let mut found = given.clone();
            let fits = self.1.iter().zip(fact.1).all(|(term, value)| match *term {
                Term::Variable(name) => *found.entry(name).or_insert(value) == value,
                Term::Constant(constant) => constant == value,
                Term::Any | Term::Sum(..) => true,
            });
            fits.then_some((fact, found))
        })
    }

    fn fact(self, bindings: &Bindings) -> Fact {
        let value = |term| match term {
            Term::Variable(name) => bindings[&name],
            Term::Constant(constant) => constant,
            Term::Sum(a, b) => bindings[&a] + bindings[&b],
            Term::Any => unreachable!("no head has a `_`"),
        };
        (self.0, self.1.map(value))
    }

    /// What a wanted fact says of a head's variables.
    fn aimed_at(self, wanted: [Option<i64>; 2]) -> Bindings {
        let named = |(term, value): (Term, Option<i64>)| match term {
            Term::Variable(name) => Some((name, value)),
            _ => None,
        };
        let firsts: BTreeMap<_, _> = self.1.into_iter().zip(wanted).rev().filter_map(named).collect();
        firsts.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    }

    fn text(self, bindings: &Bindings) -> String {
        let [a, b] = self.1.map(|term| match term {
            Term::Variable(name) => bindings.get(&name).map_or(name.to_string(), i64::to_string),
            Term::Constant(constant) => constant.to_string(),
            Term::Any => "_".into(),
            Term::Sum(a, b) => format!("{a} + {b}"),
        });
        format!("p{}({a}, {b})", self.0)
    }
}

impl std::fmt::Display for Literal {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let text = |atom: &Atom| atom.text(&Bindings::new());
        match self {
            Literal::Holds(atom) => write!(out, "{}", text(atom)),
            Literal::Either(a, b) => write!(out, "{} or {}", text(a), text(b)),
            Literal::Not(atom) => write!(out, "not {}", text(atom)),
            Literal::Less(a, b) => write!(out, "{a} < {b}"),
            Literal::Count(atom) => write!(out, "N = count({})", text(atom)),
        }
    }
}

impl std::fmt::Display for Program {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        for Rule(head, body) in &self.rules {
            let body: Vec<String> = body.iter().map(Literal::to_string).collect();
            writeln!(out, "{} :- {}.", head.text(&Bindings::new()), body.join(", "))?;
        }
        (0..BEST).try_for_each(|predicate| writeln!(out, "fact p{predicate}(a: int, b: int);"))?;
        writeln!(out, "fact p{BEST}(a: int, min b: int);")?;
        self.stored.iter().try_for_each(|fact| writeln!(out, "{}.", written(*fact)))
    }
}

struct Dice(u64);

impl Dice {
    fn below(&mut self, end: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % end
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn number(&mut self) -> i64 {
        self.below(DOMAIN as usize) as i64
    }

    fn program(&mut self) -> Program {
        let holders = [0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 2, 4, BEST, BEST];
        let stored = holders.map(|predicate| (predicate, [self.number(), self.number()])).into();
        let mut rules = Vec::new();
        for layer in &LAYERS[1..3] {
            for index in 0..6 {
                rules.push(self.rule(
                    layer.start + index % 2,
                    layer.start,
                    if index < 2 { layer.start } else { layer.end },
                ));
            }
        }
        let [a, b, v, w] = ['A', 'B', 'V', 'W'].map(Term::Variable);
        let body = [Atom(BEST, [a, v]), Atom(self.below(BEST), [a, b]), Atom(self.below(2), [b, w])];
        rules.push(Rule(Atom(BEST, [b, Term::Sum('V', 'W')]), body.map(Literal::Holds).into()));
        Program { rules, stored }
    }

    /// Its atoms are of predicates below `readable`; those under `not` and `count`, below `settled`.
    fn rule(&mut self, predicate: usize, settled: usize, readable: usize) -> Rule {
        let [a, b, c, n] = ['A', 'B', 'C', 'N'].map(Term::Variable);
        let (first, constant) = (Atom(self.below(readable), [a, b]), Term::Constant(self.number()));
        let mut body = vec![match self.below(4) {
            0 => Literal::Either(first, Atom(self.below(readable), [b, a])),
            _ => Literal::Holds(first),
        }];
        let mut bound = vec![a, b];
        for _ in 0..self.below(3) {
            let (known, other) = (self.pick(&bound[..]), self.pick(&[a, b, constant, Term::Any]));
            body.push(match self.below(8) {
                0 | 1 => Literal::Not(Atom(self.below(settled), [known, other])),
                2 => Literal::Less(self.pick(&['A', 'B']), 'B'),
                3 => {
                    bound.push(n);
                    Literal::Count(Atom(self.below(settled), [b, Term::Any]))
                }
                4 => Literal::Holds(Atom(self.below(readable), [other, known])),
                _ => {
                    bound.push(c);
                    Literal::Holds(Atom(self.below(readable), [b, c]))
                }
            });
        }
        let second = if self.below(8) == 0 { constant } else { self.pick(&bound) };
        Rule(Atom(predicate, [self.pick(&[a, a, b]), second]), body)
    }
}
