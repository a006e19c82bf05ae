//! Tallies and gauges, in both directions.

use std::collections::BTreeMap;

use tenet_lang::ir::MetricId;
use tenet_reasoner::Values;

use super::image::{self, Sample, Summary};
use super::reader::{Reader, count};
use super::writer::Writer;
use super::{Fit, require};
use crate::metrics::{Level, Metrics, Series};
use crate::statistics::{Gauge, Kept, Sketch, Tally};

impl Writer<'_> {
    pub fn metrics(&mut self, metrics: &Metrics) -> Vec<image::Series> {
        let mut shares = BTreeMap::<_, Vec<_>>::new();
        for ((agent, metric, keys), share) in &metrics.shares {
            shares.entry((*metric, keys.clone())).or_default().push((self.agent_name(*agent), *share));
        }
        let mut all = Vec::new();
        for (id, (metric, family)) in self.program.metrics.iter().zip(&metrics.series).enumerate() {
            for (keys, series) in family.iter() {
                let (metric, items) = (self.name(&metric.name), self.items(&metric.keys, &keys));
                let summary = match *series {
                    Series::Tally(ref tally) => Summary::Tally(tally_image(tally)),
                    Series::Gauge(
                        Gauge { level, level_since, area, least, greatest, .. },
                        Level { sum, error, .. },
                    ) => {
                        let shares = shares.remove(&(id, keys)).unwrap_or_default();
                        Summary::Gauge(image::Gauge {
                            level,
                            level_since,
                            area,
                            least,
                            greatest,
                            shares,
                            sum,
                            error,
                        })
                    }
                };
                all.push(image::Series { metric, keys: items, summary });
            }
        }
        all
    }
}

fn tally_image(tally: &Tally) -> image::Tally {
    let Tally { sum, min, max, first, offsets, squared_offsets, .. } = *tally;
    let sample = match &tally.values {
        Kept::Exact(values) => Sample::Exact(values.clone()),
        Kept::Rounded(sketch) => Sample::Rounded(sketch.counted().collect()),
    };
    image::Tally { sum, min, max, first, offsets, squared_offsets, sample }
}

impl Reader<'_> {
    pub fn series(&self, metrics: &mut Metrics, saved: &image::Series) -> Fit<()> {
        let id = self.position("metric", saved.metric, self.program.metrics.iter().map(|it| &it.name))?;
        let keys = self.values(&self.program.metrics[id].keys, &saved.keys)?;
        let series = match &saved.summary {
            Summary::Tally(tally) => Series::Tally(restore_tally(tally)?),
            Summary::Gauge(gauge) => self.gauge(metrics, id, &keys, gauge)?,
        };
        let home = metrics.series[id].series_mut(&keys, metrics.warmup);
        match (&*home, &series) {
            (Series::Tally(_), Series::Tally(_))
            | (Series::Gauge(_, Level { shares: 0, .. }), Series::Gauge(..)) => {
                *home = series;
                Ok(())
            }
            _ => Err("a metric is of the wrong kind, or is there twice".into()),
        }
    }

    fn gauge(&self, metrics: &mut Metrics, id: MetricId, keys: &Values, saved: &image::Gauge) -> Fit<Series> {
        let image::Gauge { level, level_since, area, least, greatest, sum, error, ref shares } = *saved;
        let is_in_time = (metrics.warmup..=self.present.max(metrics.warmup)).contains(&level_since);
        require(is_in_time && !least.is_nan() && !greatest.is_nan(), "a gauge's numbers do not agree")?;
        for &(agent, share) in shares {
            let earlier = metrics.shares.insert((self.agent(agent)?, id, keys.clone()), share);
            require(
                earlier.is_none() && share.is_normal() | share.is_subnormal(),
                "a gauge has a wrong share",
            )?;
        }
        let gauge = Gauge { since: metrics.warmup, level, level_since, area, least, greatest };
        Ok(Series::Gauge(gauge, Level { sum, error, shares: shares.len() }))
    }
}

fn restore_tally(saved: &image::Tally) -> Fit<Tally> {
    let image::Tally { sum, min, max, first, offsets, squared_offsets, ref sample } = *saved;
    let (is_sound, total, values) = match sample {
        Sample::Exact(values) => {
            let is_within = values.iter().all(|value| (min..=max).contains(value));
            (is_within, values.len() as u64, Kept::Exact(values.clone()))
        }
        Sample::Rounded(counted) => {
            let total = count(counted.iter().fold(0, |total, &(_, times)| times.saturating_add(total)))?;
            let is_sound = total > 0 && !counted.iter().any(|(value, _)| value.is_nan());
            (is_sound, total, Kept::Rounded(Sketch::of_counted(counted)))
        }
    };
    require(is_sound && min.is_finite() && max.is_finite() && min <= max, "a tally's numbers do not agree")?;
    Ok(Tally { count: total, sum, min, max, first, offsets, squared_offsets, values })
}
