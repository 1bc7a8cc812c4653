/* The parts of the library that this product uses. */
#define MINI_WITH_AES
#define MINI_WITH_SHA256
