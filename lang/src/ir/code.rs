//! Routines, statements and expressions.

use super::{
    AgentTypeId, AttributeId, Candidates, Condition, EventId, GlobalId, GroupId, ListId, MetricId, Name,
    PredicateId, RoleId, RoutineId, Search, StateId, Type,
};
use crate::source::Span;

/// Indexes the `locals` of the enclosing routine, rule, standing condition or query.
pub type LocalId = usize;

/// A parameter, a `let`, a loop's counter, a behavior's member or a logic variable. Each has its own id,
/// even where two share a name.
#[derive(Clone, Debug)]
pub struct Local {
    /// Empty for one that the checker made up.
    pub name: Name,
    pub ty: Type,
}

/// Any code that is run: a function, a handler, a phase of a state, or a lone expression that is returned.
#[derive(Clone, Debug)]
pub struct Routine {
    /// A function's name, or words for the rest, such as `on Echo`.
    pub name: Name,
    pub span: Span,
    pub runner: Runner,
    pub locals: Vec<Local>,
    pub parameters: Vec<LocalId>,
    /// How many of the first parameters are a behavior's members.
    pub members: usize,
    pub returns: Type,
    /// Binds its first solution before the body runs. With none, the routine declines to run.
    pub guard: Option<Search>,
    /// Unless `returns` is `Unit`, no path reaches its end.
    pub body: Vec<Stmt>,
    /// Filled by the analysis.
    pub effects: Effects,
}

/// Who runs a routine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runner {
    /// An agent of exactly this type, or the world.
    Agent(AgentTypeId),
    /// A top-level function, or an event's importance: whoever calls it.
    Caller,
    /// Nobody: constants, sizes of groups, `until` and common facts.
    Setup,
    Observer,
}

/// What running a routine may do, through its calls too, but not through its `after` and `ask` blocks.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    /// It changes something besides its own locals, or logs. `fail` does not count.
    pub acts: bool,
    pub draws: bool,
    pub reads_facts: bool,
    pub reads_clock: bool,
    /// It calls a function of its own agent that has more than one candidate.
    pub reads_lists: bool,
    /// It reads or calls something of another agent, or an atom of the world.
    pub reads_others: bool,
    /// Sorted: its own agent's attributes that it reads.
    pub reads_attributes: Vec<AttributeId>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Phase {
    Pre,
    #[default]
    Sim,
    Post,
}

#[derive(Clone, Debug)]
pub struct Stmt {
    pub span: Span,
    pub kind: StmtKind,
}

/// `send … where C` and its like are a [`StmtKind::For`] around the plain statement. Values have exactly
/// the type of the place, field, column or parameter that takes them.
#[derive(Clone, Debug)]
pub enum StmtKind {
    /// Also `let`. The place is a `Local` or an `Attribute` under any number of `Field`s and `Index`es.
    /// With `op` it is `place op= value`, typed as [`ExprKind::Binary`] is.
    Assign {
        place: Expr,
        op: Option<BinaryOp>,
        value: Expr,
    },
    /// Evaluates and drops the result.
    Expr(Expr),
    /// The block of the first arm that passes runs, or else `otherwise`.
    If {
        arms: Vec<(Guard, Vec<Stmt>)>,
        otherwise: Vec<Stmt>,
    },
    While(Guard, Vec<Stmt>),
    For(Search, Vec<Stmt>),
    ForRange {
        local: LocalId,
        from: Expr,
        to: Expr,
        inclusive: bool,
        body: Vec<Stmt>,
    },
    ForSeq {
        local: LocalId,
        seq: Expr,
        body: Vec<Stmt>,
    },
    Return(Option<Expr>),
    Break,
    Continue,
    /// Stores a fact in the runner's own knowledge.
    Believe {
        predicate: PredicateId,
        row: Vec<Expr>,
        lasts: Option<Expr>,
    },
    /// `None` is `_`.
    Forget {
        predicate: PredicateId,
        pattern: Vec<Option<Expr>>,
    },
    Tell {
        predicate: PredicateId,
        row: Vec<Expr>,
        to: Expr,
        after: Option<Expr>,
        lasts: Option<Expr>,
    },
    Untell {
        predicate: PredicateId,
        pattern: Vec<Option<Expr>>,
        to: Expr,
        after: Option<Expr>,
    },
    Assert {
        predicate: PredicateId,
        row: Vec<Expr>,
        after: Option<Expr>,
    },
    Retract {
        predicate: PredicateId,
        pattern: Vec<Option<Expr>>,
        after: Option<Expr>,
    },
    Send {
        event: EventId,
        arguments: Vec<Expr>,
        to: Expr,
        after: Option<Expr>,
    },
    /// `arguments` are the locals that the block copies, for the routine's parameters. In a behavior all its
    /// members come first: the instance's own serve if it is still running, and these copies if not.
    After {
        delay: Expr,
        phase: Phase,
        routine: RoutineId,
        arguments: Vec<Expr>,
    },
    /// The world runs the routine, which has no `members`: those that it uses are among the copies.
    Ask {
        routine: RoutineId,
        arguments: Vec<Expr>,
    },
    Log(Vec<Piece>),
    Fail(Vec<Piece>),
    Record {
        metric: MetricId,
        keys: Vec<Expr>,
        value: Expr,
    },
    Command(Command),
    Die,
    Stop,
}

/// The test of an `if` or a `while`.
#[derive(Clone, Debug)]
pub enum Guard {
    /// A condition that is one bool and binds nothing.
    Bool(Expr),
    /// Binds the first solution.
    First(Search),
}

#[derive(Clone, Debug)]
pub enum Piece {
    Text(String),
    /// `decimals` is the 2 of `{y:.2}`.
    Value {
        value: Expr,
        decimals: Option<usize>,
    },
}

#[derive(Clone, Debug)]
pub enum Command {
    Start {
        role: RoleId,
        arguments: Vec<Expr>,
        at: Option<Name>,
    },
    /// Without arguments these three mean every instance.
    Cancel(RoleId, Option<Vec<Expr>>),
    Suspend(RoleId, Option<Vec<Expr>>),
    Resume(RoleId, Option<Vec<Expr>>),
    Activate(ListId),
    Deactivate(ListId),
    /// This and `Finish` stand in a behavior's own blocks, but not in `exit` or under `after`.
    Goto(StateId),
    Finish,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub span: Span,
    pub ty: Type,
    pub kind: ExprKind,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    /// An int, a time in nanoseconds, a bool as 0 or 1, an enum member's number, or 0 for `none`.
    Word(i64),
    Float(f64),
    Text(Name),
    Local(LocalId),
    Global(GlobalId),
    /// An attribute of `self`.
    Attribute(AttributeId),
    /// An attribute of another agent or of the world, read with the world's sight. The operand's type has it.
    Seen(Box<Expr>, AttributeId),
    Now,
    SelfAgent,
    World,
    Sender,
    Elapsed,
    /// A declared instance, with an index unless its group is `Single`.
    Instance(GroupId, Option<Box<Expr>>),
    /// All instances of a group, as a sequence.
    Instances(GroupId),
    /// A struct from its fields, or a `vec` from three floats.
    Make(Vec<Expr>),
    /// A field of a struct or a `vec`, by number.
    Field(Box<Expr>, usize),
    Seq(Vec<Expr>),
    /// `[value; count]`.
    Repeat(Box<Expr>, Box<Expr>),
    Index(Box<Expr>, Box<Expr>),
    /// The first operand of this and of `Pop` is a place, as in [`StmtKind::Assign`].
    Push(Box<Expr>, Box<Expr>),
    Pop(Box<Expr>),
    Unary(UnaryOp, Box<Expr>),
    /// Both sides have one type (ints are converted first), or are both agents, except: time `*` and `/`
    /// int or float, and vec `*` and `/` float. `number * time` and `number * vec` keep their written order.
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// `c ? a : b`.
    Choose(Box<[Expr; 3]>),
    /// Tests a reference's type, living or not. False for `none`.
    Is(Box<Expr>, AgentTypeId),
    /// The operand as this expression's agent type; an error unless it is one or `none`. A change to a wider
    /// agent type needs no node.
    Narrow(Box<Expr>),
    Builtin(Builtin, Vec<Expr>),
    /// A top-level function, or one of `self`. A plain call has one candidate, in the own list. If no
    /// candidate's list is active, the last one runs.
    Call(Candidates<RoutineId>, Vec<Expr>),
    /// An effect-free function of another agent, with the candidates of each type that it may have.
    CallOn {
        agent: Box<Expr>,
        by_type: Vec<(AgentTypeId, Candidates<RoutineId>)>,
        arguments: Vec<Expr>,
    },
    Spawn(AgentTypeId, Vec<(AttributeId, Expr)>),
    /// Whether the condition has a solution.
    Holds(Box<Condition>),
    /// `term` is `None` for `count(C)`. `sum` takes ints, floats, times or vecs; `mean` the same, with ints
    /// converted first; `min`, `max` and `count` anything free of sequences.
    Aggregate {
        op: AggregateOp,
        term: Option<Box<Expr>>,
        condition: Box<Condition>,
    },
    /// `now OP operand` in a standing condition, where no other `Now` stands. `op` is one of `< <= > >=`.
    Clock(BinaryOp, Box<Expr>),
    /// For observers. `Count` is an int. The rest are times for a metric of times; otherwise `Min`, `Max`
    /// and `Value` have the metric's type, and the others are floats.
    Metric {
        metric: MetricId,
        keys: Vec<Expr>,
        statistic: Statistic,
        quantile: Option<Box<Expr>>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Not,
    /// Of an int, a float, a time or a vec.
    Negate,
    IntToFloat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    And,
    Or,
}

/// Arguments that may be of several types have one type within a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    /// These five take ints, floats or times. `Min` and `Max` take two or more.
    Abs,
    Min,
    Max,
    Clamp,
    Wrap,
    /// Floats to a float, as far as `Hypot`.
    Sqrt,
    Pow,
    Exp,
    Ln,
    Sin,
    Cos,
    Tan,
    Atan2,
    Hypot,
    /// A float to an int.
    Floor,
    Ceil,
    Round,
    Seconds,
    Norm,
    Dot,
    /// Two vecs, a float, and perhaps a float period.
    Near,
    Len,
    /// A value, then a sequence.
    Contains,
    /// These four draw on floats or on times.
    Uniform,
    Exponential,
    Normal,
    Triangular,
    /// (mu, sigma), floats.
    Lognormal,
    /// These two take (shape, scale). The scale, and so the result, is a float or a time.
    Weibull,
    Gamma,
    /// A float mean to an int.
    Poisson,
    Chance,
    Randint,
}

impl Builtin {
    pub fn draws(self) -> bool {
        use Builtin::*;
        matches!(
            self,
            Uniform
                | Exponential
                | Normal
                | Triangular
                | Lognormal
                | Weibull
                | Gamma
                | Poisson
                | Chance
                | Randint
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AggregateOp {
    Count,
    Sum,
    Mean,
    Min,
    Max,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Statistic {
    Count,
    Mean,
    Deviation,
    Min,
    Max,
    Quantile,
    Value,
}
