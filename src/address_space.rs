//! Lives within `ulimit -v`, which counts what is reserved as well as what is used.
#![allow(unsafe_code)]

use nix::sys::resource::{RLIM_INFINITY, Resource, getrlimit};

/// A thread's stack and its part of the allocator's pages take a small share of this.
const BYTES_FOR_A_THREAD: u64 = 128 << 20;
/// mimalloc otherwise reserves 1 GiB at a time.
const RESERVED_KIB: std::ffi::c_long = 32 << 10;

/// Call it before there is a second thread. It gives the number of threads that there is room for.
pub fn economize() -> usize {
    let bytes = getrlimit(Resource::RLIMIT_AS).map_or(RLIM_INFINITY, |(soft, _)| soft);
    if bytes == RLIM_INFINITY {
        return usize::MAX;
    }
    // SAFETY: these only set options, and no other thread reads them yet.
    unsafe {
        libmimalloc_sys::mi_option_set(libmimalloc_sys::mi_option_arena_reserve, RESERVED_KIB);
        // glibc would reserve 64 MiB for each thread, for the few bytes that it allocates itself.
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        nix::libc::mallopt(nix::libc::M_ARENA_MAX, 1);
    }
    (bytes / BYTES_FOR_A_THREAD).max(1) as usize
}
