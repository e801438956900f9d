#!/usr/bin/env bash
# Prove a pair of Linux bundles as their users meet them: no Python, no network, no rights, an empty environment.
#
#     sudo packaging/prove.sh FULL.tar.gz CHECKER.tar.gz RESULTS_FOLDER
#
# Root is needed only to make the namespaces and to become the user `nobody`. linux/scenes.sh does the rest.
set -euo pipefail

fail() {
    echo "$*" >&2
    exit 1
}
(($# == 3)) || fail "Usage: sudo $0 FULL.tar.gz CHECKER.tar.gz RESULTS_FOLDER"
((EUID == 0)) || fail "Run this with sudo."
for tool in Xvfb dbus-run-session desktop-file-validate gnome-keyring-daemon ip pdftotext pnmtopng xdotool; do
    command -v "$tool" >/dev/null || fail "$tool is missing. Run: apt install" \
        "dbus desktop-file-utils gnome-keyring iproute2 netpbm poppler-utils xdotool xvfb"
done

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
work="$scratch/Données de l'équipe"
mkdir -p "$work"/{full,checker,results,"clé USB"} "$3"

unpack() {
    (cd "$(dirname "$1")" && sha256sum --check "$(basename "$1").sha256")
    tar --extract --file "$1" --directory "$work/$2" --strip-components 1
    (cd "$work/$2" && sha256sum --check --quiet SHA256SUMS)
}
unpack "$1" full
unpack "$2" checker
install -m 755 "$(dirname "$0")"/linux/{scenes,wrap}.sh "$work"
chmod 755 "$scratch" "$work"/{,full,checker}
chown nobody "$work"/{,results,"clé USB"} # The bundles stay read-only.

# Every daemon ends with the process namespace.
status=0
unshare --net --pid --fork --kill-child --mount-proc \
    setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups \
    env -i PATH=/usr/bin:/bin:/usr/sbin:/sbin "$work/scenes.sh" all || status=$?
cp -r "$work/results/." "$3"
chmod -R a+rX "$3"
((status == 0)) || fail "The proof failed. What it left is in $3."
echo "Both bundles passed. The screenshots and the report are in $3."
