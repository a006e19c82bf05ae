//! The running instances of an agent's behaviors.

use im::OrdMap;
use smallvec::SmallVec;
use tenet_kb::Word;
use tenet_lang::ir::{BehaviorId, HandlerId, RoleId, StateId};
use tenet_reasoner::{Time, Values};

use crate::agent::Cause;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Instance {
    /// Tells it from the agent's other instances; older ones have lower numbers.
    pub id: Word,
    pub role: RoleId,
    pub behavior: BehaviorId,
    /// Its arguments, then its variables.
    pub members: Values,
    pub argument_width: usize,
    pub started: (Time, Cause),
    pub state: Option<StateId>,
    /// New each time a state is entered, so that work in hand can tell that it has been overtaken.
    pub spell: Word,
    /// When the state was entered, moved on by the time spent suspended.
    pub entered: Word,
    pub timer: Timer,
    pub everys: Vec<(HandlerId, Timer)>,
    pub suspended_since: Option<Word>,
    /// The instance that its state runs, or zero.
    pub child: Word,
    /// Those whose states have run or adopted it.
    pub parents: SmallVec<[Word; 2]>,
    /// Its state's `exit` has begun.
    pub leaving: bool,
    /// It is finishing or being cancelled.
    pub ending: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Timer {
    #[default]
    Off,
    /// The message in the queue that has this token will ring it.
    Set { token: Word, due: Word },
    /// Its behavior is suspended.
    Paused { left: Word },
}

impl Timer {
    #[inline(always)]
    pub fn has_token(self, wanted: Word) -> bool {
        matches!(self, Timer::Set { token, .. } if token == wanted)
    }

    pub fn pause(&mut self, now: Word) {
        if let Timer::Set { due, .. } = *self {
            *self = Timer::Paused { left: due - now };
        }
    }
}

impl Instance {
    /// One that has not entered a state yet.
    pub fn new(
        id: Word,
        role: RoleId,
        behavior: BehaviorId,
        members: Values,
        argument_width: usize,
        started: (Time, Cause),
    ) -> Self {
        Instance {
            id,
            role,
            behavior,
            members,
            argument_width,
            started,
            state: None,
            spell: 0,
            entered: started.0.0,
            timer: Timer::Off,
            everys: Vec::new(),
            suspended_since: None,
            child: 0,
            parents: SmallVec::new(),
            leaving: false,
            ending: false,
        }
    }

    pub fn arguments(&self) -> Values {
        self.members.slice(0..self.argument_width)
    }

    pub fn elapsed(&self, now: Word) -> Word {
        self.suspended_since.unwrap_or(now) - self.entered
    }
}

/// A handful are searched; more are indexed, in maps that snapshots share.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Instances {
    Few(Vec<Instance>),
    Many(Box<Indexed>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Indexed {
    by_id: OrdMap<Word, Instance>,
    by_arguments: OrdMap<(RoleId, Values), Word>,
    by_role: im::OrdSet<(RoleId, Word)>,
}

const FEW: usize = 12;

pub(crate) type Ids = SmallVec<[Word; 4]>;

impl Default for Instances {
    fn default() -> Self {
        Instances::Few(Vec::new())
    }
}

impl Instances {
    /// Most agents run one behavior at a time, so the first is tried first.
    #[inline(always)]
    pub fn get(&self, id: Word) -> Option<&Instance> {
        match self {
            Instances::Few(few)
                if let Some(first) = few.first()
                    && first.id == id =>
            {
                Some(first)
            }
            _ => self.search(id),
        }
    }

    #[inline(never)]
    fn search(&self, id: Word) -> Option<&Instance> {
        match self {
            Instances::Few(few) => few.iter().find(|instance| instance.id == id),
            Instances::Many(many) => many.by_id.get(&id),
        }
    }

    #[inline(always)]
    pub fn get_mut(&mut self, id: Word) -> Option<&mut Instance> {
        if !matches!(self, Instances::Few(few) if few.first().is_some_and(|first| first.id == id)) {
            return self.search_mut(id);
        }
        if let Instances::Few(few) = self { few.first_mut() } else { None }
    }

    #[inline(never)]
    fn search_mut(&mut self, id: Word) -> Option<&mut Instance> {
        match self {
            Instances::Few(few) => few.iter_mut().find(|instance| instance.id == id),
            Instances::Many(many) => many.by_id.get_mut(&id),
        }
    }

    #[inline(always)]
    pub fn find(&self, role: RoleId, arguments: &Values) -> Option<Word> {
        match self {
            Instances::Few(few) => {
                for instance in few {
                    if instance.role == role
                        && (arguments.is_empty() || instance.members.starts_with(arguments))
                    {
                        return Some(instance.id);
                    }
                }
                None
            }
            Instances::Many(many) => many.find(role, arguments),
        }
    }

    /// Oldest first.
    #[inline]
    pub fn of_role(&self, role: RoleId) -> Ids {
        match self {
            Instances::Few(few) => {
                few.iter().filter(|instance| instance.role == role).map(|instance| instance.id).collect()
            }
            Instances::Many(many) => {
                many.by_role.range((role, 0)..(role + 1, 0)).map(|&(_, id)| id).collect()
            }
        }
    }

    /// Oldest first.
    pub fn iter(&self) -> impl Iterator<Item = &Instance> {
        let (few, many) = match self {
            Instances::Few(few) => (&few[..], None),
            Instances::Many(many) => (&[][..], Some(many.by_id.values())),
        };
        few.iter().chain(many.into_iter().flatten())
    }

    /// Adds one that is younger than the rest.
    pub fn insert(&mut self, instance: Instance) {
        match self {
            Instances::Few(few) if few.len() < FEW => {
                few.reserve_exact(1);
                few.push(instance);
            }
            Instances::Few(few) => {
                let all = std::mem::take(few);
                *self = Instances::Many(Box::default());
                all.into_iter().chain([instance]).for_each(|instance| self.insert(instance));
            }
            Instances::Many(many) => {
                many.by_arguments.insert((instance.role, instance.arguments()), instance.id);
                many.by_role.insert((instance.role, instance.id));
                many.by_id.insert(instance.id, instance);
            }
        }
    }

    pub fn remove(&mut self, id: Word) -> Option<Instance> {
        match self {
            Instances::Few(few) => Some(few.remove(few.iter().position(|instance| instance.id == id)?)),
            Instances::Many(many) => {
                let instance = many.by_id.remove(&id)?;
                many.by_arguments.remove(&(instance.role, instance.arguments()));
                many.by_role.remove(&(instance.role, id));
                if many.by_id.len() < FEW / 2 {
                    *self = Instances::Few(many.by_id.values().cloned().collect());
                }
                Some(instance)
            }
        }
    }
}

/// Out of line, to keep the common case small.
impl Indexed {
    #[inline(never)]
    fn find(&self, role: RoleId, arguments: &Values) -> Option<Word> {
        self.by_arguments.get(&(role, arguments.clone())).copied()
    }
}
