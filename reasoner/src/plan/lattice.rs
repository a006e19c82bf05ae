//! Space cut into cubic cells, perhaps on a torus.

use crate::compile::wrap;

pub(super) type Cell = [i64; 3];

/// Along each axis, the first and the last of some cells, before they are taken round the torus.
pub(super) type Block = [(i64, i64); 3];

/// A position, with a radius if this side of `near` gives it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Spot {
    pub position: [f64; 3],
    pub radius: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Lattice {
    pub side: f64,
    pub period: Option<f64>,
    /// How many cells go round the torus.
    around: Option<i64>,
}

impl Lattice {
    /// With cells at least this wide, unless the torus is narrower.
    pub fn new(side: f64, period: Option<f64>) -> Self {
        let side = if side > 0.0 { side } else { 1.0 };
        let around = period.map(|period| ((period / side) as i64).clamp(1, 1 << 40));
        Lattice {
            side: period.zip(around).map_or(side, |(period, around)| period / around as f64),
            period,
            around,
        }
    }

    pub fn is_one_cell(&self) -> bool {
        self.around == Some(1)
    }

    pub fn cell_of(&self, position: [f64; 3]) -> Cell {
        position.map(|at| self.on_torus(self.step_of(self.canonical(at))))
    }

    /// The cells that a ball may touch, each once, and few beyond `extent`.
    pub fn block_around(&self, ball: Spot, extent: &Block) -> Block {
        std::array::from_fn(|axis| {
            let (at, (least, most)) = (ball.position[axis], extent[axis]);
            // The margin covers rounding in the exact test.
            let margin =
                ball.radius.max(0.0) + 1e-9 * (ball.radius.abs() + at.abs() + self.period.unwrap_or(0.0));
            let (low, high) =
                (self.step_of(self.canonical(at) - margin), self.step_of(self.canonical(at) + margin));
            match self.around {
                Some(around) if least == most || high.saturating_sub(low) >= around => {
                    (least.max(0), most.min(around - 1))
                }
                Some(_) => (low, high),
                None => (low.max(least), high.min(most)),
            }
        })
    }

    /// The cells of a block, unless there are over `most`.
    pub fn cells(&self, block: Block, most: usize) -> Option<impl Iterator<Item = Cell>> {
        let count: f64 = block.iter().map(|&(low, high)| (high as f64 - low as f64 + 1.0).max(0.0)).product();
        let steps = move |axis: usize| (block[axis].0..=block[axis].1).map(|step| self.on_torus(step));
        let cells = steps(2).flat_map(move |z| steps(0).flat_map(move |x| steps(1).map(move |y| [x, y, z])));
        (count <= most as f64).then(|| cells.take(count as usize))
    }

    fn canonical(&self, at: f64) -> f64 {
        self.period.map_or(at, |period| wrap(at, period))
    }

    fn step_of(&self, at: f64) -> i64 {
        let steps = at / self.side;
        (steps as i64).saturating_sub(i64::from(steps < (steps as i64) as f64))
    }

    fn on_torus(&self, step: i64) -> i64 {
        self.around
            .filter(|around| !(0..*around).contains(&step))
            .map_or(step, |around| step.rem_euclid(around))
    }
}
