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

  oldest-rust:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.91.1 --profile minimal
      - run: cargo +1.91.1 check -p ecs-core -p ecs-inspector -p ecs-replication --all-features --locked

  other-checks:
    strategy:
      fail-fast: false
      matrix:
        script: [aarch64, sanitize thread, semver b7bc5bb, windows]
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          # The API is compared with the last release's commit.
          fetch-depth: 0
      - run: rustup toolchain install 1.95.0 --profile minimal && rustup default 1.95.0
      - run: .ci/${{ matrix.script }}
