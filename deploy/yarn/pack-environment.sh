#!/usr/bin/env bash
# Pack cohspark and its dependencies into one archive that spark-submit ships to the executors.
# Usage: deploy/yarn/pack-environment.sh OUT.tar.gz
# Run it with the Python that the nodes have, at the same path: the archive links to it.
set -euo pipefail

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
"${PYTHON:-python3}" -m venv "$folder/environment"
"$folder/environment/bin/pip" install --quiet "$(cd "$(dirname "$0")/../.." && pwd)[build]"
tar -C "$folder/environment" -cf - . | gzip -1 >"$1"
