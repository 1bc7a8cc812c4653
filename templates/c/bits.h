/* Word operations for C kernels, each in the cheapest form that the point's instruction set has.
 * The includer defines HAS_BITMANIP and HAS_SBOXADDR. Loads and stores need aligned addresses. */
#ifndef DSE_BITS_H
#define DSE_BITS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __riscv
#include "intrinsics.h"
#endif

#define INLINE static inline __attribute__((always_inline))

/* Words that may stand for bytes of a message. */
typedef uint32_t __attribute__((may_alias)) word32;
typedef uint64_t __attribute__((may_alias)) word64;

/* GCC 12 turns half of all constant rotations into `li` and `rol`, which cost a register and more hardware. */
INLINE uint32_t rotr32(uint32_t x, unsigned n)
{
#if HAS_BITMANIP && __riscv_xlen == 32
    if (__builtin_constant_p(n) && !__builtin_constant_p(x) && (n & 31) >= 16) return rv_rori(x, n & 31);
#endif
    return x >> (n & 31) | x << (-n & 31);
}

INLINE uint32_t rotl32(uint32_t x, unsigned n)
{
    return __builtin_constant_p(n) ? rotr32(x, -n) : x << (n & 31) | x >> (-n & 31);
}

INLINE uint64_t rotl64(uint64_t x, unsigned n) { return x << (n & 63) | x >> (-n & 63); }
INLINE uint64_t rotr64(uint64_t x, unsigned n) { return x >> (n & 63) | x << (-n & 63); }

INLINE uint32_t swap32(uint32_t x)
{
#if HAS_BITMANIP
    return rv_rev8(x) >> (__riscv_xlen - 32);
#else
    return x << 24 | (x & 0xff00) << 8 | (x >> 8 & 0xff00) | x >> 24;
#endif
}

INLINE uint64_t swap64(uint64_t x)
{
#if HAS_BITMANIP && __riscv_xlen == 64
    return rv_rev8(x);
#else
    return (uint64_t)swap32(x) << 32 | swap32(x >> 32);
#endif
}

INLINE uint32_t load_le32(const uint8_t *p) { return *(const word32 *)p; }
INLINE uint64_t load_le64(const uint8_t *p) { return *(const word64 *)p; }
INLINE uint32_t load_be32(const uint8_t *p) { return swap32(load_le32(p)); }
INLINE uint64_t load_be64(const uint8_t *p) { return swap64(load_le64(p)); }
INLINE void store_le32(uint8_t *p, uint32_t x) { *(word32 *)p = x; }
INLINE void store_le64(uint8_t *p, uint64_t x) { *(word64 *)p = x; }
INLINE void store_be32(uint8_t *p, uint32_t x) { store_le32(p, swap32(x)); }
INLINE void store_be64(uint8_t *p, uint64_t x) { store_le64(p, swap64(x)); }

/* The entry of `table` that one byte of `word` selects. `byte` is a constant, 0 for the lowest. */
#if HAS_SBOXADDR
#define LOOKUP(table, word, byte) \
    (*(const __typeof__((table)[0]) *)rv_sboxaddr(word, (uintptr_t)(table), byte, sizeof((table)[0]) / 2))
#else
#define LOOKUP(table, word, byte) ((table)[(word) >> 8 * (byte) & 0xff])
#endif

#endif
