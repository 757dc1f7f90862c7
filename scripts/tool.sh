#!/bin/sh
# Runs a pinned Go tool: the one on PATH if it is that version, else one built into bin/tools.
# Usage: scripts/tool.sh golangci-lint|nfpm ARGUMENT...
set -eu

name=$1
shift
case $name in
golangci-lint) package=github.com/golangci/golangci-lint/v2/cmd/golangci-lint version=2.15.0 ;;
nfpm) package=github.com/goreleaser/nfpm/v2/cmd/nfpm version=2.46.3 ;;
*) echo "tool.sh: no pinned version of $name" >&2 && exit 2 ;;
esac

if "$name" --version 2>/dev/null | grep -Eq "[ v]$version( |\$)"; then
	exec "$name" "$@"
fi
folder=$(cd "$(dirname "$0")/.." && pwd)/bin/tools/$name-$version
if [ ! -x "$folder/$name" ]; then
	echo "Building $name $version into bin/tools." >&2
	GOBIN=$folder go install "$package@v$version"
fi
exec "$folder/$name" "$@"
