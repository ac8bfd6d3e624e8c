// The instruction sets that kernels are compiled for. Include it before any Highway header.
#pragma once

// AVX3_DL adds compression of 16-bit lanes. The 128-bit x86 targets are not worth their build time.
#define HWY_WANT_AVX3_DL
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4)

// Short loops over vectors must unroll for the vectors to stay in registers.
#define WEALD_UNROLL _Pragma("GCC unroll 16")
