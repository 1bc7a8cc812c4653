// Where the operands of a unit's instruction can flow. dse/measure/unit_flows.py finds that out from the netlist.
#pragma once

#include "retirement.h"

// What reaches one output of a unit: bits of the operands, any word that it reads, and one group of its flip-flops.
struct Reach {
    Word rs1, rs2;
    bool memory;
    size_t state;
};

struct UnitFlow {
    uint32_t mask, match;
    Reach latency, address, stored, result;
    std::array<Reach, XLEN> result_bits;  // their operand bits only; `result` has the rest
    std::vector<Reach> kept;              // for each group of flip-flops, what reaches it
    bool uses_rs2 = false;                // for its result

    // The numbers come in the order of the fields.
    explicit UnitFlow(const std::vector<uint64_t>& numbers) : mask(numbers[0]), match(numbers[1]) {
        auto next = numbers.begin() + 2;
        const auto reach = [&] { return Reach{Word(*next++), Word(*next++), bool(*next++), size_t(*next++)}; };
        for (Reach* output : {&latency, &address, &stored, &result}) *output = reach();
        for (Reach& bit : result_bits) bit = reach();
        for (const Reach& bit : result_bits) uses_rs2 |= bit.rs2 != 0;
        while (next != numbers.end()) kept.push_back(reach());
    }

    // The result's bits that these secret bits of the operands reach.
    Word reached(Word rs1, Word rs2) {
        if (rs1 != last.rs1 || rs2 != last.rs2) {
            last = {rs1, rs2, 0};
            for (unsigned bit = 0; bit < XLEN; ++bit)
                last.reached |= Word((result_bits[bit].rs1 & rs1) || (result_bits[bit].rs2 & rs2)) << bit;
        }
        return last.reached;
    }

private:
    struct {
        Word rs1, rs2, reached;
    } last = {};  // most instructions get the same secret bits every time
};
