/* Has the compiler work out the sizes in api.h, and write them into comments of its assembly. */
#include "api.h"

#define SHOW(name) __asm__("# size " #name " %0" : : "n"((int)(name)))

void dse_sizes(void) {
#ifdef CRYPTO_KEYBYTES
    SHOW(CRYPTO_KEYBYTES);
#endif
#ifdef CRYPTO_NSECBYTES
    SHOW(CRYPTO_NSECBYTES);
#endif
#ifdef CRYPTO_NPUBBYTES
    SHOW(CRYPTO_NPUBBYTES);
#endif
#ifdef CRYPTO_ABYTES
    SHOW(CRYPTO_ABYTES);
#endif
#ifdef CRYPTO_BYTES
    SHOW(CRYPTO_BYTES);
#endif
}
