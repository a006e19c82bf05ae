use std::cmp::Reverse;
use std::collections::BinaryHeap;

use tenet_reasoner::random::Random;

use super::Ladder;

const SECOND: i64 = 1_000_000_000;

/// A ladder beside a plain heap. Items are indexes into `pending`, which holds the time of each until it leaves.
#[derive(Default)]
struct Checked {
    ladder: Ladder<usize>,
    heap: BinaryHeap<Reverse<i64>>,
    pending: Vec<Option<i64>>,
    now: i64,
}

impl Checked {
    fn least(&self) -> Option<i64> {
        self.heap.peek().map(|least| least.0)
    }

    fn push(&mut self, time: i64) {
        self.ladder.push(time, self.pending.len());
        self.heap.push(Reverse(time));
        self.pending.push(Some(time));
    }

    fn check_popped(&mut self, popped: Option<(i64, usize)>, expected: Option<i64>) {
        assert_eq!(popped.map(|(time, _)| time), expected);
        if let Some((time, item)) = popped {
            assert_eq!(self.pending[item].take(), Some(time));
            self.heap.pop();
            self.now = time;
        }
        assert_eq!(self.ladder.len(), self.heap.len());
    }

    fn pop(&mut self) {
        let popped = self.ladder.pop_until(i64::MAX);
        self.check_popped(popped, self.least());
    }

    fn pop_at(&mut self, time: i64) {
        let popped = self.ladder.pop_at(time).map(|item| (time, item));
        self.check_popped(popped, self.least().filter(|&least| least == time));
    }

    fn drop_multiples(&mut self, of: usize) {
        let mut asked = 0;
        self.ladder.retain(|item| {
            asked += 1;
            item % of != 0
        });
        assert_eq!(asked, self.heap.len());
        self.pending.iter_mut().step_by(of).for_each(|time| *time = None);
        self.heap = self.pending.iter().flatten().map(|&time| Reverse(time)).collect();
    }

    fn check_contents(&self) {
        let mut listed = vec![None; self.pending.len()];
        for (time, item) in self.ladder.iter() {
            assert_eq!(listed[item].replace(time), None);
        }
        assert_eq!(listed, self.pending);
    }
}

/// A time after `now` in one of several styles, or now and then any time at all.
fn draw_time(random: &mut Random, style: u64, now: i64) -> i64 {
    let any_size = |random: &mut Random| (random.below(1 << 63) >> random.below(63)) as i64;
    let delay = match style {
        _ if random.chance(0.002) => return [0, i64::MAX, any_size(random)][random.below(3) as usize],
        0 => random.exponential(1e9) as i64,
        1 => random.below(3) as i64 * SECOND,
        2 => random.below(300) as i64,
        3 => random.below(4) as i64 * 1_000_000 + random.below(50) as i64,
        4 => random.below(2_000_000) as i64 - 1_000_000,
        _ => any_size(random) >> 8,
    };
    now.saturating_add(delay).max(0)
}

#[test]
fn agrees_with_a_binary_heap() {
    for seed in 0..60 {
        let mut random = Random::new(seed, 0);
        let mut queue = Checked::default();
        for _ in 0..8 {
            let (style, size) = (random.below(6), 1 << random.below(13));
            for _ in 0..3 * size + 200 {
                match random.below(if queue.heap.len() < size { 16 } else { 5 }) {
                    0 => queue.pop(),
                    1 => queue.pop_at(queue.now),
                    2 => queue.pop_at(queue.least().unwrap_or(0).saturating_add(random.below(2) as i64)),
                    3 => assert_eq!(queue.ladder.pop_until(queue.least().unwrap_or(0) - 1), None),
                    _ => queue.push(draw_time(&mut random, style, queue.now % (1 << 62))),
                }
            }
            if random.chance(0.3) {
                queue.drop_multiples(1 + random.below(4) as usize);
            }
            queue.ladder = queue.ladder.clone();
            queue.check_contents();
        }
        while queue.ladder.len() > 0 {
            queue.pop();
        }
        assert_eq!(queue.least(), None);
    }
}

fn capacity(ladder: &Ladder<u32>) -> usize {
    ladder.front.capacity() + ladder.side.capacity() + ladder.rungs.capacity()
}

/// Replaces the earliest item by a later one, `times` times.
fn hold(ladder: &mut Ladder<u32>, times: usize, mut delay: impl FnMut() -> i64) {
    for _ in 0..times {
        let (now, item) = ladder.pop_until(i64::MAX).unwrap();
        ladder.push(now + delay(), item);
    }
}

#[test]
fn memory_does_not_grow_with_time() {
    const PENDING: usize = 20_000;
    let mut random = Random::new(1, 0);
    let delays: [&mut dyn FnMut() -> i64; 2] = [&mut || SECOND, &mut || random.exponential(1e9) as i64];
    for delay in delays {
        let mut ladder = Ladder::default();
        (0..PENDING).for_each(|_| ladder.push(delay(), 0));
        hold(&mut ladder, 50 * PENDING, delay);
        assert!(capacity(&ladder) < 8 * PENDING, "room for {} entries", capacity(&ladder));
    }
}

#[test]
fn a_few_items_stay_off_the_rungs() {
    let mut random = Random::new(1, 0);
    let mut ladder = Ladder::default();
    (0..3).for_each(|item| ladder.push(0, item));
    hold(&mut ladder, 1000, || random.exponential(1e9) as i64);
    assert_eq!(ladder.rungs.capacity() + ladder.side.capacity(), 0);
}

#[test]
fn peeking_far_ahead_does_not_leave_the_traffic_in_the_side_heap() {
    let mut random = Random::new(1, 0);
    let mut delay = || random.exponential(1e9) as i64;
    let mut ladder = Ladder::default();
    (0..1000).for_each(|item| ladder.push((1_000_000 + i64::from(item)) * SECOND, item));
    assert_eq!(ladder.pop_until(1_000_000 * SECOND - 1), None);
    (0..1000).for_each(|item| ladder.push(delay(), item));
    hold(&mut ladder, 5000, delay);
    assert!(ladder.side.len() + ladder.front.len() < 200);
}
