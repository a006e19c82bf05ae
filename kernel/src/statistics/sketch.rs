//! A histogram of floats rounded to eight significant bits.
//!
//! A value's own bits name its counter, so counting takes no logarithm. Rounding moves a normal float by
//! at most 0.4%, and leaves zero and the integers up to 256 as they are.

const KEPT_BITS: u32 = 7;
const DROPPED_BITS: u32 = f64::MANTISSA_DIGITS - 1 - KEPT_BITS;
/// A page has the counters of one sign and exponent.
const PAGE: usize = 1 << KEPT_BITS;
const PAGES: usize = 1 << (u64::BITS - DROPPED_BITS - KEPT_BITS);
const ABSENT: u16 = u16::MAX;

#[derive(Clone, Debug, PartialEq)]
pub struct Sketch {
    /// For each sign and exponent, which page of `counts` is its own.
    directory: Vec<u16>,
    counts: Vec<u64>,
}

impl Sketch {
    pub fn of(values: &[f64]) -> Self {
        let mut sketch = Self { directory: vec![ABSENT; PAGES], counts: Vec::new() };
        values.iter().for_each(|&value| sketch.record(value));
        sketch
    }

    /// The inverse of [`Self::counted`].
    pub fn of_counted(counted: &[(f64, u64)]) -> Self {
        let mut sketch = Self::of(&[]);
        counted.iter().for_each(|&(value, count)| sketch.add(value, count));
        sketch
    }

    /// Each rounded value that has been seen, and how often.
    pub fn counted(&self) -> impl Iterator<Item = (f64, u64)> {
        (0..PAGES).flat_map(|page| self.counters(page)).filter(|&(_, count)| count > 0)
    }

    #[inline]
    pub fn record(&mut self, value: f64) {
        self.add(value, 1);
    }

    #[inline]
    fn add(&mut self, value: f64, count: u64) {
        let rounded = (value.to_bits().wrapping_add(1 << (DROPPED_BITS - 1)) >> DROPPED_BITS) as usize;
        let page = &mut self.directory[rounded / PAGE];
        if *page == ABSENT {
            *page = add_page(&mut self.counts);
        }
        self.counts[usize::from(*page) * PAGE + rounded % PAGE] += count;
    }

    /// The rounded value that has `rank` others before it in ascending order.
    pub fn value_at(&self, rank: u64) -> Option<f64> {
        // Negative floats have the top bit set, and fall as their other bits rise.
        let negative = (PAGES / 2..PAGES).flat_map(|page| self.counters(page)).rev();
        let positive = (0..PAGES / 2).flat_map(|page| self.counters(page));
        let mut passed = 0;
        negative.chain(positive).find_map(|(value, count)| {
            passed += count;
            (passed > rank).then_some(value)
        })
    }

    /// The values of one sign and exponent with their counts, in order of magnitude.
    fn counters(&self, sign_and_exponent: usize) -> impl DoubleEndedIterator<Item = (f64, u64)> {
        let counts = match self.directory[sign_and_exponent] {
            ABSENT => &[],
            page => &self.counts[usize::from(page) * PAGE..][..PAGE],
        };
        let value = move |index| f64::from_bits(((sign_and_exponent * PAGE + index) as u64) << DROPPED_BITS);
        counts.iter().enumerate().map(move |(index, &count)| (value(index), count))
    }
}

#[cold]
fn add_page(counts: &mut Vec<u64>) -> u16 {
    let page = counts.len() / PAGE;
    counts.extend([0; PAGE]);
    page as u16
}
