#!/bin/sh
# Runs a pinned tool, which it first installs into the user's cache folder if need be.
# Usage: scripts/tool.sh golangci-lint|nfpm|ruff|mypy|biome ARGUMENT...
set -eu

name=$1
shift
case $name in
golangci-lint) version=2.12.2 ;;
nfpm) version=2.46.3 ;;
ruff) version=0.17.8 ;;
mypy) version=2.5.0 ;;
biome) version=2.6.12 ;;
*) echo "tool.sh: no pinned version of $name" >&2 && exit 2 ;;
esac
folder=${XDG_CACHE_HOME:-$HOME/.cache}/tabstep/tools/$name-$version

install() {
	case $name in
	golangci-lint)
		# Building it takes minutes, so conda-forge's build is preferred.
		if command -v micromamba >/dev/null; then
			micromamba create -q -y -p "$folder" -c conda-forge "$name=$version"
		else
			GOBIN=$folder/bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$version"
		fi
		;;
	nfpm) GOBIN=$folder/bin go install "github.com/goreleaser/nfpm/v2/cmd/nfpm@v$version" ;;
	ruff | mypy) python3 -m venv "$folder" && "$folder/bin/pip" install -q --disable-pip-version-check "$name==$version" ;;
	biome) npm install --global --prefix "$folder" --no-audit --no-fund --loglevel=error "@biomejs/biome@$version" ;;
	esac
}

if [ ! -x "$folder/bin/$name" ]; then
	echo "Installing $name $version into $folder." >&2
	rm -rf "$folder"
	install >&2
fi
exec "$folder/bin/$name" "$@"
