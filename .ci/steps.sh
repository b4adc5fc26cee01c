# Sourced by the scripts beside it. `step NAME COMMAND...` runs one step, and all their times are printed at the end.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

times=()
trap 'printf "%s\n" "" "${times[@]}" "$(printf "%5d s  in all" "$SECONDS")"' EXIT

step() {
  local name=$1 began=$SECONDS
  shift
  echo "== $name"
  times+=("failed   $name")
  "$@"
  times[-1]=$(printf "%5d s  %s" $((SECONDS - began)) "$name")
}

# Usage: system_packages PROGRAM=PACKAGE...
system_packages() {
  local missing=()
  for pair in "$@"; do
    PATH=$PATH:/usr/sbin command -v "${pair%=*}" >/dev/null || missing+=("${pair#*=}")
  done
  if ((${#missing[@]})); then
    apt-get update -q
    apt-get install -qy --no-install-recommends "${missing[@]}"
  fi
  # Run as root, sshd needs this folder, which only its service would make.
  if [ "$(id -u)" = 0 ]; then
    mkdir -p /run/sshd
  fi
}

python_packages() {
  python3 -m venv .venv
  .venv/bin/pip install -q -e ".[$1]"
}
