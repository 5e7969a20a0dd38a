# shellcheck shell=bash
# Sourced by the scripts in this folder, which scripts/test-verbs runs.
# shellcheck source=tests/shmem/common.sh
. "$SOURCE/tests/shmem/common.sh"
PATH=$PATH:$BUILD/tests/verbs:$SOURCE/tests/verbs:/usr/sbin
export SPY=LD_PRELOAD=$BUILD/tests/.libs/spy.so

# as_words FUNCTION [ARG...]: a case that is named after its function.
as_words() { check "${*//_/ }" "$@"; }

# peers COUNT [OPTION...]: a job of `peer`, each on a host of its own by name unless ONE_HOST is set.
# PEER0, PEER1 and so on hold a command that starts that one. The job ends with the first PE that
# fails, unless a signal ended it.
peers() {
    local folder rank prefix status=0 ids=()
    folder=$(mktemp -d -p "$SCRATCH")
    for ((rank = 0; rank < $1; rank++)); do
        prefix=PEER$rank
        # shellcheck disable=SC2016,SC2086 # the inner shell expands, and the prefix is words
        SHMEM_DEBUG=1 timeout "$TEST_TIME_LIMIT" unshare --uts sh -c 'hostname "$0" && exec "$@"' "${ONE_HOST:-host$rank}" \
            ${!prefix-} peer "$folder" $rank "$@" &
        ids+=($!)
    done
    for rank in "${!ids[@]}"; do
        wait -n || status=$?
        ((status < 128)) || status=0
        ((status == 0)) || break
    done
    kill "${ids[@]}" 2>/dev/null
    wait
    return "$status"
}

# For scripts that need root, and add or break devices.
require_guest() {
    [[ $(hostname) == soft-roce ]] || { echo "1..0 # SKIP only in the Soft-RoCE guest"; exit; }
}

# limited KIB: prints a prefix that limits locked memory, from which root would be exempt.
limited() { echo "prlimit --memlock=$(($1 << 10)) setpriv --bounding-set -ipc_lock"; }
