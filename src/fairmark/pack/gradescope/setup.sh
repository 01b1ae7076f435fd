#!/usr/bin/env bash
# Gradescope runs this once, to build its image. The image's own python3 is left alone: Gradescope needs it.
set -euo pipefail
umask 022 # students' code may run as another user, who must be able to read this Python
root=$(realpath "${AUTOGRADER_ROOT:-/autograder}")
version=$(cat "$root/source/python-version")

# Makes the environment with the first of these programs that is the Python which packed the zip.
make_environment() {
  for python in "$@"; do
    [ "$("$python" -c 'import sys; print("%d.%d" % sys.version_info[:2])' 2>/dev/null)" = "$version" ] &&
      "$python" -m venv --clear "$root/venv" && return
  done
  return 1
}

from_the_image() {
  mapfile -t found < <(type -ap python3 "python$version")
  make_environment "${found[@]}"
}

from_uv() {
  echo "This image has no Python $version. Fetching one with uv."
  python3 -m pip install --quiet --upgrade --target "$root/uv" uv &&
    "$root/uv/bin/uv" python install --no-bin --install-dir "$root/python" "$version" &&
    make_environment "$root"/python/*/bin/python3
}

from_apt() {
  echo "uv brought no Python $version. Trying apt."
  apt-get update -qq &&
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "python$version-venv" &&
    make_environment "/usr/bin/python$version"
}

if ! { from_the_image || from_uv || from_apt; }; then
  echo "Python $version could not be installed. Choose a base image that has it, and upload again." >&2
  exit 1
fi

cd "$root/source"
"$root/venv/bin/python" -m pip install --quiet --disable-pip-version-check \
  --constraint constraints.txt --requirement requirements.txt ./fairmark-*.whl

# Better a failed build than a class's wrong marks.
"$root/venv/bin/python" -I -m fairmark.pack.gradescope "$root" --solution
