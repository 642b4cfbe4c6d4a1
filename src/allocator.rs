//! Has large buffers go back to the system when they are freed.
//!
//! Once glibc has freed a large block, it serves blocks of that size from heaps that it seldom trims. One long list or
//! large file would then set the size of the process for good.

#[cfg(target_env = "gnu")]
#[expect(unsafe_code, reason = "mallopt has no safe wrapper")]
pub(crate) fn tune() {
    const LARGE_BYTES: i32 = 4 << 20;
    // SAFETY: both options take a plain number, and no other thread exists yet.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, LARGE_BYTES);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 * LARGE_BYTES);
    }
}

#[cfg(not(target_env = "gnu"))]
pub(crate) fn tune() {}
