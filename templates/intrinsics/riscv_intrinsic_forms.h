/* The shapes of the intrinsics in riscv_bitmanip.h and riscv_crypto.h.
 *
 * They are inline assembly, because the compiler is not told of the extensions: it would use them by itself.
 * On RV64 the ABI keeps even an unsigned word sign-extended, and so does each 32-bit instruction.
 */
#ifndef DSE_RISCV_INTRINSIC_FORMS_H
#define DSE_RISCV_INTRINSIC_FORMS_H

#include <stdint.h>

#define DSE_INLINE static __inline__ __attribute__((__always_inline__, __unused__))

#define DSE_UNARY(type, name, mnemonic) \
    DSE_INLINE type __riscv_##name(type rs1) { \
        type rd; \
        __asm__(mnemonic " %0, %1" : "=r"(rd) : "r"(rs1)); \
        return rd; \
    }

#define DSE_BINARY(type, name, mnemonic) \
    DSE_INLINE type __riscv_##name(type rs1, type rs2) { \
        type rd; \
        __asm__(mnemonic " %0, %1, %2" : "=r"(rd) : "r"(rs1), "r"(rs2)); \
        return rd; \
    }

/* A 32-bit operation that RV64 does on the whole register. */
#define DSE_LOW_WORD(name, mnemonic) \
    DSE_INLINE uint32_t __riscv_##name(uint32_t rs1) { \
        unsigned long rd; \
        __asm__(mnemonic " %0, %1" : "=r"(rd) : "r"((unsigned long)rs1)); \
        return (uint32_t)rd; \
    }

/* An expression, since `bs` must be a constant even without optimization. */
#define DSE_BYTE_SELECT(mnemonic, rs1, rs2, bs) __extension__({ \
    uint32_t dse_rd; \
    __asm__(mnemonic " %0, %1, %2, %3" : "=r"(dse_rd) : "r"((uint32_t)(rs1)), "r"((uint32_t)(rs2)), "i"(bs)); \
    dse_rd; })

#endif
