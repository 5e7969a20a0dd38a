# shellcheck shell=bash
# Under each low limit a job either works, or ends promptly with a line that names the limit.
# shellcheck source=tests/stress/common.sh
. "$SOURCE/tests/stress/common.sh"
TARGETS="tests/stress/bin/generator tests/stress/bin/fill" build plain
oshcc "$SOURCE/tests/tools/ring.c" -o ring || exit
export TEST_TIME_LIMIT=30

# works_or_explains PATTERN COMMAND...
works_or_explains() {
    local status=0
    marked limits "${@:2}" >output 2>&1 || status=$?
    nothing_left limits || return
    ((status == 0)) || { ((status < 124)) && grep -Eq -- "$1" output; } && return
    echo "status $status: $(head -n 4 output | cut -c 1-200)"
    return 1
}

whole_job() { bounded prlimit "$2" env PHOTON_SHM="$1" oshrun -n 4 ./ring; }
pes_only() { PHOTON_SHM=$1 bounded oshrun -n 4 prlimit "$2" ./ring; }

# sweep SCOPE SHM RESOURCE PATTERN VALUE...
sweep() {
    local value verdict=0
    for value in "${@:5}"; do
        works_or_explains "$4" "$1" "$2" "--$3=$value" || { echo "... at $value"; verdict=1; }
    done
    "$1" "$2" "--$3=$value" || verdict=1 # The last value is enough.
    return $verdict
}

for scope in whole_job pes_only; do
    for shm in on off; do
        check "few files, $scope, PHOTON_SHM=$shm" \
            sweep $scope $shm nofile 'ulimit (-l and )?-H?n|Too many open files' {5..20} {22..49..3} 128
        check "little address space, $scope, PHOTON_SHM=$shm" \
            sweep $scope $shm as 'ulimit -v|Cannot allocate memory|failed to map segment' \
            {16,24,32,48,64,96,128,160,200,256,384,512,1024}000000
        check "small files, $scope, PHOTON_SHM=$shm" \
            sweep $scope $shm fsize 'ulimit -f' {1,4,16,64,256,1024,4096,16384,65536}000
    done
done

# Prints where this shell's cgroup for a controller is, if children of it can be limited.
own_cgroup() {
    local path
    path=$(awk -F: -v name="$1" '$2 ~ "(^|,)" name "(,|$)" { print $3 }' /proc/self/cgroup)
    if [[ $path ]]; then
        path=/sys/fs/cgroup/$1$path
    else
        path=/sys/fs/cgroup$(sed -n 's/^0:://p' /proc/self/cgroup)
        grep -qsw "$1" "$path/cgroup.subtree_control" || return 0
    fi
    [[ ! -w $path ]] || echo "$path"
}

# in_cgroup PARENT V1_FILE V2_FILE LIMIT COMMAND...
in_cgroup() {
    local group=$1/photon-stress-$$ file=$2 status=0
    mkdir "$group" || return
    [[ -e $group/$file ]] || file=$3
    (echo "$4" >"$group/$file" && echo $BASHPID >"$group/cgroup.procs" && "${@:5}") || status=$?
    rmdir "$group" && return $status
}

# check_in CONTROLLER DESCRIPTION V1_FILE V2_FILE LIMIT COMMAND...
check_in() {
    local parent
    parent=$(own_cgroup "$1")
    if [[ $parent ]]; then check "$2" in_cgroup "$parent" "${@:3}"; else skip "$2" "cannot make a cgroup"; fi
}

for mib in 128 512; do
    for backend in shm tcp; do
        check_in memory "in a cgroup of $mib MiB a full heap refuses, and can be used, on $backend" \
            memory.limit_in_bytes memory.max $((mib << 20)) \
            expect 0 "returning NULL.*cgroup" job $backend 3 "$BUILD/tests/stress/bin/fill"
    done
done
check_in memory "a job killed for exceeding its cgroup's memory says so" \
    memory.limit_in_bytes memory.max $((64 << 20)) \
    expect 137 'memory' job shm 2 "$BUILD/tests/stress/bin/fill" private
for backend in shm tcp; do
    check_in cpu "4 PEs on half a CPU get their work done, on $backend" cpu.cfs_quota_us cpu.max 50000 \
        expect 0 ' steps$' job $backend 4 "$BUILD/tests/stress/bin/generator" 1 0 2
done
finish
