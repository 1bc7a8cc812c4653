#ifndef DSE_CRYPTO_HASH_H
#define DSE_CRYPTO_HASH_H

#include "api.h"

#define crypto_hash_BYTES CRYPTO_BYTES

int crypto_hash(unsigned char *out, const unsigned char *in, unsigned long long length);

#endif
