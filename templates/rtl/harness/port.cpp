// A Verilated `ise_port` as a shared library.
// CLOCKED, MASTER, THIRD_SOURCE and SHARED_MULTIPLIER say which optional signals it has.
#include "port.h"

#include "Vport.h"

class VerilatedPort final : public Port {
public:
    VerilatedPort() : Port{} {
        clocked = CLOCKED;
        master = MASTER;
    }

    Decoded decode(uint32_t word) override {
        model.decode = word;
        model.eval();
        Decoded answer{bool(model.hit), bool(model.reads_rs1), bool(model.reads_rs2), bool(model.writes_rd)};
#if THIRD_SOURCE
        answer.reads_rs3 = model.reads_rs3;
        answer.rs3_number = model.rs3_number;
#endif
        return answer;
    }

    void evaluate() override {
        model.valid = valid;
        model.insn = insn;
        model.rs1 = rs1;
        model.rs2 = rs2;
#if THIRD_SOURCE
        model.rs3 = rs3;
#endif
#if SHARED_MULTIPLIER
        model.mul_ready = product.ready;
        model.mul_lower = product.lower;
        model.mul_upper = product.upper;
#endif
#if CLOCKED
        model.clk = 0;
        model.rst = rst;
#endif
#if MASTER
        model.core_dmem_valid = core_dmem.valid;
        model.core_dmem_wstrb = core_dmem.wstrb;
        model.core_dmem_addr = core_dmem.addr;
        model.core_dmem_wdata = core_dmem.wdata;
        model.dmem_ready = dmem_ready;
        model.dmem_rdata = dmem_rdata;
#endif
        model.eval();
        ready = model.ready;
        result = model.result;
#if SHARED_MULTIPLIER
        factors = {bool(model.mul_valid), bool(model.mul_a_signed), bool(model.mul_b_signed), model.mul_a, model.mul_b};
#endif
#if MASTER
        dmem = {bool(model.dmem_valid), model.dmem_wstrb, model.dmem_addr, model.dmem_wdata};
#endif
    }

    void clock() override {
#if CLOCKED
        model.clk = 1;
        model.eval();
#endif
    }

private:
    Vport model;
};

Port* make_port() { return new VerilatedPort; }
