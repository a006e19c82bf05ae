//! Poisson draws.

use std::f64::consts::TAU;

use super::Random;

/// From here on, rejection is valid and Stirling's series is accurate.
const LARGE: f64 = 10.0;

pub fn draw(random: &mut Random, mean: f64) -> i64 {
    if mean < LARGE { count_arrivals(random, mean) } else { transformed_rejection(random, mean) as i64 }
}

/// The number of arrivals, at rate 1, before `end`.
fn count_arrivals(random: &mut Random, end: f64) -> i64 {
    let (mut count, mut time) = (0, random.exponential(1.0));
    while time < end {
        count += 1;
        time += random.exponential(1.0);
    }
    count
}

/// Hörmann's algorithm PTRS (1993), with its constants and its names `a`, `b`, `u` and `v`.
fn transformed_rejection(random: &mut Random, mean: f64) -> f64 {
    let b = 0.931 + 2.53 * libm::sqrt(mean);
    let a = -0.059 + 0.02483 * b;
    let hat_scale = 1.1239 + 1.1328 / (b - 3.4);
    let squeeze = 0.9277 - 3.6224 / (b - 2.0);
    loop {
        let (u, v) = (random.unit() - 0.5, random.positive_unit());
        let margin = 0.5 - u.abs();
        let count = libm::floor((2.0 * a / margin + b) * u + mean + 0.43);
        if margin >= 0.07 && v <= squeeze {
            return count;
        }
        if count < 0.0 || (margin < 0.013 && v > margin) {
            continue;
        }
        if libm::log(v * hat_scale / (a / (margin * margin) + b)) <= log_probability(count, mean) {
            return count;
        }
    }
}

fn log_probability(count: f64, mean: f64) -> f64 {
    if count < LARGE {
        return count * libm::log(mean) - mean - libm::lgamma(count + 1.0);
    }
    // The terms above cancel to noise for a huge mean. With Stirling's series the large ones cancel on paper.
    let (excess, square) = (count - mean, count * count);
    let series = (1.0 / 12.0 - (1.0 / 360.0 - 1.0 / (1260.0 * square)) / square) / count;
    excess - count * libm::log1p(excess / mean) - libm::log(TAU * count) / 2.0 - series
}
