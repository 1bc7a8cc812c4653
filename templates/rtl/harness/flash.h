// Flash as microcontrollers have it: one slow array, which reads a whole line at a time into one buffer.
// A word of the buffered line comes at once. Fetches and constants share both; if they start together, the
// constant goes first, since its instruction is the older one.
#pragma once

#include <cstdint>

class Flash {
public:
    struct Read {
        bool valid;
        uint32_t address;
    };

    unsigned wait_states = 0;
    unsigned line_words = 0;  // 0 without a buffer
    bool holds_constants = false;

    bool gives_constant(Read constant) const { return is_buffered(constant) || ends(CONSTANT, constant, {}); }
    bool gives_code(Read constant, Read fetch) const { return is_buffered(fetch) || ends(FETCH, constant, fetch); }

    void clock(Read constant, Read fetch) {
        const Reader reader = next_reader(constant, fetch);
        const bool has_ended = reader != NOBODY && ends(reader, constant, fetch);
        waited = reader == NOBODY || has_ended ? 0 : cycles_waited(reader) + 1;
        current = has_ended ? NOBODY : reader;
        if (has_ended && line_words) buffered = line_of(reader == CONSTANT ? constant : fetch);
    }

private:
    enum Reader { NOBODY, CONSTANT, FETCH };

    Reader current = NOBODY;  // whose read is under way
    unsigned waited = 0;
    uint32_t buffered = UINT32_MAX;

    uint32_t line_of(Read read) const { return read.address / (4 * line_words); }
    bool is_buffered(Read read) const { return read.valid && line_words && line_of(read) == buffered; }
    bool misses(Read read) const { return read.valid && !is_buffered(read); }
    unsigned cycles_waited(Reader reader) const { return reader == current ? waited : 0; }

    Reader next_reader(Read constant, Read fetch) const {
        if (current == FETCH) return misses(fetch) ? FETCH : NOBODY;
        return misses(constant) ? CONSTANT : misses(fetch) ? FETCH : NOBODY;
    }

    bool ends(Reader reader, Read constant, Read fetch) const {
        return next_reader(constant, fetch) == reader && cycles_waited(reader) == wait_states;
    }
};
