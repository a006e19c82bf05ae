//! The snapshots that time travel starts from: dense near the present, and ever sparser away from it.

use std::rc::Rc;
use std::time::{Duration, Instant};

use tenet::{Simulation, Time};

/// The running time between two snapshots, which is about the most that going back costs. Closer ones would slow
/// the run, since each makes it copy all that it then changes.
const SPACING: Duration = Duration::from_millis(40);
/// A run whose snapshots are dear runs this many times their cost between two of them.
const RUNNING_PER_CLONING: u32 = 2;
/// The agents and pending messages that all snapshots may hold together, within the two bounds on their number.
const SIZE_BUDGET: usize = 2_000_000;
/// Snapshots this near the present are thinned evenly, so that no step back among them is slow.
const RECENT_STEPS: u64 = 1_000_000;
const FEWEST: usize = 6;
const MOST: usize = 80;

/// How far along a timeline something is.
#[derive(Clone, Copy, Debug, Default)]
pub struct Place {
    /// The instants at which something happened, and the changes.
    pub steps: u64,
    pub changes: usize,
    /// The time of the last step. The clock may have gone on from there.
    pub time: Time,
}

pub struct Snapshot {
    pub place: Place,
    pub simulation: Simulation,
}

/// The first is never dropped. The wall clock decides where the others are, which changes no result.
#[derive(Clone)]
pub struct Snapshots {
    kept: Vec<Rc<Snapshot>>,
    spacing: Duration,
    /// What the last one took to make.
    last_cost: Duration,
    /// The running time since the run was last at a snapshot.
    unsaved: Duration,
}

impl Snapshots {
    pub fn new(place: Place, simulation: &Simulation) -> Snapshots {
        let mut snapshots = Snapshots {
            kept: Vec::new(),
            spacing: SPACING,
            last_cost: Duration::ZERO,
            unsaved: Duration::ZERO,
        };
        snapshots.take(0, place, simulation);
        snapshots
    }

    pub fn first(&self) -> &Snapshot {
        &self.kept[0]
    }

    /// The last one that is not too far, or else the first.
    pub fn latest(&self, is_near_enough: impl Fn(Place) -> bool) -> Rc<Snapshot> {
        self.kept[self.kept.partition_point(|snapshot| is_near_enough(snapshot.place)).max(1) - 1].clone()
    }

    /// The run has been put back to a snapshot.
    pub fn restored(&mut self) {
        self.unsaved = Duration::ZERO;
    }

    /// Hears of a step that took `cost`, and takes a snapshot if one is due. Says whether it did.
    pub fn offer(&mut self, place: Place, simulation: &Simulation, cost: Duration) -> bool {
        self.unsaved += cost;
        let index = self.kept.partition_point(|snapshot| snapshot.place.steps < place.steps);
        if self.kept.get(index).is_some_and(|snapshot| snapshot.place.steps == place.steps) {
            self.unsaved = Duration::ZERO;
        }
        let is_due = self.unsaved >= self.spacing;
        if is_due {
            self.take(index, place, simulation);
            self.thin(place.steps, (SIZE_BUDGET / simulation.size().max(1)).clamp(FEWEST, MOST));
        }
        is_due
    }

    /// Drops those of a future that will not come.
    pub fn drop_after(&mut self, steps: u64) {
        self.kept.retain(|snapshot| snapshot.place.steps <= steps);
    }

    fn take(&mut self, index: usize, place: Place, simulation: &Simulation) {
        let started = Instant::now();
        self.kept.insert(index, Rc::new(Snapshot { place, simulation: simulation.clone() }));
        // One slow snapshot may be a stall of the machine, which must not open a long gap.
        let cost = started.elapsed();
        let usual = cost.min(std::mem::replace(&mut self.last_cost, cost));
        (self.spacing, self.unsaved) = (SPACING.max(usual * RUNNING_PER_CLONING), Duration::ZERO);
    }

    fn thin(&mut self, present: u64, allowed: usize) {
        while self.kept.len() > allowed {
            let steps: Vec<u64> = self.kept.iter().map(|snapshot| snapshot.place.steps).collect();
            self.kept.remove(least_missed(&steps, present, RECENT_STEPS));
        }
    }
}

/// Of all but the first and the last, the one that leaves the smallest gap for its distance from the present.
/// All within `recent` steps count as equally near.
fn least_missed(steps: &[u64], present: u64, recent: u64) -> usize {
    let loss = |index: usize| {
        (steps[index + 1] - steps[index - 1]) as f64 / steps[index].abs_diff(present).max(recent) as f64
    };
    (1..steps.len() - 1).min_by(|&a, &b| loss(a).total_cmp(&loss(b))).unwrap_or(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recent_snapshots_are_thinned_evenly() {
        let steps = [0, 500, 1000, 1500, 1900, 1950, 2000];
        assert_eq!((least_missed(&steps, 2000, 1), least_missed(&steps, 2000, 2000)), (1, 5));
    }

    #[test]
    fn thinning_keeps_each_gap_small_beside_its_distance_from_the_present() {
        let (mut steps, present) = (vec![0], 20_000);
        for step in 1..=present {
            steps.push(step);
            if steps.len() > MOST {
                steps.remove(least_missed(&steps, step, 1));
            }
        }
        assert_eq!((steps.len(), steps[0], steps[MOST - 1]), (MOST, 0, present));
        for pair in steps.windows(2) {
            assert!(pair[1] - pair[0] <= 1 + (present - pair[1]) / 3, "{pair:?} in {steps:?}");
        }
    }
}
