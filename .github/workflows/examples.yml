name: Gate the examples

on: [push, pull_request]

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: ./
        with:
          path: examples
          base: "" # a change to the tool itself reaches no target, and still has to be tried
