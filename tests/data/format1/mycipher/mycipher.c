/* A block cipher: Speck64/128, for you to replace. Keep the three functions' names and arguments.
 * The context is yours, in any shape up to 1 MiB. Buffers are aligned to 16 bytes and do not overlap. */
#include <stdint.h>

enum { ROUNDS = 27 };

typedef struct {
    uint32_t keys[ROUNDS];
} Context;

static uint32_t rotl(uint32_t x, unsigned n) { return x << n | x >> (32 - n); }

void mycipher_setkey(Context *context, const uint32_t key[4])
{
    uint32_t k = key[0], a = key[1], b = key[2], c = key[3];
    for (uint32_t i = 0; i < ROUNDS; i++) {
        uint32_t next = (rotl(a, 24) + k) ^ i;
        context->keys[i] = k;
        k = rotl(k, 3) ^ next;
        a = b, b = c, c = next;
    }
}

void mycipher_encrypt(const Context *context, uint32_t out[2], const uint32_t in[2])
{
    uint32_t y = in[0], x = in[1];
    for (int i = 0; i < ROUNDS; i++) {
        x = (rotl(x, 24) + y) ^ context->keys[i];
        y = rotl(y, 3) ^ x;
    }
    out[0] = y, out[1] = x;
}

void mycipher_decrypt(const Context *context, uint32_t out[2], const uint32_t in[2])
{
    uint32_t y = in[0], x = in[1];
    for (int i = ROUNDS - 1; i >= 0; i--) {
        y = rotl(y ^ x, 29);
        x = rotl((x ^ context->keys[i]) - y, 8);
    }
    out[0] = y, out[1] = x;
}
