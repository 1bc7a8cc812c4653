// A core's side of CFU that pauses, takes responses late and sends unknown commands, all at random.
// It stops at the first broken rule. SUB and COUNT are the probe unit's function ids.
module cfu_host;
    parameter SEED = 1, SUB = 0, COUNT = 0;
    localparam COMMANDS = 1500, UNKNOWN = 10'h3ff;

    reg clk = 0, rst = 1, cmd_valid = 0, rsp_ready = 0;
    reg [9:0] function_id;
    reg [31:0] a, b;
    wire cmd_ready, rsp_valid;
    wire [31:0] response;
    always #1 clk = !clk;
    initial #6 rst = 0;
    initial #200_000 $fatal(1, "a command never got its response");

    ise_cfu adapter (
        .clk(clk), .rst(rst), .cmd_valid(cmd_valid), .cmd_ready(cmd_ready), .cmd_payload_function_id(function_id),
        .cmd_payload_inputs_0(a), .cmd_payload_inputs_1(b),
        .rsp_valid(rsp_valid), .rsp_ready(rsp_ready), .rsp_payload_outputs_0(response)
    );
    unit_port_rules rules (clk, rst, adapter.ise_valid, adapter.ise_ready, {adapter.ise_insn, adapter.ise_rs1, adapter.ise_rs2});

    integer seed = SEED, sent = 0, answered = 0, subtractions = 0, held_back = 0;
    reg [31:0] expected[0:COMMANDS], last_response;
    reg is_known[0:COMMANDS];
    reg was_held_back = 0;

    function chance(input integer percent);
        chance = {$random(seed)} % 100 < percent;
    endfunction

    always @(posedge clk) if (!rst) begin
        if (cmd_valid && cmd_ready) begin
            expected[sent] = function_id == SUB ? a - b : subtractions;
            is_known[sent] = function_id != UNKNOWN;
            subtractions += function_id == SUB;
            sent++;
        end
        if (rsp_valid !== 0 && answered == sent) $fatal(1, "a response without a command");
        if (was_held_back && (!rsp_valid || response !== last_response)) $fatal(1, "a waiting response changed");
        if (rsp_valid && rsp_ready) begin
            if (is_known[answered] && response !== expected[answered]) $fatal(1, "a wrong response");
            answered++;
        end
        was_held_back = rsp_valid && !rsp_ready;
        held_back += was_held_back;
        last_response = response;

        if (!cmd_valid || cmd_ready) begin
            cmd_valid <= sent < COMMANDS && chance(70);
            function_id <= chance(70) ? SUB : chance(70) ? COUNT : UNKNOWN;
            a <= $random(seed);
            b <= $random(seed) & (chance(60) ? ~31 : ~28);  // its low bits are the unit's delay
        end
        rsp_ready <= chance(60);
        if (answered == COMMANDS) begin
            $display("results %0d held-back %0d", answered, held_back);
            $finish(0);
        end
    end
endmodule
