# shellcheck shell=bash
# Sourced by every *.test script. `make check` sets PREFIX (the staged installation), SOURCE and
# BUILD. A script calls `check` once for each case and `finish` at its end; the output is TAP.
set -u
PATH=$PREFIX/bin:$PATH
SCRATCH=$(mktemp -d)
trap 'rm -rf "$SCRATCH"' EXIT
cases=0

# check DESCRIPTION COMMAND...: passes if the command succeeds, and shows its output otherwise.
check() {
    local description=$1
    shift
    cases=$((cases + 1))
    if ("$@") >"$SCRATCH/case.log" 2>&1 </dev/null; then
        echo "ok $cases - $description"
    else
        echo "not ok $cases - $description"
        tail -n 60 "$SCRATCH/case.log" | sed 's/^/# /'
    fi
}

# skip DESCRIPTION REASON
skip() {
    cases=$((cases + 1))
    echo "ok $cases - $1 # SKIP $2"
}

finish() { echo "1..$cases"; }

# expect STATUS PATTERN COMMAND...: the command ends with that status, and a line of its output
# (kept in $SCRATCH/output) matches the extended regular expression.
expect() {
    local wanted=$1 pattern=$2 status=0
    shift 2
    "$@" >"$SCRATCH/output" 2>&1 || status=$?
    cat "$SCRATCH/output"
    [[ $status == "$wanted" ]] || { echo "status $status, not $wanted"; return 1; }
    grep -Eq -- "$pattern" "$SCRATCH/output" || { echo "no line matches: $pattern"; return 1; }
}

# Ends a command that hangs, so that one fault does not stall the suite.
bounded() { timeout -k 5 "${TEST_TIME_LIMIT:-120}" "$@"; }

# job BACKEND PES PROGRAM [ARG...]
#   shm       one machine, default settings
#   unmapped  one machine, with globals reached through the engine's rings
#   tcp       every PE a node of its own, over loopback
#   fi        the same, through libfabric
#   chaos     nodes of one or two PEs, on the back end that reorders, delays and refuses
#   direct    the same, acting like RDMA, so that lone puts and gets are transfers
#   verbs     every PE a node of its own, on this machine's RDMA device
#   rxm       the same, through libfabric
#   hosts     two or three test hosts with uneven numbers of PEs
# TEST_NETWORK=verbs or rxm puts that in the place of tcp and chaos, and leaves the others out.
job() {
    local backend=$1 pes=$2 node_size=1
    shift 2
    case $backend-${TEST_NETWORK-} in
    tcp-?*) backend=$TEST_NETWORK ;;
    chaos-?*) backend=$TEST_NETWORK; node_size=$((pes > 2 ? 2 : 1)) ;;
    esac
    case $backend in
    shm) bounded oshrun -n "$pes" "$@" ;;
    unmapped) PHOTON_MAP_GLOBALS=off bounded oshrun -n "$pes" "$@" ;;
    tcp) PHOTON_SHM=off bounded oshrun -n "$pes" "$@" ;;
    fi) PHOTON_BACKEND='fi' job tcp "$pes" "$@" ;;
    chaos)
        PHOTON_NODE_SIZE=$((pes > 2 ? 2 : 1)) PHOTON_BACKEND=$BUILD/tests/.libs/chaos.so \
            bounded oshrun -n "$pes" "$@"
        ;;
    direct) CHAOS_ONE_SIDED=1 job chaos "$pes" "$@" ;;
    verbs) PHOTON_BACKEND=verbs PHOTON_NODE_SIZE=$node_size bounded oshrun -n "$pes" "$@" ;;
    rxm) PHOTON_FI_PROVIDER=verbs PHOTON_NODE_SIZE=$node_size bounded oshrun -n "$pes" "$@" ;;
    hosts)
        local slots=host0:1,host1:$((pes > 1 ? pes - 1 : 1))
        ((pes < 5)) || slots=host0:2,host1:1,host2:$((pes - 3))
        bounded "$SOURCE/scripts/with-test-hosts" 3 oshrun -n "$pes" --host "$slots" "$@"
        ;;
    esac
}

# Prints why a back end cannot run on this machine; prints nothing if it can.
obstacle() {
    case $1-${TEST_NETWORK-} in
    verbs-* | rxm-* | tcp-?* | chaos-?*)
        grep -qs ACTIVE /sys/class/infiniband/*/ports/*/state || echo "no active RDMA port"
        return
        ;;
    *-?*) echo "not on $TEST_NETWORK"; return ;;
    esac
    case $1 in
    fi) [[ -e $PREFIX/lib/photon-shmem/fabric.so ]] || echo "built without libfabric" ;;
    hosts)
        command -v mpirun >/dev/null || command -v prterun >/dev/null || { echo "no mpirun or prterun"; return; }
        "$SOURCE/scripts/with-test-hosts" 1 true 2>/dev/null || echo "cannot make test hosts"
        ;;
    esac
}

# check_job BACKEND PES PROGRAM [ARG...]: one case, which passes if the job ends with status 0.
check_job() {
    local description="${3##*/}${4:+ ${*:4}} on $1, $2 PEs" reason
    reason=$(obstacle "$1")
    if [[ $reason ]]; then
        skip "$description" "$reason"
    else
        check "$description" job "$@"
    fi
}
