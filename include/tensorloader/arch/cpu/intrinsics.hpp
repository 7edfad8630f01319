// The x86 intrinsics up to AVX2, FMA and F16C.
#pragma once

#if defined(__x86_64__)
#if defined(__clang__) || defined(_IMMINTRIN_H_INCLUDED)
#include <immintrin.h>
#else
// Most of <immintrin.h> is AVX-512, which takes g++ over half a second to read. Its parts have include guards of their
// own, so the whole header can still be included later.
#include <smmintrin.h>
#define _IMMINTRIN_H_INCLUDED
#include <avxintrin.h>
// These need the one above.
#include <avx2intrin.h>
#include <f16cintrin.h>
#include <fmaintrin.h>
#undef _IMMINTRIN_H_INCLUDED
#endif
#endif
