name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      # The compile-fail cases record this compiler's wording.
      - run: rustup toolchain install 1.95.0 --profile minimal -c rustfmt -c clippy && rustup default 1.95.0
      - run: .ci/run
