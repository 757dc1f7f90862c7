#!/bin/sh
# Prints the version to build: the tag on this commit, else a pre-release that names the commit.
if tag=$(git describe --tags --exact-match --match 'v[0-9]*' 2>/dev/null); then
	echo "${tag#v}"
elif commit=$(git rev-parse --short HEAD 2>/dev/null); then
	echo "0.1.0-dev.g$commit"
else
	echo 0.1.0-dev
fi
