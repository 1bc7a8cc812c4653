// Tells which retirements of a whole program belong to calls of its timed functions. Each such call counts as a
// kernel's does: from the retirement of the call to the retirement of its return.
#pragma once

#include <string>
#include <vector>

#include "retirement.h"

class TimedCalls {
public:
    uint64_t cycles = 0, instructions = 0;
    bool just_started = false;
    bool keeps_windows = false;

    // Several static functions may have one name.
    void add(const std::string& name, const std::vector<uint32_t>& addresses) { functions.push_back({name, addresses}); }

    bool empty() const { return functions.empty(); }

    // Says whether the event counts. `cycle` is the first of the cycles that it took.
    bool observe(const Retirement& event, uint64_t cycle) {
        const Word sp = event.registers[SP];
        const bool has_returned = event.pc == return_site && sp == caller_sp;
        if (has_returned || sp > caller_sp) is_running = false;  // `longjmp` and `exit` leave without a return
        just_started = enters_a_function(event.pc) && !is_running;
        if (just_started) {
            is_running = true;
            return_site = event.registers[RA];
            caller_sp = sp;
            if (keeps_windows) windows.push_back({cycle, 0});
        }
        if (!is_running) return false;
        cycles += event.cycles();
        ++instructions;
        if (keeps_windows) windows.back().length += event.cycles();
        return true;
    }

    std::vector<std::string> never_called() const {
        std::vector<std::string> names;
        for (const Function& function : functions)
            if (!function.was_called) names.push_back(function.name);
        return names;
    }

    // The first cycle and the length of each call, as JSON.
    std::string listed_windows() const {
        std::string list;
        for (const auto& [start, length] : windows)
            list += (list.empty() ? "[" : ", [") + std::to_string(start) + ", " + std::to_string(length) + "]";
        return list;
    }

private:
    struct Function {
        std::string name;
        std::vector<uint32_t> addresses;
        bool was_called = false;
    };
    struct Window {
        uint64_t start, length;
    };

    std::vector<Function> functions;
    std::vector<Window> windows;
    bool is_running = false;
    Word return_site = 0, caller_sp = 0;

    bool enters_a_function(uint32_t pc) {
        bool enters = false;
        for (Function& function : functions)
            for (uint32_t address : function.addresses)
                if (pc == address) enters = function.was_called = true;
        return enters;
    }
};
