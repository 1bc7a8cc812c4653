// Ends a run that cannot go on. `StopReason` in dse/measure/replies.py lists the reasons.
#pragma once

#include <cinttypes>
#include <cstdio>
#include <cstdlib>

constexpr int EXIT_STOPPED = 3;

[[noreturn]] inline void stop(const char* reason, uint32_t pc = 0, uint64_t detail = 0) {
    printf("{\"error\": \"%s\", \"pc\": %u, \"detail\": %" PRIu64 ", \"reply\": \"stop\"}\n", reason, pc, detail);
    exit(EXIT_STOPPED);
}
