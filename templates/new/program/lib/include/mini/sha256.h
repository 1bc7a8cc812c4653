/* SHA-256 (FIPS 180-4). */
#ifndef MINI_SHA256_H
#define MINI_SHA256_H

#include <stddef.h>
#include <stdint.h>

#include <mini/config.h>

void mini_sha256(uint8_t digest[32], const uint8_t *message, size_t length);

#endif
