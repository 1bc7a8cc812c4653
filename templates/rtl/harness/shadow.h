// What is secret in a value, and in each byte of the RAM.
#pragma once

#include <cstdlib>

#include "memory_map.h"
#include "retirement.h"

// Values have the same origin if they are copies of one value, or were computed from all of it and from no other
// secret. They have the same root if they were computed from any parts of one value, and from no other secret.
// That tells testing one verdict twice from testing two parts of a tag.
struct Secrecy {
    Word bits = 0;
    uint32_t origin = 0, root = 0;  // 0 while no bit is secret
};

class Origins {
public:
    // A value that is given no root is its own.
    Secrecy fresh(Word bits, uint32_t root = 0) {
        if (!bits) return {};
        last += sizeof(Word);  // the numbers in between stand for the value's higher bytes
        return {bits, last, root ? root : last};
    }

private:
    uint32_t last = 0;
};

class ShadowMemory {
public:
    // The program has overwritten something that it found there, so a second run may take another path.
    bool keeps_state = false;

    explicit ShadowMemory(Origins& origins) : origins(origins) {}

    Secrecy load(uint32_t address, unsigned length) {
        Byte* const bytes = at(address);
        const uint32_t origin = bytes[0].origin, root = bytes[0].root;
        Word secret = 0;
        bool is_one_value = origin, has_one_root = true;
        for (unsigned index = 0; index < length; ++index) {
            secret |= Word(bytes[index].secret) << 8 * index;
            is_one_value &= bytes[index].origin == origin + index;
            has_one_root &= bytes[index].root == root;
            if (bytes[index].first_use == Use::NONE) bytes[index].first_use = Use::READ;
        }
        return is_one_value && secret ? Secrecy{secret, origin, root} : origins.fresh(secret, has_one_root ? root : 0);
    }

    void store(uint32_t address, unsigned length, Secrecy value) {
        Byte* const bytes = at(address);
        for (unsigned index = 0; index < length; ++index) {
            keeps_state |= bytes[index].first_use == Use::READ;
            const bool stays_secret = bytes[index].stays_secret;
            const uint8_t secret = stays_secret ? 0xff : value.bits >> 8 * index;
            bytes[index] = {value.bits ? value.origin + index : 0, value.root, secret, Use::WRITTEN, stays_secret};
        }
    }

    // For the bytes that a script writes, which it writes again before a second run.
    void supply(uint32_t address, uint32_t length, bool is_secret) {
        for (Byte *byte = at(address), *end = byte + length; byte < end; ++byte)
            *byte = {0, 0, uint8_t(is_secret ? 0xff : 0), Use::WRITTEN};
    }

    // For a program's secret variables, which it may fill with a test key that is no secret to the tracker.
    void keep_secret(uint32_t address, uint32_t length) {
        for (Byte *byte = at(address), *end = byte + length; byte < end; ++byte) *byte = {0, 0, 0xff, Use::WRITTEN, true};
    }

    // The program chooses the range, so it may reach outside the RAM.
    void declassify(Word address, Word length) {
        for (Word offset = address - RAM_BASE; offset < RAM_BYTES && length; ++offset, --length)
            shadow[offset].secret = 0;
    }

private:
    enum class Use : uint8_t { NONE, READ, WRITTEN };

    struct Byte {
        uint32_t origin, root;
        uint8_t secret;
        Use first_use;
        bool stays_secret;
    };

    Origins& origins;
    Byte* shadow = static_cast<Byte*>(calloc(RAM_BYTES, sizeof(Byte)));

    Byte* at(uint32_t address) { return shadow + (address - RAM_BASE); }
};
