#ifndef MINI_AES_TABLES_H
#define MINI_AES_TABLES_H

#include <stdint.h>

extern const uint8_t mini_aes_sbox[256];

/* For the byte in each row of a column: SubBytes, then its share of MixColumns. */
extern const uint32_t mini_aes_t0[256], mini_aes_t1[256], mini_aes_t2[256], mini_aes_t3[256];

#endif
