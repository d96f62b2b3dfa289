//! How the allocator treats freed memory.

#![allow(unsafe_code)]

/// Each test allocates and frees megabytes of output. By default glibc returns them to the kernel, and
/// the page faults of taking them back are a quarter of a cached run.
pub fn keep_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: no other thread has started, and both values are in range.
    unsafe {
        libc::mallopt(libc::M_TRIM_THRESHOLD, 64 << 20);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 16 << 20);
    }
}
