/* memset and memcpy as a C library has them that is built for speed. The program's own take their place. */
typedef uintptr_t __attribute__((may_alias)) word;

/* GCC would turn their loops into calls of themselves. */
#define STRING_FUNCTION(name) START_UP(name) __attribute__((weak, optimize("no-tree-loop-distribute-patterns")))

STRING_FUNCTION(memset) void *memset(void *destination, int value, size_t size) {
    unsigned char *to = destination, *const end = to + size;
    if ((uintptr_t)to % sizeof(word) == 0) {
        word pattern = (unsigned char)value;
        pattern |= pattern << 8;
        pattern |= pattern << 16;
        pattern |= pattern << 16 << 16;
        for (unsigned char *const last = end - size % sizeof(word); to != last; to += sizeof(word))
            *(word *)to = pattern;
    }
    while (to != end) *to++ = (unsigned char)value;
    return destination;
}

STRING_FUNCTION(memcpy) void *memcpy(void *destination, const void *source, size_t size) {
    unsigned char *to = destination, *const end = to + size;
    const unsigned char *from = source;
    if (((uintptr_t)to | (uintptr_t)from) % sizeof(word) == 0) {
        for (unsigned char *const last = end - size % sizeof(word); to != last; to += sizeof(word)) {
            *(word *)to = *(const word *)from;
            from += sizeof(word);
        }
    }
    while (to != end) *to++ = *from++;
    return destination;
}
