//! The summary of a series of observations.

use super::sketch::Sketch;

/// Up to this many values are kept as they are.
const EXACT: usize = 1024;

/// The count, moments, extremes and quantiles of finite values.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tally {
    pub count: u64,
    pub sum: f64,
    pub min: f64,
    pub max: f64,
    /// The variance comes from offsets to the first value, so that values far from zero do not drown it.
    pub first: f64,
    pub offsets: f64,
    pub squared_offsets: f64,
    pub values: Kept,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kept {
    Exact(Vec<f64>),
    Rounded(Sketch),
}

impl Default for Kept {
    fn default() -> Self {
        Self::Exact(Vec::new())
    }
}

impl Tally {
    /// Takes in one finite value.
    #[inline(always)]
    pub fn record(&mut self, value: f64) {
        match &mut self.values {
            Kept::Rounded(sketch) => sketch.record(value),
            Kept::Exact(_) => self.keep_exactly(value),
        }
        let offset = value - self.first;
        self.count += 1;
        self.sum += value;
        self.offsets += offset;
        self.squared_offsets += offset * offset;
        self.min = if value < self.min { value } else { self.min };
        self.max = if value > self.max { value } else { self.max };
    }

    #[inline(never)]
    fn keep_exactly(&mut self, value: f64) {
        if self.count == 0 {
            (self.first, self.min, self.max) = (value, value, value);
        }
        if let Kept::Exact(values) = &mut self.values {
            values.push(value);
            if values.len() > EXACT {
                self.values = Kept::Rounded(Sketch::of(values));
            }
        }
    }

    /// How many values were recorded.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The mean, if there are values. It is infinite if their sum overflows.
    pub fn mean(&self) -> Option<f64> {
        let mean = self.sum / self.count as f64;
        (self.count > 0).then(|| if mean.is_finite() { self.within_extremes(mean) } else { mean })
    }

    /// The sample standard deviation, given two values or more. It is not finite if their squares overflow.
    pub fn deviation(&self) -> Option<f64> {
        let count = self.count as f64;
        let squares = self.squared_offsets - self.offsets / count * self.offsets;
        (self.count > 1).then(|| libm::sqrt(squares.clamp(0.0, f64::INFINITY) / (count - 1.0)))
    }

    /// The least value.
    pub fn min(&self) -> Option<f64> {
        (self.count > 0).then_some(self.min)
    }

    /// The greatest value.
    pub fn max(&self) -> Option<f64> {
        (self.count > 0).then_some(self.max)
    }

    /// The quantile `q`, if there are values and `q` is in `0..=1`. Like a spreadsheet's `PERCENTILE`, it
    /// interpolates between the two nearest values. Beyond 1,024 values, those two are within 0.4%.
    pub fn quantile(&self, q: f64) -> Option<f64> {
        if self.count == 0 || !(0.0..=1.0).contains(&q) {
            return None;
        }
        let position = q * (self.count - 1) as f64;
        let rank = position as u64;
        let (lower, upper) = (self.value_at(rank)?, self.value_at(rank + 1)?);
        // Halved, so that the difference cannot overflow.
        let half_step = (upper / 2.0 - lower / 2.0) * (position - rank as f64);
        Some((lower + 2.0 * half_step).clamp(lower, upper))
    }

    fn value_at(&self, rank: u64) -> Option<f64> {
        match &self.values {
            _ if rank == 0 => self.min(),
            _ if rank + 1 >= self.count => self.max(),
            Kept::Exact(values) => {
                Some(*values.clone().select_nth_unstable_by(rank as usize, f64::total_cmp).1)
            }
            Kept::Rounded(sketch) => sketch.value_at(rank).map(|value| self.within_extremes(value)),
        }
    }

    /// Rounding must not show a result outside the range of the values.
    fn within_extremes(&self, value: f64) -> f64 {
        value.clamp(self.min, self.max)
    }
}

#[cfg(test)]
mod tests {
    use tenet_reasoner::random::Random;

    use super::*;

    fn tally_of(values: impl IntoIterator<Item = f64>) -> Tally {
        let mut tally = Tally::default();
        values.into_iter().for_each(|value| tally.record(value));
        tally
    }

    fn summary(tally: &Tally) -> [Option<f64>; 5] {
        [tally.mean(), tally.deviation(), tally.min(), tally.max(), tally.quantile(0.5)]
    }

    #[test]
    fn too_few_values_give_no_statistic() {
        assert_eq!(summary(&tally_of([])), [None; 5]);
        assert_eq!(summary(&tally_of([-3.0])), [Some(-3.0), None, Some(-3.0), Some(-3.0), Some(-3.0)]);
    }

    #[test]
    fn a_small_sample_is_exact() {
        let tally = tally_of([7.0, 1.0, 1.0, 3.0, 3.0, 9.0, 11.0]);
        assert_eq!(tally.count(), 7);
        assert_eq!(summary(&tally), [5.0, 4.0, 1.0, 11.0, 3.0].map(Some));
        assert_eq!([0.0, 0.25, 0.75, 1.0].map(|q| tally.quantile(q)), [1.0, 2.0, 8.0, 11.0].map(Some));
        assert_eq!([-0.1, 1.1, f64::NAN].map(|q| tally.quantile(q)), [None; 3]);
        assert_eq!(tally_of((0..1024).rev().map(f64::from)).quantile(0.75), Some(767.25));
    }

    #[test]
    fn equal_values_are_their_own_summary() {
        for count in [3, 5000] {
            assert_eq!(summary(&tally_of(vec![0.1; count])), [0.1, 0.0, 0.1, 0.1, 0.1].map(Some));
        }
    }

    #[test]
    fn the_deviation_survives_a_large_offset() {
        assert_eq!(tally_of([1.0, 2.0, 3.0].map(|x| x + 1e15)).deviation(), Some(1.0));
    }

    #[test]
    fn quantiles_of_a_large_sample_are_close() {
        for count in [1025, 65_537] {
            let mut random = Random::new(1, 0);
            let mut values: Vec<f64> = (0..count)
                .map(|_| [-1.0, 0.0, 1.0][random.below(3) as usize] * random.lognormal(0.0, 9.0))
                .collect();
            let tally = tally_of(values.iter().copied());
            values.sort_by(f64::total_cmp);
            for step in 0..=64 {
                let (found, exact) =
                    (tally.quantile(step as f64 / 64.0).unwrap(), values[(count - 1) / 64 * step]);
                assert!((found - exact).abs() <= 0.004 * exact.abs(), "{found} for {exact}");
            }
        }
    }

    #[test]
    fn small_integers_stay_exact_in_a_large_sample() {
        let tally = tally_of((0..25_700).map(|n| f64::from(n % 257)));
        assert_eq!([0.5, 0.995].map(|q| tally.quantile(q)), [128.0, 255.0].map(Some));
    }

    #[test]
    fn quantiles_of_extreme_values_are_finite() {
        let tally = tally_of([f64::MIN, f64::MAX].repeat(1000));
        assert_eq!([0.25, 0.5, 0.75].map(|q| tally.quantile(q)), [f64::MIN, 0.0, f64::MAX].map(Some));
    }
}
