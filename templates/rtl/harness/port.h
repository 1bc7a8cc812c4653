// The unit port as plain data. It joins a core and a subset of units that were Verilated apart, so that a
// core is built once for all subsets.
#pragma once

#include <cstdint>

struct Request {
    bool valid;
    uint8_t wstrb;
    uint32_t addr;
    uint64_t wdata;

    bool operator==(const Request& other) const {
        return valid == other.valid && wstrb == other.wstrb && addr == other.addr && wdata == other.wdata;
    }
};

struct Decoded {
    bool hit, reads_rs1, reads_rs2, writes_rd, reads_rs3;
    uint8_t rs3_number;
};

// A unit's request for the core's multiplier, and the answer.
struct Factors {
    bool valid, a_signed, b_signed;
    uint64_t a, b;
};

struct Product {
    bool ready;
    uint64_t lower, upper;

    bool operator==(const Product& other) const {
        return ready == other.ready && lower == other.lower && upper == other.upper;
    }
};

class Port {
public:
    bool clocked, master;

    bool rst, valid, dmem_ready;  // inputs
    uint32_t insn;
    uint64_t rs1, rs2, rs3, dmem_rdata;
    Request core_dmem;
    Product product;

    bool ready;  // outputs
    uint64_t result;
    Request dmem;
    Factors factors;

    virtual Decoded decode(uint32_t word) = 0;
    virtual void evaluate() = 0;
    virtual void clock() = 0;
};

extern "C" Port* make_port();
