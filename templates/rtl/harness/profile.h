// For each address: how often it retired, and the stalls that it caused.
#pragma once

#include <algorithm>
#include <unordered_map>

#include "script.h"

class Profile {
public:
    // A taken branch is charged for the bubbles behind it; any other stall to the instruction that waited.
    void stall(unsigned cause) { ++(cause == TAKEN_BRANCH && last ? last->stalls : waiting)[cause]; }

    void retire(uint32_t pc) {
        last = &rows[pc];
        ++last->count;
        for (unsigned cause = 0; cause < CAUSES; ++cause) last->stalls[cause] += waiting[cause];
        std::fill_n(waiting, CAUSES, 0);
    }

    // The bubbles behind the harness's call go to the function's first instruction.
    void enter() { last = nullptr; }

    void print() const {
        for (const auto& [pc, row] : rows) {
            printf("{\"address\": %u, \"count\": %" PRIu64 ", \"stalls\": [", pc, row.count);
            for (unsigned cause = 0; cause < CAUSES; ++cause) printf("%s%" PRIu64, cause ? ", " : "", row.stalls[cause]);
            printf("]}\n");
        }
    }

private:
    static constexpr unsigned CAUSES = 7, TAKEN_BRANCH = 2;

    struct Row {
        uint64_t count = 0, stalls[CAUSES] = {};
    };
    std::unordered_map<uint32_t, Row> rows;
    Row* last = nullptr;
    uint64_t waiting[CAUSES] = {};
};
