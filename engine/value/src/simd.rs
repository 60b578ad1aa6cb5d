//! Letting the compiler use the widest vector instructions that the processor has.

/// Runs `work`, which is compiled a second time for AVX2. A build for any x86-64 has only SSE2.
///
/// That takes inlining, so a closure of any length needs `#[inline(always)]`.
#[inline(always)]
pub fn with_simd<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("fma")
        && is_x86_feature_detected!("bmi2")
    {
        #[target_feature(enable = "avx2,fma,bmi2")]
        fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        #[allow(unsafe_code)]
        // SAFETY: the processor has just been asked.
        return unsafe { with_avx2(work) };
    }
    work()
}
