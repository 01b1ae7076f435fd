#!/usr/bin/env bash
# Builds a Python with Colab's libraries and nothing of fairmark's, and prints its path. It needs micromamba.
#
#   export FAIRMARK_COLAB_PYTHON=$(scripts/colab_python.sh .colab)
#
# The Python is 3.10, the oldest that the self-check supports. Colab's own is newer.
set -euo pipefail
folder=$(realpath -m "${1:?Give the folder to build it in.}")
pins=$(dirname "$0")/colab_packages.txt

if ! cmp -s "$pins" "$folder/colab_packages.txt"; then
  [ -x "$folder/bin/python" ] || micromamba create --quiet --yes --prefix "$folder" --channel conda-forge python=3.10 pip
  # The list is whole. Without --no-deps, ipywidgets 7 would bring a notebook server, which no test uses.
  "$folder/bin/python" -m pip install --quiet --no-deps --requirement "$pins"
  cp "$pins" "$folder"
fi >&2
echo "$folder/bin/python"
