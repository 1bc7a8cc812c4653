/* The scalar cryptography intrinsics of the RISC-V C API. Each exists when its extension is on offer. */
#ifndef DSE_RISCV_CRYPTO_H
#define DSE_RISCV_CRYPTO_H

#include "riscv_intrinsic_forms.h"

#ifdef __riscv_zkne
#if __riscv_xlen == 64
DSE_BINARY(uint64_t, aes64es, "aes64es")
DSE_BINARY(uint64_t, aes64esm, "aes64esm")
#else
#define __riscv_aes32esi(rs1, rs2, bs) DSE_BYTE_SELECT("aes32esi", rs1, rs2, bs)
#define __riscv_aes32esmi(rs1, rs2, bs) DSE_BYTE_SELECT("aes32esmi", rs1, rs2, bs)
#endif
#endif

#ifdef __riscv_zknd
#if __riscv_xlen == 64
DSE_BINARY(uint64_t, aes64ds, "aes64ds")
DSE_BINARY(uint64_t, aes64dsm, "aes64dsm")
DSE_UNARY(uint64_t, aes64im, "aes64im")
#else
#define __riscv_aes32dsi(rs1, rs2, bs) DSE_BYTE_SELECT("aes32dsi", rs1, rs2, bs)
#define __riscv_aes32dsmi(rs1, rs2, bs) DSE_BYTE_SELECT("aes32dsmi", rs1, rs2, bs)
#endif
#endif

#if (defined __riscv_zkne || defined __riscv_zknd) && __riscv_xlen == 64
DSE_BINARY(uint64_t, aes64ks2, "aes64ks2")
#define __riscv_aes64ks1i(rs1, rnum) __extension__({ \
    uint64_t dse_rd; \
    __asm__("aes64ks1i %0, %1, %2" : "=r"(dse_rd) : "r"((uint64_t)(rs1)), "i"(rnum)); \
    dse_rd; })
#endif

#ifdef __riscv_zknh
DSE_UNARY(uint32_t, sha256sig0, "sha256sig0")
DSE_UNARY(uint32_t, sha256sig1, "sha256sig1")
DSE_UNARY(uint32_t, sha256sum0, "sha256sum0")
DSE_UNARY(uint32_t, sha256sum1, "sha256sum1")
#if __riscv_xlen == 64
DSE_UNARY(uint64_t, sha512sig0, "sha512sig0")
DSE_UNARY(uint64_t, sha512sig1, "sha512sig1")
DSE_UNARY(uint64_t, sha512sum0, "sha512sum0")
DSE_UNARY(uint64_t, sha512sum1, "sha512sum1")
#else
DSE_BINARY(uint32_t, sha512sig0h, "sha512sig0h")
DSE_BINARY(uint32_t, sha512sig0l, "sha512sig0l")
DSE_BINARY(uint32_t, sha512sig1h, "sha512sig1h")
DSE_BINARY(uint32_t, sha512sig1l, "sha512sig1l")
DSE_BINARY(uint32_t, sha512sum0r, "sha512sum0r")
DSE_BINARY(uint32_t, sha512sum1r, "sha512sum1r")
#endif
#endif

#ifdef __riscv_zksed
#define __riscv_sm4ed(rs1, rs2, bs) DSE_BYTE_SELECT("sm4ed", rs1, rs2, bs)
#define __riscv_sm4ks(rs1, rs2, bs) DSE_BYTE_SELECT("sm4ks", rs1, rs2, bs)
#endif

#ifdef __riscv_zksh
DSE_UNARY(uint32_t, sm3p0, "sm3p0")
DSE_UNARY(uint32_t, sm3p1, "sm3p1")
#endif

#endif
