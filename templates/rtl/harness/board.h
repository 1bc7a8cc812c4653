// The Verilated core with its memory, one clock cycle at a time.
// XLEN is the core's. With SEPARATE_PORT its units come from a shared library; otherwise they are inside it.
// THIRD_SOURCE and SHARED_MULTIPLIER say what the core then lends them.
#pragma once

#include <deque>

#include "Vtop.h"
#include "flash.h"
#include "memory.h"
#include "pins.h"
#include "port.h"
#include "retirement.h"
#include "stop.h"
#if VM_TRACE
#include "verilated_vcd_c.h"
#endif

class Board {
public:
    Vtop core;
    Memory memory;
    WaitStates code_wait, data_wait;
    Flash flash;                      // with HAS_FLASH it takes the place of `code_wait`
    std::deque<uint32_t> mail;        // the words that the core will read at UNCACHED
    Port* port = nullptr;
    PinRecorder* recorder = nullptr;
    Request data{};      // what the data memory sees in this cycle
    uint64_t cycle = 0;  // since power-on
    uint64_t snapshot_period = 0;  // if set, the waves have only the start of every so many cycles

    void reset() {
        while (cycle < RESET_CYCLES) {
            core.rst = 1;
            settle();
            clock_models();
        }
        core.rst = 0;
    }

    // Lets the core, the units and the memories answer one another until no request changes.
    void settle() {
        core.clk = 0;
        for (int round = 0; round < SETTLING_ROUNDS; ++round) {
            const Requests asked = requests();
            answer(asked);
            core.eval();
            if (requests() == asked) return;
        }
        stop("oscillation", core.trace_pc);
    }

    // The word that the units are given, or 0 if they are inside the core's model.
    uint32_t unit_instruction() const { return port ? port->insn : 0; }

    // Units that are inside the core's model cannot be asked.
    bool may_implement(uint32_t word) const { return port ? port->decode(word).hit : HAS_UNITS; }

    bool data_moves() const {
        const Flash::Read constant = read_of_constant();
        return constant.valid ? flash.gives_constant(constant) : data_wait.ready(data.valid);
    }

    bool is_at_the_mailbox() const { return HAS_CACHES && data.addr == UNCACHED; }

    void clock() {
        if (is_at_the_mailbox()) {
            if (data_moves() && !data.wstrb && !mail.empty()) mail.pop_front();
        } else if (data_moves() && data.wstrb) {
            uint8_t* bytes = memory.bytes(data.addr & -sizeof(Word));
            for (unsigned lane = 0; lane < sizeof(Word); ++lane)
                if (data.wstrb >> lane & 1) bytes[lane] = data.wdata >> 8 * lane;
        }
        const Flash::Read constant = read_of_constant();
        if (HAS_FLASH) flash.clock(constant, {bool(core.imem_valid), core.imem_addr});
        else code_wait.clock(core.imem_valid);
        data_wait.clock(data.valid && !constant.valid);
        clock_models();
    }

#if VM_TRACE
    void record_waves(const char* path) {
        core.trace(&waves, 99);
        waves.open(path);
        static Board* recording = this;
        atexit([] { recording->waves.close(); });
    }
#endif

private:
    struct Requests {
        bool fetch;
        uint32_t fetch_addr;
        Request data;
        uint32_t decode, insn;
        bool execute;
        Word rs1, rs2;
#if SHARED_MULTIPLIER
        Product product;
#endif

        bool operator==(const Requests& other) const {
#if SHARED_MULTIPLIER
            if (!(product == other.product)) return false;
#endif
            return fetch == other.fetch && fetch_addr == other.fetch_addr && data == other.data &&
                   decode == other.decode && execute == other.execute && insn == other.insn &&
                   rs1 == other.rs1 && rs2 == other.rs2;
        }
    };

    Requests requests() const {
        Requests asked{bool(core.imem_valid), core.imem_addr};
        if (core.dmem_valid) asked.data = {true, core.dmem_wstrb, core.dmem_addr, core.dmem_wdata};
#if SEPARATE_PORT
        asked.decode = core.ise_decode;
        if (core.ise_valid) {
            asked.execute = true;
            asked.insn = core.ise_insn;
            asked.rs1 = core.ise_rs1;
            asked.rs2 = core.ise_rs2;
#if SHARED_MULTIPLIER
            asked.product = {bool(core.ise_mul_ready), core.ise_mul_lower, core.ise_mul_upper};
#endif
        }
#endif
        return asked;
    }

    // A memory that is not ready gives garbage, so that a core cannot pass by reading it early.
    void answer(const Requests& asked) {
#if SEPARATE_PORT
        answer_port(asked);
        if (!port->master) answer_data(asked.data);
#else
        answer_data(asked.data);
#endif
        core.imem_ready = HAS_FLASH ? flash.gives_code(read_of_constant(), {asked.fetch, asked.fetch_addr})
                                    : code_wait.ready(asked.fetch);
        core.imem_rdata = core.imem_ready ? memory.read<uint32_t>(asked.fetch_addr & -4) : GARBAGE;
    }

    Flash::Read read_of_constant() const {
        const bool is_a_read = HAS_FLASH && flash.holds_constants && data.valid && !data.wstrb;
        return {is_a_read && memory.is_read_only(data.addr), data.addr};
    }

    void answer_data(const Request& request) {
        data = request;
        core.dmem_ready = data_moves();
        core.dmem_rdata = core.dmem_ready ? memory.read<Word>(data.addr & -sizeof(Word)) : GARBAGE;
        if (core.dmem_ready && is_at_the_mailbox() && !mail.empty()) core.dmem_rdata = mail.front();
    }

#if SEPARATE_PORT
    void answer_port(const Requests& asked) {
        // Decoding is a pure function, and programs repeat their words.
        auto& known = decoded[asked.decode * 0x9e3779b1u >> 18];
        if (known.word != asked.decode) known = {asked.decode, port->decode(asked.decode)};
        core.ise_hit = known.answer.hit;
        core.ise_reads_rs1 = known.answer.reads_rs1;
        core.ise_reads_rs2 = known.answer.reads_rs2;
        core.ise_writes_rd = known.answer.writes_rd;
#if THIRD_SOURCE
        core.ise_reads_rs3 = known.answer.reads_rs3;
        core.ise_rs3_number = known.answer.rs3_number;
#endif
        if (!asked.execute && !port->clocked && !port->master) return;

        port->rst = core.rst;
        port->valid = asked.execute;
        port->insn = core.ise_insn;
        port->rs1 = core.ise_rs1;
        port->rs2 = core.ise_rs2;
#if THIRD_SOURCE
        port->rs3 = core.ise_rs3;
#endif
#if SHARED_MULTIPLIER
        port->product = asked.product;
#endif
        port->core_dmem = asked.data;
        port->evaluate();
        if (port->master) {
            answer_data(port->dmem);
            port->dmem_ready = core.dmem_ready;
            port->dmem_rdata = core.dmem_rdata;
            port->evaluate();
        }
        core.ise_ready = port->ready;
        core.ise_result = port->result;
#if SHARED_MULTIPLIER
        core.ise_mul_valid = port->factors.valid;
        core.ise_mul_a = port->factors.a;
        core.ise_mul_a_signed = port->factors.a_signed;
        core.ise_mul_b = port->factors.b;
        core.ise_mul_b_signed = port->factors.b_signed;
#endif
    }

    struct {
        uint32_t word;
        Decoded answer;
    } decoded[1 << 14] = {};  // the word 0 is never an instruction
#endif

    void clock_models() {
        if (recorder) recorder->record(core, data);
        if (!snapshot_period || cycle % snapshot_period == 0) dump_waves();
        ++cycle;
        core.clk = 1;
        core.eval();
        if (port && port->clocked) port->clock();
        if (!snapshot_period) dump_waves();
    }

#if VM_TRACE
    VerilatedVcdC waves;
    uint64_t half_cycles = 0;
    void dump_waves() { waves.dump(half_cycles++); }
#else
    void dump_waves() {}
#endif

    static constexpr int RESET_CYCLES = IS_WRAPPED ? 16 : 2, SETTLING_ROUNDS = 8;
    static constexpr uint32_t GARBAGE = 0xdeadbeef;
};
