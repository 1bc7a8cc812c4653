#ifndef DSE_CRYPTO_AEAD_H
#define DSE_CRYPTO_AEAD_H

#include "api.h"

#define crypto_aead_KEYBYTES CRYPTO_KEYBYTES
#define crypto_aead_NSECBYTES CRYPTO_NSECBYTES
#define crypto_aead_NPUBBYTES CRYPTO_NPUBBYTES
#define crypto_aead_ABYTES CRYPTO_ABYTES

int crypto_aead_encrypt(unsigned char *out, unsigned long long *out_length,
                        const unsigned char *in, unsigned long long length,
                        const unsigned char *ad, unsigned long long ad_length,
                        const unsigned char *secret_nonce, const unsigned char *nonce, const unsigned char *key);

int crypto_aead_decrypt(unsigned char *out, unsigned long long *out_length, unsigned char *secret_nonce,
                        const unsigned char *in, unsigned long long length,
                        const unsigned char *ad, unsigned long long ad_length,
                        const unsigned char *nonce, const unsigned char *key);

#endif
