//! Exponential and normal draws by the ziggurat method of Marsaglia and Tsang.
//!
//! Stacked rectangles of equal area cover the density. A point of a random one is nearly always
//! under the rectangle above it, and so under the curve: that costs one word and one multiplication.

use std::f64::consts::{FRAC_PI_2, SQRT_2};
use std::sync::LazyLock;

use super::{Random, fraction};

const LAYERS: usize = 256;
/// Where the tails must start for the top layer to end at the peak.
const EXPONENTIAL_TAIL: f64 = 7.697_117_470_131_05;
const NORMAL_TAIL: f64 = 3.654_152_885_361_009;

static EXPONENTIAL: LazyLock<Ziggurat> = LazyLock::new(|| {
    let density = |x: f64| libm::exp(-x);
    Ziggurat::new(
        density,
        |y| -libm::log(y),
        EXPONENTIAL_TAIL,
        density(EXPONENTIAL_TAIL),
        |random| EXPONENTIAL_TAIL + exponential(random),
    )
});

static HALF_NORMAL: LazyLock<Ziggurat> = LazyLock::new(|| {
    let tail_area = libm::sqrt(FRAC_PI_2) * libm::erfc(NORMAL_TAIL / SQRT_2);
    let inverse = |y| libm::sqrt(-2.0 * libm::log(y));
    Ziggurat::new(|x| libm::exp(-x * x / 2.0), inverse, NORMAL_TAIL, tail_area, normal_tail)
});

/// Exponential with mean 1.
#[inline]
pub fn exponential(random: &mut Random) -> f64 {
    let bits = random.bits();
    EXPONENTIAL.draw(bits, random)
}

/// Normal with mean 0 and deviation 1.
#[inline]
pub fn normal(random: &mut Random) -> f64 {
    let bits = random.bits();
    // The bit just above the layer's number plays no part in the magnitude.
    let sign = (bits / LAYERS as u64) << 63;
    f64::from_bits(HALF_NORMAL.draw(bits, random).to_bits() | sign)
}

fn normal_tail(random: &mut Random) -> f64 {
    loop {
        let excess = exponential(random) / NORMAL_TAIL;
        if 2.0 * exponential(random) >= excess * excess {
            return NORMAL_TAIL + excess;
        }
    }
}

/// The layers under a density that falls from 1 at zero.
struct Ziggurat {
    /// From the bottom layer up, then zero. The bottom one is widened to stand for the tail as well.
    widths: [f64; LAYERS + 1],
    /// The density at each width.
    heights: [f64; LAYERS + 1],
    density: fn(f64) -> f64,
    draw_tail: fn(&mut Random) -> f64,
}

impl Ziggurat {
    fn new(
        density: fn(f64) -> f64,
        inverse: fn(f64) -> f64,
        tail_start: f64,
        tail_area: f64,
        draw_tail: fn(&mut Random) -> f64,
    ) -> Self {
        let area = tail_start * density(tail_start) + tail_area;
        let mut widths = [0.0; LAYERS + 1];
        widths[0] = area / density(tail_start);
        widths[1] = tail_start;
        for layer in 2..LAYERS {
            let below = widths[layer - 1];
            widths[layer] = inverse(density(below) + area / below);
        }
        Self { widths, heights: widths.map(density), density, draw_tail }
    }

    #[inline]
    fn draw(&self, bits: u64, random: &mut Random) -> f64 {
        let layer = bits as usize % LAYERS;
        let x = fraction(bits) * self.widths[layer];
        if x < self.widths[layer + 1] { x } else { self.draw_at_edge(layer, x, random) }
    }

    #[cold]
    #[inline(never)]
    fn draw_at_edge(&self, layer: usize, x: f64, random: &mut Random) -> f64 {
        if layer == 0 {
            (self.draw_tail)(random)
        } else if random.uniform(self.heights[layer], self.heights[layer + 1]) < (self.density)(x) {
            x
        } else {
            self.draw(random.bits(), random)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_top_layer_has_the_area_of_the_bottom_one() {
        for Ziggurat { widths, heights, .. } in [&*EXPONENTIAL, &*HALF_NORMAL] {
            let (bottom, top) = (widths[0] * heights[1], widths[LAYERS - 1] * (1.0 - heights[LAYERS - 1]));
            assert!((top / bottom - 1.0).abs() < 1e-9, "{top} against {bottom}");
        }
    }
}
