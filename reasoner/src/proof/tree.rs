//! Proofs as plain data.

use tenet_lang::Span;
use tenet_lang::ir::Name;

use crate::value::{Time, Value};

/// Indexes [`Proof::steps`].
pub type StepId = usize;

/// Why a question has the answer that it has. Steps are shared, and their links form no cycle.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Proof {
    pub time: Time,
    /// As it was asked.
    pub question: String,
    /// `None` for an observer.
    pub asker: Option<Name>,
    pub solutions: usize,
    /// One for each of the first solutions or, without any, one that says what is missing.
    pub roots: Vec<StepId>,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// A fact or a literal, as a model would write it.
    pub claim: String,
    pub holds: bool,
    /// Whose belief it is. `None` for the truth.
    pub holder: Option<Name>,
    pub basis: Basis,
    /// The variables of a rule, or the parts of an expression, with their values.
    pub values: Vec<(String, Value)>,
    pub links: Vec<Link>,
    /// Contributors to an aggregate that are not linked, or other bindings that fail at the same literal.
    pub others: Others,
    /// Set for a belief that the world contradicts.
    pub error: Option<Contradiction>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Others {
    pub count: usize,
    /// Counting stopped there.
    pub at_least: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Contradiction {
    /// The true fact with the same key, or the true facts that a `not` denies.
    pub instead: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Basis {
    /// A fact that this rule gives from the premises.
    Rule(Span),
    Stored {
        at: Time,
        from: Option<String>,
        until: Option<Time>,
    },
    /// A fact in the model's text.
    Given(Option<Span>),
    /// A fact from this data file.
    Loaded(String),
    /// A derived fact whose proof is beside the point.
    Derived,
    /// A best value that only a value which it has since beaten led to.
    Outlived,
    /// A comparison, an equation or another expression.
    Evaluated,
    Negation,
    /// Several literals that hold together, or alternatives.
    Compound,
    /// A fact that does not hold.
    Missing(Gap),
    /// A rule that could give a missing fact. Its last premise fails, unless a better value beats its result.
    Attempt(Span),
    /// A list's condition.
    Condition(Span),
    /// A fact that the kernel keeps, with a phrase that says why it holds or does not.
    Kernel {
        reason: String,
        since: Option<Time>,
        place: Option<Span>,
    },
}

/// Why a fact does not hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gap {
    /// Its predicate has no rules here.
    NotStored,
    /// It is not stored, and no rule gives it.
    NotDerived,
    /// Another fact has its key.
    Replaced,
    /// Another value is the best.
    NotBest,
    /// It is true, but the agent is not named in this relation.
    NotNamed,
    /// It is a relation of a dead agent, or a dead agent's belief.
    Dead,
    /// Some facts come close, but differ in their stamp or where a variable repeats.
    Mismatch,
    /// Its rules are tried further up.
    Repeated,
    /// The search went no deeper.
    Unexplored,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link {
    pub role: Role,
    pub step: StepId,
}

/// What a step is to the one that links to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Premise,
    /// One of an aggregate's solutions.
    Contributor,
    /// What holds in the place of a missing fact.
    Instead,
    /// A fact that is like a missing one.
    Closest,
}

impl Role {
    pub fn to(self, step: StepId) -> Link {
        Link { role: self, step }
    }
}

impl Proof {
    pub fn holds(&self) -> bool {
        self.solutions > 0
    }
}

impl Basis {
    /// Whether the step's claim is one atom.
    pub fn is_atom(&self) -> bool {
        use Basis::*;
        !matches!(self, Evaluated | Negation | Compound | Attempt(_) | Condition(_))
    }
}

/// A list's condition may read facts that follow from the list's being active. Such premises did not move the
/// switch, and are cut off.
pub(super) fn cut_cycles(steps: &mut [Step]) {
    let mut users: Vec<Vec<StepId>> = vec![Vec::new(); steps.len()];
    for (id, step) in steps.iter().enumerate() {
        step.links.iter().for_each(|link| users[link.step].push(id));
    }
    for (id, step) in steps.iter_mut().enumerate().filter(|(_, it)| matches!(it.basis, Basis::Condition(_))) {
        let (mut above, mut open) = (std::collections::BTreeSet::new(), vec![id]);
        while let Some(next) = open.pop() {
            open.extend(users[next].iter().filter(|&&user| above.insert(user)));
        }
        for link in step.links.extract_if(.., |link| above.contains(&link.step)) {
            users[link.step].retain(|&user| user != id);
        }
    }
}
