// The figures of one call: its cycles and instructions, the memory that it used, and a hash of its path.
#pragma once

#include <algorithm>
#include <map>

#include "memory_map.h"
#include "retirement.h"

// Two runs have the same hash if they stall alike and use the same instruction and data addresses.
struct TraceHash {
    uint64_t value = 0;

    void observe(const Retirement& event) {
        mix(event.pc + (event.stalls.total << 32));
        for (const Access& access : event.accesses) mix(access.address);
    }

private:
    void mix(uint64_t input) {
        value = (value ^ input) * 0x9e3779b97f4a7c15;
        value ^= value >> 32;
    }
};

class Tally {
public:
    uint64_t cycles = 0, instructions = 0;
    std::map<uint32_t, Word> overwritten;  // among the buffers, what each word held before the call

    void observe(const Retirement& event) {
        cycles += event.cycles();
        ++instructions;
        if (event.rd == SP && event.result < stack_low) stack_low = event.result;
        for (const Access& access : event.accesses) count(access);
    }

    void add_memory_of(const Tally& other) {
        stack_low = std::min(stack_low, other.stack_low);
        heap_end = std::max(heap_end, other.heap_end);
    }

    uint32_t stack_bytes() const { return STACK_TOP - stack_low; }
    uint32_t context_bytes() const { return context_end - CONTEXT_BASE; }
    uint32_t heap_bytes() const { return heap_end - HEAP_BASE; }

private:
    static constexpr uint32_t HEAP_LIMIT = BUFFERS_BASE - 256;  // an access just before a buffer is not the heap's

    uint32_t stack_low = STACK_TOP, context_end = CONTEXT_BASE, heap_end = HEAP_BASE;

    void count(const Access& access) {
        const uint32_t word = access.word_address(), lanes = access.written_lanes;
        // A read does not say how many bytes it wants; a write does.
        const uint32_t end = lanes ? word + 32 - __builtin_clz(lanes) : access.address + 1;
        if (word >= STACK_BASE) stack_low = std::min(stack_low, word);
        else if (word >= CONTEXT_BASE) context_end = std::max(context_end, end);
        else if (word >= HEAP_BASE && word < HEAP_LIMIT) heap_end = std::max(heap_end, end);
        else if (word >= HEAP_LIMIT && lanes) overwritten.emplace(word, access.previous);
    }
};
