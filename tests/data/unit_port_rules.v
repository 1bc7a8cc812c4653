// What every adapter owes the units: an instruction stays, unchanged, until it ends.
module unit_port_rules (input clk, input rst, input valid, input ready, input [95:0] request);
    reg was_waiting = 0;
    reg [95:0] last_request;

    always @(posedge clk) if (!rst) begin
        if (valid === 1'bx) $fatal(1, "the unit's valid is undefined");
        if (was_waiting && (!valid || request !== last_request)) $fatal(1, "an instruction left its unit early");
        was_waiting  <= valid && !ready;
        last_request <= request;
    end
endmodule
