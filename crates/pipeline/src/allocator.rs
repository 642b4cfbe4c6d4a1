//! Has glibc give freed memory back to the system. With another C library, these do nothing.

#![cfg_attr(target_env = "gnu", expect(unsafe_code, reason = "these calls have no safe wrapper"))]

/// Call it first in `main`. Once glibc has freed a large block, it serves blocks of that size from heaps that it seldom
/// trims. One long list or large file would then set the size of the process for good.
pub fn tune() {
    #[cfg(target_env = "gnu")]
    // SAFETY: all options take a plain number.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 4 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 8 << 20);
        // Otherwise a heap grows by a system call for each few pages.
        libc::mallopt(libc::M_TOP_PAD, 1 << 20);
    }
}

/// Each thread has a heap of its own, so what a planner has freed would not serve the verification after it.
pub(crate) fn trim() {
    #[cfg(target_env = "gnu")]
    // SAFETY: it takes a plain number, and locks each heap.
    unsafe {
        libc::malloc_trim(0);
    }
}
