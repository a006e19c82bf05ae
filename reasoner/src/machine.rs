//! The machine that runs compiled code: a stack of frames, and scratch space that no agent owns.

use tenet_kb::{Batch, Knowledge, Row, Slot, Word};
use tenet_lang::Span;
use tenet_lang::ir::{AgentTypeId, RoutineId};

use crate::compile::Compiled;
use crate::evaluate::{Observation, Past, Workspace};
use crate::fault::{Fault, Outcome};
use crate::host::{Ending, Host, Post};
use crate::library::Library;
use crate::limits::Limits;
use crate::plan::{Grids, Solutions};
use crate::roster::NONE;
use crate::seq::Seq;
use crate::shape::Shape;
use crate::values::Values;

/// Between two steps it holds nothing that could change a result.
pub struct Machine<H> {
    pub host: H,
    pub now: Word,
    pub sender: Word,
    /// The source of the facts that code stores.
    pub author: Word,
    pub limits: Limits,
    /// Whether changes to stored facts are emitted.
    pub tracing: bool,
    /// Set when code changes an attribute that the world's sight reads.
    pub appearance_changed: bool,
    /// Set when the time of the next expiry or alarm may have changed.
    pub timing_changed: bool,
    /// Set when a routine may have changed its behavior's members.
    pub members_changed: bool,
    /// Turns of loops and calls so far in this step.
    pub turns: u64,

    /// The frames, in two lanes as in [`Values`], except that a word's place may hold a stale sequence.
    words: Vec<Word>,
    seqs: Vec<Seq>,
    pub(crate) base: usize,
    pub(crate) depth: usize,
    /// Only guards run.
    pub(crate) rehearsing: bool,
    /// The code that runs is no part of the program.
    pub(crate) unforeseen: bool,
    /// The agent whose function is being called with the world's sight.
    pub(crate) subject: Word,

    /// The rows that joins have read.
    pub(crate) effort: u64,
    /// The solutions of the searches under way, innermost last.
    pub(crate) solutions: Vec<Solutions>,
    pub(crate) spare_solutions: Vec<Solutions>,
    /// What the plans of a stratum have derived, by output.
    pub(crate) derived: Vec<Batch>,
    /// How many derived rows may pile up before repeats are dropped.
    pub(crate) crowd: usize,
    /// Changes to stored facts, on their way to the trace.
    pub(crate) traced: Vec<(Values, bool)>,
    pub(crate) spare_batches: Vec<Batch>,
    /// Alarms and watches that plans have found to be needed.
    pub(crate) reminders: Vec<(Slot, Row)>,
    /// The table of watches, while an agent's rules look at the world.
    pub(crate) watching: Option<Slot>,
    pub(crate) work: Option<Box<Workspace>>,
    pub(crate) observation: Option<Box<Observation>>,
    pub(crate) grids: Grids,
}

/// What code may read while the machine is borrowed for writing.
pub(crate) struct Env<'a, H> {
    pub library: &'a Library<H>,
    /// Outside a condition these two are empty.
    pub own: &'a Knowledge,
    pub world: &'a Knowledge,
    /// Set while conditions are evaluated as of before the changes in hand.
    pub past: Option<&'a Past<'a>>,
}

pub(crate) type Code<H> = Box<dyn Fn(&mut Machine<H>, &Env<H>) -> Outcome + Send + Sync>;

/// Boxes a closure, and tells the compiler its argument types.
pub(crate) fn code<H>(run: impl Fn(&mut Machine<H>, &Env<H>) -> Outcome + Send + Sync + 'static) -> Code<H> {
    Box::new(run)
}

/// This many slots are always free above a frame for which room was made.
pub(crate) const SPARE_SLOTS: usize = 32;

static NOTHING: Knowledge = Knowledge::EMPTY;

impl<'a, H> Env<'a, H> {
    #[inline(always)]
    pub fn new(library: &'a Library<H>) -> Self {
        Env { library, own: &NOTHING, world: &NOTHING, past: None }
    }
}

impl<H: Host> Machine<H> {
    pub fn new(host: H, limits: Limits) -> Self {
        Machine {
            host,
            now: 0,
            sender: NONE,
            author: NONE,
            limits,
            tracing: false,
            appearance_changed: false,
            timing_changed: false,
            members_changed: false,
            turns: 0,
            words: vec![0; 2 * SPARE_SLOTS],
            seqs: vec![Seq::default(); 2 * SPARE_SLOTS],
            base: 0,
            depth: 0,
            rehearsing: false,
            unforeseen: false,
            subject: NONE,
            effort: 0,
            solutions: Vec::new(),
            spare_solutions: Vec::new(),
            derived: Vec::new(),
            crowd: 0,
            traced: Vec::new(),
            spare_batches: Vec::new(),
            reminders: Vec::new(),
            watching: None,
            work: Some(Box::default()),
            observation: None,
            grids: Grids::default(),
        }
    }

    /// Runs a routine as the running agent, and says whether its guard let it. `arguments` are its last
    /// parameters; the members of `instance`, if that is running, are its first.
    #[inline]
    pub fn run(
        &mut self,
        library: &Library<H>,
        routine: RoutineId,
        instance: Word,
        arguments: &Values,
    ) -> Outcome<bool> {
        Ok(self.run_block(library, routine, instance, arguments)? != Ending::DECLINED)
    }

    /// As [`Self::run`], and says how the block ended.
    #[inline(always)]
    pub fn run_block(
        &mut self,
        library: &Library<H>,
        routine: RoutineId,
        instance: Word,
        arguments: &Values,
    ) -> Outcome<Ending> {
        self.invoke(library, routine, instance, arguments, |_, _, flow| Ending::of(flow))
    }

    /// Whether a routine's guard would let it run.
    pub fn would_run(
        &mut self,
        library: &Library<H>,
        routine: RoutineId,
        instance: Word,
        arguments: &Values,
    ) -> Outcome<bool> {
        if library.program().routines[routine].guard.is_none() {
            return Ok(true);
        }
        self.rehearsing = true;
        let outcome = self.run(library, routine, instance, arguments);
        self.rehearsing = false;
        outcome
    }

    /// Runs a routine that returns a scalar.
    #[inline(always)]
    pub fn evaluate(&mut self, library: &Library<H>, routine: RoutineId, instance: Word) -> Outcome {
        self.invoke(library, routine, instance, Values::EMPTY, |_, _, word| word)
    }

    /// Runs a routine that returns anything.
    pub fn evaluate_values(
        &mut self,
        library: &Library<H>,
        routine: RoutineId,
        arguments: &Values,
    ) -> Outcome<Values> {
        self.invoke(library, routine, 0, arguments, |m, compiled, word| {
            if compiled.gives_word {
                Values::of_words(&[word])
            } else {
                m.values_at(compiled.result, &compiled.result_shape)
            }
        })
    }

    #[inline(always)]
    fn invoke<T>(
        &mut self,
        library: &Library<H>,
        routine: RoutineId,
        instance: Word,
        arguments: &Values,
        read: impl FnOnce(&mut Self, &Compiled<H>, Word) -> T,
    ) -> Outcome<T> {
        let compiled = library.own_routine(routine, || self.agent_type());
        if compiled.is_light {
            return (compiled.code)(self, &Env::new(library)).map(|flow| read(self, compiled, flow));
        }
        self.reserve(compiled.size);
        self.load_parameters(compiled, instance, arguments);
        let outcome = (compiled.code)(self, &Env::new(library)).map(|flow| read(self, compiled, flow));
        if compiled.assigns_members {
            self.save_members(compiled, instance);
        }
        self.release(compiled);
        outcome
    }

    fn load_parameters(&mut self, compiled: &Compiled<H>, instance: Word, arguments: &Values) {
        self.put_values(compiled.parameter_width - arguments.len(), arguments);
        if compiled.member_width > 0 {
            self.load_members(compiled, instance);
        }
    }

    fn load_members(&mut self, compiled: &Compiled<H>, instance: Word) {
        let Some(members) = self.host.members_mut(instance) else { return };
        self.words[self.base..][..members.len()].copy_from_slice(members.words());
        for &place in &compiled.member_seqs {
            // A sequence that is moved out is not shared, so changing it copies nothing.
            let seq = members.seq_mut(place);
            self.seqs[self.base + place] =
                if compiled.assigns_members { std::mem::take(seq) } else { seq.clone() };
        }
    }

    fn save_members(&mut self, compiled: &Compiled<H>, instance: Word) {
        let Some(members) = self.host.members_mut(instance) else { return };
        members.words_mut().copy_from_slice(&self.words[self.base..][..compiled.member_width]);
        for &place in &compiled.member_seqs {
            *members.seq_mut(place) = std::mem::take(&mut self.seqs[self.base + place]);
        }
        self.members_changed = true;
    }

    /// Forgets what was worked out for other states of the agents than those that the host has now.
    pub fn forget_caches(&mut self) {
        self.grids = Grids::default();
    }

    #[inline(always)]
    pub(crate) fn agent_type(&self) -> AgentTypeId {
        self.host.mind().appearance.agent_type
    }

    #[inline(always)]
    pub(crate) fn count_turn(&mut self, span: Span) -> Outcome<()> {
        self.turns += 1;
        if self.turns > self.limits.turns { Err(endless(self.limits.turns, span)) } else { Ok(()) }
    }

    /// Makes room for a frame of this size at the base.
    #[inline(always)]
    pub(crate) fn reserve(&mut self, size: usize) {
        if self.base + size + SPARE_SLOTS > self.words.len() {
            self.grow(size);
        }
    }

    #[cold]
    fn grow(&mut self, size: usize) {
        self.words.resize(2 * (self.base + size + SPARE_SLOTS), 0);
        self.seqs.resize(self.words.len(), Seq::default());
    }

    /// Lets go of a frame's sequences, so that their owners can change them without copying.
    #[inline(always)]
    pub(crate) fn release(&mut self, compiled: &Compiled<H>) {
        if compiled.uses_seqs {
            self.release_slots(0..compiled.size);
        }
    }

    #[inline(never)]
    pub(crate) fn release_slots(&mut self, slots: std::ops::Range<usize>) {
        self.seqs[self.base..][slots].fill(Seq::default());
    }

    /// Runs `work` with the base moved up past the `top` places that are in use.
    #[inline(always)]
    pub(crate) fn above<T>(&mut self, top: usize, work: impl FnOnce(&mut Self) -> T) -> T {
        self.base += top;
        let result = work(self);
        self.base -= top;
        result
    }

    #[inline(always)]
    pub(crate) fn get(&self, slot: usize) -> Word {
        self.words[self.base + slot]
    }

    #[inline(always)]
    pub(crate) fn set(&mut self, slot: usize, word: Word) {
        self.words[self.base + slot] = word;
    }

    #[inline(always)]
    pub(crate) fn word_mut(&mut self, slot: usize) -> &mut Word {
        &mut self.words[self.base + slot]
    }

    #[inline(always)]
    pub(crate) fn words_at(&self, slot: usize, width: usize) -> &[Word] {
        &self.words[self.base + slot..][..width]
    }

    #[inline]
    pub(crate) fn seq(&self, slot: usize) -> &Seq {
        &self.seqs[self.base + slot]
    }

    #[inline]
    pub(crate) fn seq_mut(&mut self, slot: usize) -> &mut Seq {
        &mut self.seqs[self.base + slot]
    }

    pub(crate) fn set_seq(&mut self, slot: usize, seq: Seq) {
        self.set(slot, 0);
        *self.seq_mut(slot) = seq;
    }

    #[inline(always)]
    pub(crate) fn gather(&self, slots: &[usize]) -> Row {
        tenet_kb::row_from(slots.len(), |place| self.get(slots[place]))
    }

    /// Appends the words in some slots to what has been derived for an output.
    #[inline(always)]
    pub(crate) fn derive(&mut self, output: usize, slots: &[usize]) -> usize {
        let frame = &self.words[self.base..];
        let derived = &mut self.derived[output];
        derived.push_from(slots.iter().map(|&slot| frame[slot]));
        derived.len()
    }

    #[inline]
    pub(crate) fn copy(&mut self, to: usize, from: usize, shape: &Shape) {
        (0..shape.width).for_each(|place| self.set(to + place, self.get(from + place)));
        shape.seqs.iter().for_each(|place| *self.seq_mut(to + place) = self.seq(from + place).clone());
    }

    #[inline(always)]
    pub(crate) fn values_at(&self, slot: usize, shape: &Shape) -> Values {
        if shape.width == 0 { Values::default() } else { self.nonempty_values_at(slot, shape) }
    }

    fn nonempty_values_at(&self, slot: usize, shape: &Shape) -> Values {
        let mut values = Values::of_words(self.words_at(slot, shape.width));
        shape.seqs.iter().for_each(|&place| *values.seq_mut(place) = self.seq(slot + place).clone());
        values
    }

    /// Posts a message whose values are in the frame.
    #[inline(always)]
    pub(crate) fn post(&mut self, post: Post, slot: usize, shape: &Shape, span: &Span) -> Outcome<()> {
        let values = self.host.post(post, span)?;
        if shape.width == 0 {
            return Ok(());
        }
        for &word in &self.words[self.base + slot..][..shape.width] {
            values.push(word);
        }
        for &place in &shape.seqs {
            *values.seq_mut(place) = self.seqs[self.base + slot + place].clone();
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn put_values(&mut self, slot: usize, values: &Values) {
        values.words().iter().enumerate().for_each(|(place, word)| self.set(slot + place, *word));
        values.seqs().iter().enumerate().for_each(|(place, seq)| *self.seq_mut(slot + place) = seq.clone());
    }
}

#[cold]
fn endless(limit: u64, span: Span) -> Fault {
    Fault::new(
        format!("this never seems to end: one step has done the work of over {limit} turns of a loop"),
        span,
    )
}
