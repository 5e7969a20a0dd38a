# shellcheck shell=bash
# Seeded legal programs, checked against a model, in jobs of changing shape.
# shellcheck source=tests/stress/common.sh
. "$SOURCE/tests/stress/common.sh"
TARGETS="tests/stress/bin/generator tests/chaos.la" build plain

seconds=${STRESS_SECONDS:-600}
declare -A paths=([shm]="shm unmapped" [tcp]=tcp [chaos]="chaos direct")

# soak BACKEND
soak() {
    local seed=${TEST_SEED:-$(date +%s)} end=$((SECONDS + seconds)) jobs=0 steps=0 choices
    read -ra choices <<<"${paths[$1]}"
    for (( ; SECONDS < end; seed++, jobs++)); do
        local command=(job "${choices[seed / 21 % ${#choices[@]}]}" $((2 + seed % 7))
            "$BUILD/tests/stress/bin/generator" "$seed" $((end - SECONDS < 5 ? end - SECONDS : 5))
            $((1 + seed % 3)))
        echo "${command[*]}"
        expect 0 ' steps$' "${command[@]}" || return
        steps=$((steps + $(awk '/ steps$/ { print $1 }' output)))
        seed=$((seed + 21))
    done
    echo "# $1: $seconds s, $jobs jobs, $steps steps" >>figures
}

touch figures
for backend in ${TEST_BACKENDS:-shm tcp chaos}; do
    check "generated programs agree with the model on $backend" soak "$backend"
done
cat figures
finish
