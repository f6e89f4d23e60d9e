# Copy to .github/workflows. docs/regressions.md says what it does.
name: kernels
on:
  schedule:
    - cron: "0 2 * * *"
  workflow_dispatch:
    inputs:
      accept:
        description: Why the slower times are right
  pull_request:
concurrency: gpu
permissions:
  contents: read
  pull-requests: write
  pages: write
  id-token: write
jobs:
  gate:
    runs-on: [self-hosted, gpu]
    outputs:
      report: ${{ steps.report.outcome }}
    env:
      VKBENCH_DB: results.db
      KERNEL: kernels/my_sum_rows.toml
      REASON: ${{ inputs.accept }}
      LABEL: run-${{ github.run_number }}
    steps:
      - uses: actions/checkout@v4
      - id: history
        uses: actions/cache/restore@v4
        with:
          path: results.db
          key: vkbench-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: vkbench-
      - name: Tune what is new
        if: github.event_name != 'pull_request'
        run: vkbench run --kernel "$KERNEL" --workload cases.txt
      - name: Verify and time
        if: ${{ !cancelled() }}
        run: vkbench bench --kernel "$KERNEL" --tuned --label "$LABEL" --commit "$GITHUB_SHA"
      - if: env.REASON != ''
        run: vkbench accept "$LABEL" --reason "$REASON"
      - name: Judge
        if: ${{ !cancelled() }}
        shell: bash
        run: vkbench compare "$LABEL" --format markdown | tee comment.md "$GITHUB_STEP_SUMMARY"
      - name: Comment
        if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
        run: gh pr comment "$NUMBER" --body-file comment.md
      - id: report
        if: ${{ !cancelled() && github.event_name != 'pull_request' }}
        run: mkdir -p site && vkbench report --output site/index.html
      - if: ${{ !cancelled() && steps.report.outcome == 'success' }}
        uses: actions/cache/save@v4
        with:
          path: results.db
          key: ${{ steps.history.outputs.cache-primary-key }}
      - if: ${{ !cancelled() && steps.report.outcome == 'success' }}
        uses: actions/upload-pages-artifact@v3
        with:
          path: site
  publish:
    needs: gate
    if: ${{ !cancelled() && needs.gate.outputs.report == 'success' }}
    runs-on: ubuntu-latest
    environment: github-pages
    steps:
      - uses: actions/deploy-pages@v4
