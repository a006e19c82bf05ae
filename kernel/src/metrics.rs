//! Tallies and gauges, fed by committed records.

use std::collections::BTreeMap;

use tenet_kb::{Word, to_float};
use tenet_lang::ir::{Metric, MetricId, MetricKind, Statistic, Type};
use tenet_reasoner::Values;

use crate::statistics::{Gauge, Tally};

#[derive(Clone, Debug)]
pub(crate) struct Metrics {
    /// What came before is discarded.
    pub warmup: Word,
    /// By metric.
    pub series: Vec<Family>,
    /// Each agent's part in each level, unless that is zero.
    pub shares: Shares,
}

type Shares = im::OrdMap<(Word, MetricId, Values), f64>;

/// A metric's series, by key.
#[derive(Clone, Debug)]
pub(crate) struct Family {
    kind: MetricKind,
    is_float: bool,
    /// The only one, if the metric has no keys.
    plain: Option<Series>,
    keyed: BTreeMap<Values, Series>,
}

#[derive(Clone, Debug)]
pub(crate) enum Series {
    Tally(Tally),
    Gauge(Gauge, Level),
}

/// A sum of shares, which keeps its rounding error so that taking a share out again leaves no trace.
#[derive(Clone, Debug, Default)]
pub(crate) struct Level {
    pub sum: f64,
    pub error: f64,
    pub shares: usize,
}

impl Level {
    fn replace(&mut self, old: f64, new: f64) -> f64 {
        self.shares = self.shares + usize::from(new != 0.0) - usize::from(old != 0.0);
        for term in [-old, new] {
            let sum = self.sum + term;
            let taken = sum - self.sum;
            (self.sum, self.error) = (sum, self.error + (self.sum - (sum - taken)) + (term - taken));
        }
        if self.shares == usize::from(new != 0.0) {
            (self.sum, self.error) = (new, 0.0);
        }
        self.sum + self.error
    }
}

impl Series {
    fn new(kind: MetricKind, warmup: Word) -> Series {
        match kind {
            MetricKind::Tally => Series::Tally(Tally::default()),
            MetricKind::Gauge => Series::Gauge(Gauge::new(warmup), Level::default()),
        }
    }

    pub fn statistic(&self, statistic: Statistic, quantile: f64, now: Word) -> Option<f64> {
        match (self, statistic) {
            (Series::Tally(tally), Statistic::Count) => Some(tally.count() as f64),
            (Series::Tally(tally), Statistic::Mean) => tally.mean(),
            (Series::Tally(tally), Statistic::Deviation) => tally.deviation(),
            (Series::Tally(tally), Statistic::Min) => tally.min(),
            (Series::Tally(tally), Statistic::Max) => tally.max(),
            (Series::Tally(tally), Statistic::Quantile) => tally.quantile(quantile),
            (Series::Gauge(gauge, _), Statistic::Value) => Some(gauge.value()),
            (Series::Gauge(gauge, _), Statistic::Min) => Some(gauge.min(now)),
            (Series::Gauge(gauge, _), Statistic::Max) => Some(gauge.max(now)),
            (Series::Gauge(gauge, _), Statistic::Mean) => Some(gauge.mean(now)),
            _ => None,
        }
    }
}

impl Family {
    #[inline(always)]
    pub fn series_mut(&mut self, keys: &Values, warmup: Word) -> &mut Series {
        if self.plain.is_none() {
            return self.keyed_mut(keys, warmup);
        }
        self.plain.as_mut().expect("it was just seen")
    }

    #[inline(never)]
    fn keyed_mut(&mut self, keys: &Values, warmup: Word) -> &mut Series {
        self.keyed.entry(keys.clone()).or_insert_with(|| Series::new(self.kind, warmup))
    }

    /// In the order of their keys.
    pub fn iter(&self) -> impl Iterator<Item = (Values, &Series)> {
        let plain = self.plain.iter().map(|series| (Values::default(), series));
        plain.chain(self.keyed.iter().map(|(keys, series)| (keys.clone(), series)))
    }
}

#[inline(never)]
fn replace_share(shares: &mut Shares, (agent, metric, keys): (Word, MetricId, &Values), value: f64) -> f64 {
    let share = (agent, metric, keys.clone());
    if value == 0.0 { shares.remove(&share) } else { shares.insert(share, value) }.unwrap_or(0.0)
}

impl Metrics {
    pub fn new(metrics: &[Metric], warmup: Word) -> Self {
        let family = |metric: &Metric| Family {
            kind: metric.kind,
            is_float: metric.ty == Type::Float,
            plain: metric.keys.is_empty().then(|| Series::new(metric.kind, warmup)),
            keyed: BTreeMap::new(),
        };
        Metrics { warmup, series: metrics.iter().map(family).collect(), shares: im::OrdMap::new() }
    }

    #[inline(always)]
    pub fn record(&mut self, now: Word, agent: Word, metric: MetricId, keys: &Values, value: Word) {
        let family = &mut self.series[metric];
        let value = if family.is_float { to_float(value) } else { value as f64 };
        match family.series_mut(keys, self.warmup) {
            Series::Tally(tally) if now >= self.warmup => tally.record(value),
            Series::Tally(_) => {}
            Series::Gauge(gauge, level) => {
                let old = replace_share(&mut self.shares, (agent, metric, keys), value);
                gauge.set(now, level.replace(old, value));
            }
        }
    }

    /// Zeroes the shares of an agent that has died.
    pub fn withdraw(&mut self, now: Word, agent: Word) {
        let own =
            self.shares.range((agent, 0, Values::default())..).take_while(|((owner, ..), _)| *owner == agent);
        let own: Vec<_> = own.map(|((_, metric, keys), _)| (*metric, keys.clone())).collect();
        own.into_iter().for_each(|(metric, keys)| self.record(now, agent, metric, &keys, 0));
    }

    pub fn statistic(
        &self,
        metric: MetricId,
        keys: &[Word],
        statistic: Statistic,
        quantile: f64,
        now: Word,
    ) -> Option<f64> {
        let family = &self.series[metric];
        match family.plain.as_ref().or_else(|| family.keyed.get(&Values::of_words(keys))) {
            Some(series) => series.statistic(statistic, quantile, now),
            None => Series::new(family.kind, self.warmup).statistic(statistic, quantile, now),
        }
    }
}
