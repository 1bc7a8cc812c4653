// Follows secret bits through registers, memory and units, and notes each instruction that they steer.
// A script sets it up with these commands:
//
//   track                    does nothing more than any of them does, which is to start the tracker
//   unit NUMBER...           describes an instruction of a unit; see unit_flow.h
//   secret ADDRESS LENGTH    the bytes there are secret until they are overwritten
//   derive                   the next call's reply also says how the values that steered it were computed
#pragma once

#include <deque>
#include <optional>

#include "core.h"
#include "shadow.h"
#include "steering.h"
#include "unit_flow.h"

class Tracker {
public:
    bool judges = true;  // while it is false, secrets are followed, but they may steer anything

    // Each of these functions makes public the bytes that its first two arguments name.
    explicit Tracker(std::vector<uint32_t> declassifiers) : declassifiers(std::move(declassifiers)) {}

    void obey(const std::string& command, const std::vector<uint64_t>& numbers) {
        if (command == "secret") memory.supply(numbers[0], numbers[1], true);
        if (command == "unit") units.emplace_back(numbers);
        if (command == "derive") derivation.emplace();
    }

    void overwrite(uint32_t address, uint32_t length) { memory.supply(address, length, false); }

    void keep_secret(uint32_t address, uint32_t length) { memory.keep_secret(address, length); }

    bool was_loaded(uint32_t address, uint32_t length) { return memory.was_loaded(address, length); }

    // The arguments are addresses and lengths, and start.s has loaded them unobserved.
    void start_call() {
        for (unsigned index = A0; index < A0 + ARGUMENT_REGISTERS; ++index) registers[index] = 0;
        registers[RA] = 0;
        steering.clear();
        calls.clear();
        last_jump = {};
    }

    void observe(const Retirement& event) {
        if (last_jump.pc) arrive(event);
        const Known& known = look_up(event.insn);
        const Word result = known.unit ? run_unit(*known.unit, event) : run(known.operation, event);
        if (derivation) derive(known, event, result);
        if (event.rd) registers[event.rd] = result;
    }

    // Prints the fields that it adds to the call's reply.
    void finish_call(Word result) {
        printf("\"keeps_state\": %s, \"steered\": ", memory.keeps_state ? "true" : "false");
        steering.print(calls);
        if (derivation) print_derivation(result);
        printf(", ");
        derivation.reset();
    }

private:
    static constexpr unsigned ARGUMENT_REGISTERS = 8;
    static constexpr Word ALL_BITS = -1;

    struct Known {
        uint32_t insn;  // the word 0 is never an instruction
        Operation operation;
        UnitFlow* unit;
    };

    ShadowMemory memory;
    Registers registers = {};  // the secret bits of each
    std::deque<UnitFlow> units;
    // For each group of flip-flops. Group 0 is empty, and group 1 picks up other instructions' operands.
    std::vector<bool> secret_state{false, true};
    std::vector<uint32_t> declassifiers;
    CallStack calls;
    Steering steering;
    std::optional<Derivation> derivation;
    Known known_words[1 << 12] = {};
    struct {
        uint32_t pc, link;  // `link` is the return address of a call
    } last_jump = {};

    const Known& look_up(uint32_t insn) {
        Known& known = known_words[insn * 0x9e3779b1u >> 20];
        if (known.insn == insn) return known;
        known = {insn, decode(insn), nullptr};
        for (UnitFlow& unit : units)
            if (!known.unit && (insn & unit.mask) == unit.match) known.unit = &unit;
        return known;
    }

    // At a jump's target.
    void arrive(const Retirement& event) {
        if (last_jump.link) calls.call(last_jump.pc, event.pc, last_jump.link, event.registers[SP]);
        else calls.jump(event.pc, event.registers[SP]);
        last_jump = {};
        for (uint32_t declassifier : declassifiers)
            if (event.pc == declassifier) memory.declassify(event.registers[A0], event.registers[A1]);
    }

    void steer(const char* kind, const Operation& operation, const Retirement& event, Word outcome) {
        if (!judges) return;
        Steering::Site& site = steering.note(kind, event.pc, calls.chain(), outcome);
        if (!derivation || !site.is_steady) return;
        Derivation::Inputs inputs = inputs_of(operation, event);
        if (site.looks.empty() || !derivation->has_inputs(site.looks.back(), inputs))
            site.looks.push_back(derivation->add(mnemonic_of(operation), std::move(inputs)));
    }

    // ---- The core's instructions. Each gives the secret bits of its result.

    Word run(const Operation& operation, const Retirement& event) {
        const Word first = registers[operation.rs1], second = registers[operation.rs2];
        switch (operation.op) {
        case Op::LOAD: case Op::LOAD_UNSIGNED: case Op::STORE: return access(operation, event);
        case Op::JUMP: case Op::JUMP_REGISTER:
            if (first) steer(Steering::BRANCH, operation, event, event.registers[operation.rs1]);
            last_jump = {event.pc, event.rd == RA ? uint32_t(event.result) : 0};
            return 0;
        }
        if (!first && !second) return 0;
        for (const VariableTime& row : VARIABLE_TIMES) {
            const bool time_is_secret = (event.insn & row.mask) == row.match && (first & row.rs1 || second & row.rs2);
            if (time_is_secret && judges) steering.note(Steering::LATENCY, event.pc, calls.chain(), 0);
        }
        const Operand<Word> a{event.registers[operation.rs1], first};
        const Operand<Word> b{event.registers[operation.rs2] + operation.immediate, second};
        const auto branch = [&](bool is_secret, bool outcome) {
            if (is_secret && operation.rs1 != operation.rs2) steer(Steering::BRANCH, operation, event, outcome);
            return 0;
        };
        switch (operation.op) {
        case Op::BRANCH_EQUAL: return branch(equality_is_secret(a, b), a.value == b.value);
        case Op::BRANCH_LESS_UNSIGNED: return branch(order_is_secret(a, b), a.value < b.value);
        case Op::BRANCH_LESS: return branch(order_is_secret(a.biased(), b.biased()), a.biased().value < b.biased().value);
        default: return compute(operation, a, b);
        }
    }

    static Word compute(const Operation& operation, Operand<Word> a, Operand<Word> b) {
        const Op op = operation.op;
        const bool cancels = (op == Op::XOR || op == Op::SUBTRACT) && operation.rs1 == operation.rs2;
        if (cancels) return 0;
        const auto low = [](Operand<Word> whole) { return Operand<uint32_t>{uint32_t(whole.value), uint32_t(whole.secret)}; };
        return operation.bytes < sizeof(Word) ? int32_t(secret_bits(op, low(a), low(b))) : secret_bits(op, a, b);
    }

    Word access(const Operation& operation, const Retirement& event) {
        const uint32_t address = event.accesses.front().address;
        const bool address_is_secret = uint32_t(registers[operation.rs1]);
        if (address_is_secret) steer(Steering::ADDRESS, operation, event, event.registers[operation.rs1]);
        if (operation.op == Op::STORE) {
            memory.store(address, operation.bytes, address_is_secret ? ALL_BITS : registers[operation.rs2]);
            return 0;
        }
        const unsigned unused_bits = XLEN - 8 * operation.bytes;
        const Word loaded = (memory.load(address, operation.bytes) | (address_is_secret ? ALL_BITS : 0)) << unused_bits;
        return operation.op == Op::LOAD ? std::make_signed_t<Word>(loaded) >> unused_bits : loaded >> unused_bits;
    }

    // ---- The units' instructions

    Word run_unit(UnitFlow& unit, const Retirement& event) {
        const OperandBits secret{registers[bits(event.insn, 19, 15)], registers[bits(event.insn, 24, 20)],
                                 registers[unit.third_source(event.insn)]};
        bool reads_a_secret = false;
        const auto comes_in = [&](const Reach& reach) {
            return reach.operands.meet(secret) || (reach.memory && reads_a_secret);
        };
        const auto is_secret = [&](const Reach& reach) { return comes_in(reach) || holds_a_secret(reach.state); };

        for (const Access& access : event.accesses) {
            const uint32_t address = access.word_address();
            const bool address_is_secret = is_secret(unit.address);
            if (address_is_secret && judges) steering.note(Steering::ADDRESS, event.pc, calls.chain(), 0);
            if (access.written_lanes)
                memory.store(address, sizeof(Word), address_is_secret || is_secret(unit.stored) ? ALL_BITS : 0);
            else if (memory.load(address, sizeof(Word)) || address_is_secret)
                reads_a_secret = true;
        }
        if (is_secret(unit.latency) && judges) steering.note(Steering::LATENCY, event.pc, calls.chain(), 0);
        const Word result = is_secret(unit.result) ? ALL_BITS : unit.reached(secret);
        for (const Reach& reach : unit.kept)
            if (comes_in(reach)) keep_a_secret(reach.state);
        return result;
    }

    bool holds_a_secret(size_t state) const { return state < secret_state.size() && secret_state[state]; }

    void keep_a_secret(size_t state) {
        if (state >= secret_state.size()) secret_state.resize(state + 1);
        secret_state[state] = true;
    }

    // ---- How secret values were computed

    Derivation::Input input(unsigned index, const Retirement& event, int32_t immediate = 0) const {
        return derivation->input(index, {event.registers[index] + immediate, registers[index]});
    }

    Derivation::Inputs inputs_of(const Operation& operation, const Retirement& event) const {
        if (gives_an_address(operation.op)) return {input(operation.rs1, event)};
        return {input(operation.rs1, event), input(operation.rs2, event, operation.immediate)};
    }

    void derive(const Known& known, const Retirement& event, Word secret) {
        const Operation& operation = known.operation;
        const bool address_is_public = !uint32_t(registers[operation.rs1]);
        Derivation::Number step = 0;
        if (known.unit) {
            for (const Access& access : event.accesses)
                if (access.written_lanes) derivation->store(access.word_address(), sizeof(Word), 0);
            const Derivation::Inputs inputs{input(bits(event.insn, 19, 15), event), input(bits(event.insn, 24, 20), event)};
            if (secret) step = derivation->add("unit", inputs, event.insn);
        } else if (operation.op == Op::STORE) {
            const Derivation::Number stored = address_is_public ? input(operation.rs2, event).step : 0;
            derivation->store(event.accesses.front().address, operation.bytes, stored);
        } else if (secret && !gives_an_address(operation.op)) {
            step = derivation->add(mnemonic_of(operation), inputs_of(operation, event));
        } else if (secret && address_is_public) {
            step = derivation->load(event.accesses.front().address, operation.bytes, operation.op == Op::LOAD);
        } else if (secret) {
            step = derivation->add("unknown", {});
        }
        if (event.rd) derivation->assign(event.rd, step);
    }

    void print_derivation(Word result) {
        std::vector<Derivation::Number> ends = steering.latest_looks();
        if (ends.empty()) return;
        if (uint32_t(registers[A0])) {
            ends.push_back(derivation->add("sext.w", {derivation->input(A0, {result, registers[A0]})}));
            printf(", \"result_step\": %u", ends.back());
        }
        printf(", \"derivation\": ");
        derivation->print(ends);
    }
};
