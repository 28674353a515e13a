name: Tests

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    container:
      image: python:3.11-bookworm # ci/system-packages names Debian's packages
      options: --privileged # bubblewrap makes namespaces
    steps:
      - uses: actions/checkout@v4
      - run: bash ci/test
