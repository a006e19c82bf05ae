//! The event queue: a priority queue over integer time whose cost per item does not grow with its size.
//!
//! The *horizon* splits the pending items. Those after it lie unsorted on the radix [`Rungs`]. Those up
//! to it are in the sorted *front*, or in the *side* heap when their place in the front is too deep to
//! reach. When front and side run out, the earliest bucket of the rungs becomes the new front. A queue of
//! a few items has its horizon at the end of time, and is then nothing but a short sorted array.

mod entry;
mod rungs;
mod sorter;
#[cfg(test)]
mod tests;

use std::collections::BinaryHeap;

use entry::Entry;
use rungs::Rungs;
use sorter::Sorter;

/// How many entries of the front a push may move aside.
const REACH: usize = 24;
/// A bucket of up to this many entries always becomes the front.
const FEW: usize = 12;
/// A larger one does so if it is at most this part of the queue, so that few pushes will land inside it.
const FRONT_SHARE: usize = 24;

/// A priority queue of items by non-negative time. Items of equal time come out in no particular order,
/// but the same operations always give the same one.
#[derive(Clone, Debug)]
pub struct Ladder<T> {
    /// Latest first, so that the next entry is popped off the end.
    front: Vec<Entry<T>>,
    side: BinaryHeap<Entry<T>>,
    /// Pushes that went to the side since the front was last refilled.
    detours: usize,
    horizon: i64,
    rungs: Rungs<T>,
    sorter: Sorter<T>,
}

impl<T> Default for Ladder<T> {
    fn default() -> Self {
        Self {
            front: Vec::new(),
            side: BinaryHeap::new(),
            detours: 0,
            horizon: i64::MAX,
            rungs: Rungs::default(),
            sorter: Sorter::default(),
        }
    }
}

impl<T: Copy> Ladder<T> {
    /// The number of pending items.
    pub fn len(&self) -> usize {
        self.front.len() + self.side.len() + self.rungs.len()
    }

    /// Adds an item. Its time may be earlier than times already seen.
    #[inline(always)]
    pub fn push(&mut self, time: i64, item: T) {
        debug_assert!(time >= 0, "a negative time was queued");
        let entry = Entry { time, item };
        if time > self.horizon {
            self.rungs.push(entry);
        } else if self.front.len() > REACH && self.front[self.front.len() - 1 - REACH].time < time {
            self.push_aside(entry);
        } else {
            self.front.push(entry);
            sorter::place_last(&mut self.front, entry);
        }
    }

    /// Removes an item of the least time, unless that is after `end`.
    #[inline(always)]
    pub fn pop_until(&mut self, end: i64) -> Option<(i64, T)> {
        self.surface();
        self.front.pop_if(|entry| entry.time <= end).map(|entry| (entry.time, entry.item))
    }

    /// Removes an item if the least time is `time`.
    #[inline(always)]
    pub fn pop_at(&mut self, time: i64) -> Option<T> {
        // Refilling early would move the horizon past the pushes that this instant is about to make.
        if time > self.horizon || !self.side.is_empty() {
            self.surface();
        }
        self.front.pop_if(|entry| entry.time == time).map(|entry| entry.item)
    }

    /// The item that comes after `skipped` others, if it has been sorted yet.
    #[inline(always)]
    pub fn upcoming(&self, skipped: usize) -> Option<T> {
        self.front.get(self.front.len().wrapping_sub(1 + skipped)).map(|entry| entry.item)
    }

    /// Keeps only the items for which `keep` is true, asking once for each.
    pub fn retain(&mut self, mut keep: impl FnMut(T) -> bool) {
        self.front.retain(|entry| keep(entry.item));
        self.side.retain(|entry| keep(entry.item));
        self.rungs.retain(keep);
    }

    /// Every pending item with its time, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = (i64, T)> {
        self.front.iter().chain(&self.side).chain(self.rungs.iter()).map(|entry| (entry.time, entry.item))
    }

    /// Brings the earliest entry to the end of the front.
    #[inline(always)]
    fn surface(&mut self) {
        if let Some(&aside) = self.side.peek() {
            if self.front.last().is_none_or(|next| aside.time < next.time) {
                self.promote_side();
            }
        } else if self.front.is_empty() && self.rungs.len() > 0 {
            self.refill();
        }
    }

    #[inline(never)]
    fn promote_side(&mut self) {
        self.front.extend(self.side.pop());
    }

    /// Fills the empty front with the earliest bucket, splitting buckets until one is small or all ties.
    #[inline(never)]
    fn refill(&mut self) {
        let sortable = (self.rungs.len() / FRONT_SHARE).clamp(FEW, sorter::CAPACITY);
        loop {
            let (first, last) = self.rungs.take_earliest(&mut self.front);
            if first == last || self.front.len() <= sortable {
                self.sorter.sort(&mut self.front, first, last);
                self.horizon = if self.rungs.len() == 0 && self.front.len() <= FEW { i64::MAX } else { last };
                self.detours = 0;
                return;
            }
            self.rungs.extend(self.front.drain(..));
        }
    }

    #[inline(never)]
    fn push_aside(&mut self, entry: Entry<T>) {
        self.side.push(entry);
        self.detours += 1;
        // The horizon has run far ahead of the traffic, and the detours have paid for starting afresh.
        if self.detours > self.len() / 2 {
            self.rungs.rewind(&mut self.front);
            self.rungs.extend(self.front.drain(..).chain(self.side.drain()));
            self.horizon = -1;
        }
    }
}
