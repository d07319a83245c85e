#!/bin/sh
# Installs those of the named programs that this machine lacks. It changes nothing when all are there.
set -eu
cd "$(dirname "$0")/.."
PATH=$PATH:$PWD/.tools/test/bin
programs=$*

have() { command -v "$1" >/dev/null 2>&1; }

have_browser() {
	have chromium || have chromium-browser || have google-chrome ||
		[ -d "/Applications/Google Chrome.app" ] || [ -d /Applications/Chromium.app ]
}

missing() {
	for program in $programs; do
		case $program in
		chromium) have_browser ;;
		gcc) [ "$(uname)" = Darwin ] || have "$(go env CC)" ;; # the race detector links with it
		*) have "$program" ;;
		esac || echo "$program"
	done
}

as_root() {
	if [ "$(id -u)" = 0 ]; then "$@"; else have sudo && sudo "$@"; fi
}

# packages prints the missing programs under the names that the given sed script gives them.
packages() { missing | sed "$1"; }

# shellcheck disable=SC2046 # one argument per package
install_with() {
	case $1 in
	apt-get)
		as_root apt-get update -qq &&
			as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends \
				$(packages 's/^gcc$/gcc libc6-dev/')
		;;
	dnf) as_root dnf install -y $(packages 's,^redis-server$,/usr/bin/redis-server,') ;;
	brew) brew install $(packages 's/^redis-server$/redis/; s/^chromium$/google-chrome/') ;;
	micromamba) # conda-forge has no Chromium
		wanted=$(packages '/^chromium$/d')
		verb=create
		[ ! -d .tools/test/conda-meta ] || verb=install
		# shellcheck disable=SC2086
		[ -z "$wanted" ] || micromamba "$verb" -q -y -p "$PWD/.tools/test" -c conda-forge $wanted
		;;
	esac
}

for manager in apt-get dnf brew micromamba; do
	[ -n "$(missing)" ] || exit 0
	if have "$manager"; then
		echo "Installing with $manager: $(missing | xargs)"
		install_with "$manager" || echo "$manager did not install them." >&2
	fi
done

if [ -n "$(missing)" ]; then
	echo "These programs are needed and could not be installed: $(missing | xargs)" >&2
	echo "Install them with your package manager, put them on PATH and run make again." >&2
	exit 1
fi
