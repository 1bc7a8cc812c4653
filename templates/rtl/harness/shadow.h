// Which bits of each byte of the RAM are secret.
#pragma once

#include <algorithm>
#include <cstdlib>

#include "memory_map.h"
#include "retirement.h"

class ShadowMemory {
public:
    // The program has overwritten something that it found there, so a second run may take another path.
    bool keeps_state = false;

    Word load(uint32_t address, unsigned length) {
        Byte* const bytes = at(address);
        Word secret = 0;
        for (unsigned index = 0; index < length; ++index) {
            secret |= Word(bytes[index].secret) << 8 * index;
            bytes[index].was_loaded = true;
            if (bytes[index].first_use == Use::NONE) bytes[index].first_use = Use::READ;
        }
        return secret;
    }

    void store(uint32_t address, unsigned length, Word secret) {
        for (Byte *byte = at(address), *end = byte + length; byte < end; ++byte, secret >>= 8) {
            keeps_state |= byte->first_use == Use::READ;
            byte->first_use = Use::WRITTEN;
            byte->secret = byte->stays_secret ? 0xff : secret;
        }
    }

    // For the bytes that a script writes, which it writes again before a second run.
    void supply(uint32_t address, uint32_t length, bool is_secret) {
        for (Byte *byte = at(address), *end = byte + length; byte < end; ++byte)
            *byte = {uint8_t(is_secret ? 0xff : 0), Use::WRITTEN};
    }

    // For a program's secret variables, which it may fill with a test key that is no secret to the tracker.
    void keep_secret(uint32_t address, uint32_t length) {
        for (Byte *byte = at(address), *end = byte + length; byte < end; ++byte) *byte = {0xff, Use::WRITTEN, true};
    }

    bool was_loaded(uint32_t address, uint32_t length) {
        return std::any_of(at(address), at(address) + length, [](const Byte& byte) { return byte.was_loaded; });
    }

    // The program chooses the range, so it may reach outside the RAM.
    void declassify(Word address, Word length) {
        for (Word offset = address - RAM_BASE; offset < RAM_BYTES && length; ++offset, --length)
            shadow[offset].secret = 0;
    }

private:
    enum class Use : uint8_t { NONE, READ, WRITTEN };

    struct Byte {
        uint8_t secret;
        Use first_use;
        bool stays_secret, was_loaded;
    };

    Byte* shadow = static_cast<Byte*>(calloc(RAM_BYTES, sizeof(Byte)));

    Byte* at(uint32_t address) { return shadow + (address - RAM_BASE); }
};
