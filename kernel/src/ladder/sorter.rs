//! Sorts a bucket, latest first.
//!
//! Comparison sorts of random times spend most of their time on mispredicted branches. Counting the
//! entries into about twice as many bins has no such branches, and leaves insertion little to do.

use super::entry::Entry;

/// The most entries of unequal time that can be sorted at once.
pub const CAPACITY: usize = 1024;
/// Up to this many entries, in all or in one bin, are left to insertion.
const BY_INSERTION: usize = 12;

/// Scratch space, kept so that sorting does not allocate.
#[derive(Clone, Debug)]
pub struct Sorter<T> {
    unsorted: Vec<Entry<T>>,
    bins: Vec<u16>,
}

impl<T> Default for Sorter<T> {
    fn default() -> Self {
        Self { unsorted: Vec::new(), bins: Vec::new() }
    }
}

impl<T: Copy> Sorter<T> {
    /// Sorts entries whose least time is `first` and whose greatest is `last`.
    #[inline]
    pub fn sort(&mut self, entries: &mut [Entry<T>], first: i64, last: i64) {
        if first == last {
            return;
        }
        if entries.len() > BY_INSERTION && self.distribute(entries, first, last) > BY_INSERTION {
            return entries.sort_unstable();
        }
        for index in 1..entries.len() {
            let entry = entries[index];
            if entries[index - 1].time < entry.time {
                place_last(&mut entries[..=index], entry);
            }
        }
    }

    /// Orders the entries by bin, and returns the size of the fullest bin.
    fn distribute(&mut self, entries: &mut [Entry<T>], first: i64, last: i64) -> usize {
        let shift = (last - first).ilog2().saturating_sub(entries.len().ilog2() + 1);
        let bin = |time: i64| ((last - time) >> shift) as usize;
        self.bins.clear();
        self.bins.resize(bin(first) + 1, 0);
        self.unsorted.clear();
        self.unsorted.extend_from_slice(entries);

        let bins = self.bins.as_mut_slice();
        for entry in entries.iter() {
            bins[bin(entry.time)] += 1;
        }
        let fullest = bins.iter().fold(0, |most, &count| count.max(most));
        let mut start = 0;
        for count in bins.iter_mut() {
            start += std::mem::replace(count, start);
        }
        for &entry in &self.unsorted {
            let position = &mut bins[bin(entry.time)];
            entries[usize::from(*position)] = entry;
            *position += 1;
        }
        usize::from(fullest)
    }
}

/// Moves `entry`, the last of `entries`, to its place among the others, which are sorted.
#[inline(always)]
pub fn place_last<T: Copy>(entries: &mut [Entry<T>], entry: Entry<T>) {
    let mut place = entries.len() - 1;
    while place > 0 && entries[place - 1].time < entry.time {
        entries[place] = entries[place - 1];
        place -= 1;
    }
    entries[place] = entry;
}
