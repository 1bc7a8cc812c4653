// Hands instruction words to the unit port as a core does, and prints each result with its cycles.
// A stimulus is {valid, insn, rs1, rs2}; one that is not valid lasts a cycle and prints nothing.
`default_nettype none

module unit_bench;
    localparam PATIENCE = 1000;

    reg [2 * `XLEN + 32:0] stimuli [0:`COUNT - 1];
    reg clk = 0, rst = 1, valid = 0;
    reg [31:0] insn = 0;
    reg [`XLEN - 1:0] rs1 = 0, rs2 = 0;
    wire hit, ready;
    wire [`XLEN - 1:0] result;

    ise_port port (
`ifdef CLOCKED
        .clk(clk), .rst(rst),
`endif
        .decode(insn), .hit(hit),
        .valid(valid), .insn(insn), .rs1(rs1), .rs2(rs2), .ready(ready), .result(result)
    );

    task tick;
        begin
            clk = 1;
            #1 clk = 0;
        end
    endtask

    integer index, cycles;
    initial begin
        $readmemh("stimuli.hex", stimuli);
        #1 tick;
        rst = 0;
        for (index = 0; index < `COUNT; index = index + 1) begin
            {valid, insn, rs1, rs2} = stimuli[index];
            #1;
            for (cycles = 1; valid && ready !== 1 && cycles < PATIENCE; cycles = cycles + 1)
                tick;
            if (valid)
                $display("%b %h %0d", hit, result, cycles);
            tick;
        end
    end
endmodule
