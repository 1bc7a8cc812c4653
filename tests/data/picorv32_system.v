// PicoRV32 with the exported units on its co-processor interface. The core, and with MASTER the units too, each
// reach one shared memory through PicoRV32's own AXI adapter.
//
// The memory starts as program.hex. A store to CONSOLE prints its word, and the run ends when the core traps.
module picorv32_system;
    parameter STALLS = 0;  // 0: the memory is always ready; 1: it stalls at random
    localparam CONSOLE = 32'h1000_0000;

    reg clk = 0, resetn = 0;
    always #1 clk = !clk;
    initial #9 resetn = 1;
    initial #2_000_000 $fatal(1, "the program never ended");

    reg [7:0] memory[0:65535];
    initial $readmemh("program.hex", memory);

    wire trap, pcpi_valid, pcpi_wr, pcpi_wait, pcpi_ready;
    wire [31:0] pcpi_insn, pcpi_rs1, pcpi_rs2, pcpi_rd;
    always @(posedge clk) if (resetn && trap) begin
        $display("trap");
        $finish(0);
    end

    // Bus 0 is the core's, and bus 1 the units'.
    genvar number;
    for (number = 0; number < 2; number = number + 1) begin : bus
        wire valid, ready, awvalid, wvalid, arvalid, bready, rready;
        wire [31:0] addr, wdata, rdata, awaddr, araddr, axi_wdata;
        wire [3:0] wstrb, axi_wstrb;
        reg bvalid = 0, rvalid = 0, accepts = 1;
        reg [31:0] axi_rdata;
        integer lane;

        picorv32_axi_adapter adapter (
            .clk(clk), .resetn(resetn), .mem_instr(1'b0),
            .mem_valid(valid), .mem_ready(ready), .mem_addr(addr), .mem_wdata(wdata), .mem_wstrb(wstrb), .mem_rdata(rdata),
            .mem_axi_awvalid(awvalid), .mem_axi_awready(accepts), .mem_axi_awaddr(awaddr),
            .mem_axi_wvalid(wvalid), .mem_axi_wready(accepts), .mem_axi_wdata(axi_wdata), .mem_axi_wstrb(axi_wstrb),
            .mem_axi_bvalid(bvalid), .mem_axi_bready(bready),
            .mem_axi_arvalid(arvalid), .mem_axi_arready(accepts), .mem_axi_araddr(araddr),
            .mem_axi_rvalid(rvalid), .mem_axi_rready(rready), .mem_axi_rdata(axi_rdata)
        );

        always @(posedge clk) if (resetn) begin
            accepts <= !STALLS || $random % 3 == 0;
            if (bready) bvalid <= 0;
            if (rready && rvalid) {rvalid, axi_rdata} <= {1'b0, 32'bx};
            if (accepts && arvalid) begin
                rvalid <= 1;
                for (lane = 0; lane < 4; lane = lane + 1) axi_rdata[8*lane+:8] <= memory[araddr+lane];
            end
            if (accepts && awvalid && wvalid) begin
                bvalid <= 1;
                if (awaddr == CONSOLE) $display("%h", axi_wdata);
                else for (lane = 0; lane < 4; lane = lane + 1)
                    if (axi_wstrb[lane]) memory[awaddr+lane] <= axi_wdata[8*lane+:8];
            end
        end
    end

    picorv32 #(.ENABLE_PCPI(1), .ENABLE_MUL(1), .REGS_INIT_ZERO(1), .STACKADDR(32'h1_0000)) core (
        .clk(clk), .resetn(resetn), .trap(trap), .irq(32'b0),
        .mem_valid(bus[0].valid), .mem_ready(bus[0].ready), .mem_addr(bus[0].addr),
        .mem_wdata(bus[0].wdata), .mem_wstrb(bus[0].wstrb), .mem_rdata(bus[0].rdata),
        .pcpi_valid(pcpi_valid), .pcpi_insn(pcpi_insn), .pcpi_rs1(pcpi_rs1), .pcpi_rs2(pcpi_rs2),
        .pcpi_wr(pcpi_wr), .pcpi_rd(pcpi_rd), .pcpi_wait(pcpi_wait), .pcpi_ready(pcpi_ready)
    );

    ise_pcpi units (
`ifdef MASTER
        .mem_valid(bus[1].valid), .mem_ready(bus[1].ready), .mem_addr(bus[1].addr),
        .mem_wdata(bus[1].wdata), .mem_wstrb(bus[1].wstrb), .mem_rdata(bus[1].rdata),
`endif
        .clk(clk), .resetn(resetn),
        .pcpi_valid(pcpi_valid), .pcpi_insn(pcpi_insn), .pcpi_rs1(pcpi_rs1), .pcpi_rs2(pcpi_rs2),
        .pcpi_wr(pcpi_wr), .pcpi_rd(pcpi_rd), .pcpi_wait(pcpi_wait), .pcpi_ready(pcpi_ready)
    );
`ifndef MASTER
    assign bus[1].valid = 0;
`endif
endmodule
