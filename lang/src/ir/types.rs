//! Types, and how their values flatten into words.

use std::sync::Arc;

use super::{AgentTypeId, EnumId, Name, Program, StructId};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Type {
    /// What a routine without a result returns.
    Unit,
    Int,
    Float,
    Time,
    Bool,
    Text,
    Enum(EnumId),
    /// A reference to an agent of this type or a subtype, or to any agent.
    Agent(Option<AgentTypeId>),
    Struct(StructId),
    /// Reads like a struct of three floats.
    Vec,
    Seq(Arc<Type>),
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: Name,
    pub ty: Type,
}

#[derive(Clone, Debug)]
pub struct Enum {
    pub name: Name,
    pub members: Vec<Name>,
}

/// No struct contains itself, even through a sequence.
#[derive(Clone, Debug)]
pub struct Struct {
    pub name: Name,
    pub fields: Vec<Field>,
}

impl Program {
    /// How many words a value takes. A sequence takes one.
    pub fn width(&self, ty: &Type) -> usize {
        match ty {
            Type::Unit => 0,
            Type::Vec => 3,
            Type::Struct(id) => self.fields_width(&self.structs[*id].fields),
            _ => 1,
        }
    }

    pub fn fields_width(&self, fields: &[Field]) -> usize {
        fields.iter().map(|field| self.width(&field.ty)).sum()
    }

    pub fn holds_sequence(&self, ty: &Type) -> bool {
        match ty {
            Type::Seq(_) => true,
            Type::Struct(id) => self.structs[*id].fields.iter().any(|field| self.holds_sequence(&field.ty)),
            _ => false,
        }
    }

    /// Whether `narrow` is `wide` or extends it.
    pub fn is_subtype(&self, narrow: AgentTypeId, wide: AgentTypeId) -> bool {
        std::iter::successors(Some(narrow), |&id| self.agent_types[id].parent).any(|id| id == wide)
    }

    /// The type as a model writes it.
    pub fn type_name(&self, ty: &Type) -> String {
        match ty {
            Type::Unit => "nothing".into(),
            Type::Int => "int".into(),
            Type::Float => "float".into(),
            Type::Time => "time".into(),
            Type::Bool => "bool".into(),
            Type::Text => "text".into(),
            Type::Vec => "vec".into(),
            Type::Agent(None) => "agent".into(),
            Type::Agent(Some(id)) => self.agent_types[*id].name.to_string(),
            Type::Enum(id) => self.enums[*id].name.to_string(),
            Type::Struct(id) => self.structs[*id].name.to_string(),
            Type::Seq(element) => format!("[{}]", self.type_name(element)),
        }
    }
}
