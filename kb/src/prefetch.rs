//! Asking for memory before it is needed.

const CACHE_LINE: usize = 64;

/// Starts a value on its way to the cache, without waiting for it.
#[inline(always)]
pub fn prefetch<T: ?Sized>(value: &T) {
    let (start, size) = (std::ptr::from_ref(value).cast::<u8>(), size_of_val(value));
    for line in 0..size.div_ceil(CACHE_LINE) {
        branches::prefetch_read_data::<u8, 0>(start.wrapping_add(line * CACHE_LINE));
    }
    // A value that starts in the middle of a line reaches one further.
    branches::prefetch_read_data::<u8, 0>(start.wrapping_add(size.saturating_sub(1)));
}
