//! A set of small numbers that needs no allocation while they stay below 64.

#[derive(Clone, Debug, Default)]
pub struct Bits {
    low: u64,
    high: Option<Box<High>>,
}

#[derive(Clone, Debug, Default)]
struct High(Vec<u64>);

impl Bits {
    #[inline(always)]
    pub fn contains(&self, number: usize) -> bool {
        self.block(number / 64) >> (number % 64) & 1 == 1
    }

    /// Returns whether the number was there.
    #[inline(always)]
    pub fn set(&mut self, number: usize, present: bool) -> bool {
        let (block, bit) = (self.block_mut(number / 64), 1 << (number % 64));
        let was = *block & bit != 0;
        *block = if present { *block | bit } else { *block & !bit };
        was
    }

    #[inline(always)]
    pub fn insert(&mut self, number: usize) {
        self.set(number, true);
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.low == 0 && self.high.as_ref().is_none_or(|high| high.0.iter().all(|&block| block == 0))
    }

    #[inline(always)]
    pub fn contains_all(&self, other: &Bits) -> bool {
        let contains_high = || (1..).zip(other.high()).all(|(index, block)| block & !self.block(index) == 0);
        other.low & !self.low == 0 && (other.high.is_none() || contains_high())
    }

    #[inline(always)]
    pub fn pop_first(&mut self) -> Option<usize> {
        let index = if self.low != 0 { 0 } else { 1 + self.high().iter().position(|&block| block != 0)? };
        let block = self.block_mut(index);
        let bit = block.trailing_zeros() as usize;
        *block &= *block - 1;
        Some(index * 64 + bit)
    }

    /// Ascending.
    pub fn iter(&self) -> impl Iterator<Item = usize> + use<> {
        let mut rest = self.clone();
        std::iter::from_fn(move || rest.pop_first())
    }

    #[inline(always)]
    fn high(&self) -> &[u64] {
        self.high.as_ref().map_or(&[], |high| &high.0)
    }

    #[inline(always)]
    fn block(&self, index: usize) -> u64 {
        if index == 0 { self.low } else { self.high().get(index - 1).copied().unwrap_or(0) }
    }

    #[inline(always)]
    fn block_mut(&mut self, index: usize) -> &mut u64 {
        if index == 0 { &mut self.low } else { self.high_block_mut(index - 1) }
    }

    #[cold]
    fn high_block_mut(&mut self, index: usize) -> &mut u64 {
        let blocks = &mut self.high.get_or_insert_default().0;
        blocks.resize(blocks.len().max(index + 1), 0);
        &mut blocks[index]
    }
}

impl PartialEq for Bits {
    fn eq(&self, other: &Self) -> bool {
        self.contains_all(other) && other.contains_all(self)
    }
}

impl FromIterator<usize> for Bits {
    fn from_iter<I: IntoIterator<Item = usize>>(numbers: I) -> Self {
        let mut bits = Bits::default();
        numbers.into_iter().for_each(|number| bits.insert(number));
        bits
    }
}
