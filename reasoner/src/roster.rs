//! Agents as words.
//!
//! The word is the agent's whole identity: it gives the name and the type, living or dead, and words order as
//! agents do. From the least: `none`; the declared agents, from 1; those spawned by a declared agent or the
//! world, as (spawner, k, type); later generations, as (hash of spawner + k, type); the world.

use tenet_kb::Word;
use tenet_lang::ir::{AgentTypeId, GroupId, GroupSize, Name, Program, WORLD};

use crate::random::{hash_name, mix};

pub const NONE: Word = 0;
pub const THE_WORLD: Word = Word::MAX;

const CHILD: Word = 1 << 61;
const DESCENDANT: Word = 1 << 62;

#[derive(Clone, Debug)]
pub struct Roster {
    groups: Vec<Members>,
    declared: usize,
    /// The types that are spawned during a run.
    spawned: Vec<(AgentTypeId, Name, u64)>,
    type_bits: u32,
    /// Where a child's word has its spawner.
    spawner_shift: u32,
}

#[derive(Clone, Debug)]
struct Members {
    name: Name,
    name_hash: u64,
    agent_type: AgentTypeId,
    indexed: bool,
    first: Word,
    len: usize,
}

enum Identity<'a> {
    None,
    World,
    Declared(&'a Members, Word),
    Child { spawner: Word, k: Word, spawned: usize },
    Descendant { hash: Word, spawned: usize },
}

impl Roster {
    /// `sizes` has the number of agents in each of the program's groups.
    pub fn new(program: &Program, sizes: &[usize]) -> Self {
        let mut declared = 0;
        let groups = program.groups.iter().zip(sizes).map(|(group, &len)| {
            declared += len;
            Members {
                name: group.name.clone(),
                name_hash: hash_name(&group.name),
                agent_type: group.agent_type,
                indexed: !matches!(group.size, GroupSize::Single),
                first: (declared - len + 1) as Word,
                len,
            }
        });
        let groups = groups.collect();
        let spawned = program.agent_types.iter().enumerate().filter(|(_, ty)| ty.usage.spawned);
        let spawned: Vec<_> = spawned.map(|(id, ty)| (id, ty.name.clone(), hash_name(&ty.name))).collect();
        let bits = |largest: usize| usize::BITS - largest.leading_zeros();
        // A floor on the type's bits keeps names as they are when a model gains a type.
        let (type_bits, spawner_shift) = (bits(spawned.len()).max(6), 61 - bits(declared + 1));
        Roster { groups, declared, spawned, type_bits, spawner_shift }
    }

    /// The declared agents are the words from 1 to this.
    #[inline]
    pub fn declared(&self) -> usize {
        self.declared
    }

    /// The first agent of a group, and how many there are.
    pub fn group(&self, group: GroupId) -> (Word, usize) {
        (self.groups[group].first, self.groups[group].len)
    }

    /// The group of a declared agent, and its index there.
    pub fn place_in_group(&self, agent: Word) -> (GroupId, Word) {
        let group = self.groups.partition_point(|group| group.first + group.len as Word <= agent);
        (group, agent - self.groups[group].first)
    }

    /// The `k`th agent that `spawner` spawns, unless `k` is too large to fit.
    pub fn offspring(&self, spawner: Word, k: u64, agent_type: AgentTypeId) -> Option<Word> {
        let spawned = self.spawned.iter().position(|(id, ..)| *id == agent_type)? as Word;
        if spawner == THE_WORLD || spawner < CHILD {
            let spawner = spawner.min(self.declared as Word + 1);
            (k >> (self.spawner_shift - self.type_bits) == 0)
                .then(|| CHILD | spawner << self.spawner_shift | (k as Word) << self.type_bits | spawned)
        } else {
            let hash = self.name_hash(spawner).wrapping_add(k) as Word;
            Some(DESCENDANT | (hash << self.type_bits) & (DESCENDANT - 1) | spawned)
        }
    }

    pub fn type_of(&self, agent: Word) -> Option<AgentTypeId> {
        match self.identify(agent) {
            Identity::None => None,
            Identity::World => Some(WORLD),
            Identity::Declared(group, _) => Some(group.agent_type),
            Identity::Child { spawned, .. } | Identity::Descendant { spawned, .. } => {
                Some(self.spawned[spawned].0)
            }
        }
    }

    pub fn name(&self, agent: Word) -> String {
        match self.identify(agent) {
            Identity::None => "none".into(),
            Identity::World => "world".into(),
            Identity::Declared(group, index) if group.indexed => format!("{}[{index}]", group.name),
            Identity::Declared(group, _) => group.name.to_string(),
            Identity::Child { spawner, k, spawned } => {
                format!("{}/{}#{k}", self.name(spawner), self.spawned[spawned].1)
            }
            Identity::Descendant { hash, spawned } => format!("{}#{hash:014x}", self.spawned[spawned].1),
        }
    }

    /// The inverse of [`Self::name`]. A spawned agent need not have been born.
    pub fn find(&self, name: &str) -> Option<Word> {
        if let Some((lineage, number)) = name.rsplit_once('#') {
            let (spawner, type_name) =
                lineage.rsplit_once('/').map_or((None, lineage), |(a, b)| (Some(a), b));
            let spawned = self.spawned.iter().position(|(_, name, _)| **name == *type_name)?;
            let agent = match spawner {
                Some(spawner) if spawner.contains('#') || spawner == "none" => return None,
                Some(spawner) => {
                    self.offspring(self.find(spawner)?, number.parse().ok()?, self.spawned[spawned].0)?
                }
                None => {
                    let hash = Word::from_str_radix(number, 16).ok()?;
                    DESCENDANT | (hash << self.type_bits) & (DESCENDANT - 1) | spawned as Word
                }
            };
            return Some(agent);
        }
        let (group, index) = match name.strip_suffix(']').and_then(|name| name.split_once('[')) {
            Some((group, index)) => (group, Some(index.parse::<usize>().ok()?)),
            None if name == "world" => return Some(THE_WORLD),
            None if name == "none" => return Some(NONE),
            None => (name, None),
        };
        let group = self
            .groups
            .iter()
            .find(|members| *members.name == *group && members.indexed == index.is_some())?;
        index.or(Some(0)).filter(|&index| index < group.len).map(|index| group.first + index as Word)
    }

    /// A hash that depends on the name alone.
    pub fn name_hash(&self, agent: Word) -> u64 {
        match self.identify(agent) {
            Identity::None => hash_name("none"),
            Identity::World => hash_name("world"),
            Identity::Declared(group, index) => {
                mix(group.name_hash, if group.indexed { index as u64 } else { !0 })
            }
            Identity::Child { spawner, k, spawned } => {
                mix(mix(self.name_hash(spawner), k as u64), self.spawned[spawned].2)
            }
            Identity::Descendant { hash, spawned } => mix(hash as u64, self.spawned[spawned].2),
        }
    }

    #[inline]
    fn identify(&self, agent: Word) -> Identity<'_> {
        let spawned = (agent & ((1 << self.type_bits) - 1)) as usize;
        match agent {
            NONE => Identity::None,
            THE_WORLD => Identity::World,
            DESCENDANT.. => Identity::Descendant { hash: (agent - DESCENDANT) >> self.type_bits, spawned },
            CHILD.. => {
                let spawner = (agent - CHILD) >> self.spawner_shift;
                let spawner = if spawner > self.declared as Word { THE_WORLD } else { spawner };
                Identity::Child {
                    spawner,
                    k: (agent & ((1 << self.spawner_shift) - 1)) >> self.type_bits,
                    spawned,
                }
            }
            _ => {
                let (group, index) = self.place_in_group(agent);
                Identity::Declared(&self.groups[group], index)
            }
        }
    }
}
