//! Asking for memory before it is needed.

const CACHE_LINE: usize = 64;

/// Starts a value on its way to the cache, without waiting for it.
#[inline(always)]
pub fn prefetch<T: ?Sized>(value: &T) {
    let (start, size) = (std::ptr::from_ref(value).cast::<u8>(), size_of_val(value));
    for offset in (0..size).step_by(CACHE_LINE).chain(size.checked_sub(1)) {
        branches::prefetch_read_data::<u8, 0>(start.wrapping_add(offset));
    }
}
