"""The seats: a hosted or local model, a person answering files, or a recording."""
