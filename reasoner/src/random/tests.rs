use std::f64::consts::{PI, SQRT_2};

use super::{Random, hash_name, mix};

const DRAWS: usize = 100_000;

type Draw = fn(&mut Random) -> f64;

/// A name, a draw, its mean and variance in theory, and a hash of the bits of its first draws.
type Case = (&'static str, Draw, f64, f64, u64);

const CASES: [Case; 16] = [
    ("unit", |r| r.unit(), 0.5, 1.0 / 12.0, 0xe3be_319b_f77d_0b67),
    ("uniform", |r| r.uniform(-2.0, 4.0), 1.0, 3.0, 0x9d60_5682_4315_0499),
    ("below", |r| r.below(7) as f64, 3.0, 4.0, 0xb9de_d6e4_b7a1_653b),
    // Without rejection, half of these would be multiples of three.
    ("below, huge", |r| (r.below(3 << 62) % 3) as f64, 1.0, 2.0 / 3.0, 0xc5b9_3b0c_41b0_8647),
    ("chance", |r| f64::from(r.chance(0.25)), 0.25, 0.1875, 0x15d1_9188_49bb_075f),
    ("exponential", |r| r.exponential(2.0), 2.0, 4.0, 0xf49a_958a_5c21_37f0),
    ("normal", |r| r.normal(5.0, 3.0), 5.0, 9.0, 0xe882_a6f4_102c_4ef8),
    ("triangular", |r| r.triangular(1.0, 2.0, 6.0), 3.0, 21.0 / 18.0, 0xc7d0_fc7f_f763_6c4f),
    ("lognormal", |r| r.lognormal(1.0, 0.5), 3.080_216_849, 2.694_758_124, 0xb4b5_893b_b275_71da),
    ("weibull", |r| r.weibull(2.0, 3.0), 2.658_680_776, 9.0 * (1.0 - PI / 4.0), 0x4bbd_8c42_f942_4dd2),
    ("gamma", |r| r.gamma(2.5, 2.0), 5.0, 10.0, 0xdb11_4a05_493d_0024),
    ("gamma, small shape", |r| r.gamma(0.3, 2.0), 0.6, 1.2, 0x4fd7_8608_f83c_5da4),
    ("poisson, small", |r| r.poisson(3.5) as f64, 3.5, 3.5, 0xb224_8104_da70_72e0),
    ("poisson, least by rejection", |r| r.poisson(10.0) as f64, 10.0, 10.0, 0xf6d2_0fd9_bbcd_16b9),
    ("poisson, large", |r| r.poisson(1234.5) as f64, 1234.5, 1234.5, 0x87b7_64bf_5d14_1458),
    ("poisson, huge", |r| (r.poisson(1e15) - 1_000_000_000_000_000) as f64, 0.0, 1e15, 0x5cd5_bb4d_dd00_709a),
];

fn sample(draw: Draw, size: usize) -> Vec<f64> {
    let mut random = Random::new(1, hash_name("radar"));
    (0..size).map(|_| draw(&mut random)).collect()
}

/// Asserts that the mean of the values is within four standard errors of `expected`.
fn assert_mean(what: &str, values: impl Iterator<Item = f64> + Clone, expected: f64) {
    let count = values.clone().count() as f64;
    let mean = values.clone().sum::<f64>() / count;
    let error = libm::sqrt(values.map(|x| (x - mean) * (x - mean)).sum()) / count;
    assert!((mean - expected).abs() < 4.0 * error, "{what} is {mean}, not {expected} ± {error}");
}

#[test]
fn moments_match_the_theory() {
    for (name, draw, mean, variance, _) in CASES {
        let values = sample(draw, DRAWS);
        assert_mean(&format!("the mean of {name}"), values.iter().copied(), mean);
        assert_mean(
            &format!("the variance of {name}"),
            values.iter().map(|x| (x - mean) * (x - mean)),
            variance,
        );
    }
}

#[test]
fn bits_never_change() {
    let digest = |draw| sample(draw, DRAWS).iter().fold(0, |hash, value| mix(hash, value.to_bits()));
    assert_eq!(
        CASES.map(|(name, draw, ..)| (name, digest(draw))),
        CASES.map(|(name, .., bits)| (name, bits))
    );
}

#[test]
fn hashes_never_change() {
    assert_eq!(
        [hash_name(""), hash_name("radar"), mix(1, 2), mix(2, 1)],
        [0x2d06_8005_38d3_94c2, 0xafe0_27b0_a6c4_86d8, 0x07ee_86c2_8144_6bef, 0xfb54_cb63_22be_3888]
    );
}

#[test]
fn ziggurats_have_the_right_shape_out_into_the_tails() {
    let check = |draw, points: &[f64], share_above: fn(f64) -> f64| {
        let values = sample(draw, 10 * DRAWS);
        for &point in points {
            let above = values.iter().filter(|&&x| x > point).count() as f64 / values.len() as f64;
            let expected = share_above(point);
            let error = libm::sqrt(expected * (1.0 - expected) / values.len() as f64);
            assert!((above - expected).abs() < 4.0 * error, "{above} lie above {point}, not {expected}");
        }
    };
    check(|r| r.exponential(1.0), &[0.02, 0.1, 1.0, 4.0, 7.7, 9.0], |x| libm::exp(-x));
    check(|r| r.normal(0.0, 1.0), &[-4.0, -2.0, 0.0, 0.1, 1.0, 3.66, 4.0], |x| libm::erfc(x / SQRT_2) / 2.0);
}

#[test]
fn poisson_counts_have_the_right_probabilities() {
    let values = sample(|r| r.poisson(12.0) as f64, DRAWS);
    let mut probability = libm::exp(-12.0);
    for count in (1..25).map(f64::from) {
        probability *= 12.0 / count;
        if count > 2.0 {
            assert_mean(
                &format!("the share of {count}"),
                values.iter().map(|&x| f64::from(x == count)),
                probability,
            );
        }
    }
}

#[test]
fn arguments_at_the_limits_give_values_in_range() {
    let mut random = Random::new(0, 0);
    for _ in 0..1000 {
        assert_eq!(random.uniform(2.0, 2.0), 2.0);
        assert_eq!(random.uniform(1.0, 1.0 + f64::EPSILON), 1.0);
        assert!(random.uniform(f64::MIN, f64::MAX).abs() < f64::MAX);
        assert_eq!(random.triangular(2.0, 2.0, 2.0), 2.0);
        assert!((0.0..=1.0).contains(&random.triangular(0.0, 1.0, 1.0)));
        assert!(random.triangular(f64::MIN, 0.0, f64::MAX).abs() < f64::MAX);
        assert_eq!((random.below(1), random.chance(0.0), random.chance(1.0)), (0, false, true));
        assert_eq!((random.exponential(0.0), random.normal(3.0, 0.0)), (0.0, 3.0));
        assert_eq!((random.poisson(0.0), random.poisson(f64::MAX)), (0, i64::MAX));
        assert!(random.gamma(1e-300, 1.0).is_finite() && random.gamma(1e300, 1.0).is_finite());
    }
}

#[test]
fn a_stream_resumes_from_its_state() {
    let mut random = Random::new(7, 8);
    random.unit();
    let mut resumed = Random::from_state(random.state());
    assert_eq!(resumed, random);
    assert_eq!(resumed.unit(), random.unit());
    assert_eq!(size_of::<Random>(), 16);
}

#[test]
fn neighbouring_seeds_and_names_give_unrelated_streams() {
    let first = |seed, name| Random::new(seed, name).unit() - 0.5;
    assert_mean("the covariance of seeds", (0..10_000).map(|n| first(n, 0) * first(n + 1, 0)), 0.0);
    assert_mean("the covariance of names", (0..10_000).map(|n| first(1, n) * first(1, n + 1)), 0.0);
    assert_ne!(Random::new(1, 2), Random::new(2, 1));
}
