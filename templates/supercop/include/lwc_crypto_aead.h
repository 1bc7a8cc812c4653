/* How a cipher registers with NIST's benchmark of lightweight cryptography. */
#ifndef LWC_CRYPTO_AEAD_H
#define LWC_CRYPTO_AEAD_H

typedef int dse_encrypt(unsigned char *, unsigned long long *, const unsigned char *, unsigned long long,
                        const unsigned char *, unsigned long long,
                        const unsigned char *, const unsigned char *, const unsigned char *);
typedef int dse_decrypt(unsigned char *, unsigned long long *, unsigned char *,
                        const unsigned char *, unsigned long long, const unsigned char *, unsigned long long,
                        const unsigned char *, const unsigned char *);

dse_encrypt crypto_aead_encrypt;
dse_decrypt crypto_aead_decrypt;

typedef struct {
    const char *variant_name, *impl_name;
    int KeyBytes, NonceBytes, ABytes;
    dse_encrypt *encrypt;
    dse_decrypt *decrypt;
} aead_ctx;

#endif
