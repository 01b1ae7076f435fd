#!/usr/bin/env bash
# Installs fairmark in the newest Python, as a user would, and runs the starter course there.
# It needs micromamba.
#
#   scripts/newest_python.sh .newest
set -euo pipefail
folder=$(realpath -m "${1:?Give the folder to build it in.}")
project=$(realpath "$(dirname "$0")/..")

[ -x "$folder/bin/python" ] || micromamba create --quiet --yes --prefix "$folder" --channel conda-forge python=3.15 pip
"$folder/bin/python" -m pip install --quiet --editable "$project" pandas matplotlib

course=$(mktemp -d)
trap 'rm -rf "$course"' EXIT
export PATH="$folder/bin:$PATH"
fairmark init "$course"
cd "$course"
for assignment in ps1 ps2; do
  fairmark release "$assignment"
done
fairmark grade ps1 | tee said.txt
grep -q "synthetic-right  *11 / 13" said.txt # the other 2 are a marker's to give
fairmark feedback ps1
fairmark export ps1 --to marks.csv
