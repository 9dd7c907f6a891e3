# Tests, builds and pushes the image, and rolls it out to the service that deploy/cloud-run.sh set up.
# The service keeps its settings. docs/deployment.md has the roles that the build needs.
substitutions:
  _REGION: us-central1
  _SERVICE: precedent
  _IMAGE: ${_REGION}-docker.pkg.dev/${PROJECT_ID}/cloud-run-source-deploy/${_SERVICE}:${BUILD_ID}

steps:
  - id: test
    name: python:3.11
    script: |
      #!/usr/bin/env bash
      set -euo pipefail
      pip install --quiet uv
      uv sync --quiet
      uv pip install --quiet --require-hashes -r requirements.lock
      uv run --no-sync pytest --numprocesses auto --dist loadfile

  - id: build
    name: gcr.io/cloud-builders/docker
    args: [build, "--tag=${_IMAGE}", .]

  - id: push
    name: gcr.io/cloud-builders/docker
    args: [push, "${_IMAGE}"]

  - id: deploy
    name: gcr.io/google.com/cloudsdktool/cloud-sdk:slim
    entrypoint: gcloud
    args: [run, services, update, "${_SERVICE}", "--image=${_IMAGE}", "--region=${_REGION}", --quiet]

images: ["${_IMAGE}"]
timeout: 1800s
options:
  dynamicSubstitutions: true
  logging: CLOUD_LOGGING_ONLY
