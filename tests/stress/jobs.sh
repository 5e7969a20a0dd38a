# shellcheck shell=bash
# Short jobs, one straight after another.
# shellcheck source=tests/stress/common.sh
. "$SOURCE/tests/stress/common.sh"
build plain
oshcc "$SOURCE/tests/tools/ring.c" -o ring || exit

count=${STRESS_JOBS:-1000}
backends=(shm shm unmapped shm tcp shm shm chaos shm shm shm)

run_all() {
    local number pes
    for ((number = 0; number < count; number++)); do
        pes=$((1 + number % 4))
        marked jobs job "${backends[number % ${#backends[@]}]}" $pes ./ring >output 2>&1 &&
            [[ $(grep -c . output) == "$pes" && $(<output) == *"0 got $((pes - 1))"* ]] && continue
        echo "job $number:"
        cat output
        return 1
    done
    nothing_left jobs
}
check "$count consecutive jobs succeed and leave nothing behind" run_all
finish
