/* What authenticated ciphers share: short blocks, padding and the comparison of tags.
 * Blocks are arrays of little-endian words, and message pointers are word-aligned. */
#ifndef DSE_AEAD_H
#define DSE_AEAD_H

#include "bits.h"
#include "loops.h"

enum direction { ENCRYPT, DECRYPT };

INLINE size_t at_most(size_t length, size_t limit)
{
    if (length <= limit)
        return length;
    __asm__(""); /* stays a branch: one `minu` would add a comparator to the point's hardware */
    return limit;
}

INLINE void xor_byte(void *block, size_t index, uint8_t value) { ((uint8_t *)block)[index] ^= value; }

/* out = in xor stream. `out` may be `in`. */
static inline void xor_bytes(void *out, const void *in, const void *stream, size_t length)
{
    size_t i = 0;
    for (; i < (length & -4); i += 4)
        store_le32((uint8_t *)out + i, load_le32((const uint8_t *)in + i) ^ load_le32((const uint8_t *)stream + i));
    for (; i < length; i++)
        ((uint8_t *)out)[i] = ((const uint8_t *)in)[i] ^ ((const uint8_t *)stream)[i];
}

INLINE void absorb(void *state, const uint8_t *data, size_t length) { xor_bytes(state, state, data, length); }

/* The state's first bytes are the key stream, and then take the ciphertext's place. */
INLINE void duplex(enum direction direction, void *state, uint8_t *out, const uint8_t *in, size_t length)
{
    uint8_t *rate = state;
    size_t i = 0;
    for (; i < (length & -4); i += 4) {
        uint32_t given = load_le32(in + i), result = given ^ load_le32(rate + i);
        store_le32(out + i, result);
        store_le32(rate + i, direction == ENCRYPT ? result : given);
    }
    for (; i < length; i++) {
        uint8_t given = in[i], result = given ^ rate[i];
        out[i] = result;
        rate[i] = direction == ENCRYPT ? result : given;
    }
}

/* A whole block: `data` itself if it is long enough, or else its copy in `spare`, followed by `marker` and zeros. */
INLINE const word32 *padded(word32 *spare, size_t block_bytes, const uint8_t *data, size_t length, uint8_t marker)
{
    if (length >= block_bytes)
        return (const word32 *)data;
    UNROLLED for (size_t i = 0; i < block_bytes / 4; i++)
        spare[i] = 0;
    absorb(spare, data, length);
    xor_byte(spare, length, marker);
    return spare;
}

/* 0 or -1, in a time that does not depend on where the tags differ. Neither needs to be aligned. */
INLINE int compare_tags(const uint8_t *a, const uint8_t *b, size_t length)
{
    unsigned difference = 0;
    for (size_t i = 0; i < length; i++)
        difference |= a[i] ^ b[i];
    return -(difference != 0);
}

/* Leaves nothing of a forged message. Volatile, or the compiler links the library's memset for it. */
INLINE int refuse(volatile uint8_t *out, size_t length)
{
    while (length)
        out[--length] = 0;
    return -1;
}

#endif
