//! Narrows the scan of an atom to the rows that a later `near`, or an equality on an attribute, could accept.

use std::borrow::Cow;
use std::sync::Arc;

use tenet_kb::{Batch, Rows, Word, from_float, prefetch, to_float};
use tenet_lang::ir::{Atom, BinaryOp, Builtin, Expr, ExprKind, Literal, LiteralKind, LocalId, Node, Program};

use super::chain::{Sink, Unpack};
use super::grid::{Grid, Source};
use super::lattice::{Lattice, Spot};
use super::neighbourhood::Locator;
use super::order::{Planner, any_expr};
use super::scan::Scan;
use super::{GO_ON, Link, STOP};
use crate::compile::{Compiler, Operand};
use crate::fault::Outcome;
use crate::host::Host;
use crate::machine::{Code, Env, Machine, code};
use crate::random::mix;
use crate::theory::inputs_of;

/// Fewer rows than this are scanned.
const WORTH_A_GRID: usize = 24;

/// A comparison between something that is known and something that an atom's row alone decides.
struct Sides<'l> {
    known: Cow<'l, Expr>,
    of_row: &'l Expr,
    /// That of a `near`, and whether it is known. An equality has none: its values are hashed to positions.
    radius: Option<(&'l Expr, bool)>,
    period: Option<&'l Expr>,
    /// The `=`s that lead from the row to its side.
    definitions: Vec<&'l Literal>,
}

struct Near<H> {
    id: usize,
    scan: Scan,
    /// Puts a position and a radius where the locator does.
    locate_known: Code<H>,
    locator: Arc<Locator<H>>,
    period: Option<Operand<H>>,
    reads_clock: bool,
}

impl<H: Host> Compiler<'_, H> {
    pub(super) fn near_link(&mut self, scan: Scan, atom: &Atom, planner: &Planner<'_>) -> Link<H> {
        let found = planner.waiting().filter_map(|literal| sides(self.program, literal, atom, planner));
        let found = found.min_by_key(|sides| sides.radius.is_none());
        let Some(sides) = found.filter(|_| !planner.as_written && !scan.reads_a_believer()) else {
            return scan.link();
        };
        let (spot, unpack) = (self.temp(4), Unpack::new(self.layout(atom, &planner.unbound)));
        let mut unbound = planner.unbound.clone();
        unbound.retain(|&local| !atom.locals().any(|bound| bound == local));
        let row_side = Sink::Custom(Box::new(|this| this.locate(&sides, false, spot)));
        let reads = |test: &dyn Fn(&Expr) -> bool| sides.row_nodes().any(|node| any_expr(node, test));
        let locator = Locator {
            code: self.chain(
                Planner::new(self.program, sides.definitions.iter().copied(), unbound),
                &[],
                row_side,
            ),
            frame: self.size,
            table: scan.world_table(),
            width: self.theory.places[atom.predicate].width(),
            reads_appearances: reads(&is_sighting),
            unpack,
            spot,
        };
        let near = Near {
            id: self.library.serial(),
            locate_known: self.locate(&sides, true, spot),
            locator: Arc::new(locator),
            period: sides.period.map(|period| self.word(period)),
            reads_clock: reads(&|expr| {
                matches!(expr.kind, ExprKind::Now)
                    || calls(self.program, expr).any(|effects| effects.reads_clock)
            }),
            scan,
        };
        Box::new(move |next| code(move |m, env| near.run(m, env, &next)))
    }

    /// Code that puts one side's position and radius at `spot`.
    fn locate(&mut self, sides: &Sides<'_>, known: bool, spot: usize) -> Code<H> {
        let side = if known { &sides.known } else { sides.of_row };
        let position =
            if sides.radius.is_some() { self.put(side, spot) } else { self.hash_to_position(side, spot) };
        let radius = sides.radius.filter(|(_, is_known)| *is_known == known);
        let radius = radius.map_or(Operand::Constant(0), |(radius, _)| self.word(radius));
        code(move |m, env| {
            position(m, env)?;
            let radius = radius.get(m, env)?;
            m.set(spot + 3, radius);
            Ok(STOP)
        })
    }

    /// Equal values land in the middle of one cell.
    fn hash_to_position(&mut self, value: &Expr, spot: usize) -> Code<H> {
        let value = self.scoped(|this| this.arguments([value]));
        code(move |m, env| {
            value.evaluate(m, env)?;
            let hash = value.words(m).iter().fold(0, |hash, &word| mix(hash, word as u64));
            (0..3).for_each(|axis| {
                m.set(spot + axis, from_float(f64::from((hash >> (16 * axis)) as u16) + 0.5))
            });
            Ok(GO_ON)
        })
    }
}

fn sides<'l>(
    program: &Program,
    literal: &'l Literal,
    atom: &Atom,
    planner: &Planner<'l>,
) -> Option<Sides<'l>> {
    let (a, b, reach) = match &literal.kind {
        LiteralKind::Test(Expr { kind: ExprKind::Builtin(Builtin::Near, arguments), .. }) => {
            (Cow::Borrowed(&arguments[0]), &arguments[1], &arguments[2..])
        }
        LiteralKind::Test(Expr { kind: ExprKind::Binary(BinaryOp::Equal, a, b), .. }) => {
            (Cow::Borrowed(&**a), &**b, &[][..])
        }
        LiteralKind::Equal(local, value) if planner.is_bound(*local) => (
            Cow::Owned(Expr { span: value.span, ty: value.ty.clone(), kind: ExprKind::Local(*local) }),
            value,
            &[][..],
        ),
        _ => return None,
    };
    let own: Vec<LocalId> = atom.locals().filter(|&local| !planner.is_bound(local)).collect();
    let (mut decided, mut definitions) = (own.clone(), Vec::new());
    for literal in planner.waiting() {
        if let LiteralKind::Equal(local, value) = &literal.kind
            && !planner.is_bound(*local)
            && !decided.contains(local)
            && inputs_of(literal).iter().all(|input| decided.contains(input))
            && depends_on_row_alone(program, value, &own)
        {
            decided.push(*local);
            definitions.push(literal);
        }
    }
    let is_known = |expr: &Expr| Node::Expr(expr).free_locals().iter().all(|&local| planner.is_bound(local));
    let is_of_row = |expr: &Expr| {
        Node::Expr(expr).free_locals().iter().all(|local| decided.contains(local))
            && depends_on_row_alone(program, expr, &own)
    };
    let (known, of_row) = match a {
        Cow::Borrowed(a) if !is_known(a) => (Cow::Borrowed(b), a),
        a => (a, b),
    };
    let (radius, period) = (reach.first().map(|radius| (radius, is_known(radius))), reach.get(1));
    let sides = Sides { known, of_row, radius, period, definitions };
    let is_worth_it = match radius {
        Some((radius, is_known)) => is_known || is_of_row(radius),
        None => {
            !program.holds_sequence(&of_row.ty) && sides.row_nodes().any(|node| any_expr(node, is_sighting))
        }
    };
    let fits =
        is_known(&sides.known) && !is_known(of_row) && is_of_row(of_row) && period.is_none_or(is_known);
    (is_worth_it && fits).then_some(sides)
}

fn is_sighting(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Seen(..) | ExprKind::CallOn { .. })
}

impl<'l> Sides<'l> {
    fn row_nodes(&self) -> impl Iterator<Item = Node<'l>> {
        let exprs = [self.of_row]
            .into_iter()
            .chain(self.radius.and_then(|(radius, is_known)| (!is_known).then_some(radius)));
        exprs.map(Node::Expr).chain(self.definitions.iter().map(|literal| Node::Literal(literal)))
    }
}

/// Whether it gives the same to every asker, given the row, the appearances of the agents in it, and the clock.
fn depends_on_row_alone(program: &Program, expr: &Expr, own: &[LocalId]) -> bool {
    use ExprKind::*;
    let is_other = |agent: &Expr| !super::seeds::variable(agent).is_some_and(|local| own.contains(&local));
    !any_expr(Node::Expr(expr), |expr| {
        calls(program, expr).any(|effects| effects.reads_facts || effects.reads_others)
            || match &expr.kind {
                Seen(agent, _) | CallOn { agent, .. } => is_other(agent),
                Call(candidates, _) => {
                    candidates.iter().any(|(_, routine)| crate::theory::is_personal(program, *routine))
                }
                Attribute(_)
                | SelfAgent
                | Sender
                | Elapsed
                | Holds(_)
                | Aggregate { .. }
                | Clock(..)
                | Metric { .. } => true,
                _ => false,
            }
    })
}

/// The effects of the functions that this very node may call.
fn calls<'p>(
    program: &'p Program,
    expr: &Expr,
) -> impl Iterator<Item = &'p tenet_lang::ir::Effects> + use<'p> {
    let candidates = match &expr.kind {
        ExprKind::Call(candidates, _) => candidates.clone(),
        ExprKind::CallOn { by_type, .. } => {
            by_type.iter().flat_map(|(_, candidates)| candidates.clone()).collect()
        }
        _ => Vec::new(),
    };
    candidates.into_iter().map(|(_, routine)| &program.routines[routine].effects)
}

impl<H: Host> Near<H> {
    fn run(&self, m: &mut Machine<H>, env: &Env<H>, next: &Code<H>) -> Outcome {
        let mut candidates = m.spare_batches.pop().unwrap_or_default();
        let outcome = if self.narrow(m, env, &mut candidates).is_some() {
            m.effort += candidates.len() as u64;
            let unpack = &self.locator.unpack;
            let mut flows =
                candidates.iter().map(|row| if unpack.apply(m, row) { next(m, env) } else { Ok(GO_ON) });
            flows.find(|flow| !matches!(flow, Ok(GO_ON))).unwrap_or(Ok(GO_ON))
        } else {
            self.scan.run(m, env, &m.gather(&self.scan.key), next)
        };
        m.spare_batches.push(candidates);
        outcome
    }

    /// `None` leaves it to a plain scan, which meets any error in its proper turn.
    fn narrow(&self, m: &mut Machine<H>, env: &Env<H>, candidates: &mut Batch) -> Option<()> {
        // What the index reads is watched as a neighbourhood, not row by row.
        m.unwatched(|m| self.scan.exceeds(m, env, WORTH_A_GRID)).ok()?.then_some(())?;
        let period = match &self.period {
            Some(period) => Some(Some(to_float(period.get(m, env).ok()?)).filter(|&period| period > 0.0)?),
            None => None,
        };
        (self.locate_known)(m, env).ok()?;
        let around = self.locator.read_spot(m);
        let reach = m.unwatched(|m| self.search(m, env, around, period, candidates))?;
        if m.watching.is_some() && env.past.is_none() {
            env.library.neighbourhoods.watch(m, env, &self.locator, around, reach, period)?;
        }
        Some(())
    }

    /// Finds the candidates in the grid, and gives the widest radius on either side.
    fn search(
        &self,
        m: &mut Machine<H>,
        env: &Env<H>,
        around: Spot,
        period: Option<f64>,
        candidates: &mut Batch,
    ) -> Option<f64> {
        let (rows, key) =
            (self.scan.whole(env), (self.id, env.past.is_some(), libm::ilogb(around.radius.max(0.0))));
        candidates.reset(rows.width());
        let cached = m.grids.remove(&key).filter(|grid| grid.lattice.period == period);
        let cached = cached.and_then(|grid| self.refresh(m, env, grid, &rows));
        let grid = cached.unwrap_or_else(|| self.build(m, env, rows, around.radius, period));
        let reach = grid.search(around, candidates).then_some(around.radius.max(grid.reach));
        m.grids.insert(key, grid);
        candidates.sort();
        if self.locator.reads_appearances && candidates.width() == 1 {
            let seen = candidates.words().iter().filter_map(|&agent| m.host.sight(agent, false));
            seen.for_each(|appearance| prefetch(appearance.attributes.words()));
        }
        reach
    }

    fn build(
        &self,
        m: &mut Machine<H>,
        env: &Env<H>,
        rows: Rows,
        radius: f64,
        period: Option<f64>,
    ) -> Box<Grid> {
        let spots: Vec<_> = rows.iter().map(|row| self.spot_of(m, env, row)).collect();
        let radius = spots.iter().flatten().fold(radius, |widest, spot| widest.max(spot.radius));
        let mut grid = Box::new(Grid::new(Lattice::new(radius, period), source(m, env, rows.clone())));
        rows.iter().zip(spots).for_each(|(row, spot)| grid.insert(row, spot));
        grid
    }

    /// Brings a grid up to date, unless a new one would be quicker.
    fn refresh(
        &self,
        m: &mut Machine<H>,
        env: &Env<H>,
        mut grid: Box<Grid>,
        rows: &Rows,
    ) -> Option<Box<Grid>> {
        let (present, log) = (source(m, env, rows.clone()), m.host.sightings());
        let mut changes = rows.changes_since(&grid.source.rows);
        if self.locator.reads_appearances
            && (grid.source.log_len, grid.source.sighted) != (present.log_len, present.sighted)
        {
            let from = grid.source.sighted.min(present.sighted).checked_sub(log.lost)?;
            let moved =
                log.agents.get(from..).filter(|moved| rows.width() == 1 && moved.len() < rows.len() / 2)?;
            changes.added.extend(moved.chunks(1).filter(|agent| rows.contains(agent)));
        }
        if (self.reads_clock && grid.source.now != present.now) || changes.len() > rows.len() / 2 {
            return None;
        }
        changes.removed.iter().for_each(|row| grid.remove(row));
        for row in changes.added.iter() {
            grid.remove(row);
            grid.insert(row, self.spot_of(m, env, row));
        }
        grid.source = present;
        Some(grid).filter(|grid| !grid.is_too_fine())
    }

    fn spot_of(&self, m: &mut Machine<H>, env: &Env<H>, row: &[Word]) -> Option<Spot> {
        self.locator.locate(m, env, row).ok()?
    }
}

fn source<H: Host>(m: &Machine<H>, env: &Env<H>, rows: Rows) -> Source {
    let log = m.host.sightings();
    let log_len = log.lost + log.agents.len();
    let unseen = if env.past.is_some_and(|past| past.earlier_sightings) { log.latest } else { 0 };
    Source { rows, now: m.now, sighted: log_len - unseen, log_len }
}
