// Floats as one value: sixteen for AVX-512, or eight for AVX2, SSE2 or NEON.
#pragma once

#if defined(__x86_64__)
// GCC 12 warns of the values that its own AVX-512 header leaves undefined.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#include <immintrin.h>
#pragma GCC diagnostic pop
#endif

#if defined(__AVX512F__)
enum { LANE_COUNT = 16 };
#else
enum { LANE_COUNT = 8 };
#endif

typedef float lanes __attribute__((vector_size(4 * LANE_COUNT), aligned(4), may_alias));
typedef int int_lanes __attribute__((vector_size(4 * LANE_COUNT)));

static inline lanes splat(float x) { return x - (lanes){}; }

// `value` where a > b, and zero elsewhere.
static inline lanes where_above(lanes a, lanes b, lanes value) {
    return (lanes)((a > b) & (int_lanes)value);
}

#if defined(__AVX512F__)
static inline lanes maximum(lanes a, lanes b) { return _mm512_max_ps(a, b); }
static inline lanes minimum(lanes a, lanes b) { return _mm512_min_ps(a, b); }
static inline float sum_of(lanes a) { return _mm512_reduce_add_ps(a); }
static inline float largest_of(lanes a) { return _mm512_reduce_max_ps(a); }

static inline lanes load_first(const float* values, int count) {
    int read = count < 16 ? (1 << count) - 1 : -1;
    return _mm512_mask_loadu_ps(splat(-__builtin_inff()), read, values);
}
#elif defined(__AVX2__)
static inline lanes maximum(lanes a, lanes b) { return _mm256_max_ps(a, b); }
static inline lanes minimum(lanes a, lanes b) { return _mm256_min_ps(a, b); }

// One bit for each lane in which a > b.
static inline int bits_above(lanes a, lanes b) {
    return _mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_GT_OQ));
}

// At most `count` values, and then minus infinity. Nothing past them is read.
static inline lanes load_first(const float* values, int count) {
    int_lanes is_read = (int_lanes){0, 1, 2, 3, 4, 5, 6, 7} < count;
    return is_read ? (lanes)_mm256_maskload_ps(values, (__m256i)is_read) : splat(-__builtin_inff());
}

static inline float sum_of(lanes a) {
    __m128 half = _mm256_castps256_ps128(a) + _mm256_extractf128_ps(a, 1);
    half += _mm_movehl_ps(half, half);
    return _mm_cvtss_f32(half + _mm_movehdup_ps(half));
}

static inline float largest_of(lanes a) {
    __m128 half = _mm_max_ps(_mm256_castps256_ps128(a), _mm256_extractf128_ps(a, 1));
    half = _mm_max_ps(half, _mm_movehl_ps(half, half));
    return _mm_cvtss_f32(_mm_max_ps(half, _mm_movehdup_ps(half)));
}
#else
static inline lanes maximum(lanes a, lanes b) {
    for (int k = 0; k < 8; k++) a[k] = a[k] > b[k] ? a[k] : b[k];
    return a;
}

static inline lanes minimum(lanes a, lanes b) { return -maximum(-a, -b); }

static inline int bits_above(lanes a, lanes b) {
    int bits = 0;
    for (int k = 0; k < 8; k++) bits |= (a[k] > b[k]) << k;
    return bits;
}

static inline lanes load_first(const float* values, int count) {
    lanes loaded;
    for (int k = 0; k < 8; k++) loaded[k] = k < count ? values[k] : -__builtin_inff();
    return loaded;
}

static inline float sum_of(lanes a) {
    return ((a[0] + a[4]) + (a[2] + a[6])) + ((a[1] + a[5]) + (a[3] + a[7]));
}

static inline float largest_of(lanes a) {
    float largest = a[0];
    for (int k = 1; k < 8; k++) largest = a[k] > largest ? a[k] : largest;
    return largest;
}
#endif

// 2 ** x for whole x: zero below the float range, and at most 2 ** 100.
static inline lanes powers_of_two(lanes x) {
    lanes bounded = minimum(maximum(x, splat(-127)), splat(100));
    return (lanes)((__builtin_convertvector(bounded, int_lanes) + 127) << 23);
}

// e ** x for x <= 0, to a float's precision: a power of two times the series of what is left.
static inline lanes exponentials(lanes x) {
    x = maximum(x, splat(-100));
    lanes whole = __builtin_convertvector(
        __builtin_convertvector(x * 1.44269504f - 0.5f, int_lanes), lanes);
    lanes rest = x - whole * 0.693359375f + whole * 2.12194440e-4f, sum = splat(1);
    for (int k = 7; k > 0; k--) sum = 1.0f + rest * (1.0f / k) * sum;
    return sum * powers_of_two(whole);
}

// floor(log2(x)) for positive x.
static inline lanes exponents_of(lanes x) {
    return __builtin_convertvector(((int_lanes)x >> 23) - 127, lanes);
}

static inline float first_of(lanes a) { return a[0]; }

#if defined(__x86_64__)
// Subnormal floats cost a hundred cycles each here, and are all negligible.
static inline unsigned flush_subnormals(void) {
    unsigned mode = _mm_getcsr();
    _mm_setcsr(mode | 0x8040);
    return mode;
}
static inline void restore_subnormals(unsigned mode) { _mm_setcsr(mode); }
#else
static inline unsigned flush_subnormals(void) { return 0; }
static inline void restore_subnormals(unsigned) {}
#endif
