//! A generated model and the changes made to it. Predicates, variables and attributes go by number.

pub type Row = Vec<i64>;
pub type Variable = usize;

pub const SECOND: i64 = 1_000_000_000;
/// Of a mote, and of the world.
pub const ATTRIBUTES: usize = 3;

/// Whose facts, rules or code something is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    World,
    Mote,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Int,
    Mote,
    Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Best {
    Min,
    Max,
}

#[derive(Clone, Debug)]
pub struct Predicate {
    pub home: Home,
    pub is_relation: bool,
    pub columns: Vec<Type>,
    pub key: Vec<usize>,
    pub best: Option<(usize, Best)>,
    /// Rules read their own layer only through plain atoms, and no higher one.
    pub layer: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Remainder,
    Min,
    Max,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Less,
    AtMost,
    Greater,
    AtLeast,
    Equal,
    Unequal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fold {
    Count,
    Sum,
    Mean,
    Min,
    Max,
}

#[derive(Clone, Debug)]
pub enum Expr {
    Int(i64),
    Variable(Variable),
    /// `_`, with the variable that it is in an aggregate.
    Any(Variable),
    Me,
    Attribute(usize),
    WorldAttribute(usize),
    Seen(Variable, usize),
    /// The function `score` of that mote, or of the running one.
    Score(Option<Variable>, Box<Expr>),
    Binary(Operator, Box<Expr>, Box<Expr>),
    Aggregate(Fold, Option<Box<Expr>>, Vec<Literal>),
}

#[derive(Clone, Debug)]
pub struct Atom {
    pub predicate: usize,
    pub terms: Vec<Expr>,
    /// When the fact was stored.
    pub stamp: Option<Variable>,
}

/// In a condition, each literal needs only variables that earlier ones bind. They print in another order.
#[derive(Clone, Debug)]
pub enum Literal {
    Atom(Atom),
    Not(Vec<Literal>),
    /// With the variables that every branch binds.
    Or(Vec<Variable>, Vec<Vec<Literal>>),
    Compare(Comparison, Expr, Expr),
    Bind(Variable, Expr),
    /// Binds a quotient behind a test of the divisor, which must keep the error away.
    Quotient(Variable, Expr, Expr),
    Range(Variable, Expr, Expr, bool),
    /// `now` against some seconds after a stamp or the start.
    Clock(Comparison, Option<Variable>, Expr),
    /// `is Big` if the flag is set, else `is Mote`.
    Is(Variable, bool),
    Sight(Vec<Literal>),
    Near {
        ends: [Vec<Expr>; 2],
        radius: Expr,
        period: Option<i64>,
    },
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub predicate: usize,
    pub head: Vec<Expr>,
    pub body: Vec<Literal>,
    /// It is written at the top level, if it reads nothing personal.
    pub is_common: bool,
    pub shuffle: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    /// A `when` and a `when no longer`, perhaps inside the list of another reader.
    When(Option<usize>),
    /// `list … while`.
    List,
    /// A `for` that runs at each [`Change::Look`].
    Code,
}

/// A part of the model that logs the solutions of a condition.
#[derive(Clone, Debug)]
pub struct Reader {
    pub id: usize,
    pub home: Home,
    pub reading: Reading,
    pub variables: Vec<Variable>,
    pub body: Vec<Literal>,
    pub shuffle: u64,
}

#[derive(Clone, Copy, Debug)]
pub enum Argument {
    Int(i64),
    Any,
    Me,
    /// The mote that comes with the block's event.
    Other,
}

#[derive(Clone, Debug)]
pub enum Change {
    /// With how many half seconds it lasts.
    Store(usize, Vec<Argument>, Option<i64>),
    Remove(usize, Vec<Argument>),
    Set(usize, i64),
    Look,
    Spawn(Mote),
    Die,
}

#[derive(Clone, Debug)]
pub struct Mote {
    pub is_big: bool,
    pub attributes: [i64; ATTRIBUTES],
}

/// Changes that are made in one handler. Motes are picked by counting round those that there are by then.
#[derive(Clone, Debug)]
pub struct Block {
    pub home: Home,
    pub actors: Vec<usize>,
    pub other: usize,
    pub changes: Vec<Change>,
}

#[derive(Clone, Debug)]
pub enum Step {
    /// After this many half seconds, all blocks run in one round.
    Act(i64, Vec<Block>),
    Snapshot,
    Restore(usize),
}

#[derive(Clone, Default)]
pub struct Case {
    pub predicates: Vec<Predicate>,
    pub facts: Vec<(usize, Row)>,
    pub rules: Vec<Rule>,
    pub readers: Vec<Reader>,
    pub motes: Vec<Mote>,
    pub steps: Vec<Step>,
    pub check_undo: bool,
}

impl Case {
    /// A block's place in here is its number in the model.
    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.steps.iter().flat_map(Step::blocks)
    }
}

impl Step {
    pub fn blocks(&self) -> &[Block] {
        if let Step::Act(_, blocks) = self { blocks } else { &[] }
    }
}

impl Expr {
    pub fn with(self, operator: Operator, other: Expr) -> Expr {
        Expr::Binary(operator, Box::new(self), Box::new(other))
    }
}

impl Literal {
    pub fn atom(predicate: usize, terms: Vec<Expr>) -> Literal {
        Literal::Atom(Atom { predicate, terms, stamp: None })
    }
}

pub fn variables(numbers: impl IntoIterator<Item = Variable>) -> Vec<Expr> {
    numbers.into_iter().map(Expr::Variable).collect()
}
