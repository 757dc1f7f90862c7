#!/bin/sh
# Packs dist/stage/tabstep as an archive and, on Linux, a .deb. `make dist` calls it.
# Usage: scripts/dist.sh VERSION
set -eu

VERSION=$1 ARCH=$(go env GOARCH)
system=$(go env GOOS)
stage=dist/stage

mkdir -p $stage/completions
for shell in bash zsh fish; do
	$stage/tabstep completion $shell >$stage/completions/tabstep.$shell
done
$stage/tabstep man | gzip -9n >$stage/tabstep.1.gz
cp -R LICENSE README.md CONTRIBUTING.md docs $stage/

# The binary holds these modules' code, and their licences ask to come with it.
{
	echo "$(go env GOROOT) Go"
	go list -deps -f '{{with .Module}}{{if not .Main}}{{.Dir}} {{.Path}}{{end}}{{end}}' . | sort -u
} | while read -r line; do
	for file in "${line% *}"/LICEN[CS]E* "${line% *}"/COPYING* "${line% *}"/NOTICE*; do
		[ ! -f "$file" ] || { printf '\n==== %s ====\n\n' "${line##* }" && cat "$file"; }
	done
done >$stage/THIRD-PARTY-LICENSES
chmod -R u=rwX,go=rX $stage

if [ "$system" = linux ]; then
	# The package needs the newest C library version that the binary refers to.
	GLIBC=$(grep -ao 'GLIBC_2\.[0-9]*' $stage/tabstep | sort -t. -k2 -n | tail -n 1)
	VERSION=$VERSION ARCH=$ARCH GLIBC=${GLIBC#GLIBC_} MAINTAINER=$(scripts/maintainer.sh) \
		scripts/tool.sh nfpm package --config packaging/nfpm.yaml --packager deb --target dist/
fi

name=tabstep-$VERSION-$system-$ARCH
mv $stage "dist/$name"
tar -C dist -czf "dist/$name.tar.gz" "$name"
rm -rf "dist/${name:?}"
cd dist
if command -v sha256sum >/dev/null; then sha256sum tabstep*; else shasum -a 256 tabstep*; fi | tee SHA256SUMS
