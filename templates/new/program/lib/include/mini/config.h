/* A product chooses the library's parts in a header of its own, which MINI_CONFIG_FILE names. */
#ifndef MINI_CONFIG_H
#define MINI_CONFIG_H

#ifdef MINI_CONFIG_FILE
#include MINI_CONFIG_FILE
#else
#define MINI_WITH_AES
#define MINI_WITH_SHA256
#endif

#endif
