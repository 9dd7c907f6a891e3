# Precedent beside a self-managed GitLab. From the repository's root:
#   docker compose --env-file precedent.env -f deploy/compose.yaml up --detach --build
name: precedent

services:
  precedent:
    build: ..
    restart: unless-stopped
    env_file: ../precedent.env
    environment:
      # Required, so that a self-managed instance's token is never sent to gitlab.com.
      GITLAB_URL: ${GITLAB_URL:?set it in precedent.env, and pass --env-file precedent.env}
      GITLAB_CA_FILE: ${GITLAB_CA_FILE:+/etc/precedent/gitlab-ca.pem}
      PRECEDENT_DEFAULTS: ${PRECEDENT_DEFAULTS:+/etc/precedent/defaults.yml}
      PRECEDENT_DATA_DIR: /data
      PORT: "8080"
    ports:
      - ${PRECEDENT_LISTEN:-127.0.0.1:8080}:8080
    volumes:
      - data:/data
      - type: bind
        source: ${GITLAB_CA_FILE:-/dev/null}
        target: /etc/precedent/gitlab-ca.pem
        read_only: true
      - type: bind
        source: ${PRECEDENT_DEFAULTS:-/dev/null}
        target: /etc/precedent/defaults.yml
        read_only: true
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    healthcheck:
      test: [CMD, python3, -c, "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8080); c.request('GET', '/health'); exit(c.getresponse().status != 200)"]
      start_period: 30s

volumes:
  data:
