/* The byte order, under the names of Brian Gladman's header, which SUPERCOP supplies. */
#ifndef PLATFORM_BYTE_ORDER
#define IS_BIG_ENDIAN 4321
#define IS_LITTLE_ENDIAN 1234
#define PLATFORM_BYTE_ORDER IS_LITTLE_ENDIAN
#endif
