// Clocks the board, and makes retirement events from the core's trace outputs and its data bus.
#pragma once

#include <deque>

#include "board.h"
#include "pipeline.h"
#include "retirement.h"

class Tracer {
public:
    explicit Tracer(Board& board) : board(board) {}

    // Runs one cycle. If an instruction retires in it, `observe` gets the event.
    template <class Observer>
    void step(Observer&& observe) {
        board.settle();
        const Vtop& core = board.core;
        if (core.trap) stop_at_trap();
        if (core.trace_valid) event.pc = core.trace_pc;
        stored_to = 0;
        if (board.data_moves()) note_access(board.data);
        if (core.trace_valid) {
            complete_event();
            observe(event);
            start_next_event();
        } else {
            ++event.stalls.total;
            ++event.stalls.by_cause[core.trace_stall];
        }
        board.clock();
    }

    uint32_t last_pc() const { return event.pc; }
    const Registers& registers() const { return event.registers; }
    uint64_t cycles_stalled() const { return event.stalls.total; }

    // Since the last retirement or data access.
    uint64_t cycles_silent() const { return unclaimed.empty() ? cycles_stalled() : board.cycle - unclaimed.back().cycle; }

    // A store reaches the memory before it retires, and the harness must answer it before the next load.
    bool just_stored_to(uint32_t address) const { return stored_to == address; }

private:
    struct UnclaimedAccess {
        uint64_t cycle;
        Access access;
    };

    Board& board;
    Retirement event;
    std::deque<UnclaimedAccess> unclaimed;
    uint32_t stored_to = 0;

    void note_access(const Request& request) {
        const uint32_t word = request.addr & -sizeof(Word);
        if (!Memory::holds(word)) stop("outside", event.pc, request.addr);
        unclaimed.push_back({board.cycle, {request.addr, request.wstrb, board.memory.read<Word>(word)}});
        if (request.wstrb) stored_to = request.addr;
    }

    void complete_event() {
        const uint32_t word = board.memory.read<uint32_t>(event.pc);
        event.insn = is_compressed(word) ? word & 0xffff : word;
        event.rd = board.core.trace_rd;
        event.result = board.core.trace_value;
        if (unclaimed.empty()) return;
        const unsigned lead = is_load_or_store(event.insn) ? LOAD_STORE_LEAD : UNIT_ACCESS_LEAD;
        for (; !unclaimed.empty() && unclaimed.front().cycle + lead <= board.cycle; unclaimed.pop_front())
            event.accesses.push_back(unclaimed.front().access);
    }

    void start_next_event() {
        if (event.rd) event.registers[event.rd] = event.result;
        if (event.stalls.total) event.stalls = {};
        event.accesses.clear();
    }

    [[noreturn]] void stop_at_trap() {
        enum Cause { UNKNOWN_INSTRUCTION, MISALIGNED_ACCESS, MISALIGNED_JUMP };
        const uint32_t pc = board.core.trace_pc;
        switch (board.core.trace_cause) {
        case UNKNOWN_INSTRUCTION:
            if (!Memory::holds(pc)) stop("wild-jump", event.pc, pc);
            stop("unknown-instruction", pc, board.memory.read<uint32_t>(pc));
        case MISALIGNED_ACCESS: stop("misaligned-access", pc, board.core.trace_address);
        case MISALIGNED_JUMP: stop("misaligned-jump", pc, board.core.trace_address);
        default: stop("environment-call", pc, event.registers[RA]);
        }
    }
};
