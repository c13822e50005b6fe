name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  build:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - name: Check that the tag is the package's version
        run: grep -qxF "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: scripts/package
      - name: Install the archive and mask a made-up secret with it
        shell: bash
        env:
          PHRASE: Zr5-made-up-8Kq2
        run: |
          mkdir -p "$RUNNER_TEMP/releases/download"
          cp -R target/dist "$RUNNER_TEMP/releases/download/$GITHUB_REF_NAME"
          scripts/install --repository "file://$RUNNER_TEMP" --version "$GITHUB_REF_NAME" --dir "$RUNNER_TEMP/bin"
          cd "$RUNNER_TEMP/bin"
          echo "$PHRASE" | ./tfsafe --mask-env PHRASE mask | grep -xF '(sensitive value)'
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: target/dist/*
  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      id-token: write
      attestations: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: scripts/release-files dist
      - uses: actions/attest-build-provenance@v3
        # Most of GitHub's plans have no attestations for a private repository, and the step would fail.
        if: ${{ !github.event.repository.private }}
        with:
          subject-path: |
            dist/*.tar.gz
            dist/install.sh
            dist/tfsafe.rb
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
          # So that a tag such as v1.0.0-rc1 does not become the latest release.
          PRERELEASE: ${{ contains(github.ref_name, '-') }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes --prerelease="$PRERELEASE"
