- id: paircoder-rtl
  name: paircoder-rtl gate
  description: Lint, simulate and synthesize the repository's Verilog. Unchanged targets come from the cache.
  entry: paircoder-rtl gate
  language: python
  # A deleted source or an edited data file matters too, and neither would match a file pattern.
  always_run: true
  pass_filenames: false
