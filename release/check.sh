#!/usr/bin/env bash
# Installs the last commit in each way that a user can, outside the checkout, and runs it.
# It needs no network once the Go modules are downloaded. The python3 on PATH must have
# pip, setuptools, grpcio, protobuf, pandas and tritonclient, which the new environment borrows.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
server=
trap '[[ -z $server ]] || { kill "$server"; wait "$server"; }; rm -rf "$scratch"' EXIT
export CGO_ENABLED=0
version=0.0.1

step() { echo "-- $1 (at $SECONDS s)"; }
# works runs the demo, from an empty folder.
works() {
	[[ $("$1" --version) == "v$version" ]] || { echo "$1 is not v$version"; exit 1; }
	(cd "$(mktemp -d -p "$scratch")" && "$1" demo >demo.txt 2>&1 && grep -q '^small-ra ' demo.txt || { cat demo.txt; exit 1; })
}

step "release a tagged clone, twice"
git clone -q --no-tags "$checkout" "$scratch/clone"
cd "$scratch/clone"
git -c tag.gpgSign=false tag "v$version"
module=$(go list -m)
go mod download
go build -trimpath -o "$scratch/release" ./release
target=$(go env GOOS)/$(go env GOARCH)
"$scratch/release" --targets "$target" --out "$scratch/dist"
(umask 077 && TZ=Pacific/Auckland "$scratch/release" --targets "$target" --out "$scratch/again" >/dev/null)
diff "$scratch/dist/SHA256SUMS" "$scratch/again/SHA256SUMS"
git clone -q --bare . "$scratch/accrual.git"
cd "$scratch"
rm -rf clone

step "run the archive"
(cd dist && sha256sum --quiet -c SHA256SUMS)
tar -xzf dist/*.tar.gz
unpacked=$scratch/accrual_${version}_${target/\//_}
works "$unpacked/accrual"
grep -qx '######## Go' "$unpacked/THIRD-PARTY.txt"
grep -q '^######## github.com/hashicorp/go-plugin@' "$unpacked/THIRD-PARTY.txt"

# Go makes the module's zip and refuses an invalid one, and the build fails for a missing
# embedded file. A module cache of its own keeps the made-up version out of the user's.
step "go install"
downloads=$(go env GOMODCACHE)/cache/download
GIT_CONFIG_COUNT=2 GIT_CONFIG_KEY_0="url.file://$scratch/accrual.git.insteadOf" GIT_CONFIG_VALUE_0="https://$module" \
	GIT_CONFIG_KEY_1=protocol.file.allow GIT_CONFIG_VALUE_1=always GIT_ALLOW_PROTOCOL=file \
	GOPRIVATE=$module GONOPROXY=$module GOPROXY=file://$downloads GOSUMDB=off GOMODCACHE=$scratch/modules GOBIN=$scratch/bin \
	go install -modcacherw -trimpath -ldflags=-s "$module/cmd/accrual@v$version"
works "$scratch/bin/accrual"
# A pattern that embeds a folder still builds when some of its files are missing.
embedded() { (cd "$1" && go list -deps -f '{{if .Module}}{{if .Module.Main}}{{.ImportPath}} {{.EmbedFiles}}{{end}}{{end}}' ./cmd/accrual); }
git clone -q accrual.git whole
embedded whole >whole.txt
embedded "modules/$module@v$version" | diff whole.txt -

step "score with the wheel"
python3 -m venv --system-site-packages --without-pip venv
venv/bin/python -m pip install -q --no-index --find-links dist "accrual[client]==$version"
"$unpacked/accrual" serve --listen 127.0.0.1:0 --models "$unpacked/examples/models" --data data 2>server.log &
server=$!
until address=$(grep -oP 'listening address=\K\S+' server.log); do
	kill -0 "$server" || { server= && cat server.log && exit 1; }
	sleep 0.1
done
venv/bin/python -I - "$address" "$unpacked/examples" <<'END'
import sys
import pandas as pd
import tritonclient.grpc  # Its messages must not clash with ours.
import accrual, accrual.plugin

assert accrual.__file__.startswith(sys.prefix), accrual.__file__
def read(name): return pd.read_csv(f"{sys.argv[2]}/{name}.csv", dtype=str)
records = accrual.Records(read("records/patients"), read("records/events"))
got = accrual.Client(sys.argv[1]).score("ra-screen", records, as_of="2026-01-01").set_index("id")
want = read("expected-scores").set_index("id")["score"].astype(float)  # XGBoost's own.
assert len(want) and ((got["score"][want.index] - want).abs() < 1e-5).all(), got
END
step "done"
