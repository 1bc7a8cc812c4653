// Checks that a whole program gives each function of a linked kernel as large a context as that function uses.
#pragma once

#include <map>
#include <vector>

#include "memory.h"
#include "retirement.h"
#include "stop.h"

class Contexts {
public:
    void require(uint32_t function, unsigned argument, uint32_t bytes) { needs[function] = {argument, bytes}; }

    void observe(const Retirement& event, const Memory& memory) {
        if (needs.empty()) return;
        follow_frames(event);
        const auto found = needs.find(event.pc);
        if (found == needs.end()) return;
        const auto [argument, bytes] = found->second;
        const uint32_t room = room_at(event.registers[A0 + argument], memory);
        if (room < bytes) stop("context", event.pc, uint64_t(bytes) << 32 | room);
    }

private:
    struct Need {
        unsigned argument;
        uint32_t bytes;
    };

    std::map<uint32_t, Need> needs;    // by the function's address
    std::vector<uint32_t> frame_ends;  // sp at each call that may still be running, outermost first

    void follow_frames(const Retirement& event) {
        const bool is_a_call = event.rd == RA && !is_load_or_store(event.insn);
        const Word sp = event.rd == SP ? event.result : event.registers[SP];
        while (!frame_ends.empty() && frame_ends.back() < sp) frame_ends.pop_back();
        if (is_a_call && (frame_ends.empty() || frame_ends.back() > sp)) frame_ends.push_back(sp);
    }

    // Up to the end of the variable, or of the stack frame. The blocks of the heap are not known.
    uint32_t room_at(uint32_t address, const Memory& memory) const {
        if (address >= STACK_BASE)
            for (auto end = frame_ends.rbegin(); end != frame_ends.rend(); ++end)
                if (*end > address) return *end - address;
        for (const Memory::Definition& variable : memory.definitions)
            if (address - variable.address < variable.size) return variable.address + variable.size - address;
        return UINT32_MAX;
    }
};
