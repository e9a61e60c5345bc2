# An image for Plait's tasks. Copy this file, add what your project needs to build, and run:
#
#   docker build --tag plait-tasks - < Dockerfile
#
# Then name it in a workflow: `runsOn: { container: { image: plait-tasks } }`.
# Keep keys and logins out of the image. `passEnv` gives them to a task when it starts.

# Debian, not Alpine: the terminal that Plait copies in is built for glibc.
FROM node:22-bookworm-slim

RUN apt-get update \
  && apt-get install --yes --no-install-recommends ca-certificates git procps ripgrep \
  && rm -rf /var/lib/apt/lists/*

# To pin one: --build-arg CODEX_VERSION=1.2.3. To get a newer "latest": --no-cache.
ARG CLAUDE_CODE_VERSION=latest
ARG CODEX_VERSION=latest
RUN npm install --global "@anthropic-ai/claude-code@${CLAUDE_CODE_VERSION}" "@openai/codex@${CODEX_VERSION}" \
  && npm cache clean --force

# The task's user cannot write to where the agents are installed.
ENV DISABLE_AUTOUPDATER=1
ENV LANG=C.UTF-8

# The base image's user `node`. Claude Code refuses to run without approvals as root,
# and Kubernetes can verify `runAsNonRoot` only for a number.
USER 1000:1000
WORKDIR /home/node

# Fails the build, rather than a task, if an agent does not start.
RUN claude --version && codex --version
