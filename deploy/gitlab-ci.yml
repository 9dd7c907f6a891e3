# Reviews each merge request from its pipeline, with no service. Copy this into .gitlab-ci.yml, and
# add two CI/CD variables:
#   GITLAB_TOKEN       masked; a Developer's token with the scope `api`
#   PRECEDENT_PACKAGE  what pip installs: git+https://… of your copy of Precedent, or a wheel's URL
precedent:
  stage: test
  needs: []
  image: python:3.13
  interruptible: true
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_MERGE_REQUEST_DRAFT != "true"
  variables:
    GITLAB_URL: $CI_SERVER_URL
    # Memory comes from the history, which a shallow clone lacks.
    GIT_DEPTH: "0"
  cache:
    key: precedent-$CI_MERGE_REQUEST_TARGET_BRANCH_NAME
    paths: [.precedent]
    when: always
  before_script:
    - pip install --quiet "${PRECEDENT_PACKAGE:?Set this CI/CD variable to where pip finds Precedent}"
  script:
    - git fetch --quiet origin "refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    - precedent history FETCH_HEAD --last 5000
    - precedent review --mr --post --fail-on critical --code-quality gl-code-quality-report.json
  artifacts:
    when: always
    reports:
      codequality: gl-code-quality-report.json
