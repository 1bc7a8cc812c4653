/* AES-128 (FIPS 197), encryption only. */
#ifndef MINI_AES_H
#define MINI_AES_H

#include <stddef.h>
#include <stdint.h>

#include <mini/config.h>

#define MINI_AES_ROUNDS 10

typedef struct {
    uint32_t round_keys[4 * (MINI_AES_ROUNDS + 1)];
} mini_aes;

void mini_aes_set_key(mini_aes *aes, const uint8_t key[16]);
void mini_aes_encrypt(const mini_aes *aes, uint8_t out[16], const uint8_t in[16]);

/* Encrypts or decrypts in place. The counter's last four bytes count the blocks. */
void mini_aes_ctr(const mini_aes *aes, const uint8_t counter[16], uint8_t *data, size_t length);

#endif
