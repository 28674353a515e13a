// Bodies for the iCE40 primitives that Yosys only declares. primitives.py adds the declarations.

//# SB_PLL40_CORE SB_PLL40_2F_CORE
  wire source = REFERENCECLK;

//# SB_PLL40_PAD SB_PLL40_2_PAD SB_PLL40_2F_PAD
  wire source = PACKAGEPIN;

//# SB_PLL40_CORE SB_PLL40_PAD SB_PLL40_2_PAD SB_PLL40_2F_CORE SB_PLL40_2F_PAD
  // With simple feedback the output divider is outside the loop. Otherwise the loop undoes it.
  localparam integer SHIFT = SHIFTREG_DIV_MODE == 0 ? 4 : SHIFTREG_DIV_MODE == 1 ? 7 : 5;
  localparam integer UP = (DIVF + 1) * (FEEDBACK_PATH == "PHASE_AND_DELAY" ? SHIFT :
                                        FEEDBACK_PATH == "EXTERNAL" ? EXTERNAL_DIVIDE_FACTOR : 1);
  localparam integer DOWN = (DIVR + 1) * (FEEDBACK_PATH == "SIMPLE" ? 1 << DIVQ : 1);

  function integer divider(input [127:0] choice);
    divider = DOWN * (choice == "GENCLK" ? 1 : choice == "GENCLK_HALF" ? 2 : SHIFT);
  endfunction

//# SB_PLL40_CORE SB_PLL40_PAD
  wire made;
  PAIRCODER_MULTIPLIER #(UP, divider(PLLOUT_SELECT), PLLOUT_SELECT == "SHIFTREG_90deg" ? 0.25 : 0.0)
      port (source, RESETB === 1'b1, made, LOCK);
  assign {PLLOUTCORE, PLLOUTGLOBAL} = {2{BYPASS === 1'b1 ? source : made}};

//# SB_PLL40_2_PAD
  assign {PLLOUTCOREA, PLLOUTGLOBALA} = {2{source}};

//# SB_PLL40_2F_CORE SB_PLL40_2F_PAD
  wire made_a;
  PAIRCODER_MULTIPLIER #(UP, divider(PLLOUT_SELECT_PORTA), PLLOUT_SELECT_PORTA == "SHIFTREG_90deg" ? 0.25 : 0.0)
      port_a (source, RESETB === 1'b1, made_a, );
  assign {PLLOUTCOREA, PLLOUTGLOBALA} = {2{BYPASS === 1'b1 ? source : made_a}};

//# SB_PLL40_2_PAD SB_PLL40_2F_CORE SB_PLL40_2F_PAD
  wire made_b;
  PAIRCODER_MULTIPLIER #(UP, divider(PLLOUT_SELECT_PORTB), PLLOUT_SELECT_PORTB == "SHIFTREG_90deg" ? 0.25 : 0.0)
      port_b (source, RESETB === 1'b1, made_b, LOCK);
  assign {PLLOUTCOREB, PLLOUTGLOBALB} = {2{BYPASS === 1'b1 ? source : made_b}};

//# SB_HFOSC
  localparam integer DIVIDE = CLKHF_DIV == "0b11" ? 8 : CLKHF_DIV == "0b10" ? 4 : CLKHF_DIV == "0b01" ? 2 : 1;
  reg level = 1'b0;
  always #(500.0 / 48.0 * DIVIDE) level = !level;
  assign CLKHF = level && CLKHFPU === 1'b1 && CLKHFEN === 1'b1;

//# SB_LFOSC
  reg level = 1'b0;
  always #(50000) level = !level;
  assign CLKLF = level && CLKLFPU === 1'b1 && CLKLFEN === 1'b1;

//# SB_RGBA_DRV
  // Current sinks, shown with the LED's pull-up: 0 is lit.
  assign {RGB2, RGB1, RGB0} = ~({RGB2PWM, RGB1PWM, RGB0PWM} & {3{CURREN && RGBLEDEN}});
