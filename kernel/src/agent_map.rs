//! Something for each living agent.

use rustc_hash::FxHashMap;
use tenet_kb::Word;
use tenet_reasoner::{NONE, THE_WORLD};

#[derive(Clone, Debug)]
pub(crate) struct AgentMap<T> {
    /// The world, then the declared agents.
    declared: Vec<Option<T>>,
    spawned: FxHashMap<Word, T>,
    /// One past the last declared agent.
    bound: usize,
    len: usize,
}

impl<T> AgentMap<T> {
    pub fn new(declared: usize) -> Self {
        AgentMap { declared: Vec::new(), spawned: FxHashMap::default(), bound: declared + 1, len: 0 }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    fn place(&self, agent: Word) -> Option<usize> {
        if (1..self.bound as Word).contains(&agent) {
            Some(agent as usize)
        } else {
            (agent == THE_WORLD).then_some(0)
        }
    }

    /// As [`Self::get`], for a declared agent only.
    #[inline(always)]
    pub fn declared(&self, agent: Word) -> Option<&T> {
        self.declared.get(agent as usize)?.as_ref()
    }

    #[inline]
    pub fn get(&self, agent: Word) -> Option<&T> {
        match self.place(agent) {
            Some(place) => self.declared.get(place)?.as_ref(),
            None => self.spawned.get(&agent),
        }
    }

    #[inline(always)]
    pub fn get_mut(&mut self, agent: Word) -> Option<&mut T> {
        if agent != NONE && (agent as usize) < self.declared.len() {
            self.declared[agent as usize].as_mut()
        } else {
            self.undeclared_mut(agent)
        }
    }

    #[inline(never)]
    fn undeclared_mut(&mut self, agent: Word) -> Option<&mut T> {
        if agent == THE_WORLD { self.declared.first_mut()?.as_mut() } else { self.spawned.get_mut(&agent) }
    }

    /// Puts or removes an agent's entry, and gives the old one.
    pub fn replace(&mut self, agent: Word, entry: Option<T>) -> Option<T> {
        self.len += usize::from(entry.is_some());
        let old = match (self.place(agent), entry) {
            (Some(place), entry) => {
                self.declared.resize_with(self.bound, || None);
                std::mem::replace(&mut self.declared[place], entry)
            }
            (None, Some(entry)) => self.spawned.insert(agent, entry),
            (None, None) => self.spawned.remove(&agent),
        };
        self.len -= usize::from(old.is_some());
        old
    }

    /// In agent order, so the world is last.
    pub fn agents(&self) -> Vec<Word> {
        let mut spawned: Vec<Word> = self.spawned.keys().copied().collect();
        spawned.sort_unstable();
        let declared = (1..self.declared.len()).filter(|&place| self.declared[place].is_some());
        declared
            .map(|place| place as Word)
            .chain(spawned)
            .chain(self.get(THE_WORLD).map(|_| THE_WORLD))
            .collect()
    }
}
