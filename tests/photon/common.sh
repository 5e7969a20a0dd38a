# shellcheck shell=bash
# Sourced by the scripts in this folder.
# shellcheck source=tests/shmem/common.sh
. "$SOURCE/tests/shmem/common.sh"
export HERE=$SOURCE/tests/photon CASES=$BUILD/tests/photon/cases

# holds BACKEND PES PREFIX...: the cases with those prefixes pass, in one job.
holds() { check_on "$1" "${*:3}, $2 ranks" job "$1" "$2" "$CASES" "${@:3}"; }
