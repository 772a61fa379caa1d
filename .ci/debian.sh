# shellcheck shell=bash
# Installing Debian packages, for the scripts beside this one.

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

packages() {
  dpkg -s "$@" &>/dev/null && return
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qqy --no-install-recommends "$@" >/dev/null
}
