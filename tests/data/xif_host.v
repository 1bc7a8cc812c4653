// A core's side of CV-X-IF that does at random all that the protocol allows. It retracts offers, brings operands
// late, commits and kills before or after the handshake, and takes results late. In version 1.0 it also commits and
// kills several instructions at once. It stops at the first broken rule. SUB and COUNT are the probe unit's words.
module xif_host;
    parameter SEED = 1, SPLIT = 0, SUB = 0, COUNT = 0;
    localparam INSTRUCTIONS = 3000, WINDOW = 6, FOREIGN = 32'h0000_005b;
    localparam OPEN = 0, COMMITTED = 1, KILLED = 2;

    reg clk = 0, rst = 1;
    always #1 clk = !clk;
    initial #6 rst = 0;
    initial #200_000 $fatal(1, "an instruction never got its result");

    reg issue_valid = 0, register_valid = 0, commit_valid = 0, commit_kill, result_ready = 0;
    reg [1:0] rs_valid;
    reg [3:0] issue_id, register_id, commit_id;
    reg [31:0] instr, rs1, rs2;
    wire issue_ready, register_ready, accept, writeback, result_valid, result_we;
    wire [1:0] register_read;
    wire [3:0] result_id;
    wire [4:0] result_rd;
    wire [31:0] result_data;

`ifdef DRAFT
    localparam IN_BATCHES = 0;
    ise_xif_draft adapter (
        .issue_rs1(rs1), .issue_rs2(rs2), .issue_rs_valid(rs_valid),
`else
    localparam IN_BATCHES = 1;
    ise_xif #(.X_ISSUE_REGISTER_SPLIT(SPLIT)) adapter (
        .issue_register_read(register_read), .register_valid(register_valid), .register_ready(register_ready),
        .register_id(register_id), .register_rs1(rs1), .register_rs2(rs2), .register_rs_valid(rs_valid),
`endif
        .clk(clk), .rst(rst), .issue_valid(issue_valid), .issue_ready(issue_ready), .issue_instr(instr),
        .issue_id(issue_id), .issue_accept(accept), .issue_writeback(writeback),
        .commit_valid(commit_valid), .commit_id(commit_id), .commit_kill(commit_kill),
        .result_valid(result_valid), .result_ready(result_ready), .result_id(result_id),
        .result_data(result_data), .result_rd(result_rd), .result_we(result_we)
    );
    unit_port_rules rules (clk, rst, adapter.ise_valid, adapter.ise_ready, {adapter.ise_insn, adapter.ise_rs1, adapter.ise_rs2});

    // Instruction N has the identifier N modulo 16. The one on offer is the newest.
    reg [31:0] word[0:INSTRUCTIONS], a[0:INSTRUCTIONS], b[0:INSTRUCTIONS];
    reg [1:0] fate[0:INSTRUCTIONS];
    reg is_accepted[0:INSTRUCTIONS], lacks_operands[0:INSTRUCTIONS];
    integer seed = SEED, oldest = 0, next = 0, n, chosen, subtractions = 0;
    integer results = 0, killed_after_acceptance = 0, decided_on_offer = 0, retracted = 0, held_back = 0;
    reg is_offering = 0, kills, was_held_back = 0;
    reg [1:0] known;
    reg [41:0] last_result;
    wire [41:0] result = {result_id, result_rd, result_we, result_data};

    function chance(input integer percent);
        chance = {$random(seed)} % 100 < percent;
    endfunction

    function is_sub(input integer n);
        is_sub = word[n][31:25] == SUB >> 25;
    endfunction

    function is_over(input integer n);
        is_over = !(is_offering && n == next - 1) && (fate[n] == KILLED || (fate[n] == COMMITTED && !is_accepted[n]));
    endfunction

    task check_the_issue;
        if (issue_valid && issue_ready) begin
            n = next - 1;
            if (accept !== (word[n] != FOREIGN)) $fatal(1, "the wrong instruction was accepted or refused");
            if (accept && !writeback) $fatal(1, "a result was not announced");
            if (IN_BATCHES && accept && register_read !== {2{is_sub(n)}}) $fatal(1, "the wrong registers are asked for");
            if (!SPLIT && is_sub(n) && rs_valid != 3) $fatal(1, "an instruction was accepted without its operands");
            {is_accepted[n], lacks_operands[n], is_offering} = {accept, accept && SPLIT, 1'b0};
        end
        if (IN_BATCHES && register_valid && register_ready !== (SPLIT || issue_ready)) $fatal(1, "register_ready is wrong");
    endtask

    task check_the_result;
        if (was_held_back && (!result_valid || result !== last_result)) $fatal(1, "a waiting result changed");
        while (oldest < next && is_over(oldest)) oldest++;
        if (result_valid !== 0) begin
            n = oldest;
            if (n == next || !is_accepted[n] || fate[n] != COMMITTED) $fatal(1, "a result without a committed instruction");
            if (result !== {n[3:0], word[n][11:7], 1'b1, is_sub(n) ? a[n] - b[n] : subtractions}) $fatal(1, "a wrong result");
            if (result_ready) begin
                subtractions += is_sub(n);
                results++;
                oldest++;
            end
        end
        was_held_back = result_valid && !result_ready;
        held_back += was_held_back;
        last_result = result;
    endtask

    task offer;
        if (is_offering && fate[next-1] != COMMITTED && chance(10)) begin
            {fate[next-1], is_offering} = {KILLED[1:0], 1'b0};
            retracted++;
        end
        if (!is_offering && next < INSTRUCTIONS && next - oldest < WINDOW && chance(70)) begin
            word[next] = chance(15) ? FOREIGN : (chance(75) ? SUB : COUNT) | $random(seed) & 32'hf80;
            a[next] = $random(seed);
            b[next] = $random(seed) & (chance(60) ? ~31 : ~28);  // its low bits are the unit's delay
            {fate[next], is_accepted[next], lacks_operands[next], known, is_offering} = {OPEN[1:0], 5'b00001};
            next++;
        end
        issue_valid <= is_offering;
        issue_id <= is_offering ? next - 1 : $random(seed);
        instr <= is_offering ? word[next-1] : chance(50) ? SUB : $random(seed);
    endtask

    task bring_operands;
        chosen = -1;
        if (SPLIT) begin
            for (n = oldest; n < next; n++) if (lacks_operands[n] && fate[n] != KILLED && chance(50)) chosen = n;
            if (chosen >= 0) {lacks_operands[chosen], known} = {1'b0, {2{is_sub(chosen)}}};
        end else if (is_offering) begin
            chosen = next - 1;
            known |= {chance(70), chance(70)};
        end
        register_valid <= chosen >= 0;
        register_id <= chosen >= 0 ? chosen : $random(seed);
        rs_valid <= known;
        rs1 <= chosen >= 0 && known[0] ? a[chosen] : $random(seed);
        rs2 <= chosen >= 0 && known[1] ? b[chosen] : $random(seed);
    endtask

    task commit_or_kill;
        chosen = -1;
        kills = chance(20);
        if (chance(45))
            for (n = oldest; n < next; n++) if (fate[n] == OPEN && (chosen < 0 || (IN_BATCHES && chance(40)))) chosen = n;
        for (n = oldest; chosen >= 0 && n < next; n++)
            if (fate[n] == OPEN && (n == chosen || (IN_BATCHES && (kills ? n > chosen : n < chosen)))) begin
                fate[n] = kills ? KILLED : COMMITTED;
                killed_after_acceptance += kills && is_accepted[n];
                decided_on_offer += is_offering && n == next - 1;
            end
        commit_valid <= chosen >= 0;
        commit_kill <= kills;
        commit_id <= chosen >= 0 ? chosen : $random(seed);
    endtask

    always @(posedge clk) if (!rst) begin
        check_the_issue;
        check_the_result;
        if (oldest == INSTRUCTIONS) begin
            $display("results %0d killed %0d decided-on-offer %0d retracted %0d held-back %0d",
                     results, killed_after_acceptance, decided_on_offer, retracted, held_back);
            $finish(0);
        end
        offer;
        bring_operands;
        commit_or_kill;
        result_ready <= chance(60);
    end
endmodule
