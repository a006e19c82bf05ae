//! The unsorted part of the ladder.
//!
//! An entry lies on the rung of the highest digit in which its time differs from the *base*, in the
//! bucket of its own digit there. Numbered rung by rung, the buckets are therefore in order of time. All
//! buckets are chains of chunks from one pool, so memory follows the number of entries, wherever they lie.

use std::iter::successors;
use std::ops::Range;

use super::entry::Entry;

const DIGIT_BITS: u32 = 8;
const BUCKETS_PER_RUNG: usize = 1 << DIGIT_BITS;
const BUCKETS: usize = i64::BITS.div_ceil(DIGIT_BITS) as usize * BUCKETS_PER_RUNG;
const WORD: usize = u64::BITS as usize;
const CHUNK: usize = 32;

/// A chain is known by its *end*: the position in the pool just past its newest entry, or this.
const EMPTY: usize = 0;

#[derive(Clone, Debug)]
pub struct Rungs<T> {
    /// No entry is earlier.
    base: i64,
    len: usize,
    /// The end of each bucket's chain. Allocated with the first chunk.
    ends: Vec<usize>,
    /// A bit for each bucket that has entries.
    occupied: [u64; BUCKETS / WORD],
    /// A bit for each word of `occupied` that is not zero.
    occupied_words: u64,
    pool: Vec<Entry<T>>,
    /// For each chunk in use, the end of the rest of its chain.
    links: Vec<usize>,
    free_chunks: Vec<usize>,
}

impl<T> Default for Rungs<T> {
    fn default() -> Self {
        Self {
            base: 0,
            len: 0,
            ends: Vec::new(),
            occupied: [0; BUCKETS / WORD],
            occupied_words: 0,
            pool: Vec::new(),
            links: Vec::new(),
            free_chunks: Vec::new(),
        }
    }
}

impl<T: Copy> Rungs<T> {
    pub fn len(&self) -> usize {
        self.len
    }

    /// Adds an entry that is no earlier than the base.
    #[inline]
    pub fn push(&mut self, entry: Entry<T>) {
        debug_assert!(entry.time >= self.base);
        let rung = ((entry.time ^ self.base) as u64 | 1).ilog2() / DIGIT_BITS;
        let digit = (entry.time >> (rung * DIGIT_BITS)) as usize % BUCKETS_PER_RUNG;
        let bucket = rung as usize * BUCKETS_PER_RUNG + digit;
        let position = match self.ends.get(bucket) {
            Some(&end) if !end.is_multiple_of(CHUNK) => end,
            _ => self.add_chunk(bucket, entry),
        };
        self.pool[position] = entry;
        self.ends[bucket] = position + 1;
        self.len += 1;
    }

    pub fn extend(&mut self, entries: impl Iterator<Item = Entry<T>>) {
        entries.for_each(|entry| self.push(entry));
    }

    /// Moves the earliest bucket into the empty `out`, and returns its least and greatest times.
    /// The least becomes the base, so that these entries would go back on lower rungs.
    #[inline]
    pub fn take_earliest(&mut self, out: &mut Vec<Entry<T>>) -> (i64, i64) {
        let word = self.occupied_words.trailing_zeros() as usize;
        self.take(word * WORD + self.occupied[word].trailing_zeros() as usize, out);
        let widen =
            |(first, last): (i64, i64), entry: &Entry<T>| (first.min(entry.time), last.max(entry.time));
        let (first, last) = out.iter().fold((i64::MAX, 0), widen);
        self.base = first;
        (first, last)
    }

    /// Moves every entry to `out`, and the base back to zero.
    pub fn rewind(&mut self, out: &mut Vec<Entry<T>>) {
        for bucket in self.occupied_buckets() {
            self.take(bucket, out);
        }
        self.base = 0;
    }

    pub fn retain(&mut self, mut keep: impl FnMut(T) -> bool) {
        let mut entries = Vec::new();
        for bucket in self.occupied_buckets() {
            self.take(bucket, &mut entries);
            self.extend(entries.drain(..).filter(|entry| keep(entry.item)));
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Entry<T>> {
        self.occupied_buckets()
            .flat_map(|bucket| {
                successors(newest_chunk(self.ends[bucket]), |chunk| {
                    newest_chunk(self.links[chunk.start / CHUNK])
                })
            })
            .flat_map(|chunk| &self.pool[chunk])
    }

    /// How many entries fit without allocating.
    #[cfg(test)]
    pub fn capacity(&self) -> usize {
        self.pool.capacity()
    }

    /// The buckets that have entries at the time of the call.
    fn occupied_buckets(&self) -> impl Iterator<Item = usize> + use<T> {
        let occupied = self.occupied;
        set_bits(self.occupied_words)
            .flat_map(move |word| set_bits(occupied[word]).map(move |bit| word * WORD + bit))
    }

    #[inline]
    fn take(&mut self, bucket: usize, out: &mut Vec<Entry<T>>) {
        let word = bucket / WORD;
        self.occupied[word] &= !(1 << (bucket % WORD));
        self.occupied_words &= !(u64::from(self.occupied[word] == 0) << word);
        let mut end = std::mem::replace(&mut self.ends[bucket], EMPTY);
        while let Some(chunk) = newest_chunk(end) {
            end = self.links[chunk.start / CHUNK];
            self.free_chunks.push(chunk.start);
            self.len -= chunk.len();
            out.extend_from_slice(&self.pool[chunk]);
        }
    }

    /// Lengthens a bucket's chain, and returns the first position of the new chunk.
    #[inline(never)]
    fn add_chunk(&mut self, bucket: usize, filler: Entry<T>) -> usize {
        let start = self.free_chunks.pop().unwrap_or_else(|| self.grow_pool(filler));
        self.links[start / CHUNK] = self.ends[bucket];
        self.occupied[bucket / WORD] |= 1 << (bucket % WORD);
        self.occupied_words |= 1 << (bucket / WORD);
        start
    }

    #[cold]
    fn grow_pool(&mut self, filler: Entry<T>) -> usize {
        self.ends.resize(BUCKETS, EMPTY);
        self.links.push(EMPTY);
        self.pool.extend([filler; CHUNK]);
        self.pool.len() - CHUNK
    }
}

/// The positions in use in the newest chunk of the chain with this end.
fn newest_chunk(end: usize) -> Option<Range<usize>> {
    (end != EMPTY).then(|| (end - 1) / CHUNK * CHUNK..end)
}

fn set_bits(word: u64) -> impl Iterator<Item = usize> {
    let nonzero = |bits: u64| (bits != 0).then_some(bits);
    successors(nonzero(word), move |bits| nonzero(bits & (bits - 1)))
        .map(|bits| bits.trailing_zeros() as usize)
}
