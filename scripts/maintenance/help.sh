# shellcheck shell=bash
# The scripts of this folder source this first. On --help it prints the comment at the top of the script, and exits.
if [[ ${1:-} == -h || ${1:-} == --help ]]; then
    sed -nE '1d; /^#/!q; s/^# ?//p' "$0"
    exit
fi
