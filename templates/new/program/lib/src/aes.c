#include <mini/aes.h>

#include <string.h>

#include "aes_tables.h"
#include "bytes.h"

#ifdef MINI_WITH_AES

#define BYTE(word, row) ((word) >> 8 * (row) & 0xff)

/* One column of a round. ShiftRows takes each row from another column. */
#define MIXED(a, b, c, d) \
    (mini_aes_t0[BYTE(a, 0)] ^ mini_aes_t1[BYTE(b, 1)] ^ mini_aes_t2[BYTE(c, 2)] ^ mini_aes_t3[BYTE(d, 3)])

#define SUBSTITUTED(a, b, c, d)                                                              \
    ((uint32_t)mini_aes_sbox[BYTE(a, 0)] ^ (uint32_t)mini_aes_sbox[BYTE(b, 1)] << 8 ^        \
     (uint32_t)mini_aes_sbox[BYTE(c, 2)] << 16 ^ (uint32_t)mini_aes_sbox[BYTE(d, 3)] << 24)

void mini_aes_set_key(mini_aes *aes, const uint8_t key[16]) {
    uint32_t *words = aes->round_keys, constant = 1;
    for (int index = 0; index < 4; index++) words[index] = load_little(key + 4 * index);
    for (int round = 0; round < MINI_AES_ROUNDS; round++, words += 4) {
        const uint32_t rotated = rotate_right(words[3], 8);
        words[4] = words[0] ^ constant ^ SUBSTITUTED(rotated, rotated, rotated, rotated);
        words[5] = words[1] ^ words[4];
        words[6] = words[2] ^ words[5];
        words[7] = words[3] ^ words[6];
        constant = constant << 1 ^ (constant & 0x80 ? 0x11b : 0);
    }
}

void mini_aes_encrypt(const mini_aes *aes, uint8_t out[16], const uint8_t in[16]) {
    const uint32_t *key = aes->round_keys;
    uint32_t s0 = load_little(in) ^ key[0], s1 = load_little(in + 4) ^ key[1];
    uint32_t s2 = load_little(in + 8) ^ key[2], s3 = load_little(in + 12) ^ key[3];
    for (int round = 1; round < MINI_AES_ROUNDS; round++) {
        key += 4;
        const uint32_t t0 = key[0] ^ MIXED(s0, s1, s2, s3), t1 = key[1] ^ MIXED(s1, s2, s3, s0);
        const uint32_t t2 = key[2] ^ MIXED(s2, s3, s0, s1), t3 = key[3] ^ MIXED(s3, s0, s1, s2);
        s0 = t0, s1 = t1, s2 = t2, s3 = t3;
    }
    store_little(out, key[4] ^ SUBSTITUTED(s0, s1, s2, s3));
    store_little(out + 4, key[5] ^ SUBSTITUTED(s1, s2, s3, s0));
    store_little(out + 8, key[6] ^ SUBSTITUTED(s2, s3, s0, s1));
    store_little(out + 12, key[7] ^ SUBSTITUTED(s3, s0, s1, s2));
}

void mini_aes_ctr(const mini_aes *aes, const uint8_t counter[16], uint8_t *data, size_t length) {
    uint8_t block[16], stream[16];
    memcpy(block, counter, sizeof block);
    for (size_t start = 0; start < length; start += sizeof stream) {
        mini_aes_encrypt(aes, stream, block);
        store_big(block + 12, load_big(block + 12) + 1);
        const size_t count = length - start < sizeof stream ? length - start : sizeof stream;
        for (size_t index = 0; index < count; index++) data[start + index] ^= stream[index];
    }
}

#endif
