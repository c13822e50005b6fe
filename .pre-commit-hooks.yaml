- id: tfsafe
  name: tfsafe
  description: Stops a commit that holds a Terraform secret, or a state or saved plan with a sensitive value.
  # It asks no backend, and a stack that is not initialised stops no commit.
  entry: tfsafe --no-remote --allow-missing-state scan
  args: ["--"]
  language: system
  require_serial: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"
