/* How a hash function registers with NIST's benchmark of lightweight cryptography. */
#ifndef LWC_CRYPTO_HASH_H
#define LWC_CRYPTO_HASH_H

typedef int dse_hash(unsigned char *, const unsigned char *, unsigned long long);

dse_hash crypto_hash;

typedef struct {
    const char *variant_name, *impl_name;
    int DigestSize;
    dse_hash *hash;
} hash_ctx;

#endif
