// Follows secret bits through registers, memory and units, and notes each instruction that they steer.
// A script sets it up with these commands:
//
//   track                    does nothing more than any of them does, which is to start the tracker
//   unit NUMBER...           describes an instruction of a unit; see unit_flow.h
//   secret ADDRESS LENGTH    the bytes there are secret until they are overwritten
#pragma once

#include <cinttypes>
#include <cstdio>
#include <deque>

#include "call_stack.h"
#include "secret_bits.h"
#include "shadow.h"
#include "unit_flow.h"

class Tracker {
public:
    bool judges = true;  // while it is false, secrets are followed, but they may steer anything

    // Each of these functions makes public the bytes that its first two arguments name.
    explicit Tracker(std::vector<uint32_t> declassifiers) : declassifiers(std::move(declassifiers)) {}

    void obey(const std::string& command, const std::vector<uint64_t>& numbers) {
        if (command == "secret") memory.supply(numbers[0], numbers[1], true);
        if (command == "unit") units.emplace_back(numbers);
    }

    void overwrite(uint32_t address, uint32_t length) { memory.supply(address, length, false); }

    void keep_secret(uint32_t address, uint32_t length) { memory.keep_secret(address, length); }

    // The arguments are addresses and lengths, and start.s has loaded them unobserved.
    void start_call() {
        for (unsigned index = A0; index < A0 + ARGUMENT_REGISTERS; ++index) registers[index] = {};
        registers[RA] = {};
        steered.clear();
        calls.clear();
        last_jump = {};
    }

    void observe(const Retirement& event) {
        if (last_jump.pc) arrive(event);
        const Known& known = look_up(event.insn);
        const Secrecy result = known.unit ? run_unit(*known.unit, event) : run(known.operation, event);
        if (event.rd) registers[event.rd] = result;
    }

    // The fields that it adds to a call's reply.
    void print() const {
        printf("\"result_origin\": %u, \"result_root\": %u, \"keeps_state\": %s, \"steered\": [",
               registers[A0].origin, registers[A0].root, memory.keeps_state ? "true" : "false");
        const char* separator = "";
        for (const auto& [key, site] : steered) {
            printf("%s{\"site\": [\"%s\", %u, [%s]], \"origin\": %u, \"root\": %u, \"value\": %" PRIu64
                   ", \"outcome\": %" PRIu64 "}", separator, site.kind, site.pc, calls.addresses(site.chain).c_str(),
                   site.origin, site.root, site.value, site.outcome);
            separator = ", ";
        }
        printf("], ");
    }

private:
    static constexpr unsigned ARGUMENT_REGISTERS = 8;
    static constexpr Word ALL_BITS = -1;
    static constexpr const char *BRANCH = "branch", *ADDRESS = "address", *LATENCY = "latency";

    struct Known {
        uint32_t insn;  // the word 0 is never an instruction
        Operation operation;
        UnitFlow* unit;
    };
    struct Site {
        const char* kind;
        uint32_t pc, chain;
        uint32_t origin;  // 0 unless it always tested the same value, with the same outcome
        uint32_t root;
        uint64_t value, outcome;
    };

    Origins origins;
    ShadowMemory memory{origins};
    std::array<Secrecy, 32> registers;
    std::deque<UnitFlow> units;
    // For each group of flip-flops. Group 0 is empty, and group 1 picks up other instructions' operands.
    std::vector<bool> secret_state{false, true};
    std::vector<uint32_t> declassifiers;
    CallStack calls;
    std::unordered_map<uint64_t, Site> steered;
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

    void steer(const char* kind, const Retirement& event, Secrecy tested = {}, uint64_t value = 0, uint64_t outcome = 0) {
        if (!judges) return;
        // An instruction's address is even, which leaves a bit to tell a unit's latency from its addresses.
        const uint64_t key = uint64_t(calls.chain()) << 32 | event.pc | (kind == LATENCY);
        const Site now{kind, event.pc, calls.chain(), tested.origin, tested.root, value, outcome};
        Site& site = steered.try_emplace(key, now).first->second;
        if (site.origin != tested.origin || site.outcome != outcome) site.origin = 0;
    }

    // ---- The core's instructions. Each gives the secrecy of its result.

    Secrecy run(const Operation& operation, const Retirement& event) {
        const Secrecy &first = registers[operation.rs1], &second = registers[operation.rs2];
        switch (operation.op) {
        case Op::LOAD: case Op::LOAD_UNSIGNED: case Op::STORE: return access(operation, event);
        case Op::JUMP: case Op::JUMP_REGISTER:
            if (first.bits) steer(BRANCH, event, first, event.registers[operation.rs1], event.registers[operation.rs1]);
            last_jump = {event.pc, event.rd == RA ? uint32_t(event.result) : 0};
            return {};
        }
        if (!first.bits && !second.bits) return {};
        const Operand<Word> a{event.registers[operation.rs1], first.bits};
        const Operand<Word> b{event.registers[operation.rs2] + operation.immediate, second.bits};
        const auto branch = [&](bool is_secret, bool outcome) {
            if (is_secret && operation.rs1 != operation.rs2)
                steer(BRANCH, event, joined(1, first, second), a.value - b.value, outcome);
            return Secrecy{};
        };
        switch (operation.op) {
        case Op::BRANCH_EQUAL: return branch(equality_is_secret(a, b), a.value == b.value);
        case Op::BRANCH_LESS_UNSIGNED: return branch(order_is_secret(a, b), a.value < b.value);
        case Op::BRANCH_LESS: return branch(order_is_secret(a.biased(), b.biased()), a.biased().value < b.biased().value);
        default: return compute(operation, a, b);
        }
    }

    Secrecy compute(const Operation& operation, Operand<Word> a, Operand<Word> b) {
        const Op op = operation.op;
        const bool cancels = (op == Op::XOR || op == Op::SUBTRACT) && operation.rs1 == operation.rs2;
        if (cancels) return {};
        const auto low = [](Operand<Word> whole) { return Operand<uint32_t>{uint32_t(whole.value), uint32_t(whole.secret)}; };
        const Word secret = operation.bytes < sizeof(Word) ? int32_t(secret_bits(op, low(a), low(b))) : secret_bits(op, a, b);
        const bool compares = op == Op::LESS || op == Op::LESS_UNSIGNED;
        const Word given = a.secret | b.secret;
        const bool takes_a_part = !compares && secret != given && __builtin_popcountll(secret) < __builtin_popcountll(given);
        const Secrecy &first = registers[operation.rs1], &second = registers[operation.rs2];
        Secrecy result = takes_a_part ? origins.fresh(secret, shared_root(first, second)) : joined(secret, first, second);
        // Each difference from a piece of the given tag is a root of its own, even if the computed tag has but one.
        const bool takes_in_public_data = op == Op::XOR && operation.rs1 && operation.rs2 && !(first.bits && second.bits);
        if (takes_in_public_data) result.root = origins.fresh(secret).root;
        return result;
    }

    // A result keeps the origin of its operands if they have just one.
    Secrecy joined(Word bits, Secrecy first, Secrecy second) {
        const bool has_two_origins = first.bits && second.bits && first.origin != second.origin;
        if (!bits || has_two_origins) return origins.fresh(bits, shared_root(first, second));
        const Secrecy& secret = first.bits ? first : second;
        return {bits, secret.origin, secret.root};
    }

    static uint32_t shared_root(Secrecy first, Secrecy second) {
        if (!first.bits) return second.root;
        return !second.bits || first.root == second.root ? first.root : 0;
    }

    Secrecy access(const Operation& operation, const Retirement& event) {
        const uint32_t address = event.accesses.front().address;
        const Secrecy base = registers[operation.rs1];
        const bool address_is_secret = uint32_t(base.bits);
        if (address_is_secret) steer(ADDRESS, event, base, address, address);
        if (operation.op == Op::STORE) {
            memory.store(address, operation.bytes, address_is_secret ? origins.fresh(ALL_BITS) : registers[operation.rs2]);
            return {};
        }
        Secrecy loaded = memory.load(address, operation.bytes);
        if (address_is_secret) loaded = origins.fresh(ALL_BITS);
        const unsigned unused_bits = XLEN - 8 * operation.bytes;
        loaded.bits <<= unused_bits;
        if (operation.op == Op::LOAD) loaded.bits = std::make_signed_t<Word>(loaded.bits) >> unused_bits;
        else loaded.bits >>= unused_bits;
        return loaded;
    }

    // ---- The units' instructions

    Secrecy run_unit(UnitFlow& unit, const Retirement& event) {
        const Secrecy first = registers[bits(event.insn, 19, 15)], second = registers[bits(event.insn, 24, 20)];
        bool reads_a_secret = false;
        const auto comes_in = [&](const Reach& reach) {
            return (reach.rs1 & first.bits) || (reach.rs2 & second.bits) || (reach.memory && reads_a_secret);
        };
        const auto is_secret = [&](const Reach& reach) { return comes_in(reach) || holds_a_secret(reach.state); };

        for (const Access& access : event.accesses) {
            const uint32_t address = access.word_address();
            const bool address_is_secret = is_secret(unit.address);
            if (address_is_secret) steer(ADDRESS, event);
            if (access.written_lanes)
                memory.store(address, sizeof(Word), origins.fresh(address_is_secret || is_secret(unit.stored) ? ALL_BITS : 0));
            else if (memory.load(address, sizeof(Word)).bits || address_is_secret)
                reads_a_secret = true;
        }
        if (is_secret(unit.latency)) steer(LATENCY, event);
        const Word result = is_secret(unit.result) ? ALL_BITS : unit.reached(first.bits, second.bits);
        for (const Reach& reach : unit.kept)
            if (comes_in(reach)) keep_a_secret(reach.state);
        // An instruction such as `orc.b` or `andn` may well work on a verdict.
        const bool is_of_operands_alone = !reads_a_secret && !holds_a_secret(unit.result.state);
        const Secrecy used_second = unit.uses_rs2 ? second : Secrecy{};
        return origins.fresh(result, is_of_operands_alone ? shared_root(first, used_second) : 0);
    }

    bool holds_a_secret(size_t state) const { return state < secret_state.size() && secret_state[state]; }

    void keep_a_secret(size_t state) {
        if (state >= secret_state.size()) secret_state.resize(state + 1);
        secret_state[state] = true;
    }
};
