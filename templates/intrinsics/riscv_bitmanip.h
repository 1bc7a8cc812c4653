/* The bit-manipulation intrinsics of the RISC-V C API. Each exists when its extension is on offer. */
#ifndef DSE_RISCV_BITMANIP_H
#define DSE_RISCV_BITMANIP_H

#include "riscv_intrinsic_forms.h"

#if __riscv_xlen == 64
#define DSE_WORD "w"
#else
#define DSE_WORD ""
#endif

#define DSE_COUNT(type, name, mnemonic) \
    DSE_INLINE unsigned __riscv_##name(type rs1) { \
        unsigned rd; \
        __asm__(mnemonic " %0, %1" : "=r"(rd) : "r"(rs1)); \
        return rd; \
    }

/* A constant amount goes into the instruction. `left` is 1 to rotate left, which is right by the rest. */
#define DSE_ROTATE(type, name, mnemonic, suffix, left) \
    DSE_INLINE type __riscv_##name(type rs1, uint32_t amount) { \
        type rd; \
        if (__builtin_constant_p(amount)) \
            __asm__("ror" suffix " %0, %1, %2" \
                    : "=r"(rd) : "r"(rs1), "rI"((left ? -amount : amount) % (8 * sizeof(type)))); \
        else \
            __asm__(mnemonic suffix " %0, %1, %2" : "=r"(rd) : "r"(rs1), "r"(amount)); \
        return rd; \
    }

#ifdef __riscv_zbb
DSE_COUNT(uint32_t, clz_32, "clz" DSE_WORD)
DSE_COUNT(uint32_t, ctz_32, "ctz" DSE_WORD)
DSE_COUNT(uint32_t, cpop_32, "cpop" DSE_WORD)
DSE_LOW_WORD(orc_b_32, "orc.b")
#if __riscv_xlen == 64
DSE_COUNT(uint64_t, clz_64, "clz")
DSE_COUNT(uint64_t, ctz_64, "ctz")
DSE_COUNT(uint64_t, cpop_64, "cpop")
DSE_UNARY(uint64_t, orc_b_64, "orc.b")
#endif
#endif

#if defined __riscv_zbb || defined __riscv_zbkb
DSE_ROTATE(uint32_t, ror_32, "ror", DSE_WORD, 0)
DSE_ROTATE(uint32_t, rol_32, "rol", DSE_WORD, 1)
#if __riscv_xlen == 64
DSE_ROTATE(uint64_t, ror_64, "ror", "", 0)
DSE_ROTATE(uint64_t, rol_64, "rol", "", 1)
DSE_UNARY(uint64_t, rev8_64, "rev8")
DSE_INLINE uint32_t __riscv_rev8_32(uint32_t rs1) { return (uint32_t)(__riscv_rev8_64(rs1) >> 32); }
#else
DSE_UNARY(uint32_t, rev8_32, "rev8")
#endif
#endif

#ifdef __riscv_zbkb
DSE_LOW_WORD(brev8_32, "brev8")
#if __riscv_xlen == 64
DSE_UNARY(uint64_t, brev8_64, "brev8")
#else
DSE_UNARY(uint32_t, zip_32, "zip")
DSE_UNARY(uint32_t, unzip_32, "unzip")
#endif
#endif

#if defined __riscv_zbc || defined __riscv_zbkc
#if __riscv_xlen == 64
DSE_BINARY(uint64_t, clmul_64, "clmul")
DSE_BINARY(uint64_t, clmulh_64, "clmulh")
DSE_INLINE uint32_t __riscv_clmul_32(uint32_t rs1, uint32_t rs2) { return (uint32_t)__riscv_clmul_64(rs1, rs2); }
#else
DSE_BINARY(uint32_t, clmul_32, "clmul")
DSE_BINARY(uint32_t, clmulh_32, "clmulh")
#endif
#endif

#ifdef __riscv_zbc
#if __riscv_xlen == 64
DSE_BINARY(uint64_t, clmulr_64, "clmulr")
#else
DSE_BINARY(uint32_t, clmulr_32, "clmulr")
#endif
#endif

#ifdef __riscv_zbkx
#if __riscv_xlen == 64
DSE_BINARY(uint64_t, xperm4_64, "xperm4")
DSE_BINARY(uint64_t, xperm8_64, "xperm8")
#else
DSE_BINARY(uint32_t, xperm4_32, "xperm4")
DSE_BINARY(uint32_t, xperm8_32, "xperm8")
#endif
#endif

#endif
