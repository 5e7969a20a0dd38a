# shellcheck shell=bash
# Jobs in which a PE or a process of oshrun is killed at a random moment.
# shellcheck source=tests/stress/common.sh
. "$SOURCE/tests/stress/common.sh"
TARGETS="tests/stress/bin/generator" build plain

count=${STRESS_KILLS:-200}
seed=${TEST_SEED:-$$}

# Appends a process and its descendants to `family`, without the delay of starting a program.
find_family() {
    local children child
    family+=("$1")
    read -ra children <"/proc/$1/task/$1/children" 2>/dev/null
    for child in "${children[@]}"; do find_family "$child"; done
}

# kill_one SHM: the delays are spread over magnitudes, so that many fall in the start-up.
kill_one() {
    local delay=$((RANDOM * 8 >> RANDOM % 7)) signals=(KILL KILL KILL TERM) family=() status=0
    PHOTON_SHM="$1" marked kills exec timeout -s KILL 20 oshrun -n $((2 + RANDOM % 3)) \
        "$BUILD/tests/stress/bin/generator" "$RANDOM" 600 1 >output 2>&1 &
    local watchdog=$! began=$SECONDS pause
    printf -v pause '0.%06d' "$delay"
    sleep "$pause"
    while ((${#family[@]} < 2)) && kill -0 $watchdog; do
        family=()
        find_family $watchdog
    done
    local index=$((1 + RANDOM % (${#family[@]} - 1))) signal=${signals[RANDOM % 4]}
    echo "SIG$signal to process $index of $((${#family[@]} - 1)) after $pause s, PHOTON_SHM=$1"
    kill -"$signal" "${family[index]}"
    wait $watchdog || status=$?
    ((status != 0 && SECONDS - began < 15)) && nothing_left kills && return
    echo "status $status after $((SECONDS - began)) s"
    cat output
    nothing_left kills
    return 1
}

kill_all() {
    local number
    RANDOM=$seed
    for ((number = 0; number < count; number++)); do
        if ((number % 4)); then kill_one on; else kill_one off; fi || return
    done
}
check "$count killed jobs fail promptly and leave nothing behind (TEST_SEED=$seed)" kill_all
finish
