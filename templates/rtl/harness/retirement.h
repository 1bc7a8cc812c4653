// What the harness learns when an instruction retires. It is what the RISC-V Formal Interface (RVFI) tells,
// and the stalls besides. Everything that measures a program observes these events, and none of the core's pins.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>
#include <vector>

using Word = std::conditional_t<XLEN == 64, uint64_t, uint32_t>;
using Registers = std::array<Word, 32>;

constexpr unsigned RA = 1, SP = 2, A0 = 10, A1 = 11;

// One transfer on the data bus.
struct Access {
    uint32_t address;
    uint8_t written_lanes;  // none for a read
    Word previous;          // what the whole word held before

    uint32_t word_address() const { return address & -sizeof(Word); }
};

// The cycles in which nothing retired. docs/cores.md numbers the causes.
struct Stalls {
    static constexpr unsigned CAUSES = 7, TAKEN_BRANCH = 2, UNIT = 3;

    uint64_t total = 0, by_cause[CAUSES] = {};
};

struct Retirement {
    uint32_t pc = 0;
    uint32_t insn = 0;         // a compressed instruction has 16 bits
    Registers registers = {};  // as the instruction found them
    unsigned rd = 0;           // 0 if it writes no register
    Word result = 0;
    std::vector<Access> accesses;  // two for a load or store across words, and any number for a unit
    Stalls stalls;                 // since the instruction before it retired

    uint64_t cycles() const { return stalls.total + 1; }
};

inline bool is_compressed(uint32_t insn) { return (insn & 3) != 3; }

inline bool is_load_or_store(uint32_t insn) {
    constexpr uint32_t LOAD = 0x03, STORE = 0x23;
    if (!is_compressed(insn)) return (insn & 0x7f) == LOAD || (insn & 0x7f) == STORE;
    const bool in_quadrant_0_or_2 = !(insn & 1);
    return in_quadrant_0_or_2 && insn >> 14 & 1;
}
