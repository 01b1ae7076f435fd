#!/usr/bin/env bash
# Installs Debian's chromium for the tests of the pages, unless it is there already.
set -u
command -v chromium >/dev/null && exit 0
as_root=$([ "$(id -u)" = 0 ] || echo "sudo -n")
if command -v apt-get >/dev/null && $as_root apt-get update -qq &&
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq chromium >/dev/null; then
  exit 0
fi
echo "No browser could be installed, so its tests are left out. Put chromium on the PATH to run them." >&2
exit 1
