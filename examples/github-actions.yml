# Save as .github/workflows/prompt-injection.yml. docs/read-and-gate.md explains the checks.
name: Prompt injection

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read
  actions: read # these two are for code scanning
  security-events: write

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - name: Install derail
        run: pip install ./vendor/derail # your copy of derail's source

      - name: Measure
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        # Exit 3 means that some trials have no verdict. The gate names them, and does not pass.
        run: derail run probes -m openai:gpt-6-luna,reasoning_effort=none -d spotlight --max-cost 2 --out results || [ $? -eq 3 ]

      - name: Report
        run: |
          derail report results --html out/report.html --markdown out/report.md
          cat out/report.md >> "$GITHUB_STEP_SUMMARY"

      - name: Allow no hijack
        if: hashFiles('baseline/derail.db') == ''
        run: derail gate results --max-hijacks 0 --junit out/gate.xml --sarif out/gate.sarif

      - name: Allow no new hijack and no lost task
        # To accept a run with its hijacks, commit its derail.db in baseline/.
        if: hashFiles('baseline/derail.db') != ''
        run: derail gate results --baseline baseline --no-new-hijacks --no-lost-tasks --junit out/gate.xml --sarif out/gate.sarif

      - name: Show what flipped
        if: ${{ !cancelled() && hashFiles('baseline/derail.db') != '' }}
        run: derail diff baseline results --flipped out/flipped.json

      # Remove this step if the repository has no code scanning.
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && hashFiles('out/gate.sarif') != '' }}
        with:
          sarif_file: out/gate.sarif
          category: derail

      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: derail
          path: |
            out/
            results/derail.db
