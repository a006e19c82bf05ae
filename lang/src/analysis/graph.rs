//! Components of directed graphs and paths through them, without recursion: a chain may be of any length.

use std::collections::{BTreeMap, VecDeque};

use petgraph::graph::{DiGraph, NodeIndex};

use crate::diagnostic::Diagnostic;
use crate::source::Span;

/// The strongly connected components of the nodes `0..count`, each sorted, and each after all that it has
/// edges to.
pub fn components(count: usize, edges: impl IntoIterator<Item = (usize, usize)>) -> Vec<Vec<usize>> {
    let mut graph = DiGraph::<(), ()>::new();
    for _ in 0..count {
        graph.add_node(());
    }
    graph.extend_with_edges(edges.into_iter().map(|(from, to)| (NodeIndex::new(from), NodeIndex::new(to))));
    let sorted = |nodes: Vec<NodeIndex>| {
        let mut nodes: Vec<usize> = nodes.into_iter().map(NodeIndex::index).collect();
        nodes.sort_unstable();
        nodes
    };
    petgraph::algo::kosaraju_scc(&graph).into_iter().map(sorted).collect()
}

/// An edge, with the place in the source that makes it.
#[derive(Clone, Copy)]
pub struct Step {
    pub from: usize,
    pub to: usize,
    pub span: Span,
}

/// The fewest steps from `start` to a goal: none if it is one itself, or if none can be reached.
pub fn shortest_path(
    start: usize,
    is_goal: impl Fn(usize) -> bool,
    steps_from: impl Fn(usize) -> Vec<Step>,
) -> Vec<Step> {
    let mut arrivals: BTreeMap<usize, Step> = BTreeMap::new();
    let mut queue = VecDeque::from([start]);
    while let Some(node) = queue.pop_front() {
        if is_goal(node) {
            let backwards = std::iter::successors(arrivals.get(&node), |step| arrivals.get(&step.from));
            let mut path: Vec<Step> = backwards.copied().collect();
            path.reverse();
            return path;
        }
        for step in steps_from(node) {
            if step.to != start && !arrivals.contains_key(&step.to) {
                arrivals.insert(step.to, step);
                queue.push_back(step.to);
            }
        }
    }
    Vec::new()
}

/// How many steps of a path a message shows.
const STEPS_SHOWN: usize = 6;

/// Points at the first steps of a path, each in the given words.
pub fn show_steps(error: Diagnostic, path: &[Step], words: impl Fn(&Step) -> String) -> Diagnostic {
    path.iter().take(STEPS_SHOWN).fold(error, |error, step| error.also(step.span, words(step)))
}

/// `a -> b -> c`, for the nodes that a path passes, with the middle of a long one left out.
pub fn route<'a>(path: &[Step], name: impl Fn(usize) -> &'a str) -> String {
    let nodes = path.first().map(|step| step.from).into_iter().chain(path.iter().map(|step| step.to));
    let mut names: Vec<String> = nodes.map(|node| name(node).to_owned()).collect();
    if names.len() > STEPS_SHOWN + 3 {
        let middle = STEPS_SHOWN + 1..names.len() - 1;
        names.splice(middle.clone(), [format!("({} more)", middle.len())]);
    }
    names.join(" -> ")
}
