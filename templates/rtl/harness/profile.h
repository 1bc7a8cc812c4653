// For each address: how often it retired, the stalls that it caused, and the addresses that it loaded.
#pragma once

#include <algorithm>
#include <unordered_map>

#include "script.h"

class Profile {
public:
    // A taken branch is charged for the bubbles behind it; any other stall to the instruction that waited.
    void stall(unsigned cause) { ++(cause == TAKEN_BRANCH && last ? last->stalls : waiting)[cause]; }

    // `base` is the value of the register that the instruction's rs1 field names.
    void retire(uint32_t pc, uint32_t instruction, uint32_t base) {
        last = &rows[pc];
        ++last->count;
        for (unsigned cause = 0; cause < CAUSES; ++cause) last->stalls[cause] += waiting[cause];
        std::fill_n(waiting, CAUSES, 0);
        if ((instruction & 0x7f) == LOAD_OPCODE) {
            const uint32_t address = base + (int32_t(instruction) >> 20);
            last->lowest = std::min(last->lowest, address);
            last->highest = std::max(last->highest, address);
        }
    }

    // The bubbles behind the harness's call go to the function's first instruction.
    void enter() { last = nullptr; }

    void print() const {
        for (const auto& [pc, row] : rows) {
            printf("{\"address\": %u, \"count\": %" PRIu64 ", \"stalls\": [", pc, row.count);
            for (unsigned cause = 0; cause < CAUSES; ++cause) printf("%s%" PRIu64, cause ? ", " : "", row.stalls[cause]);
            printf("], \"lowest\": %u, \"highest\": %u}\n", row.lowest, row.highest);
        }
    }

private:
    static constexpr unsigned CAUSES = 7, TAKEN_BRANCH = 2, LOAD_OPCODE = 0x03;

    struct Row {
        uint64_t count = 0, stalls[CAUSES] = {};
        uint32_t lowest = UINT32_MAX, highest = 0;
    };
    std::unordered_map<uint32_t, Row> rows;
    Row* last = nullptr;
    uint64_t waiting[CAUSES] = {};
};
