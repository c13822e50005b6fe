# The checks that need no more than Terraform and OpenTofu. .ci/run has them all.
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
env:
  # A snapshot that differs fails its test, and is not written.
  INSTA_UPDATE: "no"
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
  engines:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Install the engines and the small providers
        run: tests/lab/install small > "$RUNNER_TEMP/lab.env"
      - name: Compare the snapshots
        run: |
          eval "$(cat "$RUNNER_TEMP/lab.env")"
          cargo test --locked --test cli -- --ignored snapshots::
      - name: Play the cases that the small lab can play
        if: ${{ !cancelled() }}
        run: |
          eval "$(cat "$RUNNER_TEMP/lab.env")"
          cargo test --locked --test samples -- --ignored case::
