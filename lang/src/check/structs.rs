//! Keeps structs finite, and small enough to flatten.

use super::types::{DEEPEST_TYPE, layers};
use super::{Checker, UNKNOWN};
use crate::ir::{StructId, Type};
use crate::{Diagnostic, ast};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

/// How many plain values a struct may hold, counting through its fields.
const WIDEST_STRUCT: usize = 1024;

#[derive(Clone, Copy)]
struct Size {
    values: usize,
    depth: usize,
}

impl Checker<'_> {
    /// Refuses each field that makes its struct endless or too large. `written` is by struct.
    pub(super) fn bound_structs(&mut self, written: &[&[ast::Parameter]]) {
        let mut contains = DiGraph::<(), ()>::new();
        let nodes: Vec<NodeIndex> = written.iter().map(|_| contains.add_node(())).collect();
        for (outer, declared) in self.program.structs.iter().enumerate() {
            let inner = declared.fields.iter().filter_map(|field| struct_inside(&field.ty));
            contains.extend_with_edges(inner.map(|inner| (nodes[outer], nodes[inner])));
        }
        let mut sizes = vec![None; written.len()];
        for id in kosaraju_scc(&contains).into_iter().flatten().map(NodeIndex::index) {
            sizes[id] = Some(self.measure(id, written[id], &sizes));
        }
    }

    /// The structs inside this one have their sizes by now, unless they lead back to it.
    fn measure(&mut self, id: StructId, written: &[ast::Parameter], sizes: &[Option<Size>]) -> Size {
        let name = self.program.structs[id].name.clone();
        let mut total = Size { values: 0, depth: 0 };
        let mut told = false;
        for (field, written) in self.program.structs[id].fields.iter_mut().zip(written) {
            let plain = Size { values: if field.ty == Type::Vec { 3 } else { 1 }, depth: 0 };
            let depth = layers(&field.ty).count();
            let fault = match struct_inside(&field.ty).map_or(Some(plain), |inner| sizes[inner]) {
                None => "contains itself".to_owned(),
                Some(size) if total.values + size.values > WIDEST_STRUCT => {
                    format!("holds more than {WIDEST_STRUCT} values")
                }
                Some(size) if size.depth + depth > DEEPEST_TYPE => {
                    format!("nests more than {DEEPEST_TYPE} deep")
                }
                Some(size) => {
                    total = Size {
                        values: total.values + size.values,
                        depth: total.depth.max(size.depth + depth),
                    };
                    continue;
                }
            };
            field.ty = UNKNOWN;
            if !std::mem::replace(&mut told, true) {
                let error = Diagnostic::error(format!("the struct `{name}` {fault}"), written.ty.span);
                self.diagnostics.push(error.label("through this field"));
            }
        }
        // A refused struct counts as small, so that those around it are not refused too.
        if told { Size { values: 1, depth: 0 } } else { Size { values: total.values.max(1), ..total } }
    }
}

fn struct_inside(ty: &Type) -> Option<StructId> {
    match layers(ty).last()? {
        Type::Struct(id) => Some(*id),
        _ => None,
    }
}
