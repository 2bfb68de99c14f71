name: CI
on: [push, pull_request]
permissions: {contents: read}
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-go@v6
        with: {go-version-file: examples/websites/go.mod}
      - uses: mamba-org/setup-micromamba@v3
      - run: rustup default 1.95.0
      - name: Allow the namespaces that private networks need
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
