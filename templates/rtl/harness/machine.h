// Runs a program, or single functions of it, on the board, and shows their retirements to the observers.
#pragma once

#include "board.h"
#include "profile.h"
#include "script.h"
#include "tally.h"
#include "tracer.h"
#include "tracker.h"

class Machine final : public Target {
public:
    Board board;
    Profile* profile = nullptr;
    uint64_t max_cycles = UINT64_MAX;

    const uint8_t* read(uint32_t address) override { return board.memory.bytes(address); }

    void write(uint32_t address, const std::vector<uint8_t>& bytes) override {
        std::copy(bytes.begin(), bytes.end(), board.memory.bytes(address));
        if (tracker) tracker->overwrite(address, bytes.size());
    }

    void track(const std::string& command, const std::vector<uint64_t>& numbers) override {
        if (!tracker) tracker = new Tracker(declassifiers());
        tracker->obey(command, numbers);
    }

    // Runs from reset until a store to `tohost`.
    void run_program() {
        const uint32_t tohost = symbol("tohost");
        const Tally tally = run_until_store_to(tohost);
        printf("{\"tohost\": %u, \"cycles\": %" PRIu64 ", \"instructions\": %" PRIu64 ", \"reply\": \"program\"}\n",
               board.memory.read<uint32_t>(tohost), tally.cycles, tally.instructions);
    }

    // Has start.s call a function. Counts from the retirement of that call to the retirement of its return.
    void call(const char* name, const Arguments& arguments, bool timed) override {
        const uint32_t function = symbol(name), return_site = symbol("dse_return");
        enter(function, arguments);
        const Registers before = tracer.registers();
        const uint64_t start = board.cycle;
        Tally tally;
        TraceHash hash;
        Profile* const profiled = timed ? profile : nullptr;
        if (profiled) profiled->start_call();
        if (tracker) tracker->start_call();
        do {
            step(tally, [&](const Retirement& event) {
                if (event.pc == return_site) return;
                check_stack_pointer(event);
                tally.observe(event);
                hash.observe(event);
                if (profiled) profiled->observe(event, board.cycle);
                if (tracker) tracker->observe(event);
            });
        } while (tracer.last_pc() != return_site);

        check_saved_registers(function, before);
        const std::string reaches = changed(function, arguments, tally);
        printf("{");
        if (tracker) tracker->print();
        printf("\"result\": %d, \"cycles\": %" PRIu64 ", \"instructions\": %" PRIu64 ", \"trace\": %" PRIu64
               ", \"stack\": %u, \"context\": %u, \"heap\": %u, \"start\": %" PRIu64
               ", \"changed\": [%s], \"reply\": \"call\"}\n",
               int32_t(tracer.registers()[A0]), tally.cycles, tally.instructions, hash.value, tally.stack_bytes(),
               tally.context_bytes(), tally.heap_bytes(), start, reaches.c_str());
    }

private:
    static constexpr uint32_t SAVED_REGISTERS = 0x0ffc031c;  // sp, gp, tp and s0 to s11
    static constexpr uint64_t SUSPECT_STALL = 1000, LONGEST_SILENCE = 5000000;  // in cycles

    Tracer tracer{board};
    Tracker* tracker = nullptr;

    uint32_t symbol(const char* name) {
        const auto found = board.memory.symbols.find(name);
        if (found == board.memory.symbols.end()) stop("undefined");
        return found->second;
    }

    // A program that joins several jobs may have further copies, with a suffix.
    std::vector<uint32_t> declassifiers() const {
        const std::string name = "crypto_declassify";
        std::vector<uint32_t> addresses;
        for (const auto& [symbol, address] : board.memory.symbols) {
            const bool is_a_copy = symbol.find(name + "_v") == 0 && isdigit(symbol[name.size() + 2]);
            if (symbol == name || is_a_copy) addresses.push_back(address);
        }
        return addresses;
    }

    // Runs one cycle, and stops the run once `tally` and the present stall together pass the limit.
    template <class Observer>
    void step(const Tally& tally, Observer&& observe) {
        tracer.step(observe);
        if (tracer.cycles_stalled() > SUSPECT_STALL) check_unit_progress(tally);
        if (tally.cycles + tracer.cycles_stalled() > max_cycles) stop("limit", tracer.last_pc(), max_cycles);
    }

    // Only a unit stalls this long. It hangs if it has used most of the limit, or is silent on the bus for too long.
    void check_unit_progress(const Tally& tally) const {
        const uint64_t stalled = tracer.cycles_stalled();
        const bool uses_up_the_limit = tally.cycles + stalled > max_cycles && stalled > tally.cycles;
        if (uses_up_the_limit || tracer.cycles_silent() > std::max(LONGEST_SILENCE, max_cycles / 100))
            stop("unit-not-ready", tracer.last_pc(), board.unit_instruction());
    }

    Tally run_until_store_to(uint32_t address) {
        Tally tally;
        do step(tally, [&](const Retirement& event) { tally.observe(event); });
        while (!tracer.just_stored_to(address));
        return tally;
    }

    // Waits for start.s to ring, fills its mailbox, and runs until its call of the function has retired.
    void enter(uint32_t function, const Arguments& arguments) {
        const uint32_t mailbox = symbol("dse_mailbox"), call_site = symbol("dse_call");
        Tally tally = run_until_store_to(symbol("dse_doorbell"));
        board.memory.write(mailbox, arguments);
        board.memory.write<uint64_t>(mailbox + sizeof arguments, function);
        do step(tally, [&](const Retirement& event) { tally.observe(event); });
        while (tracer.last_pc() != call_site);
    }

    static void check_stack_pointer(const Retirement& event) {
        const bool leaves_the_stack = event.result < STACK_BASE || event.result > STACK_TOP;
        if (event.rd == SP && leaves_the_stack) stop("stack", event.pc, event.result);
    }

    void check_saved_registers(uint32_t function, const Registers& before) const {
        for (unsigned index = 0; index < before.size(); ++index)
            if (SAVED_REGISTERS >> index & 1 && tracer.registers()[index] != before[index])
                stop("clobbered", function, index);
    }

    // For each argument, how far from its start the call has changed memory. Buffers lie in their order.
    std::string changed(uint32_t function, const Arguments& arguments, const Tally& tally) {
        Arguments reach = {};
        for (const auto& [word, before] : tally.overwritten) {
            const uint64_t difference = before ^ board.memory.read<Word>(word);
            if (!difference) continue;
            const uint32_t last = word + (63 - __builtin_clzll(difference)) / 8;
            int owner = -1;
            for (size_t index = 0; index < arguments.size(); ++index)
                if (arguments[index] >= BUFFERS_BASE && arguments[index] <= last) owner = index;
            if (owner < 0) stop("underrun", function, last);
            reach[owner] = last + 1 - arguments[owner];
        }
        std::string list;
        for (uint64_t bytes : reach) list += (list.empty() ? "" : ", ") + std::to_string(bytes);
        return list;
    }
};
