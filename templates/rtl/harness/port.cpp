// A Verilated `ise_port` as a shared library. CLOCKED and MASTER say which optional signals it has.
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
        return {bool(model.hit), bool(model.reads_rs1), bool(model.reads_rs2), bool(model.writes_rd)};
    }

    void evaluate() override {
        model.valid = valid;
        model.insn = insn;
        model.rs1 = rs1;
        model.rs2 = rs2;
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
