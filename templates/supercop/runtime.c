/* What submissions expect of a system. Each symbol is weak: a submission or firmware may bring its own. */
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __PICOLIBC__
#define SUPPLIED(name) __attribute__((weak, section(".library." #name)))
#else
#define SUPPLIED(name) __attribute__((weak))
#endif

/* Repeatable, so that masked code can be measured. These bytes are NOT random: firmware must replace them. */
SUPPLIED(randombytes) void randombytes(unsigned char *out, unsigned long long length) {
    static uint32_t state = 1;
    for (size_t index = 0; index < (size_t)length; index++) {
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
        out[index] = (unsigned char)state;
    }
}

/* The harness watches for calls of it, and takes these bytes as public from then on. */
SUPPLIED(crypto_declassify) __attribute__((noipa)) void crypto_declassify(void *bytes, unsigned long long length) {
    (void)bytes;
    (void)length;
}

#ifdef __PICOLIBC__

/* Printing takes its time and goes nowhere. The harness watches this function for what constructors print. */
__attribute__((section(".library.discard"))) static int dse_discard(char character, FILE *stream) {
    (void)stream;
    return (unsigned char)character;
}

static FILE nowhere = FDEV_SETUP_STREAM(dse_discard, NULL, NULL, _FDEV_SETUP_WRITE);
__attribute__((weak)) FILE *const stdin = &nowhere;
__attribute__((weak)) FILE *const stdout = &nowhere;
__attribute__((weak)) FILE *const stderr = &nowhere;

SUPPLIED(sbrk) void *sbrk(ptrdiff_t increment) {
    extern char __heap_start[], __heap_end[];
    static char *end = __heap_start;
    char *const start = end;
    if (increment > __heap_end - start || increment < __heap_start - start) return (void *)-1;
    end += increment;
    /* The harness sees accesses alone. This one shows it the break, whatever part of a block is used. */
    if (increment > 0) (void)*(volatile char *)(end - 1);
    return start;
}

/* These stop the simulation, which then names their caller. */
#define STOPS(name, ...) SUPPLIED(name) void name(__VA_ARGS__) { __builtin_trap(); }
STOPS(__assert_func, const char *file, int line, const char *function, const char *condition)
STOPS(abort, void)
STOPS(exit, int status)
STOPS(_exit, int status)

#endif
