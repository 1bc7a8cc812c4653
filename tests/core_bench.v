// A bench for any core, on Icarus. It checks the rules of the ports in every cycle, against memories
// and a unit that can answer after random delays, and prints the trace.
//
// Define XLEN, and PORT if the core has one. The plusargs code_wait, data_wait and unit_wait are
// cycles of delay, or -1 for random ones.
module bench;
    localparam XLEN = `XLEN, LANES = XLEN / 8, RAM_BYTES = 1 << 17, MAX_CYCLES = 200_000;
    localparam [31:0] RAM = 32'h8000_0000;

    reg clk = 0, rst = 1;
    reg [XLEN-1:0] ram [0:RAM_BYTES/LANES-1];
    integer code_wait, data_wait, unit_wait, cycle = 0, seed = 1, lane;
    reg [31:0] tohost;

    wire imem_valid, dmem_valid, ise_valid, trap, trace_valid;
    wire [31:0] imem_addr, dmem_addr, ise_decode, ise_insn, trace_pc, trace_address;
    wire [LANES-1:0] dmem_wstrb;
    wire [XLEN-1:0] dmem_wdata, ise_rs1, ise_rs2, trace_value;
    wire [4:0] trace_rd;
    wire [2:0] trace_stall;
    wire [1:0] trace_cause;

    function integer delay(input integer setting);
        delay = setting >= 0 ? setting : $random(seed) & 1 ? 0 : $random(seed) & 3;
    endfunction

    task fail(input [8*48:1] rule);
        begin
            $display("broken %0s, in cycle %0d", rule, cycle);
            $finish;
        end
    endtask

    // An answer is noise until it is ready, and `ready` is noise without a request.
    reg [63:0] noise = 0;
    integer code_left, data_left, unit_left;
    wire imem_done = imem_valid && code_left == 0;
    wire dmem_done = dmem_valid && data_left == 0;
    wire ise_done = ise_valid && unit_left == 0;
    wire imem_ready = imem_valid ? imem_done : noise[0];
    wire dmem_ready = dmem_valid ? dmem_done : noise[1];
    wire ise_ready = ise_valid ? ise_done : noise[2];
    wire [XLEN-1:0] code_word = ram[(imem_addr - RAM) / LANES];
    wire [31:0] imem_rdata = imem_done ? code_word >> 8 * (imem_addr % LANES) : noise;
    wire [XLEN-1:0] dmem_rdata = dmem_done ? ram[(dmem_addr - RAM) / LANES] : noise;

    // The unit knows andn, and rori, whose amount lies where rs2 would.
    function is_andn(input [31:0] insn); is_andn = (insn & 32'hfe00707f) == 32'h40007033; endfunction
    function is_rori(input [31:0] insn); is_rori = (insn & 32'hfc00707f) == 32'h60005013; endfunction
    wire ise_hit = is_andn(ise_decode) || is_rori(ise_decode);
    wire [XLEN-1:0] ise_result =
        !ise_done ? noise : is_andn(ise_insn) ? ise_rs1 & ~ise_rs2 : {ise_rs1, ise_rs1} >> ise_insn[25:20];

    core core (
        .clk(clk), .rst(rst), .trap(trap),
        .imem_valid(imem_valid), .imem_addr(imem_addr), .imem_ready(imem_ready), .imem_rdata(imem_rdata),
        .dmem_valid(dmem_valid), .dmem_addr(dmem_addr), .dmem_ready(dmem_ready), .dmem_rdata(dmem_rdata),
        .dmem_wstrb(dmem_wstrb), .dmem_wdata(dmem_wdata),
`ifdef PORT
        .ise_decode(ise_decode), .ise_hit(ise_hit), .ise_writes_rd(ise_hit),
        .ise_reads_rs1(ise_hit), .ise_reads_rs2(is_andn(ise_decode)),
        .ise_valid(ise_valid), .ise_insn(ise_insn), .ise_rs1(ise_rs1), .ise_rs2(ise_rs2),
        .ise_ready(ise_ready), .ise_result(ise_result),
`endif
        .trace_valid(trace_valid), .trace_pc(trace_pc), .trace_rd(trace_rd), .trace_value(trace_value),
        .trace_stall(trace_stall), .trace_cause(trace_cause), .trace_address(trace_address)
    );
`ifndef PORT
    assign ise_valid = 0;
`endif

    wire [32:0] fetch = {imem_valid, imem_addr};
    wire [32+LANES+XLEN:0] access = {dmem_valid, dmem_addr, dmem_wstrb, dmem_wdata};
    wire [32+2*XLEN:0] operation = {ise_valid, ise_insn, ise_rs1, ise_rs2};
    reg [32:0] last_fetch;
    reg [32+LANES+XLEN:0] last_access;
    reg [32+2*XLEN:0] last_operation;
    reg fetch_waits = 0, access_waits = 0, operation_waits = 0;

    always @(posedge clk) if (!rst) begin
        if (^{imem_valid, dmem_valid, ise_valid, trap, trace_valid} === 1'bx) fail("a control output is unknown");
        if (imem_valid && imem_addr[1:0] != 0) fail("a fetch is misaligned");
        if (fetch_waits && fetch !== last_fetch) fail("a fetch changed while it waited");
        if (access_waits && access !== last_access) fail("a data access changed while it waited");
        if (operation_waits && operation !== last_operation) fail("a unit's inputs changed while it worked");
        if (cycle == MAX_CYCLES) fail("the program does not end");

        {last_fetch, last_access, last_operation} <= {fetch, access, operation};
        fetch_waits <= imem_valid && !imem_done;
        access_waits <= dmem_valid && !dmem_done;
        operation_waits <= ise_valid && !ise_done;
        if (imem_valid) code_left <= imem_done ? delay(code_wait) : code_left - 1;
        if (dmem_valid) data_left <= dmem_done ? delay(data_wait) : data_left - 1;
        if (ise_valid) unit_left <= ise_done ? delay(unit_wait) : unit_left - 1;
        noise <= {$random(seed), $random(seed)};
        cycle <= cycle + 1;

        if (dmem_done && dmem_wstrb != 0)
            for (lane = 0; lane < LANES; lane = lane + 1)
                if (dmem_wstrb[lane]) ram[(dmem_addr - RAM) / LANES][8*lane +: 8] <= dmem_wdata[8*lane +: 8];

        if (ise_done) $display("handshake");
        if (trace_valid) $display("retire %0d %0d %0d", trace_pc, trace_rd, trace_rd ? trace_value : 0);
        else if (!trap) $display("stall %0d", trace_stall);
        if (trap) $display("trap %0d %0d %0d", trace_cause, trace_pc, ^trace_cause ? trace_address : 0);
        if (trap || (dmem_done && dmem_wstrb != 0 && dmem_addr == tohost)) begin
            #1 $writememh("ram.hex", ram);
            $finish;
        end
    end

    initial begin
        if (!$value$plusargs("tohost=%d", tohost)) fail("+tohost is missing");
        if (!$value$plusargs("code_wait=%d", code_wait)) code_wait = 0;
        if (!$value$plusargs("data_wait=%d", data_wait)) data_wait = 0;
        if (!$value$plusargs("unit_wait=%d", unit_wait)) unit_wait = 0;
        code_left = delay(code_wait);
        data_left = delay(data_wait);
        unit_left = delay(unit_wait);
        $readmemh("ram.hex", ram);
        #2 clk = 1;  // one edge of reset must be enough
        #2 {clk, rst} = 0;
        forever #2 clk = !clk;
    end
endmodule
