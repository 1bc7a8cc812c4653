// Takes an RV32IMC or RV64IMC instruction apart, as far as it takes to follow secrets through it.
#pragma once

#include "retirement.h"

enum class Op : uint8_t {
    // In the order of funct3.
    ADD, SHIFT_LEFT, LESS, LESS_UNSIGNED, XOR, SHIFT_RIGHT, OR, AND,
    SUBTRACT, SHIFT_ARITHMETIC, MULTIPLY,
    SCRAMBLE,  // any bit of an operand may change any bit of the result
    CONSTANT,  // reads no register
    LOAD, LOAD_UNSIGNED, STORE,
    BRANCH_EQUAL, BRANCH_LESS, BRANCH_LESS_UNSIGNED,  // each with its opposite
    JUMP, JUMP_REGISTER,
};

// The second operand is x[rs2] + immediate, of which one is zero.
struct Operation {
    Op op = Op::CONSTANT;
    uint8_t rs1 = 0, rs2 = 0;
    int32_t immediate = 0;
    uint8_t bytes = sizeof(Word);  // of a load or store, or 4 for the instructions that RV64 suffixes with `w`
};

inline uint8_t bits(uint32_t insn, unsigned high, unsigned low) { return insn >> low & ((2 << (high - low)) - 1); }

// Some cores have extensions of their own, such as Zbb, among the opcodes of the base instructions.
inline bool is_of_an_extension(uint32_t insn) {
    const bool has_rs2 = bits(insn, 5, 5);
    const Op op = Op(bits(insn, 14, 12));
    if (!has_rs2 && op != Op::SHIFT_LEFT && op != Op::SHIFT_RIGHT) return false;
    const bool has_alternative = op == Op::SHIFT_RIGHT || op == Op::ADD;
    const uint8_t funct6 = bits(insn, 31, 26);
    return funct6 && !(funct6 == 0x10 && has_alternative);
}

inline Operation decode_arithmetic(uint32_t insn) {
    const bool has_rs2 = bits(insn, 5, 5), is_alternative = bits(insn, 30, 30), is_m = has_rs2 && bits(insn, 25, 25);
    Op op = Op(bits(insn, 14, 12));
    if (is_of_an_extension(insn)) op = Op::SCRAMBLE;
    else if (is_m) op = op == Op::ADD ? Op::MULTIPLY : Op::SCRAMBLE;
    else if (is_alternative && op == Op::SHIFT_RIGHT) op = Op::SHIFT_ARITHMETIC;
    else if (is_alternative && has_rs2) op = Op::SUBTRACT;
    const uint8_t bytes = bits(insn, 3, 3) ? 4 : sizeof(Word);
    if (has_rs2) return {op, bits(insn, 19, 15), bits(insn, 24, 20), 0, bytes};
    return {op, bits(insn, 19, 15), 0, int32_t(insn) >> 20, bytes};
}

inline Operation decode_full_size(uint32_t insn) {
    enum Opcode { LOAD = 0x03, OP_IMM = 0x13, OP_IMM_32 = 0x1b, STORE = 0x23, OP = 0x33, OP_32 = 0x3b };
    enum OtherOpcode { FENCE = 0x0f, AUIPC = 0x17, LUI = 0x37, BRANCH = 0x63, JALR = 0x67, JAL = 0x6f };
    const uint8_t rs1 = bits(insn, 19, 15), rs2 = bits(insn, 24, 20), bytes = 1 << bits(insn, 13, 12);
    switch (bits(insn, 6, 0)) {
    case OP: case OP_32: case OP_IMM: case OP_IMM_32: return decode_arithmetic(insn);
    case LOAD: return {bits(insn, 14, 14) ? Op::LOAD_UNSIGNED : Op::LOAD, rs1, 0, 0, bytes};
    case STORE: return {Op::STORE, rs1, rs2, 0, bytes};
    case BRANCH:
        if (!bits(insn, 14, 14)) return {Op::BRANCH_EQUAL, rs1, rs2};
        return {bits(insn, 13, 13) ? Op::BRANCH_LESS_UNSIGNED : Op::BRANCH_LESS, rs1, rs2};
    case JALR: return {Op::JUMP_REGISTER, rs1};
    case JAL: return {Op::JUMP};
    case LUI: case AUIPC: case FENCE: return {Op::CONSTANT};
    default: return {Op::SCRAMBLE, rs1, rs2};
    }
}

inline Operation decode_compressed(uint32_t insn) {
    const uint8_t rs1 = bits(insn, 11, 7), rs2 = bits(insn, 6, 2);
    const uint8_t short_rs1 = 8 + bits(insn, 9, 7), short_rs2 = 8 + bits(insn, 4, 2);
    const bool bit12 = bits(insn, 12, 12);
    const int32_t immediate = bit12 ? rs2 - 32 : rs2;
    const uint8_t bytes = bits(insn, 13, 13) ? 8 : 4;
    // In octal, the first digit is the quadrant and the second is funct3.
    switch (bits(insn, 1, 0) << 3 | bits(insn, 15, 13)) {
    case 000: return {Op::SCRAMBLE, SP};  // c.addi4spn
    case 002: case 003: return {Op::LOAD, short_rs1, 0, 0, bytes};
    case 006: case 007: return {Op::STORE, short_rs1, short_rs2, 0, bytes};
    case 010: return {Op::ADD, rs1, 0, immediate};
    case 011: return XLEN == 64 ? Operation{Op::ADD, rs1, 0, immediate, 4} : Operation{Op::JUMP};
    case 013: return rs1 == SP ? Operation{Op::SCRAMBLE, SP} : Operation{Op::CONSTANT};  // c.addi16sp, c.lui
    case 014: {
        constexpr Op WITH_IMMEDIATE[] = {Op::SHIFT_RIGHT, Op::SHIFT_ARITHMETIC, Op::AND};
        constexpr Op WITH_REGISTER[] = {Op::SUBTRACT, Op::XOR, Op::OR, Op::AND};
        if (bits(insn, 11, 10) != 3) return {WITH_IMMEDIATE[bits(insn, 11, 10)], short_rs1, 0, immediate};
        if (bit12) return {bits(insn, 5, 5) ? Op::ADD : Op::SUBTRACT, short_rs1, short_rs2, 0, 4};
        return {WITH_REGISTER[bits(insn, 6, 5)], short_rs1, short_rs2};
    }
    case 015: return {Op::JUMP};
    case 016: case 017: return {Op::BRANCH_EQUAL, short_rs1};
    case 020: return {Op::SHIFT_LEFT, rs1, 0, immediate};
    case 022: case 023: return {Op::LOAD, SP, 0, 0, bytes};
    case 024:
        if (!rs2) return {Op::JUMP_REGISTER, rs1};
        return {Op::ADD, bit12 ? rs1 : uint8_t(0), rs2};  // c.add, c.mv
    case 026: case 027: return {Op::STORE, SP, rs2, 0, bytes};
    default: return {Op::CONSTANT};  // c.li
    }
}

// For an instruction that the core has retired, and that is no unit's.
inline Operation decode(uint32_t insn) { return is_compressed(insn) ? decode_compressed(insn) : decode_full_size(insn); }

inline bool gives_an_address(Op op) {
    return op == Op::LOAD || op == Op::LOAD_UNSIGNED || op == Op::STORE || op == Op::JUMP_REGISTER;
}

// What computes the result, or else the branch's condition or the address.
inline const char* mnemonic_of(const Operation& operation) {
    const bool is_narrow = operation.bytes < sizeof(Word);
    switch (operation.op) {
    case Op::ADD: return is_narrow ? "addw" : "add";
    case Op::SUBTRACT: return is_narrow ? "subw" : "sub";
    case Op::SHIFT_LEFT: return is_narrow ? "sllw" : "sll";
    case Op::SHIFT_RIGHT: return is_narrow ? "srlw" : "srl";
    case Op::SHIFT_ARITHMETIC: return is_narrow ? "sraw" : "sra";
    case Op::XOR: return operation.rs2 ? "difference" : "xor";
    case Op::OR: return "or";
    case Op::AND: return "and";
    case Op::LESS: case Op::BRANCH_LESS: return "slt";
    case Op::LESS_UNSIGNED: case Op::BRANCH_LESS_UNSIGNED: return "sltu";
    case Op::BRANCH_EQUAL: return "equal";
    default: return gives_an_address(operation.op) ? "mv" : "unknown";
    }
}
