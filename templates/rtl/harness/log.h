// Prints what the core does in each cycle, for `dse doctor --core` to hold against what it should do.
#pragma once

#include "tracer.h"

[[noreturn]] inline void log_cycles(Board& board, uint64_t cycles) {
    Tracer tracer{board};
    while (board.cycle < cycles) {
        board.settle();
        const Request& data = board.data;
        if (board.core.imem_ready) printf("{\"address\": %u, \"reply\": \"fetch\"}\n", board.core.imem_addr);
        if (board.data_moves())
            printf("{\"address\": %u, \"lanes\": %u, \"data\": %" PRIu64 ", \"reply\": \"transfer\"}\n", data.addr,
                   data.wstrb, data.wdata);
        tracer.step([&](const Retirement& event) {
            printf("{\"pc\": %u, \"rd\": %u, \"value\": %" PRIu64 ", \"cycle\": %" PRIu64 ", \"reply\": \"retired\"}\n",
                   event.pc, event.rd, uint64_t(event.result), board.cycle);
        });
    }
    stop("limit", tracer.last_pc(), cycles);
}
