#!/bin/sh
# Installs tabstep in each way that docs/install.md describes, and runs the demo
# from another folder as a user who is not root. It changes nothing outside a
# temporary folder. `make check-dist` calls it.
set -eu

work=$(mktemp -d /tmp/tabstep-dist.XXXXXX)
trap 'rm -rf "$work"' EXIT
chmod 755 "$work"
umask 022

as_user() {
	if [ "$(id -u)" -eq 0 ]; then
		setpriv --reuid=65534 --regid=65534 --clear-groups "$@"
	else
		"$@"
	fi
}

# demo NAME BINARY
demo() {
	home=$work/home-$1
	mkdir "$home"
	[ "$(id -u)" -ne 0 ] || chown 65534:65534 "$home"
	set -- "$1" env -i PATH="$PATH" HOME="$home" TABSTEP_BROWSER="${TABSTEP_BROWSER:-}" TABSTEP_NO_SANDBOX="${TABSTEP_NO_SANDBOX:-}" "$2"
	printf '%s: ' "$1"
	shift
	(cd "$home" && as_user "$@" --version && as_user "$@" demo --approve none --expect-text 'Order 1042 placed' >"$work/log") ||
		{ cat "$work/log" && exit 1; }
	grep '^done after' "$work/log"
}

git clone -q "file://$PWD" "$work/clone"
(cd "$work/clone" && GOBIN=$work/go-bin go install .)
rm -rf "$work/clone"
demo go-install "$work/go-bin/tabstep"

tar -C "$work" -xzf dist/tabstep-*.tar.gz
demo archive "$work"/tabstep-*/tabstep

if [ "$(uname)" = Linux ]; then
	dpkg-deb --extract dist/tabstep_*.deb "$work/deb"
	for file in man/man1/tabstep.1.gz bash-completion/completions/tabstep doc/tabstep/copyright doc/tabstep/LICENSE; do
		test -s "$work/deb/usr/share/$file"
	done
	test "$(dpkg-deb --field dist/tabstep_*.deb Maintainer)" = "$(scripts/maintainer.sh)"
	demo deb "$work/deb/usr/bin/tabstep"
fi
