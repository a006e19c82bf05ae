//! Keeps derived facts up to date.
//!
//! A stratum is **fresh** or **stale**. Changes gather in the [`Workspace`] until a **flush** takes them through
//! the fresh strata. A stale stratum is computed when something **demands** it, and only a demand raises an
//! error: a flush that meets one just lets the stratum go stale.

mod agenda;
mod best;
mod facts;
mod flush;
mod holdings;
mod observe;
mod recall;
mod recompute;
mod reminders;
mod school;
mod staging;
mod update;
mod workspace;

use tenet_kb::{Knowledge, Slot, Word};
use tenet_lang::ir::AgentTypeId;

pub use agenda::Due;
pub use holdings::{Holdings, Outline};
pub(crate) use observe::Observation;
pub use observe::PreparedQuery;
pub use school::Lessons;
pub(crate) use workspace::{Past, Workspace};

use crate::host::Host;
use crate::library::Library;
use crate::machine::Machine;
use crate::theory::Theory;

/// The running agent's knowledge, taken out of it so that plans can read it while they write to the machine.
struct Evaluation<'a, H> {
    m: &'a mut Machine<H>,
    library: &'a Library<H>,
    agent_type: AgentTypeId,
    theory: &'a Theory,
    own: Knowledge,
    world: Knowledge,
    work: Box<Workspace>,
}

/// The environment of an evaluation's plans. It borrows single fields, which a method could not.
macro_rules! env {
    ($evaluation:expr, $past:expr) => {
        $crate::machine::Env {
            library: $evaluation.library,
            own: &$evaluation.own,
            world: &$evaluation.world,
            past: $past,
        }
    };
}
use env;

impl<H: Host> Machine<H> {
    #[inline]
    fn evaluating<T>(&mut self, library: &Library<H>, work: impl FnOnce(&mut Evaluation<'_, H>) -> T) -> T {
        let agent_type = self.agent_type();
        let theory = library.theory(agent_type);
        let own = std::mem::take(&mut self.host.mind_mut().beliefs.knowledge);
        let workspace = self.work.take().unwrap_or_default();
        let watching =
            std::mem::replace(&mut self.watching, theory.watches.filter(|_| self.observation.is_none()));
        let mut evaluation = Evaluation {
            m: self,
            library,
            agent_type,
            theory,
            own,
            world: Knowledge::EMPTY,
            work: workspace,
        };
        let result = work(&mut evaluation);
        evaluation.work.close(theory);
        let Evaluation { own, work, .. } = evaluation;
        (self.host.mind_mut().beliefs.knowledge, self.work, self.watching) = (own, Some(work), watching);
        result
    }

    #[inline(always)]
    pub(crate) fn work(&mut self) -> &mut Workspace {
        self.work.get_or_insert_default()
    }
}

impl<H: Host> Evaluation<'_, H> {
    /// Adds or removes a derived fact, and says whether that changed anything.
    #[inline(always)]
    fn change(&mut self, slot: Slot, row: &[Word], add: bool, logged: bool) -> bool {
        let changed = self.own.table_mut(slot).change(row, add);
        if changed && logged {
            self.work.delta(slot, row.len()).note(row, add);
        }
        changed
    }

    #[inline(always)]
    fn len(&self, slot: Slot) -> usize {
        self.own.tables().get(slot).map_or(0, |table| table.rows().len())
    }
}
