/* Moves between words of 4-bit cells and bit slices, on which an S-box is a few logic instructions. */
#ifndef DSE_SLICES_H
#define DSE_SLICES_H

#include "bits.h"

/* Exchanges the bits of `low` under `mask` with the bits of `high` that lie `distance` above them.
 * `high` and `low` may be one word. */
INLINE void swap_bits(uint32_t *high, uint32_t *low, unsigned distance, uint32_t mask)
{
    uint32_t difference = (*high >> distance ^ *low) & mask;
    *low ^= difference;
    *high ^= difference << distance;
}

/* Exchanges the index bit that chooses between two words with index bit `position` within them. */
INLINE void swap_index_bit(uint32_t *first, uint32_t *second, unsigned position)
{
    unsigned distance = 1u << position;
    uint32_t difference = (*first >> distance ^ *second) & UINT32_MAX / ((1u << distance) + 1);
    *first ^= difference << distance;
    *second ^= difference;
}

/* Afterwards word k holds bit k of every nibble of the four words. It is its own inverse. */
INLINE void slice_words(uint32_t w[4])
{
    swap_bits(&w[0], &w[1], 1, 0x55555555);
    swap_bits(&w[2], &w[3], 1, 0x55555555);
    swap_bits(&w[0], &w[2], 2, 0x33333333);
    swap_bits(&w[1], &w[3], 2, 0x33333333);
}

/* Byte k of the result holds bit k of every nibble, in order. */
INLINE uint32_t slice_nibbles(uint32_t x)
{
#if HAS_BITMANIP && __riscv_xlen == 32
    return rv_unzip(rv_unzip(x));
#else
    swap_bits(&x, &x, 3, 0x0a0a0a0a);
    swap_bits(&x, &x, 6, 0x00cc00cc);
    swap_bits(&x, &x, 12, 0x0000f0f0);
    swap_bits(&x, &x, 8, 0x0000ff00);
    return x;
#endif
}

#endif
