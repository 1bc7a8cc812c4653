// Where the operands of a unit's instruction can flow. dse/measure/unit_flows.py finds that out from the netlist.
#pragma once

#include "retirement.h"

// Some bits of each operand of a unit.
struct OperandBits {
    Word rs1, rs2, rs3;

    bool meet(const OperandBits& other) const { return (rs1 & other.rs1) | (rs2 & other.rs2) | (rs3 & other.rs3); }
    bool operator!=(const OperandBits& other) const { return rs1 != other.rs1 || rs2 != other.rs2 || rs3 != other.rs3; }
};

// What reaches one output of a unit: bits of the operands, any word that it reads, and one group of its flip-flops.
struct Reach {
    OperandBits operands;
    bool memory;
    size_t state;
};

struct UnitFlow {
    uint32_t mask, match;
    unsigned third_source_at;  // the lowest bit of that register's number in the word, or 0 without one
    Reach latency, address, stored, result;
    std::array<Reach, XLEN> result_bits;  // their operand bits only; `result` has the rest
    std::vector<Reach> kept;              // for each group of flip-flops, what reaches it

    // The numbers come in the order of the fields.
    explicit UnitFlow(const std::vector<uint64_t>& numbers)
        : mask(numbers[0]), match(numbers[1]), third_source_at(numbers[2]) {
        auto next = numbers.begin() + 3;
        const auto reach = [&] {
            return Reach{{Word(*next++), Word(*next++), Word(*next++)}, bool(*next++), size_t(*next++)};
        };
        for (Reach* output : {&latency, &address, &stored, &result}) *output = reach();
        for (Reach& bit : result_bits) bit = reach();
        while (next != numbers.end()) kept.push_back(reach());
    }

    // The number of the register that the unit gets as rs3. Without one it is x0, which holds no secret.
    unsigned third_source(uint32_t insn) const { return third_source_at ? insn >> third_source_at & 31 : 0; }

    // The result's bits that these secret bits of the operands reach.
    Word reached(const OperandBits& secret) {
        if (secret != last.secret) {
            last = {secret, 0};
            for (unsigned bit = 0; bit < XLEN; ++bit) last.reached |= Word(result_bits[bit].operands.meet(secret)) << bit;
        }
        return last.reached;
    }

private:
    struct {
        OperandBits secret;
        Word reached;
    } last = {};  // most instructions get the same secret bits every time
};
