#!/usr/bin/env bash
# Runs bin/conclave as the image does, without a Docker engine: alone on a read-only root, as user 65532, with only
# /data and /tmp to write to. It needs Linux and root, for a mount namespace.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"
need openssl openssl
need curl curl
[[ $(id -u) == 0 ]] || fail "run this check as root"

root=$scratch/root url=http://127.0.0.1:$port secret=$(openssl rand -hex 16)
mkdir -p "$root"/{data,tmp}
install -m 755 bin/conclave "$root/conclave"
chmod 755 "$root"
chown 65532:65532 "$root"/{data,tmp}

# The server stands in for GitHub too, so nothing leaves loopback.
# shellcheck disable=SC2016 # the inner shell expands $0
start conclave "127.0.0.1:$port" env -i PATH="$PATH" CONCLAVE_LISTEN="127.0.0.1:$port" CONCLAVE_DATA_DIR=/data \
	CONCLAVE_GITHUB_URL="$url" CONCLAVE_GITHUB_APP_ID=1 CONCLAVE_GITHUB_WEBHOOK_SECRET="$secret" \
	CONCLAVE_GITHUB_PRIVATE_KEY="$(openssl genrsa 2048 2>/dev/null)" \
	unshare --mount sh -ec 'for dir in "$0" "$0/data" "$0/tmp"; do mount --bind "$dir" "$dir"; done
		mount -o remount,bind,ro "$0"
		exec chroot --userspec 65532:65532 "$0" /conclave serve' "$root"
server=${servers[0]}

curl -fsS -o /dev/null --retry 10 --retry-connrefused "$url/readyz" || fail "the server is not ready"
[[ $(stat -c %u "/proc/$server") == 65532 ]] || fail "the server runs as another user"
[[ -n $(ls -A "$root/data") ]] || fail "the store is not in /data"

# A delivery this large is spooled to /tmp.
printf '{"zen":"%020000000d"}' 0 >"$scratch/delivery"
signature=$(openssl dgst -sha256 -hmac "$secret" -r "$scratch/delivery" | cut -d ' ' -f 1)
curl -fsS -o /dev/null "$url/webhook" --data-binary "@$scratch/delivery" -H 'Content-Type: application/json' \
	-H 'X-GitHub-Event: ping' -H 'X-GitHub-Delivery: 1' -H "X-Hub-Signature-256: sha256=$signature" ||
	fail "a signed 20 MB delivery was refused"

kill -TERM "$server"
wait "$server" || fail "the server did not stop cleanly"
servers=()
echo "ok: the static binary serves as user 65532 on a read-only root"
