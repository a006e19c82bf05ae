//! Conditions as planned joins.
//!
//! A join is a chain of closures, one per literal, each of which calls the next for every binding that
//! passes. The last is a **sink**, which does something with the solution. Each gives [`GO_ON`], or [`STOP`]
//! once no more solutions are wanted.

mod aggregate;
mod chain;
mod grid;
mod lattice;
mod near;
mod neighbourhood;
mod order;
mod probe;
mod rule;
mod scan;
mod search;
mod seeds;
mod solutions;

use tenet_kb::Word;

pub(crate) use grid::Grids;
pub(crate) use neighbourhood::Neighbourhoods;
pub(crate) use probe::{Formula, Probe};
pub(crate) use rule::{BulkPlans, ChangePlans, Direct, RuleContext, StratumPlans};
pub(crate) use solutions::{CROWD, Finder, Solutions};

use crate::machine::Code;

const GO_ON: Word = 0;
const STOP: Word = 1;

/// A literal's closure, waiting for the one that comes next.
type Link<H> = Box<dyn FnOnce(Code<H>) -> Code<H>>;
