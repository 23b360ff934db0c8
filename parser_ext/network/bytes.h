// Products of bytes, summed in eight lanes.
#pragma once

#include <string.h>

#include "lanes.h"

#if defined(__AVX2__)
// To each lane, add sixteen `inputs` times its own weights, which lie four to an int, 32 ints
// apart. Inputs run from 0 to 127 and weights from -31 to 31, so eight products fit a short.
static inline int_lanes add_products(int_lanes sums, const int* inputs, const int* weights) {
    __m256i shorts = _mm256_setzero_si256();
    for (int four = 0; four < 4; four++) {
        __m256i own = _mm256_loadu_si256((const __m256i*)(weights + 32 * four));
        __m256i pairs = _mm256_maddubs_epi16(_mm256_set1_epi32(inputs[four]), own);
        shorts = _mm256_add_epi16(shorts, pairs);
    }
    return sums + (int_lanes)_mm256_madd_epi16(shorts, _mm256_set1_epi16(1));
}

// Round eight values from 0 to 127 down to bytes.
static inline void store_bytes(int* bytes, lanes values) {
    __m256i whole = _mm256_cvttps_epi32(values);
    __m128i high = _mm256_extracti128_si256(whole, 1);
    __m128i shorts = _mm_packs_epi32(_mm256_castsi256_si128(whole), high);
    _mm_storel_epi64((__m128i*)bytes, _mm_packus_epi16(shorts, shorts));
}
#else
static inline int_lanes add_products(int_lanes sums, const int* inputs, const int* weights) {
    // Each short holds two bytes, so that the compiler can work on sixteen at once.
    typedef short short_lanes __attribute__((vector_size(32)));
    short_lanes shorts = {0}, x, w;
    for (int four = 0; four < 4; four++) {
        x = (short_lanes)((int_lanes){0} + inputs[four]);
        memcpy(&w, weights + 32 * four, sizeof w);
        shorts += (x & 255) * ((w << 8) >> 8) + (x >> 8) * (w >> 8);
    }
    return sums + (((int_lanes)shorts << 16) >> 16) + ((int_lanes)shorts >> 16);
}

static inline void store_bytes(int* bytes, lanes values) {
    for (int k = 0; k < 8; k++) ((unsigned char*)bytes)[k] = (int)values[k];
}
#endif

static inline int_lanes load_ints(const int* values) {
    int_lanes loaded;
    memcpy(&loaded, values, sizeof loaded);
    return loaded;
}

static inline lanes as_floats(int_lanes values) { return __builtin_convertvector(values, lanes); }
