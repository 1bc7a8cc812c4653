// Runs a program, or single functions of it, on the board, and shows their retirements to the observers.
#pragma once

#include "board.h"
#include "contexts.h"
#include "profile.h"
#include "script.h"
#include "tally.h"
#include "timed_calls.h"
#include "tracer.h"
#include "tracker.h"

class Machine final : public Target {
public:
    Board board;
    Profile* profile = nullptr;
    uint64_t max_cycles = UINT64_MAX;
    bool keeps_caches = false;  // otherwise every call starts with empty ones

    const uint8_t* read(uint32_t address) override { return board.memory.bytes(address); }

    void write(uint32_t address, const std::vector<uint8_t>& bytes) override {
        std::copy(bytes.begin(), bytes.end(), board.memory.bytes(address));
        if (tracker) tracker->overwrite(address, bytes.size());
        if (keeps_caches) written.emplace_back(address, bytes.size());
    }

    void track(const std::string& command, const std::vector<uint64_t>& numbers) override {
        if (!tracker) tracker = new Tracker(declassifiers());
        tracker->obey(command, numbers);
    }

    void count_only(const char* function) override {
        std::vector<uint32_t> addresses;
        for (const Memory::Definition& found : board.memory.definitions)
            if (found.is_code && found.is_called(function)) addresses.push_back(found.address);
        timed_calls.add(function, addresses);
        timed_calls.keeps_windows = board.recorder;
    }

    void keep_secret(const char* variable) override {
        track("track", {});
        secrets.push_back(variable);
        for (const Memory::Definition& found : board.memory.definitions)
            if (is_variable(found, variable)) tracker->keep_secret(found.address, found.size);
    }

    void require_context(const char* function, unsigned argument, uint32_t bytes) override {
        contexts.require(symbol(function), argument, bytes);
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
        const uint32_t constants_end = symbol("__constants_end");
        if (!has_started) run_constructors();
        enter(function, arguments);
        const Registers before = tracer.registers();
        const uint64_t start = board.cycle;
        const bool all_counts = timed_calls.empty();
        Tally tally;
        tally.add_memory_of(start_up);
        TraceHash hash;
        Profile* const profiled = timed ? profile : nullptr;
        if (profiled) profiled->start_call();
        if (tracker) tracker->start_call();
        if (IS_WRAPPED) tracer.start_call();
        do {
            step(tally, [&](const Retirement& event) {
                if (event.pc == return_site) return;
                check_stack_pointer(event);
                check_stores(event, constants_end);
                contexts.observe(event, board.memory);
                const bool counts = all_counts || timed_calls.observe(event, start + tally.cycles);
                tally.observe(event);
                hash.observe(event);
                if (profiled && timed_calls.just_started) profiled->start_call();
                if (profiled && counts) profiled->observe(event, board.cycle);
                if (tracker) {
                    tracker->judges = counts;
                    tracker->observe(event);
                }
            });
        } while (tracer.last_pc() != return_site);

        check_saved_registers(function, before);
        const Word result = tracer.registers()[A0];
        if (IS_WRAPPED) wait_for_the_doorbell();  // by then the call's last store has left any write buffer
        const std::string reaches = changed(function, arguments, tally);
        printf("{");
        if (tracker) tracker->finish_call(result);
        if (!all_counts) finish_timed_calls(tally);
        printf("\"result\": %d, \"cycles\": %" PRIu64 ", \"instructions\": %" PRIu64 ", \"trace\": %" PRIu64
               ", \"stack\": %u, \"context\": %u, \"heap\": %u, \"start\": %" PRIu64
               ", \"changed\": [%s], \"reply\": \"call\"}\n",
               int32_t(result), tally.cycles, tally.instructions, hash.value, tally.stack_bytes(),
               tally.context_bytes(), tally.heap_bytes(), start, reaches.c_str());
    }

private:
    static constexpr uint32_t SAVED_REGISTERS = 0x0ffc031c;  // sp, gp, tp and s0 to s11
    static constexpr uint64_t SUSPECT_STALL = 1000, LONGEST_SILENCE = 5000000;  // in cycles

    Tracer tracer{board};
    Tracker* tracker = nullptr;
    TimedCalls timed_calls;
    Contexts contexts;
    bool has_started = false, has_rung = false;
    std::vector<std::pair<uint32_t, uint32_t>> written;  // by the script since the last call, behind any cache
    std::vector<std::string> secrets;  // the names of a whole program's secret variables
    Tally start_up;  // of the constructors
    std::string printed_at_start_up;  // in hexadecimal

    // They are called from here and not from start.s, so that code without any lies at the same addresses.
    void run_constructors() {
        has_started = true;
        const uint32_t return_site = symbol("dse_return"), end = symbol("__init_array_end");
        const auto stream = board.memory.symbols.find("dse_discard");  // it takes the output until `main` starts
        for (uint32_t entry = symbol("__init_array_start"); entry < end; entry += sizeof(Word)) {
            enter(board.memory.read<uint32_t>(entry), {});
            if (tracker) tracker->start_call();
            do {
                step(start_up, [&](const Retirement& event) {
                    start_up.observe(event);
                    contexts.observe(event, board.memory);
                    if (stream != board.memory.symbols.end() && event.pc == stream->second)
                        for (int shift : {4, 0}) printed_at_start_up += "0123456789abcdef"[event.registers[A0] >> shift & 15];
                    if (tracker && event.pc != return_site) tracker->observe(event);
                });
            } while (tracer.last_pc() != return_site);
        }
    }

    // Prints the fields that a whole program adds to the reply, and leaves the timed calls' figures in `tally`.
    void finish_timed_calls(Tally& tally) {
        printf("\"untimed_cycles\": %" PRIu64 ", \"windows\": [%s], \"never_called\": [%s], \"unread_secrets\": [%s], ",
               tally.cycles - timed_calls.cycles, timed_calls.listed_windows().c_str(),
               as_json(timed_calls.never_called()).c_str(), as_json(unread_secrets()).c_str());
        printf("\"printed_at_start_up\": \"%s\", ", printed_at_start_up.c_str());
        tally.cycles = timed_calls.cycles;
        tally.instructions = timed_calls.instructions;
        timed_calls = {};
        secrets.clear();
    }

    static bool is_variable(const Memory::Definition& definition, const char* name) {
        return !definition.is_code && definition.size && definition.is_called(name);
    }

    std::vector<std::string> unread_secrets() {
        std::vector<std::string> unread;
        for (const std::string& name : secrets) {
            bool was_read = false;
            for (const Memory::Definition& found : board.memory.definitions)
                was_read |= is_variable(found, name.c_str()) && tracker->was_loaded(found.address, found.size);
            if (!was_read) unread.push_back(name);
        }
        return unread;
    }

    static std::string as_json(const std::vector<std::string>& names) {
        std::string list;
        for (const std::string& name : names) list += (list.empty() ? "\"" : ", \"") + name + "\"";
        return list;
    }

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

    void wait_for_the_doorbell() {
        if (!has_rung) run_until_store_to(HAS_CACHES ? UNCACHED : symbol("dse_doorbell"));
        has_rung = true;
    }

    // Waits for start.s to ring, fills its mailbox, and runs until its call of the function has retired.
    void enter(uint32_t function, const Arguments& arguments) {
        wait_for_the_doorbell();
        has_rung = false;
        if (HAS_CACHES) {
            post_past_the_caches(function, arguments);
        } else {
            const uint32_t mailbox = symbol("dse_mailbox");
            board.memory.write(mailbox, arguments);
            board.memory.write<uint64_t>(mailbox + sizeof arguments, function);
        }
        const uint32_t call_site = symbol("dse_call");
        Tally tally;
        do {
            step(tally, [&](const Retirement& event) {
                if (!HAS_CACHES || board.mail.empty()) tally.observe(event);  // long mail is not the call's fault
            });
        } while (tracer.last_pc() != call_site);
    }

    // A cache that is kept may hold words that the script has overwritten, so start.s stores those again.
    void post_past_the_caches(uint32_t function, const Arguments& arguments) {
        std::deque<uint32_t>& mail = board.mail;
        for (const auto& [start, length] : written)
            for (uint32_t word = start & -4; word < start + length; word += 4)
                mail.insert(mail.end(), {word, board.memory.read<uint32_t>(word)});
        written.clear();
        mail.insert(mail.end(), {0, keeps_caches});
        mail.insert(mail.end(), arguments.begin(), arguments.end());
        mail.push_back(function);
    }

    static void check_stack_pointer(const Retirement& event) {
        const bool leaves_the_stack = event.result < STACK_BASE || event.result > STACK_TOP;
        if (event.rd == SP && leaves_the_stack) stop("stack", event.pc, event.result);
    }

    // A variable among the code or the constants would not count as RAM, and could not be written in flash.
    static void check_stores(const Retirement& event, uint32_t constants_end) {
        for (const Access& access : event.accesses)
            if (access.written_lanes && access.address < constants_end) stop("constant", event.pc, access.address);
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
