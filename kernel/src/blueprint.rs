//! All that runs of one model share, whatever their seeds.

use std::sync::Arc;

use tenet_kb::{Batch, Row, Word};
use tenet_lang::Diagnostic;
use tenet_lang::ir::{AgentTypeId, AttributeId, Group, GroupSize, OWN_LIST, Program};
use tenet_reasoner::random::Random;
use tenet_reasoner::{Appearance, Fault, Library, Limits, Machine, Mind, Names, Time, Values};

use crate::agent::Agent;
use crate::data::{Data, Sheet, unread};
use crate::kind::Kind;
use crate::record::AgentId;
use crate::state::State;

/// A program with its constants evaluated, its data loaded and its common knowledge derived. It is cheap to clone.
#[derive(Clone)]
pub struct Blueprint(pub(crate) Arc<Plans>);

pub(crate) struct Plans {
    pub library: Library<State>,
    pub kinds: Vec<Kind>,
    pub limits: Limits,
    settled: std::sync::OnceLock<Settled>,
}

/// What is known only once code has run.
#[derive(Default)]
struct Settled {
    until: Option<Time>,
    /// By group.
    columns: Vec<Vec<Column>>,
}

/// An attribute that a file sets, with its value for each agent whose cell is not blank.
type Column = (AttributeId, Vec<Option<Values>>);

impl Blueprint {
    pub fn new(program: Arc<Program>, data: &Data, limits: Limits) -> Result<Blueprint, Box<Diagnostic>> {
        let library = Library::new(program, data.texts());
        let kinds = (0..library.program().agent_types.len()).map(|id| Kind::new(&library, id)).collect();
        let blueprint = Blueprint(Arc::new(Plans { library, kinds, limits, settled: Default::default() }));
        let mut machine = Machine::new(State::new(&blueprint, &Default::default()), limits);
        let settled = blueprint.0.settle(&mut machine, data).map_err(Fault::into_diagnostic)?;
        blueprint.0.settled.get_or_init(|| settled);
        Ok(blueprint)
    }

    pub fn program(&self) -> &Arc<Program> {
        &self.names().program
    }

    /// The model's own end of a run.
    pub fn until(&self) -> Option<Time> {
        self.0.settled.get()?.until
    }

    pub fn name_of(&self, agent: AgentId) -> String {
        self.names().roster().name(agent.0)
    }

    pub fn type_of(&self, agent: AgentId) -> AgentTypeId {
        self.names().roster().type_of(agent.0).unwrap_or_default()
    }

    /// The agent that has, had or would have this name.
    pub fn agent_named(&self, name: &str) -> Option<AgentId> {
        self.names().roster().find(name).filter(|&agent| agent != tenet_reasoner::NONE).map(AgentId)
    }

    pub(crate) fn names(&self) -> &Names {
        &self.0.library.names
    }
}

impl Plans {
    fn settle(&self, machine: &mut Machine<State>, data: &Data) -> Result<Settled, Fault> {
        let (library, program) = (&self.library, self.library.program());
        let mut sheets = data.groups.iter();
        let sheets = program.groups.iter().map(|group| match &group.size {
            GroupSize::Rows(file) => sheets.next().map(Some).ok_or_else(|| unread(file)),
            _ => Ok(None),
        });
        let sheets: Vec<Option<&Sheet>> = sheets.collect::<Result<_, _>>()?;
        self.evaluate_globals(machine, false)?;
        library.names.set_group_sizes(&self.group_sizes(machine, &sheets)?);
        self.evaluate_globals(machine, true)?;
        machine.school(library, &self.lessons(data)?)?;
        let columns = program.groups.iter().zip(sheets).map(|(group, sheet)| self.columns(group, sheet));
        Ok(Settled { until: self.evaluate_until(machine)?, columns: columns.collect::<Result<_, _>>()? })
    }

    fn evaluate_globals(&self, machine: &mut Machine<State>, with_instances: bool) -> Result<(), Fault> {
        let program = self.library.program();
        for &id in
            program.global_order.iter().filter(|&&id| program.globals[id].needs_instances == with_instances)
        {
            let value =
                machine.evaluate_values(&self.library, program.globals[id].value, &Values::default())?;
            self.library.set_global(id, value);
        }
        Ok(())
    }

    fn evaluate_until(&self, machine: &mut Machine<State>) -> Result<Option<Time>, Fault> {
        let Some(routine) = self.library.program().until else { return Ok(None) };
        machine.host.agent.mind.appearance.agent_type = tenet_lang::ir::WORLD;
        match machine.evaluate(&self.library, routine, 0)? {
            end if end < 0 => Err(tenet_reasoner::negative(
                "end of the run",
                end,
                self.library.program().routines[routine].span,
            )),
            end => Ok(Some(Time(end))),
        }
    }

    fn group_sizes(
        &self,
        machine: &mut Machine<State>,
        sheets: &[Option<&Sheet>],
    ) -> Result<Vec<usize>, Fault> {
        let mut total: usize = 0;
        let sizes = self.library.program().groups.iter().zip(sheets).map(|(group, sheet)| {
            let size = match group.size {
                GroupSize::Count(routine) => machine.evaluate(&self.library, routine, 0)?,
                _ => sheet.map_or(1, |sheet| sheet.lines.len() as Word),
            };
            let Ok(size) = usize::try_from(size) else {
                return Err(Fault::new(
                    format!("the size of `{}` is negative: {size}", group.name),
                    group.span,
                ));
            };
            total = total.saturating_add(size);
            if total > self.limits.agents {
                let (name, limit) = (&group.name, self.limits.agents);
                return Err(Fault::new(
                    format!("`{name}` brings the agents to {total}, and the limit is {limit}"),
                    group.span,
                ));
            }
            Ok(size)
        });
        sizes.collect()
    }

    fn lessons(&self, data: &Data) -> Result<Vec<Batch>, Fault> {
        let (program, names) = (self.library.program(), &self.library.names);
        let lessons = program.loads.iter().enumerate().map(|(index, load)| {
            let sheet = data.loads.get(index).ok_or_else(|| unread(&load.file))?;
            let columns = &program.predicates[load.predicate].columns;
            let mut facts = Batch::new(program.fields_width(columns));
            for row in 0..sheet.lines.len() {
                let mut fact = Row::new();
                for (column, field) in columns.iter().enumerate() {
                    fact.extend_from_slice(sheet.cell(names, &load.file, row, column, &field.ty)?.words());
                }
                facts.push(&fact);
            }
            Ok(facts)
        });
        lessons.collect()
    }

    fn columns(&self, group: &Group, sheet: Option<&Sheet>) -> Result<Vec<Column>, Fault> {
        let (GroupSize::Rows(file), Some(sheet)) = (&group.size, sheet) else { return Ok(Vec::new()) };
        let attributes = &self.library.program().agent_types[group.agent_type].attributes;
        let columns = sheet.columns.iter().enumerate().filter_map(|(column, name)| {
            let id = attributes.iter().position(|attribute| attribute.name == *name)?;
            let cells = (0..sheet.lines.len()).map(|row| {
                let is_given = !sheet.blanks.contains(&(row * sheet.columns.len() + column));
                is_given
                    .then(|| sheet.cell(&self.library.names, file, row, column, &attributes[id].ty))
                    .transpose()
            });
            Some(cells.collect::<Result<_, _>>().map(|cells| (id, cells)))
        });
        columns.collect()
    }

    pub fn columns_of(&self, group: usize) -> &[Column] {
        self.settled.get().map_or(&[], |settled| &settled.columns[group])
    }

    /// An agent whose attributes have no values yet.
    pub fn blank_agent(&self, me: Word, agent_type: AgentTypeId, seed: u64) -> Box<Agent> {
        let offsets = self.library.theory(agent_type).attribute_offsets();
        let (attributes, active) =
            (Values::zeros(offsets[offsets.len() - 1]), [OWN_LIST].into_iter().collect());
        Box::new(Agent::new(Mind {
            me,
            appearance: Appearance { agent_type, attributes, active },
            random: Random::new(seed, self.library.names.roster().name_hash(me)),
            beliefs: self.library.birthright(agent_type),
        }))
    }
}
