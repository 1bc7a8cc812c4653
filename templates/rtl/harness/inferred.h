// What a wrapped core does not show, worked out from an instruction's word and the registers that it found.
// Its bus would not tell: a cache hides accesses, and a write buffer delays them.
#pragma once

#include "decode.h"
#include "memory.h"

inline int32_t offset_of_access(uint32_t insn) {
    const auto field = [&](unsigned high, unsigned low, unsigned to) { return int32_t(bits(insn, high, low)) << to; };
    if (!is_compressed(insn)) {
        const bool is_store = bits(insn, 5, 5);
        return is_store ? (int32_t(insn) >> 25 << 5) + field(11, 7, 0) : int32_t(insn) >> 20;
    }
    const bool is_from_sp = bits(insn, 1, 1), is_store = bits(insn, 15, 15);
    if (!is_from_sp) return field(5, 5, 6) | field(12, 10, 3) | field(6, 6, 2);
    return is_store ? field(8, 7, 6) | field(12, 9, 2) : field(3, 2, 6) | field(12, 12, 5) | field(6, 4, 2);
}

inline uint32_t address_of_access(uint32_t insn, const Registers& registers) {
    return registers[decode(insn).rs1] + offset_of_access(insn);
}

// Calls `add` with the address and the written lanes of each word that a load or store reaches.
template <class Add>
void infer_accesses(const Retirement& event, Add&& add) {
    const Operation operation = decode(event.insn);
    const uint32_t address = address_of_access(event.insn, event.registers);
    const unsigned lanes = ((1 << operation.bytes) - 1) << address % 4, written = operation.op == Op::STORE ? lanes : 0;
    add(address, written & 15);
    if (lanes >> 4) add((address & -4) + 4, written >> 4);
}

// Of a jump or a branch with 32 bits. A core with compressed instructions has no misaligned targets.
inline uint32_t target_of(uint32_t insn, uint32_t pc, const Registers& registers) {
    const auto field = [&](unsigned high, unsigned low, unsigned to) { return int32_t(bits(insn, high, low)) << to; };
    const int32_t sign = int32_t(insn) >> 31;
    const Operation operation = decode(insn);
    if (operation.op == Op::JUMP_REGISTER) return (registers[operation.rs1] + (int32_t(insn) >> 20)) & -2;
    if (operation.op != Op::JUMP) return pc + (sign * 4096 | field(7, 7, 11) | field(30, 25, 5) | field(11, 8, 1));
    return pc + (sign * (1 << 20) | field(19, 12, 12) | field(20, 20, 11) | field(30, 25, 5) | field(24, 21, 1));
}

enum class TrapCause { UNKNOWN_INSTRUCTION, MISALIGNED_ACCESS, MISALIGNED_JUMP, ENVIRONMENT_CALL };

struct Trap {
    TrapCause cause;
    uint32_t pc, address;
};

// `last` is the instruction that retired before it.
inline Trap infer_trap(uint32_t pc, const Retirement& last, Memory& memory) {
    constexpr uint32_t ECALL = 0x00000073, EBREAK = 0x00100073, C_EBREAK = 0x9002;
    constexpr uint32_t BRANCH = 0x63, JALR = 0x67, JAL = 0x6f;
    const uint32_t word = memory.read<uint32_t>(pc), opcode = word & 0x7f;
    if (pc % 4 && !HAS_COMPRESSED) return {TrapCause::MISALIGNED_JUMP, last.pc, pc};  // some cores trap at the target
    if (is_compressed(word) && !HAS_COMPRESSED) return {TrapCause::UNKNOWN_INSTRUCTION, pc};
    if (word == ECALL || word == EBREAK || uint16_t(word) == C_EBREAK) return {TrapCause::ENVIRONMENT_CALL, pc};
    if (is_load_or_store(word)) {
        const uint32_t address = address_of_access(word, last.registers);
        if (address % decode(word).bytes) return {TrapCause::MISALIGNED_ACCESS, pc, address};
    }
    if (opcode == BRANCH || opcode == JALR || opcode == JAL) {
        const uint32_t target = target_of(word, pc, last.registers);
        if (target % 4) return {TrapCause::MISALIGNED_JUMP, pc, target};
    }
    return {TrapCause::UNKNOWN_INSTRUCTION, pc};
}
