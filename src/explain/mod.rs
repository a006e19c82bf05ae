//! Proofs and beliefs, put into words.
//!
//! ```
//! use tenet::{Setup, explain, parse_time};
//!
//! let mut run = tenet::open("tests/cases/worlds/false_belief.tenet", &Setup::default())?;
//! run.advance(Some(parse_time("3s")?))?;
//!
//! let sally = run.agent("sally")?;
//! let proof = run.why(r#"within("marble", "room")"#, Some(sally))?;
//! assert!(proof.holds());
//! explain::write_proof(&mut std::io::stdout(), &proof, run.sources(), false)?;
//! # Ok::<(), tenet::Error>(())
//! ```

mod beliefs;
mod phrases;
mod tree;

pub use beliefs::{BELIEF_COLUMNS, SPELL_COLUMNS, belief_row, describe_omitted, spell_row};
pub use phrases::{place, reason};
use tenet_kernel::AgentId;
use tenet_kernel::proof::Proof;
pub use tree::write_proof;

use crate::{Error, Run};

impl Run {
    /// Why a condition holds now or does not, as `agent` sees things, or else as an observer.
    pub fn why(&mut self, condition: &str, agent: Option<AgentId>) -> Result<Proof, Error> {
        let (query, _) = self.prepare(condition, agent)?;
        agent.map_or(Ok(()), |agent| self.require_alive(agent))?;
        let proof = self.simulation.why(&query, agent.unwrap_or(AgentId::WORLD));
        proof.map_err(|failure| Error::of_run(&query.sources, failure))
    }
}
