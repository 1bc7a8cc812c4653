// Clocks the board, and makes retirement events from the core's trace outputs and its data bus.
#pragma once

#include <deque>
#include <unordered_map>

#include "board.h"
#include "inferred.h"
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

    void start_call() { before_the_call.clear(); }

private:
    struct UnclaimedAccess {
        uint64_t cycle;
        Access access;
    };

    Board& board;
    Retirement event;
    std::deque<UnclaimedAccess> unclaimed;
    uint32_t stored_to = 0;
    std::unordered_map<uint32_t, Word> before_the_call;  // of a wrapped core: each word of a buffer that it has written

    void note_access(const Request& request) {
        const uint32_t word = request.addr & -sizeof(Word);
        if (request.wstrb) stored_to = request.addr;
        if (board.is_at_the_mailbox()) return;
        if (!Memory::holds(word)) stop("outside", event.pc, request.addr);
        const Access access{request.addr, request.wstrb, board.memory.read<Word>(word)};
        if (IS_WRAPPED && request.wstrb && word < CONTEXT_BASE) before_the_call.emplace(word, access.previous);
        if (!IS_WRAPPED || board.core.trace_stall == Stalls::UNIT) unclaimed.push_back({board.cycle, access});
    }

    // A store may reach the memory before it retires, or after.
    void add_inferred(uint32_t address, uint8_t written_lanes) {
        if (HAS_CACHES && address == UNCACHED) return;
        const uint32_t word = address & -sizeof(Word);
        if (!Memory::holds(word)) stop("outside", event.pc, address);
        const auto written = written_lanes ? before_the_call.find(word) : before_the_call.end();
        const Word previous = written == before_the_call.end() ? board.memory.read<Word>(word) : written->second;
        event.accesses.push_back({address, written_lanes, previous});
    }

    void complete_event() {
        const uint32_t word = board.memory.read<uint32_t>(event.pc);
        event.insn = is_compressed(word) ? word & 0xffff : word;
        event.rd = board.core.trace_rd;
        event.result = board.core.trace_value;
        if (UNCHECKED_OPCODE && (word & 0x7f) == UNCHECKED_OPCODE && !board.may_implement(word))
            stop("unknown-instruction", event.pc, word);
        if (IS_WRAPPED && is_load_or_store(event.insn))
            return infer_accesses(event, [&](uint32_t address, uint8_t lanes) { add_inferred(address, lanes); });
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
        const Vtop& core = board.core;
        const auto [cause, pc, address] = IS_WRAPPED ? infer_trap(core.trace_pc, event, board.memory)
                                                     : Trap{TrapCause(core.trace_cause), core.trace_pc, core.trace_address};
        switch (cause) {
        case TrapCause::UNKNOWN_INSTRUCTION:
            if (!Memory::holds(pc)) stop("wild-jump", event.pc, pc);
            stop("unknown-instruction", pc, board.memory.read<uint32_t>(pc));
        case TrapCause::MISALIGNED_ACCESS: stop("misaligned-access", pc, address);
        case TrapCause::MISALIGNED_JUMP: stop("misaligned-jump", pc, address);
        default: stop("environment-call", pc, event.registers[RA]);
        }
    }
};
