//! A program made ready to run: its theories, its constants, and its code, compiled when first needed.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use tenet_lang::ir::{AgentTypeId, GlobalId, Name, Program, RoutineId, Runner};

use crate::compile::{Compiled, Mode};
use crate::host::Host;
use crate::mind::Beliefs;
use crate::names::Names;
use crate::plan::{Neighbourhoods, StratumPlans};
use crate::theory::{StratumId, Theory, theories};
use crate::values::Values;

/// Shared by all that run the program. Nothing that a run does changes what it holds.
pub struct Library<H> {
    pub names: Names,
    theories: Vec<Theory>,
    globals: Vec<OnceLock<Values>>,
    /// By routine, for those that only one type runs.
    own_routines: Vec<OnceLock<Compiled<H>>>,
    /// For the rest: by mode, then by routine.
    routines: Vec<OnceLock<Routines<H>>>,
    plans: Vec<Vec<StratumPlans<H>>>,
    pub(crate) schooling: Vec<OnceLock<Schooling>>,
    pub(crate) neighbourhoods: Neighbourhoods<H>,
    serial: AtomicUsize,
}

type Routines<H> = Box<[OnceLock<Box<Compiled<H>>>]>;

/// What every agent of a type knows before it starts.
pub(crate) struct Schooling {
    pub carried: Beliefs,
    /// With the tables that only observers need.
    pub whole: Beliefs,
}

impl<H: Host> Library<H> {
    /// `texts` are those of the model's data files.
    pub fn new(program: Arc<Program>, texts: BTreeSet<Name>) -> Self {
        let theories = theories(&program);
        Library {
            globals: cells(program.globals.len()),
            own_routines: cells(program.routines.len()),
            routines: cells(2 * theories.len()),
            plans: theories.iter().map(|theory| cells(theory.strata.len())).collect(),
            schooling: cells(theories.len()),
            neighbourhoods: Neighbourhoods::default(),
            serial: AtomicUsize::new(0),
            theories,
            names: Names::new(program, texts),
        }
    }

    #[inline]
    pub fn program(&self) -> &Program {
        &self.names.program
    }

    #[inline]
    pub fn theory(&self, agent_type: AgentTypeId) -> &Theory {
        &self.theories[agent_type]
    }

    pub fn set_global(&self, global: GlobalId, value: Values) {
        self.globals[global].get_or_init(|| value);
    }

    pub fn global(&self, global: GlobalId) -> &Values {
        self.globals[global].get().expect("constants are evaluated before the code that reads them")
    }

    /// What an agent of this type starts out knowing.
    pub fn birthright(&self, agent_type: AgentTypeId) -> Beliefs {
        self.schooling[agent_type].get().map(|schooling| schooling.carried.clone()).unwrap_or_default()
    }

    /// A routine as the running agent runs it.
    #[inline(always)]
    pub(crate) fn own_routine(
        &self,
        routine: RoutineId,
        agent_type: impl FnOnce() -> AgentTypeId,
    ) -> &Compiled<H> {
        self.own_routines[routine].get().unwrap_or_else(|| self.routine(Mode::own(agent_type()), routine))
    }

    #[inline(never)]
    pub(crate) fn routine(&self, mode: Mode, routine: RoutineId) -> &Compiled<H> {
        let compile = || Compiled::of(self, mode, &self.program().routines[routine]);
        if !mode.visiting && self.program().routines[routine].runner != Runner::Caller {
            return self.own_routines[routine].get_or_init(compile);
        }
        let routines = &self.routines[2 * mode.agent_type + usize::from(mode.visiting)];
        routines.get_or_init(|| cells(self.program().routines.len()).into())[routine]
            .get_or_init(|| Box::new(compile()))
    }

    #[inline]
    pub(crate) fn plans(&self, agent_type: AgentTypeId, stratum: StratumId) -> &StratumPlans<H> {
        &self.plans[agent_type][stratum]
    }

    /// A number that no other caller gets.
    pub(crate) fn serial(&self) -> usize {
        self.serial.fetch_add(1, Ordering::Relaxed)
    }
}

fn cells<T: Default>(count: usize) -> Vec<T> {
    std::iter::repeat_with(T::default).take(count).collect()
}
