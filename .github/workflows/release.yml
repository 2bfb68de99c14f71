name: Release
on:
  push:
    tags: ["v*"]
permissions: {contents: read}
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: EmbarkStudios/cargo-deny-action@v2
      - run: rustup default 1.95.0
      - name: Check that the tag is the version
        run: grep --fixed-strings --line-regexp "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: cargo xtask package

  build:
    strategy:
      matrix:
        # The oldest Ubuntu, so that the program runs with an older glibc too.
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v6
      - run: rustup default 1.95.0
      - name: Build, and find the example's race
        run: examples/demo
      - name: Pack
        run: |
          name="shakedown-$GITHUB_REF_NAME-$(rustc --print host-tuple)"
          mkdir "$name"
          cp -R target/release/shakedown LICENSE README.md docs "$name"
          tar -czf "$name.tar.gz" "$name"
      - uses: actions/upload-artifact@v7
        with: {name: "${{ matrix.runner }}", path: "*.tar.gz"}

  publish:
    needs: [check, build]
    runs-on: ubuntu-latest
    permissions: {contents: write}
    steps:
      - uses: actions/download-artifact@v8
        with: {merge-multiple: true}
      - run: sha256sum -- *.tar.gz > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes -- *
        env: {GH_TOKEN: "${{ github.token }}"}
