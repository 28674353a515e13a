"""Scripts that run inside the sandbox. Each reports through the journal, and none imports the rest of us."""
