//! The way between words and [`Value`]s.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use tenet_kb::{Word, from_float, to_float};
use tenet_lang::ir::{ExprKind, Field, Name, Node, PredicateId, Program, Trigger, Type};

use crate::roster::{NONE, Roster};
use crate::seq::Seq;
use crate::texts::Texts;
use crate::value::{Time, Value};
use crate::values::Values;

/// All that gives meaning to a program's words.
#[derive(Debug)]
pub struct Names {
    pub program: Arc<Program>,
    pub texts: Texts,
    /// Set once the sizes of the groups are known.
    roster: OnceLock<Roster>,
    nobody: Roster,
}

/// Flattened values, however they are held.
trait Lanes {
    fn at(&self, place: usize) -> (Word, &Seq);
}

impl Lanes for Values {
    fn at(&self, place: usize) -> (Word, &Seq) {
        (self.words()[place], self.seq(place))
    }
}

impl Lanes for Seq {
    fn at(&self, place: usize) -> (Word, &Seq) {
        (self.word(place), self.seq(place))
    }
}

impl Names {
    /// `texts` are those of the model's data files.
    pub fn new(program: Arc<Program>, mut texts: BTreeSet<Name>) -> Self {
        for root in roots(&program) {
            root.walk(&mut |node| {
                if let Node::Expr(expr) = node
                    && let ExprKind::Text(text) = &expr.kind
                {
                    texts.insert(text.clone());
                }
            });
        }
        Names {
            nobody: Roster::new(&program, &[]),
            program,
            texts: Texts::new(texts),
            roster: OnceLock::new(),
        }
    }

    pub fn set_group_sizes(&self, sizes: &[usize]) {
        self.roster.get_or_init(|| Roster::new(&self.program, sizes));
    }

    #[inline]
    pub fn roster(&self) -> &Roster {
        self.roster.get().unwrap_or(&self.nobody)
    }

    pub fn value(&self, ty: &Type, values: &Values) -> Value {
        self.read(ty, values, &mut 0)
    }

    /// Values that lie one after another.
    pub fn values<'a>(&self, types: impl IntoIterator<Item = &'a Type>, values: &Values) -> Vec<Value> {
        let mut place = 0;
        types.into_iter().map(|ty| self.read(ty, values, &mut place)).collect()
    }

    /// `name(a, b)`, as a model would write it.
    pub fn applied(&self, name: &str, fields: &[Field], values: &Values) -> String {
        let values = self.values(fields.iter().map(|field| &field.ty), values);
        format!("{name}({})", values.iter().map(|value| format!("{value:#}")).collect::<Vec<_>>().join(", "))
    }

    pub fn fact(&self, predicate: PredicateId, row: &[Word]) -> String {
        let predicate = &self.program.predicates[predicate];
        self.applied(&predicate.name, &predicate.columns, &Values::of_words(row))
    }

    fn read(&self, ty: &Type, lanes: &impl Lanes, place: &mut usize) -> Value {
        let mut next = || {
            *place += 1;
            lanes.at(*place - 1)
        };
        match ty {
            Type::Unit => Value::Seq(Vec::new()),
            Type::Int => Value::Int(next().0),
            Type::Float => Value::Float(to_float(next().0)),
            Type::Time => Value::Time(Time(next().0)),
            Type::Bool => Value::Bool(next().0 != 0),
            Type::Text => Value::Text(self.texts.text(next().0)),
            Type::Enum(id) => Value::Member(self.program.enums[*id].members[next().0 as usize].clone()),
            Type::Agent(_) => {
                Value::Agent(Some(next().0).filter(|&a| a != NONE).map(|a| self.roster().name(a)))
            }
            Type::Vec => Value::Vec([(); 3].map(|()| to_float(next().0))),
            Type::Struct(id) => {
                let declared = &self.program.structs[*id];
                let fields = declared
                    .fields
                    .iter()
                    .map(|field| (field.name.clone(), self.read(&field.ty, lanes, place)));
                Value::Struct(declared.name.clone(), fields.collect())
            }
            Type::Seq(element) => {
                let (seq, mut place) = (next().1, 0);
                Value::Seq((0..seq.len()).map(|_| self.read(element, seq, &mut place)).collect())
            }
        }
    }

    /// The inverse of [`Self::values`]. The error says which value does not fit its type.
    pub fn flatten<'a>(
        &self,
        values: impl IntoIterator<Item = (&'a Type, &'a Value)>,
    ) -> Result<Values, String> {
        let (mut words, mut seqs) = (Vec::new(), Vec::new());
        for (ty, value) in values {
            self.write(ty, value, &mut words, &mut seqs)?;
        }
        if !seqs.is_empty() {
            seqs.resize(words.len(), Seq::default());
        }
        Ok(Values::of(&words, &seqs))
    }

    fn write(
        &self,
        ty: &Type,
        value: &Value,
        words: &mut Vec<Word>,
        seqs: &mut Vec<Seq>,
    ) -> Result<(), String> {
        let misfit = || format!("`{value:#}` is not a value of type `{}`", self.program.type_name(ty));
        match (ty, value) {
            (Type::Vec, Value::Vec(parts)) if parts.iter().all(|part| part.is_finite()) => {
                words.extend(parts.map(from_float));
            }
            (Type::Struct(id), Value::Struct(_, values))
                if values.len() == self.program.structs[*id].fields.len() =>
            {
                for (field, (_, value)) in self.program.structs[*id].fields.iter().zip(values) {
                    self.write(&field.ty, value, words, seqs)?;
                }
            }
            (Type::Seq(element), Value::Seq(values)) => {
                let mut seq = Seq::default();
                for value in values {
                    let flat = self.flatten([(&**element, value)])?;
                    seq.push(flat.words(), flat.seqs());
                }
                seqs.resize(words.len(), Seq::default());
                seqs.push(seq);
                words.push(0);
            }
            _ => words.push(self.scalar(ty, value).ok_or_else(misfit)?),
        }
        Ok(())
    }

    fn scalar(&self, ty: &Type, value: &Value) -> Option<Word> {
        match (ty, value) {
            (Type::Int, Value::Int(word)) | (Type::Time, Value::Time(Time(word))) => Some(*word),
            (Type::Float, Value::Float(number)) if number.is_finite() => Some(from_float(*number)),
            (Type::Float, Value::Int(number)) => Some(from_float(*number as f64)),
            (Type::Bool, Value::Bool(truth)) => Some(Word::from(*truth)),
            (Type::Text, Value::Text(text)) => self.texts.word(text),
            (Type::Enum(id), Value::Member(name)) => self.program.enums[*id]
                .members
                .iter()
                .position(|member| member == name)
                .map(|index| index as Word),
            (Type::Agent(_), Value::Agent(None)) => Some(NONE),
            (Type::Agent(wanted), Value::Agent(Some(name))) => {
                self.roster().find(name).filter(|&agent| wanted.is_none_or(|wanted| self.fits(agent, wanted)))
            }
            _ => None,
        }
    }

    /// Whether a reference is `none`, or of this type or a subtype.
    pub(crate) fn fits(&self, agent: Word, wanted: usize) -> bool {
        self.roster().type_of(agent).is_none_or(|actual| self.program.is_subtype(actual, wanted))
    }
}

/// Every tree of code and conditions in a program.
pub(crate) fn roots(program: &Program) -> impl Iterator<Item = Node<'_>> {
    let rules = program
        .rules
        .iter()
        .flat_map(|rule| rule.head.iter().map(Node::Expr).chain([Node::Condition(&rule.body)]));
    let lists = program.agent_types.iter().flat_map(|ty| &ty.lists);
    let switches =
        lists.flat_map(|list| list.follows.iter().chain(&list.activate_when).chain(&list.deactivate_when));
    let whens =
        program.agent_types.iter().flat_map(|ty| &ty.handlers).filter_map(|handler| match &handler.trigger {
            Trigger::When { search, .. } => Some(Node::Search(search)),
            _ => None,
        });
    let routines = program.routines.iter().map(Node::Routine);
    routines.chain(rules).chain(switches.map(|switch| Node::Condition(&switch.condition))).chain(whens)
}
