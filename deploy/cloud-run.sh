#!/usr/bin/env bash
# Sets Precedent up on Cloud Run. Running it again deploys the checkout and keeps everything else.
set -euo pipefail
cd "$(dirname "$0")/.."

usage() {
  cat <<'TEXT'
Usage: deploy/cloud-run.sh [--dry-run] PROJECT [REGION]

  --dry-run           print the commands for an empty project, and call nothing
  REGION              us-central1 unless given

  GITLAB_TOKEN        the bot's token: needed the first time, and to replace it
  GITLAB_URL          the token's instance: https://gitlab.com the first time, unless set
  PRECEDENT_PROVIDER  vertex the first time, unless set to none
TEXT
}

fail() {
  echo "Error: $1" >&2
  exit 2
}

dry_run=false
names=()
for argument; do
  case $argument in
    --dry-run) dry_run=true ;;
    -h | --help) usage && exit ;;
    -*) fail "unknown option $argument. See --help." ;;
    *) names+=("$argument") ;;
  esac
done
if ((${#names[@]} < 1 || ${#names[@]} > 2)); then
  usage >&2
  exit 2
fi
$dry_run || command -v gcloud >/dev/null || fail "gcloud is not installed."

project=${names[0]}
region=${names[1]:-us-central1}
service=precedent
runner=$service@$project.iam.gserviceaccount.com
builder=$service-build@$project.iam.gserviceaccount.com
bucket=gs://$project-$service
model_role=precedentModelCaller

run() {
  echo "gcloud $* --project=$project --quiet"
  $dry_run || gcloud "$@" --project="$project" --quiet >/dev/null
}

ask() {
  ! $dry_run && gcloud "$@" --project="$project" --quiet 2>/dev/null
}

exists() {
  ask "$@" >/dev/null
}

# A new account or role takes up to a minute to be known everywhere.
grant() {
  for _ in 1 2 3 4 5 6; do
    run "$@" && return
    sleep 10
  done
  fail "the role could not be granted."
}

# Secrets go through standard input, so that no log or process list shows them.
secret() {
  local name=$service-$1 given=${2:-} stored
  if ! exists secrets describe "$name"; then
    given=${given:-$(od -An -N32 -tx1 /dev/urandom | tr -d ' \n')}
    run secrets create "$name" --replication-policy=automatic --data-file=- < <(printf %s "$given")
  elif [[ $given ]]; then
    stored=$(ask secrets versions access latest --secret="$name") || true
    [[ $given == "$stored" ]] || run secrets versions add "$name" --data-file=- < <(printf %s "$given")
  fi
  grant secrets add-iam-policy-binding "$name" \
    --member="serviceAccount:$runner" --role=roles/secretmanager.secretAccessor
}

if ! $dry_run && [[ -z ${GITLAB_TOKEN:-} ]] && ! exists secrets describe $service-gitlab-token; then
  fail "set GITLAB_TOKEN to the bot's access token (scope api)."
fi

echo "# APIs"
run services enable {run,cloudbuild,artifactregistry,secretmanager,storage,iam,aiplatform}.googleapis.com

echo "# Accounts: one builds the image, the other runs it"
for account in "$builder" "$runner"; do
  exists iam service-accounts describe "$account" || run iam service-accounts create "${account%@*}"
done
exists iam roles describe $model_role ||
  run iam roles create $model_role --permissions=aiplatform.endpoints.predict --stage=GA
grant projects add-iam-policy-binding "$project" --condition=None \
  --member="serviceAccount:$builder" --role=roles/run.builder
grant projects add-iam-policy-binding "$project" --condition=None \
  --member="serviceAccount:$runner" --role="projects/$project/roles/$model_role"

echo "# Secrets"
secret gitlab-token "${GITLAB_TOKEN:-}"
secret webhook-secret
secret api-token
secret read-token
secrets=GITLAB_TOKEN=$service-gitlab-token:latest
secrets+=,GITLAB_WEBHOOK_SECRET=$service-webhook-secret:latest
secrets+=,PRECEDENT_API_TOKEN=$service-api-token:latest
secrets+=,PRECEDENT_READ_TOKEN=$service-read-token:latest

echo "# The bucket for snapshots"
exists storage buckets describe "$bucket" ||
  run storage buckets create "$bucket" --location="$region" \
    --uniform-bucket-level-access --public-access-prevention
grant storage buckets add-iam-policy-binding "$bucket" \
  --member="serviceAccount:$runner" --role=roles/storage.objectUser

echo "# The service"
variables=GOOGLE_CLOUD_PROJECT=$project
first_time=()
# Unlike a failed `describe`, a failed `list` cannot be mistaken for a first deployment.
deployed=$($dry_run || gcloud run services list --project="$project" --region="$region" \
  --filter="metadata.name=$service" --format='value(metadata.name)' --quiet)
if ! grep -qx $service <<<"$deployed"; then
  : "${PRECEDENT_PROVIDER:=vertex}" "${GITLAB_URL:=https://gitlab.com}"
  variables+=,PRECEDENT_BACKUP_URL=$bucket
  first_time=(--cpu=1 --memory=2Gi --min-instances=1 --max-instances=1)
fi
variables+=${PRECEDENT_PROVIDER:+,PRECEDENT_PROVIDER=$PRECEDENT_PROVIDER}
variables+=${GITLAB_URL:+,GITLAB_URL=$GITLAB_URL}
run run deploy $service --source=. --region="$region" \
  --service-account="$runner" --build-service-account="projects/$project/serviceAccounts/$builder" \
  --no-invoker-iam-check --no-cpu-throttling --execution-environment=gen2 \
  ${first_time[@]+"${first_time[@]}"} --update-env-vars="$variables" --update-secrets="$secrets"

address=https://SERVICE-ADDRESS
$dry_run || address=$(ask run services describe $service --region="$region" --format='value(status.url)')
# An upgrade need not be told the instance, and the default would send the token to gitlab.com.
instance="\"\${GITLAB_URL:?set it to the address of your GitLab}\""
[[ -z ${GITLAB_URL:-} ]] || instance=$(printf %q "$GITLAB_URL")
cat <<TEXT

# The webhook's address is $address/webhook/gitlab
# To connect a project, with GITLAB_TOKEN still set. The token is sent to GITLAB_URL.
export GITLAB_WEBHOOK_SECRET=\$(gcloud secrets versions access latest --secret=$service-webhook-secret --project=$project)
export PRECEDENT_API_TOKEN=\$(gcloud secrets versions access latest --secret=$service-api-token --project=$project)
GITLAB_URL=$instance PRECEDENT_PUBLIC_URL=$address uv run precedent connect GROUP/PROJECT
TEXT
