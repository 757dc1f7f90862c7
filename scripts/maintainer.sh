#!/bin/sh
# Prints the .deb's maintainer: whoever builds it, found as Debian's own tools do.
set -eu

name=${DEBFULLNAME:-$(git config user.name || id -un)}
email=${DEBEMAIL:-$(git config user.email || true)}
if [ -z "$email" ]; then
	email=$(id -un)@$(uname -n)
	echo "The package names $email as its maintainer; set DEBFULLNAME and DEBEMAIL to name another." >&2
fi
case $email in
*'<'*) echo "$email" ;; # DEBEMAIL may hold the name too
*) echo "$name <$email>" ;;
esac
