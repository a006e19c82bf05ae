//! The summary of a level that changes over time.

/// A level, starting at zero, with its extremes and its mean over time. A level that is replaced within
/// the instant in which it was set was never held, and counts for nothing.
#[derive(Clone, Debug, PartialEq)]
pub struct Gauge {
    pub since: i64,
    pub level: f64,
    pub level_since: i64,
    /// The integral of the earlier levels, over nanoseconds.
    pub area: f64,
    /// The extremes of the earlier levels.
    pub least: f64,
    pub greatest: f64,
}

impl Gauge {
    /// A gauge whose statistics begin at `since`. Setting it earlier only decides its level at that time.
    pub fn new(since: i64) -> Self {
        Self { since, level: 0.0, level_since: since, area: 0.0, least: f64::MAX, greatest: f64::MIN }
    }

    /// Changes the level to a finite value. Times must not go backwards.
    #[inline]
    pub fn set(&mut self, time: i64, level: f64) {
        if time > self.level_since {
            (self.area, self.least, self.greatest) = (self.area_until(time), self.min(time), self.max(time));
            self.level_since = time;
        }
        self.level = level;
    }

    /// The present level.
    pub fn value(&self) -> f64 {
        self.level
    }

    /// The least level held, the present one included however recent it is.
    #[inline]
    pub fn min(&self, _now: i64) -> f64 {
        if self.level < self.least { self.level } else { self.least }
    }

    /// The greatest level held, the present one included however recent it is.
    #[inline]
    pub fn max(&self, _now: i64) -> f64 {
        if self.level > self.greatest { self.level } else { self.greatest }
    }

    /// The mean weighted by time, or the present level if no time has passed. It is not finite if the
    /// integral overflows.
    pub fn mean(&self, now: i64) -> f64 {
        if now <= self.since {
            return self.level;
        }
        let mean = self.area_until(now) / (now - self.since) as f64;
        // Rounding must not show a mean outside the range of the levels.
        if mean.is_finite() { mean.clamp(self.min(now), self.max(now)) } else { mean }
    }

    #[inline]
    fn area_until(&self, time: i64) -> f64 {
        self.area + self.level * (time - self.level_since) as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The value, least, greatest and mean at `now`.
    fn summary(since: i64, changes: &[(i64, f64)], now: i64) -> [f64; 4] {
        let mut gauge = Gauge::new(since);
        changes.iter().for_each(|&(time, level)| gauge.set(time, level));
        [gauge.value(), gauge.min(now), gauge.max(now), gauge.mean(now)]
    }

    #[test]
    fn the_level_starts_at_zero() {
        assert_eq!(summary(0, &[], 0), [0.0; 4]);
        assert_eq!(summary(0, &[], 10), [0.0; 4]);
        assert_eq!(summary(0, &[(5, 4.0)], 10), [4.0, 0.0, 4.0, 2.0]);
    }

    #[test]
    fn the_mean_is_weighted_by_time() {
        assert_eq!(summary(0, &[(0, 2.0), (1, -4.0), (3, 8.0)], 10), [8.0, -4.0, 8.0, 5.0]);
    }

    #[test]
    fn a_level_replaced_at_once_counts_for_nothing() {
        assert_eq!(summary(0, &[(0, 3.0), (5, 99.0), (5, -99.0), (5, 5.0)], 10), [5.0, 3.0, 5.0, 4.0]);
    }

    #[test]
    fn the_present_level_counts_before_time_passes() {
        assert_eq!(summary(0, &[(0, 3.0)], 0), [3.0; 4]);
        assert_eq!(summary(0, &[(0, 3.0), (10, 7.0)], 10), [7.0, 3.0, 7.0, 3.0]);
    }

    #[test]
    fn a_warm_up_leaves_only_its_last_level() {
        assert_eq!(summary(10, &[(1, 99.0), (2, 2.0), (15, 4.0)], 20), [4.0, 2.0, 4.0, 3.0]);
    }
}
