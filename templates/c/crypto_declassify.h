/* Says that some bytes are public from here on, although they were computed from secrets. */
#ifndef DSE_CRYPTO_DECLASSIFY_H
#define DSE_CRYPTO_DECLASSIFY_H

/* It does nothing. The harness watches for calls of it, so the compiler must keep them as they are. */
__attribute__((weak, noipa)) void crypto_declassify(void *bytes, unsigned long long length)
{
    (void)bytes;
    (void)length;
}

#endif
