// The commands that drive a machine, be it the RTL or the host. One command a line; numbers are hexadecimal.
//
//   write ADDRESS BYTES     stores bytes
//   read ADDRESS LENGTH     prints {"data": "BYTES"}
//   call FUNCTION ARG...    calls a function, and prints what the machine measured
//   time FUNCTION ARG...    likewise, and adds the call to the profile
#pragma once

#include <cinttypes>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

// dse/measure/layout.py and link.ld divide the memory in the same way.
constexpr uint32_t RAM_BASE = 0x80000000, RAM_BYTES = 16 << 20;
constexpr uint32_t HEAP_BASE = 0x80400000, BUFFERS_BASE = 0x80800000;
constexpr uint32_t CONTEXT_BASE = 0x80c00000, STACK_BASE = 0x80d00000, STACK_TOP = RAM_BASE + RAM_BYTES;

// Ends the run with a line that says why.
[[noreturn]] inline void stop(const char* error, uint32_t pc = 0, uint64_t detail = 0) {
    printf("{\"error\": \"%s\", \"pc\": %u, \"detail\": %" PRIu64 "}\n", error, pc, detail);
    exit(3);
}

inline int hex_digit(char digit) { return digit <= '9' ? digit - '0' : digit - 'a' + 10; }

// Machine has `uint8_t* bytes(address)` and `void call(function, arguments, timed)`.
template <class Machine>
void run_script(Machine& machine, FILE* script) {
    char* line = nullptr;
    size_t capacity = 0;
    while (getline(&line, &capacity, script) > 0) {
        std::vector<const char*> words;
        for (char* word = strtok(line, " \n"); word; word = strtok(nullptr, " \n")) words.push_back(word);
        if (words.size() < 2) continue;
        auto number = [&](size_t index) { return strtoull(words[index], nullptr, 16); };
        const std::string command = words[0];
        if (command == "write") {
            uint8_t* bytes = machine.bytes(number(1));
            for (const char* digits = words.size() > 2 ? words[2] : ""; *digits; digits += 2)
                *bytes++ = hex_digit(digits[0]) << 4 | hex_digit(digits[1]);
        } else if (command == "read") {
            const uint8_t* bytes = machine.bytes(number(1));
            printf("{\"data\": \"");
            for (uint64_t index = 0, length = number(2); index < length; ++index) printf("%02x", bytes[index]);
            printf("\"}\n");
        } else {
            uint64_t arguments[8] = {};
            for (size_t index = 2; index < words.size() && index < 10; ++index) arguments[index - 2] = number(index);
            machine.call(words[1], arguments, command == "time");
        }
    }
    free(line);
}
