//! The agents as the world last saw them. Only types that something looks at are here.

use rustc_hash::FxHashMap;
use tenet_kb::Word;
use tenet_reasoner::{Appearance, Sightings, Values};

use crate::agent_map::AgentMap;

#[derive(Clone, Debug)]
pub(crate) struct Gallery {
    present: AgentMap<Appearance>,
    /// For those that changed in the world's last step, how they looked before. Kept only if rules need it.
    earlier: Option<FxHashMap<Word, Option<Appearance>>>,
    log: Vec<Word>,
    lost: usize,
    latest: usize,
}

impl Gallery {
    pub fn new(declared: usize, keeps_earlier: bool) -> Self {
        Gallery {
            present: AgentMap::new(declared),
            earlier: keeps_earlier.then(FxHashMap::default),
            log: Vec::new(),
            lost: 0,
            latest: 0,
        }
    }

    #[inline]
    pub fn get(&self, agent: Word, earlier: bool) -> Option<&Appearance> {
        let changed = self.earlier.as_ref().filter(|_| earlier).and_then(|earlier| earlier.get(&agent));
        changed.map_or_else(|| self.present.get(agent), Option::as_ref)
    }

    pub fn sightings(&self) -> Sightings<'_> {
        Sightings { lost: self.lost, agents: &self.log, latest: self.latest }
    }

    /// The agents that have changed in the world's last step.
    pub fn latest(&self) -> &[Word] {
        &self.log[self.log.len() - self.latest..]
    }

    pub fn begin_step(&mut self) {
        self.earlier
            .iter_mut()
            .filter(|_| self.latest > 0)
            .for_each(|earlier| *earlier = FxHashMap::default());
        self.latest = 0;
        // An index that is further behind than there are agents is rebuilt anyway.
        if self.log.len() > 2 * self.present.len() + 64 {
            let stale = self.log.len() - self.present.len();
            self.lost += self.log.drain(..stale).len();
        }
    }

    /// Takes in how an agent looks now, or that it is dead. Of its sequences, only those at `seqs` are shared.
    pub fn update(&mut self, agent: Word, appearance: Option<&Appearance>, seqs: &[usize]) {
        if let Some(earlier) = &mut self.earlier {
            earlier.entry(agent).or_insert_with(|| self.present.get(agent).cloned());
        }
        self.log.push(agent);
        self.latest += 1;
        let Some(Appearance { agent_type, attributes, active }) = appearance else {
            self.present.replace(agent, None);
            return;
        };
        if self.present.get(agent).is_none() {
            let blank = Appearance {
                agent_type: *agent_type,
                attributes: Values::zeros(attributes.len()),
                ..Appearance::default()
            };
            self.present.replace(agent, Some(blank));
        }
        if let Some(seen) = self.present.get_mut(agent) {
            seen.attributes.words_mut().copy_from_slice(attributes.words());
            seqs.iter().for_each(|&place| *seen.attributes.seq_mut(place) = attributes.seq(place).clone());
            seen.active.clone_from(active);
        }
    }
}
