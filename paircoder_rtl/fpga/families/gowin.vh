// Bodies for the Gowin primitives that Yosys only declares, or models wrongly. primitives.py adds the declarations.

//# rPLL PLLVR
  // The loop closes on CLKOUT, so the output divider only sets the VCO. Dividers chosen by pins give X.
  localparam FIXED = DYN_IDIV_SEL == "false" && DYN_FBDIV_SEL == "false";
  localparam real LAG = (8 * PSDA_SEL[24] + 4 * PSDA_SEL[16] + 2 * PSDA_SEL[8] + PSDA_SEL[0]) / 16.0;
  wire run = RESET !== 1'b1 && RESET_P !== 1'b1;
  wire [3:0] made;
  PAIRCODER_MULTIPLIER #(FBDIV_SEL + 1, IDIV_SEL + 1) primary (CLKIN, run, made[0], LOCK);
  PAIRCODER_MULTIPLIER #(FBDIV_SEL + 1, IDIV_SEL + 1, LAG) shifted (CLKIN, run, made[1], );
  PAIRCODER_MULTIPLIER #(FBDIV_SEL + 1, (IDIV_SEL + 1) * DYN_SDIV_SEL) divided (CLKIN, run, made[2], );
  PAIRCODER_MULTIPLIER #(FBDIV_SEL + 1, (IDIV_SEL + 1) * 3) third (CLKIN, run, made[3], );
  assign CLKOUT = CLKOUT_BYPASS == "true" ? CLKIN : FIXED ? made[0] : 1'bx;
  assign CLKOUTP = CLKOUTP_BYPASS == "true" ? CLKIN : FIXED ? made[1] : 1'bx;
  assign CLKOUTD = CLKOUTD_BYPASS == "true" ? CLKIN : FIXED ? made[2] : 1'bx;
  assign CLKOUTD3 = FIXED ? made[3] : 1'bx;

//# CLKDIV
  localparam integer HALVES = DIV_MODE == "3.5" ? 7 : 2 * (DIV_MODE - "0");
  PAIRCODER_MULTIPLIER #(2, HALVES) divided (HCLKIN, RESETN !== 1'b0, CLKOUT, );

//# OSC
  reg level = 1'b0;
  always #(500.0 / 250.0 * FREQ_DIV) level = !level;
  assign OSCOUT = level;

//# BUFG BUFS
  assign O = I;

//# IOBUF
  assign IO = OEN ? 1'bz : I;
  assign O = IO;

//# MULT9X9 MULT18X18
  localparam HELD = OUT_REG;

//# MULT36X36
  localparam HELD = OUT0_REG || OUT1_REG;

//# MULT9X9 MULT18X18 MULT36X36
  // With no registers. Any other mode gives X.
  wire signed [36:0] a = $signed({ASIGN && A[$bits(A)-1], A}), b = $signed({BSIGN && B[$bits(B)-1], B});
  wire signed [73:0] product = a * b;
  assign DOUT = AREG || BREG || PIPE_REG || ASIGN_REG || BSIGN_REG || HELD ? 72'bx : product;

//# SP SDPB DPB pROM
  localparam integer BYTE = 8;

//# SPX9 SDPX9B DPX9B pROMX9
  localparam integer BYTE = 9;

//# SP SPX9 SDPB SDPX9B DPB DPX9B pROM pROMX9
  // Every kind of block RAM is put in terms of two ports, a and b.
  reg [2048*BYTE-1:0] contents = {{INIT_RAM}};
  wire [35:0] out_a, out_b;

//# SP SPX9
  localparam integer WIDTH_A = BIT_WIDTH, WIDTH_B = BIT_WIDTH, MODE_A = WRITE_MODE, MODE_B = 0;
  localparam PIPED_A = READ_MODE, PIPED_B = 0;
  wire clock_a = CLK, enable_a = CE && BLKSEL == BLK_SEL, write_a = WRE, pass_a = OCE, reset_a = RESET;
  wire clock_b = 0, enable_b = 0, write_b = 0, pass_b = 0, reset_b = 0;
  wire [13:0] at_a = AD, at_b = 0;
  wire [35:0] in_a = DI, in_b = 0;
  assign DO = out_a;

//# pROM pROMX9
  localparam integer WIDTH_A = BIT_WIDTH, WIDTH_B = BIT_WIDTH, MODE_A = 0, MODE_B = 0;
  localparam PIPED_A = READ_MODE, PIPED_B = 0;
  wire clock_a = CLK, enable_a = CE, write_a = 0, pass_a = OCE, reset_a = RESET;
  wire clock_b = 0, enable_b = 0, write_b = 0, pass_b = 0, reset_b = 0;
  wire [13:0] at_a = AD, at_b = 0;
  wire [35:0] in_a = 0, in_b = 0;
  assign DO = out_a;

//# SDPB SDPX9B
  localparam integer WIDTH_A = BIT_WIDTH_0, WIDTH_B = BIT_WIDTH_1, MODE_A = 0, MODE_B = 0;
  localparam PIPED_A = 0, PIPED_B = READ_MODE;
  wire clock_a = CLKA, enable_a = CEA && BLKSELA == BLK_SEL_0, write_a = 1, pass_a = 0, reset_a = 0;
  wire clock_b = CLKB, enable_b = CEB && BLKSELB == BLK_SEL_1, write_b = 0, pass_b = OCE, reset_b = RESETB;
  wire [13:0] at_a = ADA, at_b = ADB;
  wire [35:0] in_a = DI, in_b = 0;
  assign DO = out_b;

//# DPB DPX9B
  localparam integer WIDTH_A = BIT_WIDTH_0, WIDTH_B = BIT_WIDTH_1, MODE_A = WRITE_MODE0, MODE_B = WRITE_MODE1;
  localparam PIPED_A = READ_MODE0, PIPED_B = READ_MODE1;
  wire clock_a = CLKA, enable_a = CEA && BLKSELA == BLK_SEL_0, write_a = WREA, pass_a = OCEA, reset_a = RESETA;
  wire clock_b = CLKB, enable_b = CEB && BLKSELB == BLK_SEL_1, write_b = WREB, pass_b = OCEB, reset_b = RESETB;
  wire [13:0] at_a = ADA, at_b = ADB;
  wire [35:0] in_a = DIA, in_b = DIB;
  assign {DOA, DOB} = {out_a[2*BYTE-1:0], out_b[2*BYTE-1:0]};

//# SP SPX9 SDPB SDPX9B DPB DPX9B pROM pROMX9
  // An address counts bits, but for each ninth. From two bytes up, its low bits enable the bytes.
  wire [14:0] first_a = at_a / (WIDTH_A * 8 / BYTE) * WIDTH_A, first_b = at_b / (WIDTH_B * 8 / BYTE) * WIDTH_B;
  wire [35:0] mask_a = WIDTH_A > BYTE ? {{BYTE{at_a[3]}}, {BYTE{at_a[2]}}, {BYTE{at_a[1]}}, {BYTE{at_a[0]}}} : ~36'b0;
  wire [35:0] mask_b = WIDTH_B > BYTE ? {{BYTE{at_b[3]}}, {BYTE{at_b[2]}}, {BYTE{at_b[1]}}, {BYTE{at_b[0]}}} : ~36'b0;
  wire clear_a = RESET_MODE == "ASYNC" && reset_a, clear_b = RESET_MODE == "ASYNC" && reset_b;
  reg [WIDTH_A-1:0] read_a = 0, held_a = 0;
  reg [WIDTH_B-1:0] read_b = 0, held_b = 0;

  always @(posedge clock_a)
    if (enable_a && write_a) contents[first_a+:WIDTH_A] <= contents[first_a+:WIDTH_A] & ~mask_a | in_a & mask_a;
  always @(posedge clock_b)
    if (enable_b && write_b) contents[first_b+:WIDTH_B] <= contents[first_b+:WIDTH_B] & ~mask_b | in_b & mask_b;

  // While writing, mode 0 keeps the output, 1 shows the new word and 2 the old one.
  always @(posedge clock_a or posedge clear_a)
    if (reset_a) {read_a, held_a} <= 0;
    else begin
      if (pass_a) held_a <= read_a;
      if (enable_a && (!write_a || MODE_A == 2)) read_a <= contents[first_a+:WIDTH_A];
      else if (enable_a && MODE_A == 1) read_a <= contents[first_a+:WIDTH_A] & ~mask_a | in_a & mask_a;
    end
  always @(posedge clock_b or posedge clear_b)
    if (reset_b) {read_b, held_b} <= 0;
    else begin
      if (pass_b) held_b <= read_b;
      if (enable_b && (!write_b || MODE_B == 2)) read_b <= contents[first_b+:WIDTH_B];
      else if (enable_b && MODE_B == 1) read_b <= contents[first_b+:WIDTH_B] & ~mask_b | in_b & mask_b;
    end
  assign out_a = PIPED_A ? held_a : read_a;
  assign out_b = PIPED_B ? held_b : read_b;
