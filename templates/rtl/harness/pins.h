// Records the system's pins in every cycle, for a netlist to replay. dse/measure/gates.py has the layout too.
#pragma once

#include <cstdio>
#include <cstdlib>

#include "Vtop.h"
#include "port.h"

class PinRecorder {
public:
    explicit PinRecorder(const char* path) : file(fopen(path, "wb")) {}

    void record(const Vtop& core, const Request& data) {
        const bool live = !core.rst;
        // As a real memory does, hold the last word read: the board's garbage would switch gates.
        if (core.imem_ready) pins.imem_rdata = core.imem_rdata;
        if (core.dmem_ready && !data.wstrb) pins.dmem_rdata = core.dmem_rdata;
        pins.rst = core.rst;
        pins.imem_ready = core.imem_ready;
        pins.dmem_ready = core.dmem_ready;

        pins.live = live;
        pins.trap = core.trap;
        pins.imem_valid = live && core.imem_valid;
        pins.imem_addr = core.imem_addr;
        pins.dmem_valid = live && data.valid;
        pins.dmem_writes = pins.dmem_valid && data.wstrb;
        pins.dmem_addr = data.addr;
        pins.dmem_wstrb = data.wstrb;
        pins.dmem_wdata = data.wdata;
        if (!file || fwrite(&pins, sizeof pins, 1, file) != 1) {
            perror("cannot record the pins");
            exit(1);
        }
    }

private:
    struct __attribute__((packed)) {
        uint64_t dmem_rdata, dmem_wdata;
        uint32_t imem_rdata, imem_addr, dmem_addr;
        uint8_t dmem_wstrb;
        bool rst, live, trap, imem_valid, imem_ready, dmem_valid, dmem_writes, dmem_ready;
    } pins{};
    FILE* file;
};
