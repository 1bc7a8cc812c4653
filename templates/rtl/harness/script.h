// The commands that drive a machine, be it the RTL or the host. One command a line; numbers are hexadecimal.
// Each reply is a line of JSON.
//
//   write ADDRESS BYTES     stores bytes
//   read ADDRESS LENGTH     replies with the bytes there
//   call FUNCTION ARG...    calls a function, and replies with what the machine measured
//   time FUNCTION ARG...    likewise, and adds the call to the profile
//   within FUNCTION...      of the next call, only the calls that it makes of these functions count
//   secrets VARIABLE...     whatever these variables hold from now on is secret
//   context FUNCTION N SIZE whoever calls this function must give it that many bytes at its argument N
//
// Any other command is for the tracker of secrets; see tracker.h.
#pragma once

#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

using Arguments = std::array<uint64_t, 8>;

// What a script runs on.
class Target {
public:
    virtual const uint8_t* read(uint32_t address) = 0;
    virtual void write(uint32_t address, const std::vector<uint8_t>& bytes) = 0;
    virtual void call(const char* function, const Arguments& arguments, bool timed) = 0;
    virtual void count_only(const char* function) {}
    virtual void keep_secret(const char* variable) {}
    virtual void require_context(const char* function, unsigned argument, uint32_t bytes) {}
    virtual void track(const std::string& command, const std::vector<uint64_t>& numbers) {}
};

inline std::vector<uint8_t> from_hex(const char* digits) {
    const auto value = [](char digit) { return digit <= '9' ? digit - '0' : digit - 'a' + 10; };
    std::vector<uint8_t> bytes;
    for (; *digits; digits += 2) bytes.push_back(value(digits[0]) << 4 | value(digits[1]));
    return bytes;
}

inline void reply_with_bytes(const uint8_t* bytes, uint64_t length) {
    printf("{\"data\": \"");
    for (uint64_t index = 0; index < length; ++index) printf("%02x", bytes[index]);
    printf("\", \"reply\": \"read\"}\n");
}

inline void run_script(Target& target, FILE* script) {
    char* line = nullptr;
    size_t capacity = 0;
    while (getline(&line, &capacity, script) > 0) {
        std::vector<const char*> words;
        for (char* word = strtok(line, " \n"); word; word = strtok(nullptr, " \n")) words.push_back(word);
        if (words.empty()) continue;
        const auto text = [&](size_t index) { return index < words.size() ? words[index] : ""; };
        const auto number = [&](size_t index) { return strtoull(text(index), nullptr, 16); };
        const std::string command = words[0];
        if (command == "write") {
            target.write(number(1), from_hex(text(2)));
        } else if (command == "read") {
            reply_with_bytes(target.read(number(1)), number(2));
        } else if (command == "call" || command == "time") {
            Arguments arguments;
            for (size_t index = 0; index < arguments.size(); ++index) arguments[index] = number(2 + index);
            target.call(text(1), arguments, command == "time");
        } else if (command == "within") {
            for (size_t index = 1; index < words.size(); ++index) target.count_only(words[index]);
        } else if (command == "secrets") {
            for (size_t index = 1; index < words.size(); ++index) target.keep_secret(words[index]);
        } else if (command == "context") {
            target.require_context(text(1), number(2), number(3));
        } else {
            std::vector<uint64_t> numbers;
            for (size_t index = 1; index < words.size(); ++index) numbers.push_back(number(index));
            target.track(command, numbers);
        }
    }
    free(line);
}
