# Reviews merge requests from your pipelines, with no service. Paste this into .gitlab-ci.yml, and
# add two CI/CD variables. Clear "Protect variable" on both, or ordinary branches won't get them:
#   GITLAB_TOKEN       masked; a Developer's token with the scope `api`
#   PRECEDENT_PACKAGE  what pip installs: git+https://… of your copy of Precedent, or a wheel's URL
precedent:
  # With no `rules`, the job joins the pipelines that you already have. A rule for merge requests
  # would start a pipeline without your tests, and that one would decide the merge. Add these lines
  # only if your tests have such a rule, and you have no `workflow: rules`:
  # rules:
  #   - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  #   - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

  # Every project has this stage, but GitLab never runs it alone. With no other job, use `test`.
  stage: .post
  needs: []
  image: python:3.13
  inherit:
    default: [tags]
  interruptible: true
  # Two pipelines of one push must not both post.
  resource_group: precedent-$CI_COMMIT_REF_SLUG
  variables:
    GITLAB_URL: $CI_SERVER_URL
    # Memory comes from the history, which a shallow clone lacks.
    GIT_DEPTH: "0"
  cache:
    key: precedent-$CI_MERGE_REQUEST_TARGET_BRANCH_NAME
    paths: [.precedent]
    when: always
  before_script:
    - |
      if [ -z "$CI_MERGE_REQUEST_IID$CI_OPEN_MERGE_REQUESTS" ]; then
        if [ "${CI_COMMIT_BRANCH:-$CI_DEFAULT_BRANCH}" = "$CI_DEFAULT_BRANCH" ] || [ "$CI_COMMIT_REF_PROTECTED" = true ]; then
          echo "Nothing to review. Code Quality compares merge requests with this empty report."
          echo '[]' > gl-code-quality-report.json
          exit 0
        fi
      fi
    - |
      if [ -z "$GITLAB_TOKEN" ] || [ -z "$PRECEDENT_PACKAGE" ]; then
        echo "NOT REVIEWED: this pipeline lacks GITLAB_TOKEN or PRECEDENT_PACKAGE."
        echo "In Settings > CI/CD > Variables, add both and clear 'Protect variable'."
        echo "A fork has neither: a member can run the pipeline in the target project."
        exit 78
      fi
    - pip install --quiet "$PRECEDENT_PACKAGE"
  script:
    - git fetch --quiet origin "refs/heads/${CI_MERGE_REQUEST_TARGET_BRANCH_NAME:-$CI_DEFAULT_BRANCH}"
    - precedent history FETCH_HEAD --last 5000
    - |
      if [ -n "$CI_MERGE_REQUEST_IID$CI_OPEN_MERGE_REQUESTS" ]; then
        precedent review --mr --post --fail-on major --code-quality gl-code-quality-report.json
      else
        # A merge request that is opened later keeps this pipeline, so the review can't wait for it.
        precedent review FETCH_HEAD...HEAD --fail-on major --code-quality gl-code-quality-report.json
      fi
  # Missing variables show as a warning, so that a fork's contributor is not stopped.
  allow_failure:
    exit_codes: [78]
  artifacts:
    when: always
    reports:
      codequality: gl-code-quality-report.json
