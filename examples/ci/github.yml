# Plans each pull request and comments on it. On main it plans, waits for the `production`
# environment's approval, and applies that plan. The variable TFSAFE_REPOSITORY names tfsafe's repository.
# If that is private, put a token that can read it in the secret TFSAFE_TOKEN.
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
concurrency: terraform-${{ github.ref }}
defaults:
  run:
    shell: bash # with pipefail
jobs:
  plan:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    env:
      TF_VAR_db_password: ${{ secrets.DB_PASSWORD }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2 # so that diff can show the old side of a committed value
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.TFSAFE_REPOSITORY }}
          ref: v0.3.0
          path: .tfsafe-action
          token: ${{ secrets.TFSAFE_TOKEN || github.token }}
          persist-credentials: false
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false
      - uses: ./.tfsafe-action
        with:
          version: 0.3.0
          repository: ${{ vars.TFSAFE_REPOSITORY }}
          token: ${{ secrets.TFSAFE_TOKEN }}
      - name: Use the base branch's settings
        if: github.event_name == 'pull_request'
        run: |
          git fetch --quiet --depth=1 origin "refs/heads/$GITHUB_BASE_REF"
          git diff --binary -R FETCH_HEAD -- ':(top,glob)**/.tfsafe.toml' |
            git -C "$GITHUB_WORKSPACE" apply --allow-empty
      - run: tfsafe init -input=false
      - run: tfsafe add-mask github
      - run: tfsafe plan -input=false -out=plan.tfplan
      - name: Review
        run: |
          tfsafe diff --markdown plan.tfplan > "$RUNNER_TEMP/diff.md"
          tfsafe audit --markdown plan.tfplan > "$RUNNER_TEMP/audit.md" || [ $? = 2 ]
          { cat "$RUNNER_TEMP/diff.md"; echo; cat "$RUNNER_TEMP/audit.md"; } >> "$GITHUB_STEP_SUMMARY"
      - name: Comment
        if: github.event_name == 'pull_request'
        continue-on-error: true # a fork's token can't comment
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
        run: |
          gh pr comment "$NUMBER" --body-file "$RUNNER_TEMP/diff.md"
          gh pr comment "$NUMBER" --body-file "$RUNNER_TEMP/audit.md"
      - name: Gate
        run: tfsafe audit plan.tfplan
      - name: Encrypt the plan, which holds every secret
        if: github.event_name == 'push'
        env:
          PLAN_KEY: ${{ secrets.PLAN_KEY }}
        run: |
          : "${PLAN_KEY:?}"
          openssl enc -aes-256-cbc -pbkdf2 -pass env:PLAN_KEY -in plan.tfplan -out plan.enc
      - uses: actions/upload-artifact@v4
        if: github.event_name == 'push'
        with:
          name: plan
          path: plan.enc
          retention-days: 1

  apply:
    if: github.event_name == 'push'
    needs: plan
    environment: production
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.TFSAFE_REPOSITORY }}
          ref: v0.3.0
          path: .tfsafe-action
          token: ${{ secrets.TFSAFE_TOKEN || github.token }}
          persist-credentials: false
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false
      - uses: ./.tfsafe-action
        with:
          version: 0.3.0
          repository: ${{ vars.TFSAFE_REPOSITORY }}
          token: ${{ secrets.TFSAFE_TOKEN }}
      - uses: actions/download-artifact@v4
        with:
          name: plan
      - name: Decrypt the plan
        env:
          PLAN_KEY: ${{ secrets.PLAN_KEY }}
        run: openssl enc -d -aes-256-cbc -pbkdf2 -pass env:PLAN_KEY -in plan.enc -out plan.tfplan
      - run: tfsafe init -input=false
      - run: tfsafe apply -input=false plan.tfplan
