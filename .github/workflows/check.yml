# The checks that need no Terraform. .ci/run has them all.
name: check
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
concurrency:
  group: check-${{ github.ref }}
  cancel-in-progress: true
jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, macos-15]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - if: runner.os == 'macOS'
        run: brew install shellcheck
      - run: cargo fmt --check
      - run: cargo clippy --locked --all-targets -- -D warnings
      - run: shellcheck .ci/run examples/run examples/ci/atlantis-step scripts/* tests/lab/* tests/support/program
      - run: cargo test --locked --no-fail-fast
      - name: Test the installer and the action, whose tools every runner has
        run: 'cargo test --locked --test cli -- --ignored install::'
