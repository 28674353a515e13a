// Bodies for the ECP5 primitives that Yosys only declares. primitives.py adds the declarations.

//# EHXPLLL
  // The output that is fed back runs at CLKI * CLKFB_DIV / CLKI_DIV, which sets the VCO.
  localparam integer VCO = CLKFB_DIV * (
      FEEDBK_PATH == "CLKOS" || FEEDBK_PATH == "INT_OS" ? CLKOS_DIV :
      FEEDBK_PATH == "CLKOS2" || FEEDBK_PATH == "INT_OS2" ? CLKOS2_DIV :
      FEEDBK_PATH == "CLKOS3" || FEEDBK_PATH == "INT_OS3" ? CLKOS3_DIV : CLKOP_DIV);
  wire run = RST !== 1'b1 && STDBY !== 1'b1;

  // A secondary output's lag behind the primary one, from the coarse and fine phase in VCO cycles.
  function real lag(input integer coarse, input integer fine, input integer divide);
    lag = ((8 * (coarse - CLKOP_CPHASE + 128 * divide) + fine - CLKOP_FPHASE) % (8 * divide)) / (8.0 * divide);
  endfunction

  PAIRCODER_MULTIPLIER #(VCO, CLKI_DIV * CLKOP_DIV) primary (CLKI, run, CLKOP, LOCK);
  PAIRCODER_MULTIPLIER #(VCO, CLKI_DIV * CLKOS_DIV, lag(CLKOS_CPHASE, CLKOS_FPHASE, CLKOS_DIV))
      second (CLKI, run && (CLKOS_ENABLE == "ENABLED" || ENCLKOS === 1'b1), CLKOS, );
  PAIRCODER_MULTIPLIER #(VCO, CLKI_DIV * CLKOS2_DIV, lag(CLKOS2_CPHASE, CLKOS2_FPHASE, CLKOS2_DIV))
      third (CLKI, run && (CLKOS2_ENABLE == "ENABLED" || ENCLKOS2 === 1'b1), CLKOS2, );
  PAIRCODER_MULTIPLIER #(VCO, CLKI_DIV * CLKOS3_DIV, lag(CLKOS3_CPHASE, CLKOS3_FPHASE, CLKOS3_DIV))
      fourth (CLKI, run && (CLKOS3_ENABLE == "ENABLED" || ENCLKOS3 === 1'b1), CLKOS3, );
  assign {INTLOCK, REFCLK, CLKINTFB} = {LOCK, CLKI, CLKOP};

//# OSCG
  reg level = 1'b0;
  always #(500.0 / 310.0 * DIV) level = !level;
  assign OSC = level;

//# DCCA
  assign CLKO = CLKI && CE !== 1'b0;

//# MULT18X18D
  // The unregistered multiplier that synthesis infers. Any other mode gives X.
  wire [17:0] a = {{A 18}}, b = {{B 18}};
  wire [35:0] product = {{18{SIGNEDA && a[17]}}, a} * {{18{SIGNEDB && b[17]}}, b};
  localparam PLAIN = REG_INPUTA_CLK == "NONE" && REG_INPUTB_CLK == "NONE" && REG_PIPELINE_CLK == "NONE"
      && REG_OUTPUT_CLK == "NONE" && MULT_BYPASS == "DISABLED";
  assign {{P 36}} = PLAIN ? product : 36'bx;

//# DP16KD
  // 2048 bytes of nine bits. Widths below nine use eight bits of each; width 36 writes on A and reads on B.
  localparam [20479:0] CONTENTS = {{INITVAL}};
  reg [8:0] bytes[0:2047];
  reg [20479:0] rows;
  integer n;
  initial begin
    rows = CONTENTS;
    for (n = 0; n < 2048; n = n + 1) bytes[n] = rows[20*(n/2)+9*(n%2)+:9];
  end

  function automatic [35:0] fetch(input integer width, input [13:0] at);
    case (width)
      36: fetch = {bytes[{at[13:5], 2'd3}], bytes[{at[13:5], 2'd2}], bytes[{at[13:5], 2'd1}], bytes[{at[13:5], 2'd0}]};
      18: fetch = {bytes[{at[13:4], 1'd1}], bytes[{at[13:4], 1'd0}]};
      9: fetch = bytes[at[13:3]];
      default: fetch = bytes[at[13:3]] >> (at[2:0] & ~(width - 1)) & (1 << width) - 1;
    endcase
  endfunction

  // From 18 bits up, the low address bits enable the bytes.
  task automatic store(input integer width, input [13:0] at, input [35:0] word);
    integer k;
    begin
      if (width >= 9)
        for (k = 0; k < 4; k = k + 1) begin
          if (k < width / 9 && (width == 9 || at[k])) bytes[(at[13:3]&~(width/9-1))+k] <= word[9*k+:9];
        end
      else
        for (k = 0; k < 4; k = k + 1) if (k < width) bytes[at[13:3]][(at[2:0]&~(width-1))+k] <= word[k];
    end
  endtask

  function selected(input [39:0] code, input [2:0] pins);
    selected = pins == {code[16], code[8], code[0]};
  endfunction

  wire clock_a = CLKA ^ (CLKAMUX == "INV"), clock_b = CLKB ^ (CLKBMUX == "INV");
  wire clear_a = RESETMODE == "ASYNC" && RSTA, clear_b = RESETMODE == "ASYNC" && RSTB;
  reg [35:0] read_a = 0, read_b = 0, held_a = 0, held_b = 0;

  always @(posedge clock_a)
    if (CEA && WEA && selected(CSDECODE_A, {{CSA 3}})) store(DATA_WIDTH_A, {{ADA 14}}, { {{DIB 18}}, {{DIA 18}} });
  always @(posedge clock_b)
    if (CEB && WEB && selected(CSDECODE_B, {{CSB 3}})) store(DATA_WIDTH_B, {{ADB 14}}, {{DIB 18}});

  function automatic [35:0] through(input integer width, input [13:0] at, input [17:0] word);
    begin
      through = fetch(width, at);
      if (width != 18 || at[0]) through[8:0] = word[8:0];
      if (width != 18 || at[1]) through[17:9] = word[17:9];
    end
  endfunction

  always @(posedge clock_a or posedge clear_a)
    if (RSTA) {read_a, held_a} <= 0;
    else begin
      if (OCEA) held_a <= read_a;
      if (CEA && selected(CSDECODE_A, {{CSA 3}})) begin
        if (!WEA || WRITEMODE_A == "READBEFOREWRITE") read_a <= fetch(DATA_WIDTH_A, {{ADA 14}});
        else if (WRITEMODE_A == "WRITETHROUGH") read_a <= through(DATA_WIDTH_A, {{ADA 14}}, {{DIA 18}});
      end
    end
  always @(posedge clock_b or posedge clear_b)
    if (RSTB) {read_b, held_b} <= 0;
    else begin
      if (OCEB) held_b <= read_b;
      if (CEB && selected(CSDECODE_B, {{CSB 3}})) begin
        if (!WEB || WRITEMODE_B == "READBEFOREWRITE") read_b <= fetch(DATA_WIDTH_B, {{ADB 14}});
        else if (WRITEMODE_B == "WRITETHROUGH") read_b <= through(DATA_WIDTH_B, {{ADB 14}}, {{DIB 18}});
      end
    end

  wire [35:0] out_a = REGMODE_A == "OUTREG" ? held_a : read_a, out_b = REGMODE_B == "OUTREG" ? held_b : read_b;
  assign {{DOA 18}} = DATA_WIDTH_B == 36 ? out_b[17:0] : out_a[17:0];
  assign {{DOB 18}} = DATA_WIDTH_B == 36 ? out_b[35:18] : out_b[17:0];
