"""A waveform turned into evidence."""
