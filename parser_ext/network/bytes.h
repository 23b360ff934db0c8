// Products of bytes. Inputs run from 1 to 127 around ZERO, weights from -31 to 31, and both lie
// four to an int.
#pragma once

#include "lanes.h"

// Partial sums are shorts. They may wrap on the way: once ZERO is taken off, the sixteen products
// that each gets from a RUN of ints fit. A tile is so many rows by so many vectors of outputs.
enum { ZERO = 64, TILE_ROWS = 3, TILE_VECTORS = 4 };

#if defined(__AVX512VNNI__)
// Here they are ints from the start, so a weight may fill its byte.
enum { RUN = 1 << 20, WIDEST_WEIGHT = 127 };

static inline int_lanes add_products(int_lanes partial, int inputs, int_lanes weights) {
    __m512i spread = _mm512_set1_epi32(inputs);
    return (int_lanes)_mm512_dpbusd_epi32((__m512i)partial, spread, (__m512i)weights);
}

static inline int_lanes widen(int_lanes partial) { return partial; }

static inline void store_bytes(int* bytes, lanes values) {
    _mm_storeu_si128((__m128i*)bytes, _mm512_cvtepi32_epi8(_mm512_cvttps_epi32(values)));
}
#elif defined(__AVX2__)
enum { RUN = 8, WIDEST_WEIGHT = 31 };

static inline int_lanes add_products(int_lanes partial, int inputs, int_lanes weights) {
    __m256i pairs = _mm256_maddubs_epi16(_mm256_set1_epi32(inputs), (__m256i)weights);
    return (int_lanes)_mm256_add_epi16((__m256i)partial, pairs);
}

static inline int_lanes widen(int_lanes partial) {
    return (int_lanes)_mm256_madd_epi16((__m256i)partial, _mm256_set1_epi16(1));
}

// Round values from 0 to 127 down to bytes.
static inline void store_bytes(int* bytes, lanes values) {
    __m256i whole = _mm256_cvttps_epi32(values);
    __m128i high = _mm256_extracti128_si256(whole, 1);
    __m128i shorts = _mm_packs_epi32(_mm256_castsi256_si128(whole), high);
    _mm_storel_epi64((__m128i*)bytes, _mm_packus_epi16(shorts, shorts));
}
#else
enum { RUN = 8, WIDEST_WEIGHT = 31 };

static inline int_lanes add_products(int_lanes partial, int inputs, int_lanes weights) {
    typedef short short_lanes __attribute__((vector_size(sizeof(lanes))));
    typedef unsigned short wrapping __attribute__((vector_size(sizeof(lanes))));
    short_lanes x = (short_lanes)((int_lanes){0} + inputs), w = (short_lanes)weights;
    short_lanes pairs = (x & 255) * ((w << 8) >> 8) + (x >> 8) * (w >> 8);
    return (int_lanes)((wrapping)partial + (wrapping)pairs);
}

static inline int_lanes widen(int_lanes partial) { return (partial << 16 >> 16) + (partial >> 16); }

static inline void store_bytes(int* bytes, lanes values) {
    for (int k = 0; k < 8; k++) ((unsigned char*)bytes)[k] = (int)values[k];
}
#endif

// Each weight is loaded once for all the rows. Each run's partial sums start from its `offsets`.
template <int ROWS = TILE_ROWS>
__attribute__((noinline)) static void multiply_tile(
    int rows, const int* inputs, int fours, const int_lanes* weights, const int_lanes* offsets,
    int_lanes* __restrict sums
) {
    if (ROWS > 1 && rows < ROWS)
        return multiply_tile<ROWS - (ROWS > 1)>(rows, inputs, fours, weights, offsets, sums);
    for (int four = 0; four < fours; offsets += TILE_VECTORS) {
        int_lanes own[ROWS][TILE_VECTORS];
        int first = four, end = fours - four < RUN ? fours : four + RUN;
        for (int row = 0; row < ROWS; row++)
            for (int k = 0; k < TILE_VECTORS; k++) own[row][k] = offsets[k];
        for (; four < end; four++, inputs++, weights += TILE_VECTORS)
            for (int row = 0; row < ROWS; row++)
                for (int k = 0; k < TILE_VECTORS; k++)
                    own[row][k] = add_products(own[row][k], inputs[row * fours], weights[k]);
        for (int row = 0; row < ROWS; row++)
            for (int k = 0; k < TILE_VECTORS; k++) {
                int_lanes& sum = sums[row * TILE_VECTORS + k];
                sum = first ? sum + widen(own[row][k]) : widen(own[row][k]);
            }
    }
}

static inline lanes as_floats(int_lanes values) { return __builtin_convertvector(values, lanes); }
