//! Which way an expression moves when the best values that it reads improve.

use std::collections::BTreeMap;

use crate::ir::{
    BinaryOp, Builtin, Expr, ExprKind, LocalId, Node, Program, RoutineId, Stmt, StmtKind, UnaryOp,
};
use crate::syntax::limits::MAX_OPERATORS;

/// A direction of change. A bool rises from false to true.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trend {
    #[default]
    Steady,
    Rises,
    Falls,
    Unknown,
}

impl Trend {
    /// The trend of a sum of the two.
    pub fn join(self, other: Trend) -> Trend {
        match (self, other) {
            (Trend::Steady, trend) | (trend, Trend::Steady) => trend,
            _ if self == other => self,
            _ => Trend::Unknown,
        }
    }

    pub fn reversed(self) -> Trend {
        match self {
            Trend::Rises => Trend::Falls,
            Trend::Falls => Trend::Rises,
            _ => self,
        }
    }

    /// Whether it moves that way or not at all.
    pub fn follows(self, direction: Trend) -> bool {
        self == Trend::Steady || self == direction
    }

    /// The trend of something that depends on it in no fixed direction.
    fn scrambled(self) -> Trend {
        if self == Trend::Steady { self } else { Trend::Unknown }
    }
}

/// The trend of each local that has a value.
pub type Locals = BTreeMap<LocalId, Trend>;

/// How deep the analysis looks into calls.
const MAX_CALL_DEPTH: usize = 8;
/// How deep it looks into expressions, those of the functions called included.
const MAX_DEPTH: usize = MAX_OPERATORS + 100;

/// Works out trends. A factor is taken to be positive unless it is written with a minus, since costs,
/// capacities and probabilities are.
pub struct Trends<'a> {
    program: &'a Program,
    call_depth: usize,
    depth: usize,
    results: BTreeMap<(RoutineId, Vec<Trend>), Trend>,
}

impl<'a> Trends<'a> {
    pub fn new(program: &'a Program) -> Trends<'a> {
        Trends { program, call_depth: 0, depth: 0, results: BTreeMap::new() }
    }

    pub fn of(&mut self, expr: &Expr, locals: &Locals) -> Trend {
        self.depth += 1;
        let trend = if self.depth > MAX_DEPTH { Trend::Unknown } else { self.of_kind(expr, locals) };
        self.depth -= 1;
        trend
    }

    fn of_kind(&mut self, expr: &Expr, locals: &Locals) -> Trend {
        match &expr.kind {
            ExprKind::Local(local) => locals.get(local).copied().unwrap_or_default(),
            ExprKind::Unary(UnaryOp::IntToFloat, operand)
            | ExprKind::Field(operand, _)
            | ExprKind::Narrow(operand) => self.of(operand, locals),
            ExprKind::Unary(_, operand)
            | ExprKind::Clock(BinaryOp::Greater | BinaryOp::GreaterEqual, operand) => {
                self.of(operand, locals).reversed()
            }
            ExprKind::Clock(_, operand) => self.of(operand, locals),
            ExprKind::Binary(op, left, right) => {
                binary(*op, (left, self.of(left, locals)), (right, self.of(right, locals)))
            }
            ExprKind::Choose(parts) => {
                self.of(&parts[0], locals).scrambled().join(self.of_all(&parts[1..], locals))
            }
            ExprKind::Make(fields) => self.of_all(fields, locals),
            ExprKind::Builtin(builtin, arguments) if rises_with_arguments(*builtin) => {
                self.of_all(arguments, locals)
            }
            ExprKind::Call(candidates, arguments) => {
                let arguments: Vec<Trend> =
                    arguments.iter().map(|argument| self.of(argument, locals)).collect();
                candidates
                    .iter()
                    .fold(Trend::Steady, |trend, &(_, callee)| trend.join(self.of_call(callee, &arguments)))
            }
            _ => {
                let used = Node::Expr(expr).free_locals();
                used.iter()
                    .filter_map(|local| locals.get(local))
                    .fold(Trend::Steady, |all, one| all.join(one.scrambled()))
            }
        }
    }

    fn of_all(&mut self, exprs: &[Expr], locals: &Locals) -> Trend {
        exprs.iter().fold(Trend::Steady, |trend, expr| trend.join(self.of(expr, locals)))
    }

    fn of_call(&mut self, callee: RoutineId, arguments: &[Trend]) -> Trend {
        if arguments.iter().all(|&argument| argument == Trend::Steady) {
            return Trend::Steady;
        }
        let key = (callee, arguments.to_vec());
        if self.call_depth == MAX_CALL_DEPTH || self.results.contains_key(&key) {
            return self.results.get(&key).copied().unwrap_or(Trend::Unknown);
        }
        let routine = &self.program.routines[callee];
        let locals = routine.parameters.iter().copied().zip(arguments.iter().copied()).collect();
        self.call_depth += 1;
        let result = self.of_body(&routine.body, locals);
        self.call_depth -= 1;
        self.results.insert(key, result);
        result
    }

    /// Only `let`s and a `return` are looked into.
    fn of_body(&mut self, body: &[Stmt], mut locals: Locals) -> Trend {
        for stmt in body {
            match &stmt.kind {
                StmtKind::Assign { place: Expr { kind: ExprKind::Local(local), .. }, op: None, value } => {
                    locals.insert(*local, self.of(value, &locals));
                }
                StmtKind::Return(Some(value)) => return self.of(value, &locals),
                _ => break,
            }
        }
        Trend::Unknown
    }
}

fn binary(op: BinaryOp, (left, left_trend): (&Expr, Trend), (right, right_trend): (&Expr, Trend)) -> Trend {
    let scaled = |trend: Trend, factor: &Expr| if is_negative(factor) { trend.reversed() } else { trend };
    match op {
        BinaryOp::Add | BinaryOp::And | BinaryOp::Or => left_trend.join(right_trend),
        BinaryOp::Subtract | BinaryOp::Greater | BinaryOp::GreaterEqual => {
            left_trend.join(right_trend.reversed())
        }
        BinaryOp::Less | BinaryOp::LessEqual => left_trend.reversed().join(right_trend),
        BinaryOp::Multiply => scaled(left_trend, right).join(scaled(right_trend, left)),
        BinaryOp::Divide => scaled(left_trend, right).join(scaled(right_trend.reversed(), left)),
        BinaryOp::Remainder | BinaryOp::Equal | BinaryOp::NotEqual => {
            left_trend.join(right_trend).scrambled()
        }
    }
}

fn is_negative(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Word(value) => *value < 0,
        ExprKind::Float(value) => *value < 0.0,
        ExprKind::Unary(UnaryOp::IntToFloat, operand) => is_negative(operand),
        ExprKind::Unary(UnaryOp::Negate, operand) => !is_negative(operand),
        _ => false,
    }
}

fn rises_with_arguments(builtin: Builtin) -> bool {
    use Builtin::*;
    matches!(builtin, Min | Max | Clamp | Sqrt | Pow | Exp | Ln | Hypot | Floor | Ceil | Round | Seconds)
}
