name: Submitted results

on:
  pull_request:
    paths: ["leaderboard/**", "tasks/**"]

permissions:
  contents: read

jobs:
  validate:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      - name: Check the results and build their site
        run: make site
      - name: Keep the site as a preview
        uses: actions/upload-artifact@v6
        with:
          name: site
          path: site
          retention-days: 14
