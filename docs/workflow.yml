# Copy this to .github/workflows/races.yml, and set the repository variables SHAKEDOWN_GIT and SHAKEDOWN_REV to the
# URL of shakedown's repository and a commit of it.
name: Races
on: [push, pull_request]
permissions: {contents: read}
jobs:
  hunt:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      # Set up here whatever the scenario's `build` needs, such as Go.

      - id: cache
        uses: actions/cache@v5
        with: {path: ~/.cargo/bin/shakedown, key: "shakedown-${{ runner.os }}-${{ vars.SHAKEDOWN_REV }}"}
      - if: steps.cache.outputs.cache-hit != 'true'
        run: cargo install --locked --git "$URL" --rev "$REV" shakedown
        env: {URL: "${{ vars.SHAKEDOWN_GIT }}", REV: "${{ vars.SHAKEDOWN_REV }}"}
      - name: Allow private networks
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0

      - name: Replay the races that were fixed
        if: hashFiles('findings/**/*.json') != ''
        run: shakedown replay findings --out shakedown-out/replays
      - name: Hunt for new ones
        run: shakedown hunt shakedown.yaml --budget 5m --seed "$GITHUB_RUN_NUMBER"
      - if: always()
        uses: actions/upload-artifact@v7
        with: {name: shakedown, path: shakedown-out}
