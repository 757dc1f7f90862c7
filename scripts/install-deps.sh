#!/bin/sh
# Installs what is missing, with apt or Homebrew, and says so first.
# Usage: scripts/install-deps.sh build|demo|test
set -eu

goal=$1
missing='' debs='' formulas='' casks=''

has() { command -v "$1" >/dev/null 2>&1; }

# want NAME DEBIAN-PACKAGES [HOMEBREW-FORMULA] [HOMEBREW-CASK]
want() {
	missing="$missing${missing:+, }$1"
	debs="$debs $2"
	formulas="$formulas${3:+ $3}"
	casks="$casks${4:+ $4}"
}

has_browser() {
	[ -x "${TABSTEP_BROWSER:-}" ] && return
	for name in chromium chromium-browser google-chrome google-chrome-stable microsoft-edge microsoft-edge-stable; do
		has "$name" && return
	done
	for name in 'Google Chrome' Chromium 'Microsoft Edge'; do
		[ -d "/Applications/$name.app" ] || [ -d "${HOME:-}/Applications/$name.app" ] && return
	done
	return 1
}

# A compiler can be installed without the C library's headers.
has_compiler() { echo '#include <stdlib.h>' | $(go env CC) -E - >/dev/null 2>&1; }

has_font() { fc-list "$1" 2>/dev/null | grep -q .; }

want_for_tests() {
	{ has node && has npm; } || want 'Node.js and npm' 'nodejs npm' node
	python3 -c 'import ensurepip' 2>/dev/null || want 'Python with venv' python3-venv python
	[ "$(uname)" = Linux ] || return 0
	has ps || want ps procps
	has Xvfb || want Xvfb xvfb
	has xdotool || want xdotool xdotool
	has xterm || want xterm 'xterm xfonts-base'
	has tmux || want tmux tmux
	has_font 'DejaVu Sans Mono' || want 'the DejaVu fonts' 'fontconfig fonts-dejavu-core'
	has_font :lang=zh-cn || want 'a Chinese font' fonts-wqy-microhei
	has_font :charset=1f600:color=true || want 'an emoji font' fonts-noto-color-emoji
}

as_root() {
	if [ "$(id -u)" -eq 0 ]; then
		"$@"
	elif [ -t 0 ]; then
		sudo "$@"
	else
		sudo -n "$@"
	fi
}

# The lists of packages are split into words on purpose.
# shellcheck disable=SC2086
install_missing() {
	if has apt-get; then
		echo "Missing: $missing. Installing with apt-get:$debs"
		as_root apt-get update -qq || echo 'apt-get update failed; trying the package lists at hand.'
		as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $debs >/dev/null
	elif has brew; then
		echo "Missing: $missing. Installing with Homebrew:$formulas$casks"
		{ [ -z "$formulas" ] || brew install $formulas; } && { [ -z "$casks" ] || brew install --cask $casks; }
	else
		return 1
	fi
}

if ! has go; then
	echo 'tabstep is built with Go 1.26 or later. Install it from https://go.dev/dl/ and run make again.' >&2
	exit 1
fi
if ! has_compiler; then
	if [ "$(uname)" = Darwin ]; then
		echo 'SQLite needs a C compiler. Run xcode-select --install, then make again.' >&2
		exit 1
	fi
	want 'a C compiler' 'gcc libc6-dev' gcc
fi
[ "$goal" = build ] || has_browser || want Chromium 'chromium fonts-liberation' '' google-chrome
[ "$goal" != test ] || want_for_tests

if [ -n "$missing" ] && ! install_missing >&2; then
	echo "Could not install $missing. Install by hand (on Debian: apt-get install$debs)." >&2
	# Without a browser the demo still runs, on its synthetic screen.
	[ "$goal" = demo ] || exit 1
fi
