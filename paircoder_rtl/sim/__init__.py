"""Running a simulation: Icarus, Verilator, cocotb, plain benches, stimulus and waveforms."""
