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
      - run: rustup target add wasm32-unknown-unknown
      - run: .ci/run

  oldest-rust:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.91.1 --profile minimal
      - run: cargo +1.91.1 check -p ecs-core -p ecs-inspector --all-features --locked

  semver:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: .ci/semver "$BASE"
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
