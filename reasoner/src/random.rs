//! Random streams and stable hashes, with the same bits on every platform.
//!
//! The distributions are written here, on `libm` alone, because those of `rand_distr` switch to the
//! platform's maths when any crate in the build turns on its `std` support.

mod poisson;
#[cfg(test)]
mod tests;
mod ziggurat;

use std::hash::{Hash, Hasher};

use rand_xoshiro::Xoroshiro128PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

/// Combines two words into a hash of both. Their order matters, and the result never changes.
#[inline]
pub fn mix(a: u64, b: u64) -> u64 {
    xxh3_64(&concatenate([a, b]))
}

/// A hash of a name that never changes.
pub fn hash_name(name: &str) -> u64 {
    xxh3_64(name.as_bytes())
}

#[inline]
fn concatenate([low, high]: [u64; 2]) -> [u8; 16] {
    (u128::from(high) << 64 | u128::from(low)).to_le_bytes()
}

/// The top 53 bits as a number in `[0, 1)`.
#[inline]
fn fraction(bits: u64) -> f64 {
    (bits >> 11) as f64 / (1u64 << 53) as f64
}

/// One agent's stream of random numbers, from xoroshiro128++.
///
/// The caller checks the arguments of a draw: they are finite, and within the range that it states.
/// A result too large for a float is infinite.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Random(Xoroshiro128PlusPlus);

impl Hash for Random {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.state().into_iter().for_each(|word| hasher.write_u64(word));
    }
}

impl Random {
    /// The stream that a run with this seed gives to the name with this hash.
    pub fn new(seed: u64, name_hash: u64) -> Self {
        Self(SeedableRng::from_seed(xxh3_128(&concatenate([seed, name_hash])).to_le_bytes()))
    }

    /// The stream's position, for [`Random::from_state`].
    pub fn state(&self) -> [u64; 2] {
        let state = u128::from_le_bytes(self.0.state());
        [state as u64, (state >> 64) as u64]
    }

    /// Resumes a stream.
    pub fn from_state(state: [u64; 2]) -> Self {
        Self(SeedableRng::from_seed(concatenate(state)))
    }

    #[inline]
    fn bits(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// Uniform in `[0, 1)`.
    #[inline]
    pub fn unit(&mut self) -> f64 {
        fraction(self.bits())
    }

    /// Uniform in `(0, 1]`, which is safe to take the logarithm of.
    fn positive_unit(&mut self) -> f64 {
        1.0 - self.unit()
    }

    /// Uniform in `[a, b)`, for `a <= b`. Equal bounds give `a`.
    #[inline]
    pub fn uniform(&mut self, a: f64, b: f64) -> f64 {
        let value = between(a, b, self.unit());
        if value < b { value } else { a }
    }

    /// Uniform in `0..n`, for `n > 0`, by Lemire's multiply-and-reject method.
    #[inline]
    pub fn below(&mut self, n: u64) -> u64 {
        loop {
            let product = u128::from(self.bits()) * u128::from(n);
            let low = product as u64;
            if low >= n || low >= n.wrapping_neg() % n {
                return (product >> 64) as u64;
            }
        }
    }

    /// True with probability `p`.
    #[inline]
    pub fn chance(&mut self, p: f64) -> bool {
        self.unit() < p
    }

    /// Exponential, for `mean >= 0`.
    #[inline]
    pub fn exponential(&mut self, mean: f64) -> f64 {
        mean * ziggurat::exponential(self)
    }

    /// Normal, for `deviation >= 0`.
    #[inline]
    pub fn normal(&mut self, mean: f64, deviation: f64) -> f64 {
        mean + deviation * ziggurat::normal(self)
    }

    /// Triangular, for `a <= mode <= b`.
    pub fn triangular(&mut self, a: f64, mode: f64, b: f64) -> f64 {
        let unit = self.unit();
        // Halved, so that no difference overflows. Equal bounds make it NaN, and either branch gives `a`.
        let rising_share = (mode / 2.0 - a / 2.0) / (b / 2.0 - a / 2.0);
        let position = if unit < rising_share {
            libm::sqrt(unit * rising_share)
        } else {
            1.0 - libm::sqrt((1.0 - unit) * (1.0 - rising_share))
        };
        between(a, b, position).max(a).min(b)
    }

    /// The exponential of a normal with mean `mu` and deviation `sigma >= 0`.
    pub fn lognormal(&mut self, mu: f64, sigma: f64) -> f64 {
        libm::exp(self.normal(mu, sigma))
    }

    /// Weibull, for `shape > 0` and `scale >= 0`.
    pub fn weibull(&mut self, shape: f64, scale: f64) -> f64 {
        scale * libm::pow(self.exponential(1.0), 1.0 / shape)
    }

    /// Gamma, for `shape > 0` and `scale >= 0`, by the method of Marsaglia and Tsang.
    pub fn gamma(&mut self, shape: f64, scale: f64) -> f64 {
        if shape < 1.0 {
            return self.gamma(shape + 1.0, 1.0) * libm::pow(self.positive_unit(), 1.0 / shape) * scale;
        }
        let centre = shape - 1.0 / 3.0;
        let spread = 1.0 / (3.0 * libm::sqrt(centre));
        loop {
            let normal = self.normal(0.0, 1.0);
            let root = 1.0 + spread * normal;
            if root <= 0.0 {
                continue;
            }
            let (cube, square, unit) = (root * root * root, normal * normal, self.positive_unit());
            if unit < 1.0 - 0.0331 * square * square
                || libm::log(unit) < square / 2.0 + centre * (1.0 - cube + libm::log(cube))
            {
                return centre * cube * scale;
            }
        }
    }

    /// Poisson, for `mean >= 0`, in bounded expected time. It saturates at the largest `i64`.
    pub fn poisson(&mut self, mean: f64) -> i64 {
        poisson::draw(self, mean)
    }
}

/// The point at `position` of the way from `a` to `b`.
#[inline]
fn between(a: f64, b: f64, position: f64) -> f64 {
    let width = b - a;
    if width.is_finite() { a + width * position } else { a * (1.0 - position) + b * position }
}
