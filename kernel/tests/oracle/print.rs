//! A case as Tenet text.

use std::fmt::{self, Debug, Formatter};

use crate::dice::Dice;
use crate::model::*;

/// Ids of spawned motes start here, so that they cannot be taken for declared ones.
pub const FIRST_SPAWNED: i64 = 1000;

const PRELUDE: &str = "event Act(block: int, other: Mote, fresh: int);
agent Mote {
  const id: int;
  var a0: int; var a1: int; var a2: int;
  fn score(n: int) -> int { return a0 + n; }
  on start { log \"born {id}\"; }
}
agent Big extends Mote { override fn score(n: int) -> int { return a1 - n; } }
";

pub fn join<T>(items: impl IntoIterator<Item = T>, show: impl FnMut(T) -> String) -> String {
    items.into_iter().map(show).collect::<Vec<_>>().join(", ")
}

pub fn mentions(text: &str, variable: Variable) -> bool {
    text.split(|letter: char| !letter.is_alphanumeric()).any(|word| word == format!("V{variable}"))
}

/// Prints code that runs at `home`.
pub struct Printer {
    home: Home,
    dice: Dice,
    /// Something has been printed that a top-level rule cannot hold.
    personal: bool,
}

impl Printer {
    pub fn new(home: Home, shuffle: u64) -> Printer {
        Printer { home, dice: Dice(shuffle), personal: false }
    }

    pub fn expr(&mut self, expr: &Expr) -> String {
        self.personal |= matches!(
            expr,
            Expr::Me | Expr::Attribute(_) | Expr::WorldAttribute(_) | Expr::Seen(..) | Expr::Score(..)
        );
        match expr {
            Expr::Int(number) => number.to_string(),
            Expr::Variable(variable) => format!("V{variable}"),
            Expr::Any(_) => "_".into(),
            Expr::Me => "self".into(),
            Expr::Attribute(index) => format!("{}{index}", letter(self.home)),
            Expr::WorldAttribute(index) => format!("world.w{index}"),
            Expr::Seen(mote, index) => format!("V{mote}.a{index}"),
            Expr::Score(Some(mote), argument) => format!("V{mote}.score({})", self.expr(argument)),
            Expr::Score(None, argument) => format!("score({})", self.expr(argument)),
            Expr::Binary(operator, left, right) => {
                let (left, right) = (self.expr(left), self.expr(right));
                match ["+", "-", "*", "%", "min", "max"][*operator as usize] {
                    name @ ("min" | "max") => format!("{name}({left}, {right})"),
                    sign => format!("({left} {sign} {right})"),
                }
            }
            Expr::Aggregate(fold, term, body) => {
                let term = term.as_ref().map(|term| self.expr(term) + " where ").unwrap_or_default();
                let text = format!("{}({term}{})", format!("{fold:?}").to_lowercase(), self.condition(body));
                if *fold == Fold::Mean { format!("round({text})") } else { text }
            }
        }
    }

    pub fn condition(&mut self, literals: &[Literal]) -> String {
        let mut parts: Vec<String> = literals.iter().map(|literal| self.literal(literal)).collect();
        if self.dice.percent(60) {
            self.dice.shuffle(&mut parts);
        }
        parts.join(", ")
    }

    fn group(&mut self, literals: &[Literal]) -> String {
        let text = self.condition(literals);
        if matches!(literals, [Literal::Atom(Atom { stamp: None, .. })]) { text } else { format!("({text})") }
    }

    fn exprs(&mut self, exprs: &[Expr]) -> String {
        join(exprs, |expr| self.expr(expr))
    }

    fn literal(&mut self, literal: &Literal) -> String {
        self.personal |= matches!(literal, Literal::Is(..) | Literal::Sight(_));
        let sign = |comparison: &Comparison| ["<", "<=", ">", ">=", "==", "!="][*comparison as usize];
        match literal {
            Literal::Atom(Atom { predicate, terms, stamp }) => {
                let stamp = stamp.map(|at| format!(" @ (V{at}, _)")).unwrap_or_default();
                format!("p{predicate}({}){stamp}", self.exprs(terms))
            }
            Literal::Not(body) => format!("not {}", self.group(body)),
            Literal::Or(_, branches) => {
                branches.iter().map(|branch| self.group(branch)).collect::<Vec<_>>().join(" or ")
            }
            Literal::Compare(how, left, right) => {
                format!("{} {} {}", self.expr(left), sign(how), self.expr(right))
            }
            Literal::Bind(variable, value) => format!("V{variable} = {}", self.expr(value)),
            Literal::Quotient(variable, dividend, divisor) => {
                format!("{0} != 0, V{variable} = {1} / {0}", self.expr(divisor), self.expr(dividend))
            }
            Literal::Range(variable, from, to, inclusive) => {
                format!(
                    "V{variable} in {}..{}{}",
                    self.expr(from),
                    if *inclusive { "=" } else { "" },
                    self.expr(to)
                )
            }
            Literal::Clock(how, since, seconds) => {
                let since = since.map(|at| format!("V{at} + ")).unwrap_or_default();
                format!("now {} {since}{} * 1s", sign(how), self.expr(seconds))
            }
            Literal::Is(variable, is_big) => format!("V{variable} is {}", type_name(*is_big)),
            Literal::Sight(body) => format!("world {}", self.group(body)),
            Literal::Near { ends: [from, to], radius, period } => {
                let period = period.map(|period| format!(", {period}.0")).unwrap_or_default();
                format!(
                    "near(vec({}), vec({}), {}{period})",
                    self.exprs(from),
                    self.exprs(to),
                    self.expr(radius)
                )
            }
        }
    }
}

fn letter(home: Home) -> char {
    if home == Home::World { 'w' } else { 'a' }
}

fn type_name(is_big: bool) -> &'static str {
    if is_big { "Big" } else { "Mote" }
}

fn creation(mote: &Mote, id: &str) -> String {
    let [a0, a1, a2] = mote.attributes;
    format!("{} {{ id: {id}, a0: {a0}, a1: {a1}, a2: {a2} }}", type_name(mote.is_big))
}

fn declaration(id: usize, predicate: &Predicate) -> String {
    let columns = join(predicate.columns.iter().enumerate(), |(column, ty)| {
        let role = match predicate.best {
            Some((best, Best::Min)) if best == column => "min ",
            Some((best, Best::Max)) if best == column => "max ",
            _ if predicate.key.contains(&column) => "key ",
            _ => "",
        };
        format!("{role}c{column}: {}", if *ty == Type::Mote { "Mote" } else { "int" })
    });
    format!("{} p{id}({columns});", if predicate.is_relation { "relation" } else { "fact" })
}

impl Case {
    pub fn text(&self) -> String {
        let mut common: Vec<_> =
            self.predicates.iter().enumerate().map(|(id, p)| declaration(id, p)).collect();
        common.push(
            self.facts.iter().map(|(id, row)| format!("p{id}({}). ", join(row, i64::to_string))).collect(),
        );
        let mut members = [Home::World, Home::Mote].map(|home| self.members(home));
        for rule in &self.rules {
            let predicate = &self.predicates[rule.predicate];
            let mut printer = Printer::new(predicate.home, rule.shuffle);
            let text = format!(
                "p{}({}) :- {}.",
                rule.predicate,
                printer.exprs(&rule.head),
                printer.condition(&rule.body)
            );
            let is_common = rule.is_common && !printer.personal;
            if is_common { &mut common } else { &mut members[predicate.home as usize] }.push(text);
        }
        let motes = self.motes.iter().enumerate();
        common.extend(motes.map(|(id, mote)| format!("spawn m{id} = {};", creation(mote, &id.to_string()))));
        let [world, mote] = members.map(|members| members.join("\n  "));
        format!(
            "{PRELUDE}{}\nworld {{\n  var w0 = 1; var w1 = 2; var w2 = 3;\n  {world}\n}}\nextend Mote {{\n  {mote}\n}}\n",
            common.join("\n")
        )
    }

    fn members(&self, home: Home) -> Vec<String> {
        let (mut members, mut looks) = (Vec::new(), String::new());
        for reader in self.readers.iter().filter(|reader| reader.home == home) {
            let (id, condition) = (reader.id, reader.condition());
            match reader.reading {
                Reading::When(None) => members.push(reader.whens()),
                Reading::When(Some(_)) => {}
                Reading::List => {
                    let inside = self.readers.iter().filter(|inner| inner.reading == Reading::When(Some(id)));
                    let inside: String = inside.map(Reader::whens).collect();
                    let inside = match reader.shuffle % 2 {
                        0 => inside,
                        _ => format!("initial behavior B{id} {{ state S {{ {inside} }} }}"),
                    };
                    members.push(format!("list L{id} while {condition} {{ {inside} }}"));
                    members.push(format!("on activate L{id} {{ log \"+ {id}\"; }}"));
                    members.push(format!("on deactivate L{id} {{ log \"- {id}\"; }}"));
                }
                Reading::Code => looks += &format!("for {condition} {} ", reader.logging('=')),
            }
        }
        members.push(format!("fn look() {{ {looks}}}"));
        for (number, block) in self.blocks().enumerate().filter(|(_, block)| block.home == home) {
            let changes: String = block.changes.iter().map(|change| change.text(home) + " ").collect();
            members.push(format!("on Act({number}, Other, Fresh) {{ let next = Fresh; {changes}}}"));
        }
        members
    }
}

impl Reader {
    fn condition(&self) -> String {
        Printer::new(self.home, self.shuffle).condition(&self.body)
    }

    fn logging(&self, sign: char) -> String {
        let values: String = self.variables.iter().map(|variable| format!(" {{V{variable}}}")).collect();
        format!("{{ log \"{sign} {}{values}\"; }}", self.id)
    }

    fn whens(&self) -> String {
        let condition = self.condition();
        format!("when {condition} {}\n  when no longer {condition} {} ", self.logging('+'), self.logging('-'))
    }
}

impl Change {
    fn text(&self, home: Home) -> String {
        let fact = |predicate: &usize, arguments: &[Argument]| {
            let arguments = join(arguments, |argument| match argument {
                Argument::Int(number) => number.to_string(),
                Argument::Any => "_".into(),
                Argument::Me => "self".into(),
                Argument::Other => "Other".into(),
            });
            format!("p{predicate}({arguments})")
        };
        let (store, remove) = if home == Home::World { ("assert", "retract") } else { ("believe", "forget") };
        match self {
            Change::Store(predicate, arguments, lasts) => {
                let lasts = lasts.map(|halves| format!(" for {}ms", 500 * halves)).unwrap_or_default();
                format!("{store} {}{lasts};", fact(predicate, arguments))
            }
            Change::Remove(predicate, arguments) => format!("{remove} {};", fact(predicate, arguments)),
            Change::Set(index, value) => format!("{}{index} = {value};", letter(home)),
            Change::Look => "look();".into(),
            Change::Spawn(mote) => format!("spawn {}; next += 1;", creation(mote, "next")),
            Change::Die => "die;".into(),
        }
    }
}

impl Debug for Case {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "\n{}// check_undo: {}", self.text(), self.check_undo)
    }
}
