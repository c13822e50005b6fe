# Plans each merge request and comments on it. On the default branch it plans, and applies that plan
# at the press of a button. For an image that has Terraform, tfsafe, conftest, git, curl and openssl.
# COMMENT_TOKEN is a project access token with the `api` scope, and PLAN_KEY a protected variable.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

plan:
  stage: test
  script:
    - set -o pipefail
    - | # Use the target branch's settings.
      if [ -n "${CI_MERGE_REQUEST_IID:-}" ]; then
        git fetch --quiet --depth=1 origin "refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
        git diff --binary -R FETCH_HEAD -- ':(top,glob)**/.tfsafe.toml' |
          git -C "$CI_PROJECT_DIR" apply --allow-empty
      fi
    - tfsafe init -input=false
    - tfsafe --diff plan -input=false -out=plan.tfplan
    - |
      if [ -n "${CI_MERGE_REQUEST_IID:-}" ]; then
        tfsafe diff --markdown plan.tfplan > diff.md
        tfsafe audit --markdown plan.tfplan > audit.md || [ $? = 2 ]
        for comment in diff.md audit.md; do
          curl --fail --silent --show-error --output /dev/null \
            --header "PRIVATE-TOKEN: $COMMENT_TOKEN" --data-urlencode "body@$comment" \
            "$CI_API_V4_URL/projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes"
        done
      fi
    - tfsafe audit plan.tfplan
    - tfsafe exec -- bash -o pipefail -c 'terraform show -json plan.tfplan | conftest test -'
    - tfsafe show -json plan.tfplan > plan.json
    - | # The plan holds every secret, so it leaves this job only encrypted.
      if [ -z "${CI_MERGE_REQUEST_IID:-}" ]; then
        : "${PLAN_KEY:?}"
        openssl enc -aes-256-cbc -pbkdf2 -pass env:PLAN_KEY -in plan.tfplan -out plan.enc
      fi
  artifacts:
    paths: [plan.json, plan.enc]
    expire_in: 1 day

apply:
  stage: deploy
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      when: manual
  environment: production
  resource_group: production
  script:
    - openssl enc -d -aes-256-cbc -pbkdf2 -pass env:PLAN_KEY -in plan.enc -out plan.tfplan
    - tfsafe init -input=false
    - tfsafe apply -input=false plan.tfplan
