// For each address: how often it retired, in which cycle it first did, and the stalls that it caused.
#pragma once

#include <cinttypes>
#include <cstdio>
#include <unordered_map>

#include "retirement.h"

class Profile {
public:
    // The bubbles behind the harness's own call go to the function's first instruction.
    void start_call() { previous = nullptr; }

    // A taken branch is charged for the bubbles behind it. Any other stall goes to the instruction that waited.
    void observe(const Retirement& event, uint64_t cycle) {
        Row& row = rows[event.pc];
        if (!row.count++) row.first = cycle;
        for (unsigned cause = 0; cause < Stalls::CAUSES; ++cause) {
            Row& charged = cause == Stalls::TAKEN_BRANCH && previous ? *previous : row;
            charged.stalls[cause] += event.stalls.by_cause[cause];
        }
        previous = &row;
    }

    void print() const {
        for (const auto& [pc, row] : rows) {
            printf("{\"address\": %u, \"count\": %" PRIu64 ", \"first\": %" PRIu64 ", \"stalls\": [", pc, row.count,
                   row.first);
            for (unsigned cause = 0; cause < Stalls::CAUSES; ++cause)
                printf("%s%" PRIu64, cause ? ", " : "", row.stalls[cause]);
            printf("], \"reply\": \"profile\"}\n");
        }
    }

private:
    struct Row {
        uint64_t count = 0, first = 0, stalls[Stalls::CAUSES] = {};
    };

    std::unordered_map<uint32_t, Row> rows;
    Row* previous = nullptr;
};
