#!/usr/bin/env bash
# Installs JupyterHub and nginx, for the tests that put `fairmark serve` behind them. It needs micromamba.
set -euo pipefail
folder=$(realpath -m "$(dirname "$0")/../.front")
[ -x "$folder/bin/nginx" ] && [ -x "$folder/bin/jupyterhub" ] && exit 0
micromamba create --quiet --yes --prefix "$folder" --channel conda-forge \
  python=3.12 jupyterhub-base configurable-http-proxy nginx >/dev/null
