//! Where a run that would never end, or would take all memory, is stopped.

/// Each counts per step, per instant or per table, so none depends on how the run is carried out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub call_depth: usize,
    /// Turns of loops and calls of functions, in one agent's step. Heavy work counts as several.
    pub turns: u64,
    /// Words in one sequence.
    pub sequence_size: usize,
    /// Facts of one predicate in one knowledge base, or solutions of one condition.
    pub facts: usize,
    /// Rounds in which recursive rules keep deriving new facts.
    pub derivation_rounds: usize,
    /// Handlers, phases and switches in one agent's step that are not due to an input of their own.
    pub settling_passes: u64,
    /// Rounds in one phase of an instant.
    pub rounds: u32,
    pub agents: usize,
    pub pending_events: usize,
    /// Logs and other records of one agent's step.
    pub records: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Limits {
            call_depth: 10_000,
            turns: 500_000_000,
            sequence_size: 100_000_000,
            facts: 50_000_000,
            derivation_rounds: 5_000_000,
            settling_passes: 10_000_000,
            rounds: 1_000_000,
            agents: 20_000_000,
            pending_events: 50_000_000,
            records: 20_000_000,
        }
    }
}
