//! What the ladder stores.

use std::cmp::Ordering;

/// An item and its time. Entries order by time alone, the earliest being the greatest: that puts it on
/// top of a heap and at the end of a sorted array.
#[derive(Clone, Copy, Debug)]
pub struct Entry<T> {
    pub time: i64,
    pub item: T,
}

impl<T> Ord for Entry<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        other.time.cmp(&self.time)
    }
}

impl<T> PartialOrd for Entry<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> PartialEq for Entry<T> {
    fn eq(&self, other: &Self) -> bool {
        self.time == other.time
    }
}

impl<T> Eq for Entry<T> {}
