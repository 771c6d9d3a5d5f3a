#!/bin/sh
# Satchel. A gzipped tar follows this script, which unpacks it once and runs it.
# Once unpacked it needs only shell built-ins, so it starts fast and with any PATH.
payload=@PAYLOAD@

fail() {
  echo "satchel: $*" >&2
  exit 1
}

tool() {
  PATH=/usr/bin:/bin${PATH:+:$PATH} command "$@"
}

# Another user's folder could hold another user's programs.
usable() {
  [ -d "$1" ] || (umask 077 && tool mkdir -p "$1") 2>/dev/null
  [ -d "$1" ] && [ -O "$1" ] && [ -w "$1" ]
}

unpacked() {
  [ -s "$1/deno" ] && [ -s "$1/esbuild" ] && [ -s "$1/main.js" ]
}

unpack() (
  PATH=/usr/bin:/bin${PATH:+:$PATH}
  unset GZIP TAR_OPTIONS
  umask 077
  for program in tail gzip tar; do
    command -v $program >/dev/null || fail "The first run needs the program $program. Install it."
  done
  for leftover in "$cache"/unpack.*; do
    owner=${leftover##*/unpack.}
    kill -0 "${owner%%.*}" 2>/dev/null || rm -rf "$leftover" 2>/dev/null
  done

  draft=$(mktemp -d "$cache/unpack.$$.XXXXXX") ||
    fail "Cannot write to $cache. Set SATCHEL_CACHE_DIR to a folder that you can write to."
  trap 'rm -rf "$draft"' EXIT
  trap 'exit 1' HUP INT TERM
  mkdir "$draft/$payload"
  # A pipeline has the status of its last command, and only gzip checks the checksum.
  # tar stops before the padding, which cat reads so that gzip can finish.
  { tail -n +@FIRST_PAYLOAD_LINE@ <"$0" | gzip -dc || : >"$draft/damaged"; } |
    { tar -xmof - -C "$draft/$payload" && cat >/dev/null; } ||
    fail "Cannot unpack into $cache. Free 150 MB there, or download $0 again."
  [ ! -e "$draft/damaged" ] || fail "$0 is damaged. Download it again."
  "$draft/$payload/deno" --version >/dev/null ||
    fail "Cannot run programs in $cache. This file is for @TARGET@;" \
      "if that is your system, set SATCHEL_CACHE_DIR to a folder that is not mounted noexec."

  # The rename is atomic, and fails when another first run got there before this one.
  [ ! -d "$cache/$payload" ] || unpacked "$cache/$payload" || rm -rf "${cache:?}/$payload"
  mv "$draft/$payload" "$cache" 2>/dev/null || unpacked "$cache/$payload" ||
    fail "Cannot replace $cache/$payload. Delete it, then try again."
)

if [ -n "$SATCHEL_CACHE_DIR" ]; then
  cache=$SATCHEL_CACHE_DIR
  usable "$cache"
else
  cache=${XDG_CACHE_HOME:-${HOME:-/dev/null}/.cache}/satchel
  usable "$cache" || {
    cache=${TMPDIR:-/tmp}/satchel-$(tool id -u)
    [ ! -L "$cache" ] && usable "$cache"
  }
fi || fail "Cannot use $cache as a cache." \
  "Set SATCHEL_CACHE_DIR to a folder that you own and can write to."

[ -d "$PWD" ] || fail "The current directory no longer exists. Change to one that does."
unpacked "$cache/$payload" || unpack || exit

# These are meant for the user's own programs, and would make ours load code or write files.
unset NODE_OPTIONS DENO_V8_FLAGS DENO_COVERAGE_DIR DENO_AUDIT_PERMISSIONS DENO_TRACE_PERMISSIONS \
  DENO_PERMISSION_BROKER_PATH DENO_COMPAT OTEL_DENO
export SATCHEL_EXECUTABLE="$0" DENO_DIR="$cache/$payload/deno-dir" DENO_NO_UPDATE_CHECK=1 \
  DENO_NO_PACKAGE_JSON=1 DENO_DISABLE_NODE_SHIM=1 \
  DENO_TLS_CA_STORE="${DENO_TLS_CA_STORE:-system,mozilla}"
exec "$cache/$payload/deno" run --allow-all --no-prompt --no-config --no-lock --no-remote --no-npm \
  --v8-flags=@V8_FLAGS@ "$cache/$payload/main.js" "$@"
