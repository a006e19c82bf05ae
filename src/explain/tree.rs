//! A proof as a tree of text.

use std::collections::{BTreeSet, VecDeque};
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use tenet_kernel::proof::{Basis, Proof, Role, Step, StepId};
use tenet_lang::ir::Name;
use tenet_lang::{Sources, Span};
use unicode_width::UnicodeWidthStr;

use super::phrases::{objection, others, place, printable, reason};

/// A branch that goes deeper than this carries on as a tree of its own, so lines stay short.
const DEEPEST: usize = 12;
/// Reasons line up, unless a claim reaches past this column.
const WIDEST_CLAIM: usize = 64;

/// Writes the verdict, the tree and the rules that it uses. `sources` are the model's.
pub fn write_proof(out: &mut impl Write, proof: &Proof, sources: &Sources, colour: bool) -> io::Result<()> {
    let palette = Palette::new(colour);
    writeln!(out, "{0}{1}{0:#}", palette.heading, printable(verdict(proof)))?;
    let outline = Outline::of(proof);
    for tree in &outline.trees {
        writeln!(out)?;
        let lines: Vec<Line> = tree.iter().map(|entry| outline.line(entry, sources)).collect();
        let widths = lines.iter().filter(|line| !line.reason.is_empty()).map(Line::width);
        let column = widths.filter(|&width| width <= WIDEST_CLAIM).max().unwrap_or(0);
        lines.iter().try_for_each(|line| line.write(out, column, &palette))?;
    }
    write_rules(out, &outline.rules, sources, &palette)
}

fn verdict(proof: &Proof) -> String {
    let Proof { time, question, solutions, .. } = proof;
    let is_false = |&root: &StepId| proof.steps[root].error.is_some();
    let is_belief = |&root: &StepId| {
        let step = &proof.steps[root];
        step.basis.is_atom() && step.holder == proof.asker
    };
    let verdict = match (&proof.asker, proof.holds()) {
        (Some(asker), holds) if !proof.roots.iter().all(is_belief) => {
            format!("for {asker}, it is {} that {question}", if holds { "true" } else { "not true" })
        }
        (Some(asker), true) if proof.roots.iter().all(is_false) => {
            format!("{asker} wrongly believes {question}")
        }
        (Some(asker), true) => format!("{asker} believes {question}"),
        (Some(asker), false) => format!("{asker} does not believe {question}"),
        (None, true) => format!("it is true that {question}"),
        (None, false) => format!("it is not true that {question}"),
    };
    match proof.roots.len() {
        _ if *solutions < 2 => format!("At {time}, {verdict}."),
        shown if shown == *solutions => format!("At {time}, {verdict}, in {solutions} ways."),
        shown => format!("At {time}, {verdict}, in {solutions} ways. These are the first {shown}."),
    }
}

fn write_rules(
    out: &mut impl Write,
    rules: &BTreeSet<Span>,
    sources: &Sources,
    palette: &Palette,
) -> io::Result<()> {
    let places: Vec<String> = rules.iter().map(|&rule| printable(place(sources, rule))).collect();
    let Some(column) = places.iter().map(|place| place.width()).max() else { return Ok(()) };
    writeln!(out)?;
    for (place, &rule) in places.iter().zip(rules) {
        for (index, text) in sources.text(rule).lines().enumerate() {
            let (label, indent) = if index == 0 { (place.as_str(), 2) } else { ("", 4) };
            let (gap, text) = (column - label.width() + indent, printable(text.trim().replace('\t', " ")));
            writeln!(out, "{0}{label}{0:#}{1:gap$}{text}", palette.quiet, "")?;
        }
    }
    Ok(())
}

/// Where each step appears.
struct Outline<'p> {
    proof: &'p Proof,
    trees: Vec<Vec<Entry<'p>>>,
    /// For the steps that another place refers to: their numbers, from 1.
    labels: Vec<Option<usize>>,
    rules: BTreeSet<Span>,
}

struct Entry<'p> {
    /// The lines of the tree that lead to it.
    branch: String,
    step: StepId,
    role: Role,
    /// Whose knowledge the line above it is about.
    context: &'p Option<Name>,
    showing: Showing,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Showing {
    Whole,
    Above,
    Below,
    /// Not the step, but what it has left out.
    Others,
}

impl<'p> Outline<'p> {
    fn of(proof: &'p Proof) -> Self {
        let labels = vec![None; proof.steps.len()];
        let mut outline = Outline { proof, trees: Vec::new(), labels, rules: BTreeSet::new() };
        let (mut shown, mut roots) = (vec![false; proof.steps.len()], VecDeque::from(proof.roots.clone()));
        while let Some(root) = roots.pop_front() {
            if !shown[root] || outline.trees.len() < proof.roots.len() {
                let tree = outline.tree(root, &mut shown, &mut roots);
                outline.trees.push(tree);
            }
        }
        outline.number();
        outline
    }

    /// Lays out one tree, and adds to `later` the branches that go too deep.
    fn tree(&mut self, root: StepId, shown: &mut [bool], later: &mut VecDeque<StepId>) -> Vec<Entry<'p>> {
        let (proof, mut entries) = (self.proof, Vec::new());
        let showing = Showing::Whole;
        let mut open = vec![(
            0,
            Entry { branch: String::new(), step: root, role: Role::Premise, context: &proof.asker, showing },
        )];
        while let Some((depth, mut entry)) = open.pop() {
            let step = &proof.steps[entry.step];
            if entry.showing == Showing::Whole && !step.links.is_empty() {
                if shown[entry.step] {
                    entry.showing = Showing::Above;
                } else if depth == DEEPEST {
                    entry.showing = Showing::Below;
                    later.push_back(entry.step);
                } else {
                    shown[entry.step] = true;
                    open.extend(entry.children(step).into_iter().rev().map(|child| (depth + 1, child)));
                }
            }
            if let Basis::Rule(rule) | Basis::Attempt(rule) = step.basis {
                self.rules.insert(rule);
            }
            entries.push(entry);
        }
        entries
    }

    /// Numbers the steps that are referred to, in the order in which they first appear.
    fn number(&mut self) {
        let entries = || self.trees.iter().flatten();
        let is_reference = |entry: &&Entry| matches!(entry.showing, Showing::Above | Showing::Below);
        let mut unnumbered: BTreeSet<StepId> =
            entries().filter(is_reference).map(|entry| entry.step).collect();
        for (number, entry) in (1..).zip(entries().filter(|entry| unnumbered.remove(&entry.step))) {
            self.labels[entry.step] = Some(number);
        }
    }

    fn line(&self, entry: &Entry, sources: &Sources) -> Line {
        let (step, branch) = (&self.proof.steps[entry.step], entry.branch.clone());
        let label = self.labels[entry.step].map(|number| format!("[{number}]")).unwrap_or_default();
        let claim = match step.basis {
            Basis::Attempt(rule) => format!("the rule at {}", place(sources, rule)),
            _ => entry.claim(step),
        };
        let (claim, reason) = match entry.showing {
            Showing::Others => {
                return Line { branch, aside: others(step).unwrap_or_default(), ..Line::default() };
            }
            Showing::Whole if !label.is_empty() => (format!("{claim} {label}"), reason(step, sources)),
            Showing::Whole => (claim, reason(step, sources)),
            Showing::Above => (claim, format!("see {label} above")),
            Showing::Below => (claim, format!("see {label} below")),
        };
        let aside = match entry.role {
            Role::Premise | Role::Contributor => "",
            Role::Instead => "instead: ",
            Role::Closest => "closest: ",
        };
        let (claim, reason, objection) =
            (printable(claim), printable(reason), objection(step).map(printable));
        Line { branch, aside: aside.into(), fails: !step.holds, claim, reason, objection }
    }
}

impl<'p> Entry<'p> {
    fn children(&self, step: &'p Step) -> Vec<Entry<'p>> {
        let stem = self.branch.replace("├─", "│ ").replace("└─", "  ");
        let context = if matches!(step.basis, Basis::Kernel { .. }) { self.context } else { &step.holder };
        let links = step.links.iter().map(|link| (link.step, link.role, Showing::Whole));
        let mut children: Vec<Entry> = links
            .chain((step.others.count > 0).then_some((self.step, Role::Premise, Showing::Others)))
            .map(|(step, role, showing)| Entry {
                branch: format!("{stem}├─ "), step, role, context, showing
            })
            .collect();
        children.last_mut().into_iter().for_each(|last| last.branch = format!("{stem}└─ "));
        children
    }

    /// A claim says whose it is where that changes.
    fn claim(&self, step: &Step) -> String {
        let is_placed = step.holder == *self.context
            || !step.basis.is_atom()
            || matches!(step.basis, Basis::Kernel { .. });
        match &step.holder {
            _ if is_placed => step.claim.clone(),
            Some(holder) => format!("{holder} believes {}", step.claim),
            None => format!("world {}", step.claim),
        }
    }
}

#[derive(Default)]
struct Line {
    branch: String,
    aside: String,
    fails: bool,
    claim: String,
    reason: String,
    objection: Option<String>,
}

impl Line {
    fn width(&self) -> usize {
        self.branch.width() + self.aside.width() + 2 * usize::from(self.fails) + self.claim.width()
    }

    fn write(&self, out: &mut impl Write, column: usize, palette: &Palette) -> io::Result<()> {
        let Palette { quiet, alarm, .. } = palette;
        write!(out, "{quiet}{}{}{quiet:#}", self.branch, self.aside)?;
        if self.fails {
            write!(out, "{alarm}✗{alarm:#} ")?;
        }
        write!(out, "{}", self.claim)?;
        if !self.reason.is_empty() {
            let gap = column.saturating_sub(self.width()) + 3;
            write!(out, "{:gap$}{quiet}{}{quiet:#}", "", self.reason)?;
        }
        if let Some(objection) = &self.objection {
            write!(out, "   {alarm}{objection}{alarm:#}")?;
        }
        writeln!(out)
    }
}

#[derive(Default)]
struct Palette {
    heading: Style,
    quiet: Style,
    alarm: Style,
}

impl Palette {
    fn new(colour: bool) -> Palette {
        let coloured = || Palette {
            heading: Style::new().bold(),
            quiet: Style::new().dimmed(),
            alarm: AnsiColor::Red.on_default(),
        };
        colour.then(coloured).unwrap_or_default()
    }
}
