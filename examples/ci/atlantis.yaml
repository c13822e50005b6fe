# The server's repos.yaml. The image has tfsafe and atlantis-step on PATH.
repos:
  - id: /.*/
    workflow: masked
workflows:
  masked:
    plan:
      steps:
        - run:
            command: atlantis-step plan
            output: strip_refreshing
    apply:
      steps:
        - run: atlantis-step apply
    import:
      steps:
        - run: atlantis-step import
    state_rm:
      steps:
        - run: atlantis-step state_rm
    policy_check:
      steps:
        - run: atlantis-step show
        - policy_check
