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
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
          cache: pip
          cache-dependency-path: constraints.txt
      - name: Check the results and build their site
        run: make site
        env:
          PARABENCH_SOURCE: ${{ github.server_url }}/${{ github.repository }}
      - name: Keep the site as a preview
        uses: actions/upload-artifact@v7
        with:
          name: site
          path: site
          retention-days: 14
