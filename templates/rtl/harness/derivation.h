// Remembers how the latest secret values of a call were computed. From that, a prover tells whether the code
// looks at anything more than the validity of a tag.
#pragma once

#include <cinttypes>
#include <cstdio>
#include <set>
#include <unordered_map>

#include "secret_bits.h"

class Derivation {
public:
    using Number = uint32_t;  // of a step; 0 stands for a value that no step computed

    struct Input {
        Number step;
        Operand<Word> operand;
        unsigned lane = 0;  // for a load: which byte of that step's value it reads

        bool operator==(const Input& other) const {
            return step == other.step && operand.value == other.operand.value && lane == other.lane;
        }
    };
    using Inputs = std::vector<Input>;

    Input input(unsigned index, Operand<Word> operand) const { return {operand.secret ? registers[index] : 0, operand}; }

    // `what` is a mnemonic, or `unit` for whatever `insn` encodes.
    Number add(const char* what, Inputs inputs, uint32_t insn = 0) {
        steps[++last % KEPT] = {what, insn, std::move(inputs)};
        return last;
    }

    bool has_inputs(Number step, const Inputs& inputs) const { return is_kept(step) && at(step).inputs == inputs; }

    void assign(unsigned rd, Number step) { registers[rd] = step; }

    void store(uint32_t address, unsigned length, Number step) {
        for (unsigned lane = 0; lane < length; ++lane) memory[address + lane] = {step, lane};
    }

    Number load(uint32_t address, unsigned length, bool is_signed) {
        Inputs bytes;
        bool is_one_whole_value = length == sizeof(Word);
        for (unsigned index = 0; index < length; ++index) {
            const auto [step, lane] = memory[address + index];
            bytes.push_back({step, {0, Word(-1)}, lane});
            is_one_whole_value &= step && step == bytes[0].step && lane == index;
        }
        return is_one_whole_value ? bytes[0].step : add(is_signed ? "load" : "load-unsigned", bytes);
    }

    // As JSON: for each of these steps, the nearest ones that led to it.
    void print(const std::vector<Number>& ends) const {
        std::set<Number> shown;
        for (Number end : ends) shown.merge(nearest_to(end));
        const char* separator = "";
        printf("[");
        for (Number number : shown) {
            printf("%s[%u, \"%s\", %u, [", separator, number, at(number).what, at(number).insn);
            separator = "";
            for (const auto& [step, operand, lane] : at(number).inputs) {
                printf("%s[%u, %" PRIu64 ", %" PRIu64 ", %u]", separator, step, uint64_t(operand.value),
                       uint64_t(operand.secret), lane);
                separator = ", ";
            }
            printf("]]");
            separator = ", ";
        }
        printf("]");
    }

private:
    // The prover takes an earlier value for any value at all. That can cost a proof, but never gives a false one.
    static constexpr Number KEPT = 1 << 16, SHOWN_FOR_EACH = 200;

    struct Step {
        const char* what;
        uint32_t insn;
        Inputs inputs;
    };

    std::unordered_map<Number, Step> steps;  // a ring
    Number last = 0;
    std::array<Number, 32> registers = {};
    std::unordered_map<uint32_t, std::pair<Number, unsigned>> memory;  // for each byte, its step and lane

    bool is_kept(Number step) const { return step && last - step < KEPT; }
    const Step& at(Number step) const { return steps.at(step % KEPT); }

    std::set<Number> nearest_to(Number end) const {
        std::set<Number> found;
        std::vector<Number> waiting{end};
        for (size_t next = 0; next < waiting.size() && found.size() < SHOWN_FOR_EACH; ++next) {
            const Number step = waiting[next];
            if (!is_kept(step) || !found.insert(step).second) continue;
            for (const Input& input : at(step).inputs) waiting.push_back(input.step);
        }
        return found;
    }
};
