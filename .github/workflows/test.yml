# Not yet run: this file has only been checked with actionlint.
name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  # scripts/tools/test-sets.mts says which files each system leaves out.
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      # In CI the tests do not use sudo themselves.
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install --yes git-crypt
      - run: npm test
      - run: npm run package

  new-git:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: mamba-org/setup-micromamba@v2
      - run: sudo apt-get update && sudo apt-get install --yes git-crypt
      - run: npm run test:new-git

  # This and the next two are the parts of `npm run test:system`.
  system:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: mamba-org/setup-micromamba@v2
      # Codex's sandbox needs user namespaces, which Ubuntu restricts.
      - run: sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
      - run: node scripts/install-packages.mjs
      - run: npx vitest run --mode system

  containers:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    # These tests need root on Debian 12. Podman cannot keep its layers on the container's overlay.
    container:
      image: node:22-bookworm
      options: --privileged --init --volume /tmp
    steps:
      - uses: actions/checkout@v5
      - run: apt-get update && apt-get install --yes iproute2 procps
      - run: npm run test:containers

  wine:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: mamba-org/setup-micromamba@v2
      - run: sudo apt-get update && sudo apt-get install --yes --no-install-recommends wine wine64
      - run: npm run test:windows
