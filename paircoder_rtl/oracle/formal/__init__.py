"""The stage `formal`: the design's assertions and its attached checkers, proved and reported."""
