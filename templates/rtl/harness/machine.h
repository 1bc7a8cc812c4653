// Runs programs on the board and measures them from the core's trace.
#pragma once

#include "board.h"
#include "profile.h"

class Machine {
public:
    Board board;
    Profile profile;
    bool profiling = false;
    uint64_t max_cycles = UINT64_MAX;

    uint8_t* bytes(uint32_t address) { return board.memory.bytes(address); }

    uint32_t symbol(const char* name) {
        const auto found = board.memory.symbols.find(name);
        if (found == board.memory.symbols.end()) stop("undefined");
        return found->second;
    }

    // Runs from reset until a store to `tohost`.
    void run_program() {
        const uint32_t tohost = symbol("tohost");
        while (!step(tohost)) {}
        printf("{\"result\": %u, \"cycles\": %" PRIu64 ", \"instructions\": %" PRIu64 "}\n",
               board.memory.read<uint32_t>(tohost), tally.cycles, tally.instructions);
    }

    // Has start.s call a function. Counts from the retirement of that call to the retirement of its return.
    void call(const char* function, const uint64_t (&arguments)[8], bool timed) {
        const uint32_t doorbell = symbol("dse_doorbell"), mailbox = symbol("dse_mailbox");
        const uint32_t call_site = symbol("dse_call"), return_site = symbol("dse_return");
        tally = {};
        while (!step(doorbell)) {}
        for (int index = 0; index < 8; ++index) board.memory.write(mailbox + 8 * index, arguments[index]);
        board.memory.write<uint64_t>(mailbox + 64, symbol(function));
        do step();
        while (last_pc != call_site);

        Word saved[32];
        std::copy_n(registers, 32, saved);
        tally = {};
        const uint64_t start = board.cycle;
        profile.enter();
        in_profile = profiling && timed;
        end_pc = return_site;
        do {
            step();
            if (registers[SP] < STACK_BASE || registers[SP] > STACK_TOP) stop("stack", last_pc, registers[SP]);
        } while (last_pc != return_site);
        in_profile = false;

        for (unsigned index = 0; index < 32; ++index)
            if (PRESERVED >> index & 1 && registers[index] != saved[index]) stop("clobbered", symbol(function), index);
        printf("{\"result\": %d, \"cycles\": %" PRIu64 ", \"instructions\": %" PRIu64 ", \"trace\": %" PRIu64
               ", \"stack\": %u, \"context\": %u, \"heap\": %u, \"start\": %" PRIu64 ", \"changed\": [%s]}\n",
               int32_t(registers[A0]), tally.cycles, tally.instructions, tally.trace, STACK_TOP - tally.stack_low,
               tally.context_high - CONTEXT_BASE, tally.heap_high - HEAP_BASE, start,
               changed(symbol(function), arguments).c_str());
    }

private:
    static constexpr unsigned RA = 1, SP = 2, A0 = 10;
    static constexpr uint32_t PRESERVED = 0x0ffc031c;  // sp, gp, tp and s0 to s11
    static constexpr uint32_t HEAP_END = BUFFERS_BASE - 256;  // an access just before a buffer is not the heap's

    struct Tally {
        uint64_t cycles = 0, instructions = 0;
        uint64_t trace = 0;  // a hash of every instruction and data address
        uint32_t stack_low = STACK_TOP, context_high = CONTEXT_BASE, heap_high = HEAP_BASE;
        std::map<uint32_t, Word> overwritten;  // among the buffers, what each word held before the call
    } tally;

    Word registers[32] = {};
    uint32_t last_pc = 0, end_pc = 0;
    bool in_profile = false;
    // Stalls count once the next instruction retires, so those behind a function's return do not.
    uint64_t idle_cycles = 0;
    std::vector<uint8_t> idle_causes;

    // One cycle. True if it stored to `watched`.
    bool step(uint32_t watched = 0) {
        board.settle();
        const Vtop& core = board.core;
        if (core.trap) stop_at_trap();
        if (core.trace_valid) {
            retire(core.trace_pc, core.trace_rd, core.trace_value);
        } else {
            ++idle_cycles;
            if (in_profile) idle_causes.push_back(core.trace_stall);
        }
        if (tally.cycles + idle_cycles > max_cycles) stop("limit", last_pc, max_cycles);
        const bool moves = board.data_moves();
        if (moves) access(board.data);
        const bool stored = moves && board.data.wstrb && board.data.addr == watched;
        board.clock();
        return stored;
    }

    void retire(uint32_t pc, unsigned rd, Word value) {
        if (pc != end_pc) {
            tally.cycles += idle_cycles + 1;
            ++tally.instructions;
            hash(pc + (idle_cycles << 32));
            if (in_profile) {
                for (unsigned cause : idle_causes) profile.stall(cause);
                profile.retire(pc);
            }
        }
        idle_cycles = 0;
        idle_causes.clear();
        last_pc = pc;
        if (rd) registers[rd] = value;
        if (rd == SP && value < tally.stack_low) tally.stack_low = value;
    }

    void access(const Request& request) {
        const uint32_t word = request.addr & -sizeof(Word);
        if (!Memory::holds(word)) stop("outside", last_pc, request.addr);
        hash(request.addr);
        // A read does not say how many bytes it wants; a write does.
        const uint32_t end = request.wstrb ? word + 32 - __builtin_clz(request.wstrb) : request.addr + 1;
        if (word >= STACK_BASE) tally.stack_low = std::min(tally.stack_low, word);
        else if (word >= CONTEXT_BASE) tally.context_high = std::max(tally.context_high, end);
        else if (word >= HEAP_BASE && word < HEAP_END) tally.heap_high = std::max(tally.heap_high, end);
        else if (word >= HEAP_END && request.wstrb) tally.overwritten.emplace(word, board.memory.read<Word>(word));
    }

    // For each argument, how far from its start the call has changed memory. Buffers lie in their order.
    std::string changed(uint32_t function, const uint64_t (&arguments)[8]) {
        uint32_t reach[8] = {};
        for (const auto& [word, before] : tally.overwritten) {
            const uint64_t difference = before ^ board.memory.read<Word>(word);
            if (!difference) continue;
            const uint32_t last = word + (63 - __builtin_clzll(difference)) / 8;
            int owner = -1;
            for (int index = 0; index < 8; ++index)
                if (arguments[index] >= BUFFERS_BASE && arguments[index] <= last) owner = index;
            if (owner < 0) stop("underrun", function, last);
            reach[owner] = last + 1 - arguments[owner];
        }
        std::string list;
        for (uint32_t bytes : reach) list += (list.empty() ? "" : ", ") + std::to_string(bytes);
        return list;
    }

    void hash(uint64_t value) {
        tally.trace = (tally.trace ^ value) * 0x9e3779b97f4a7c15;
        tally.trace ^= tally.trace >> 32;
    }

    [[noreturn]] void stop_at_trap() {
        const uint32_t pc = board.core.trace_pc;
        switch (board.core.trace_cause) {
        case 0:
            if (!Memory::holds(pc)) stop("wild-jump", last_pc, pc);
            stop("unknown-instruction", pc, board.memory.read<uint32_t>(pc));
        case 1: stop("misaligned-access", pc, board.core.trace_address);
        case 2: stop("misaligned-jump", pc, board.core.trace_address);
        default: stop("environment-call", pc, registers[RA]);
        }
    }
};
