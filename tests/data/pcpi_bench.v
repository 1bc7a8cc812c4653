// Drives ise_pcpi as PicoRV32's manual describes, and checks the protocol in every cycle.
//
// requests.hex holds an instruction and two operands a line. Each gives a line "rd VALUE", "done" or "trap".
// With MASTER, the units' memory starts as memory.hex, answers after two wait states, and ends in after.hex.
module pcpi_bench;
    parameter COUNT = 1;
    localparam PATIENCE = 16;  // cycles without pcpi_wait, after which the core traps

    reg clk = 0, resetn = 0, valid = 0;
    reg [31:0] insn, rs1, rs2;
    wire wr, waits, ready;
    wire [31:0] rd;
    always #1 clk = !clk;

`ifdef MASTER
    reg [31:0] memory[0:63];
    reg [1:0] waited = 0;
    wire mem_valid;
    wire mem_ready = waited == 2;
    wire [31:0] mem_addr, mem_wdata;
    wire [3:0] mem_wstrb;
    wire [31:0] mem_rdata = mem_ready ? memory[mem_addr[7:2]] : 32'bx;
    initial $readmemh("memory.hex", memory);
    always @(posedge clk) if (resetn) begin
        if (mem_valid !== 0 && !valid) $fatal(1, "a memory request outside an instruction");
        if (waited != 0 && !mem_valid) $fatal(1, "a memory request was withdrawn");
        waited <= mem_valid && !mem_ready ? waited + 1 : 0;
        if (mem_ready && &mem_wstrb) memory[mem_addr[7:2]] <= mem_wdata;
    end
`endif

    ise_pcpi adapter (
`ifdef MASTER
        .mem_valid(mem_valid), .mem_addr(mem_addr), .mem_wstrb(mem_wstrb), .mem_wdata(mem_wdata),
        .mem_ready(mem_ready), .mem_rdata(mem_rdata),
`endif
        .clk(clk), .resetn(resetn), .pcpi_valid(valid), .pcpi_insn(insn), .pcpi_rs1(rs1), .pcpi_rs2(rs2),
        .pcpi_wr(wr), .pcpi_rd(rd), .pcpi_wait(waits), .pcpi_ready(ready)
    );

    reg was_waiting = 0;
    always @(posedge clk) if (resetn) begin
        if (^{wr, waits, ready} === 1'bx) $fatal(1, "a flag is undefined");
        if (!valid && (wr || waits || ready)) $fatal(1, "an answer without pcpi_valid");
        if (was_waiting && !waits && !ready) $fatal(1, "pcpi_wait fell before pcpi_ready");
        was_waiting <= waits && !ready;
    end

    reg [95:0] requests[0:COUNT-1];
    integer index, ignored;
    initial begin
        $readmemh("requests.hex", requests);
        repeat (2) @(posedge clk);
        resetn <= 1;
        for (index = 0; index < COUNT; index = index + 1) begin
            // The core shows an instruction before its operands are read, and keeps it afterwards.
            insn <= requests[index][95:64];
            repeat (1 + index % 3) @(posedge clk);
            {valid, rs1, rs2} <= {1'b1, requests[index][63:0]};
            ignored = 0;
            @(posedge clk);
            while (!ready && ignored < PATIENCE) begin
                ignored = waits ? 0 : ignored + 1;
                @(posedge clk);
            end
            if (!ready) $display("trap");
            else if (wr) $display("rd %h", rd);
            else $display("done");
            {valid, rs1, rs2} <= {1'b0, 64'bx};
            @(posedge clk);
        end
`ifdef MASTER
        $writememh("after.hex", memory);
`endif
        $finish(0);
    end

    initial #100000 $fatal(1, "an instruction never ended");
endmodule
