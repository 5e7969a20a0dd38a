# shellcheck shell=bash
# How each kind of implementation is recognised, built and launched. Sourced by bench/run.

# kind_of PREFIX: prints ompi, sos, lci or plain. Photon SHMEM is plain: it is given no flag.
kind_of() {
    if [[ -x $1/bin/oshmem_info ]]; then
        echo ompi
    elif grep -qs 'Sandia OpenSHMEM' "$1"/include/shmem*.h; then
        echo sos
    elif [[ ! -x $1/bin/oshcc ]]; then
        echo lci
    else
        echo plain
    fi
}

# offers KIND PREFIX SUITE: whether the implementation has the API that the suite times.
offers() {
    case $1/$3 in
    none/*) false ;;
    floor/lci) ;;
    */lci) [[ -e $2/include/lci.h ]] ;;
    */charm) [[ -e $2/include/machine-rdma.h ]] ;;
    lci/* | floor/apps | floor/sweep) false ;;
    floor/photon | ompi/photon) ;;
    */photon) [[ -e $2/include/photon.h ]] ;;
    esac
}

# build KIND PREFIX MODE PES SUITE OUTPUT: compiles one suite, from the bench directory, unless
# OUTPUT is up to date.
build() {
    local kind=$1 prefix=$2 mode=$3 pes=$4 suite=$5 output=$6 cc=${CC:-cc}
    local compiler=("$prefix/bin/oshcc") sources flags
    read -ra flags <<<"${CFLAGS:--O2}"
    [[ $kind != floor ]] || compiler=("$cc" -Ifloor)
    case $kind/$mode/$suite in
    floor/*/start) sources=(floor/spawn.c) ;;
    floor/tcp/* | floor/hosts/*) sources=(harness/*.c floor/socket.c) ;;
    floor/*/shmem) sources=(harness/*.c floor/memory.c shmem/{main,job,small,latency,bulk,barrier,progress}.c) ;;
    floor/*/lci) sources=(harness/*.c floor/memory.c shmem/{main,job,latency}.c) ;;
    floor/*/photon) sources=(harness/*.c floor/memory.c shmem/{main,job,latency,bulk}.c) ;;
    ompi/*/photon) compiler=("$prefix/bin/mpicc") sources=(harness/*.c photon/{cases,mpi}.c) ;;
    */photon) sources=(harness/*.c shmem/job.c photon/{cases,families,photon}.c) ;;
    */lci)
        compiler=("$cc")
        sources=(harness/*.c lci/*.c "-I$prefix/include" "-L$prefix/lib" "-Wl,-rpath,$prefix/lib" -llci)
        ;;
    */charm) sources=(harness/*.c shmem/{main,job}.c charm/*.c) ;;
    floor/*/threads) sources=(harness/*.c floor/memory.c shmem/job.c threads/*.c) ;;
    */tcp/apps | */hosts/apps) sources=(harness/*.c shmem/{main,job}.c apps/*.c -DAPP_SHRINK=16) ;;
    */apps) sources=(harness/*.c shmem/{main,job}.c apps/*.c) ;;
    */sweep)
        sources=(harness/*.c shmem/{job,collective}.c sweep/*.c "-DBUFFER_MIB=$((pes > 2 ? 32 : 512))")
        ;;
    */start) sources=(start/*.c) ;;
    */threads) sources=(harness/*.c shmem/job.c threads/*.c) ;;
    *) sources=(harness/*.c "$suite"/*.c) ;;
    esac
    # One compiler for all; conda-forge's wrapper would otherwise ask for conda's own.
    local command=(env {OSHMEM,OMPI,SHMEM}"_CC=$cc" "${compiler[@]}" -std=gnu23 -D_GNU_SOURCE -I.. -pthread
        "${flags[@]}" "${sources[@]}" -o "$output")
    [[ -x $output && $(cat "$output.command") == "$PWD ${command[*]}" &&
        ! $(find . ${prefix:+"$prefix/include"} -name '*.[ch]' -newer "$output" -print -quit) ]] && return
    "${command[@]}" && echo "$PWD ${command[*]}" >"$output.command"
}

# Settings for Open MPI's launcher, which may also be the one behind Sandia's oshrun.
# mpirun_settings MODE PES
mpirun_settings() {
    settings+=({OMPI,PRTE}_ALLOW_RUN_AS_ROOT{,_CONFIRM}"=1")
    if [[ $1 == crowded ]] || (($2 > $(nproc))); then
        settings+=(OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none
            PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
            PRTE_MCA_hwloc_default_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1)
    else
        settings+=(OMPI_MCA_mpi_yield_when_idle=0)
    fi
}

# set_launcher KIND PREFIX MODE PES: sets the arrays settings, the environment; launcher, which goes
# before the program; and pin, the harness's option for PEs that have a core each but are not bound.
# shellcheck disable=SC2034 # bench/run reads them
set_launcher() {
    local kind=$1 prefix=$2 mode=$3 pes=$4 interface=lo placement=(-n "$4")
    settings=() launcher=() pin=()
    if [[ $mode == hosts ]]; then
        interface=eth0 pin=(-p) placement+=(--host "${TEST_HOSTS%,*}:$((pes - pes / 2)),${TEST_HOSTS#*,}:$((pes / 2))")
    fi
    case $kind in
    plain)
        [[ $mode != tcp ]] || settings+=(PHOTON_SHM=off)
        launcher+=("$prefix/bin/oshrun" "${placement[@]}")
        ;;
    ompi)
        mpirun_settings "$mode" "$pes"
        # Debian's 4.1 crashes in shmem_finalize with the memory patcher.
        launcher+=("$prefix/bin/oshrun" "${placement[@]}" --mca memory ^patcher
            --mca btl_tcp_if_include "$interface")
        # Collectives go through MPI, which would still use shared memory if only UCX were told.
        [[ $mode != tcp && $mode != hosts ]] ||
            launcher+=(-x "UCX_TLS=tcp,self" -x "UCX_NET_DEVICES=$interface" --mca btl "self,tcp")
        ;;
    sos)
        mpirun_settings "$mode" "$pes"
        launcher+=("$prefix/bin/oshrun" "${placement[@]}" env)
        if [[ $mode == tcp || $mode == hosts ]]; then
            launcher+=("SHMEM_OFI_PROVIDER=tcp;ofi_rxm" "FI_TCP_IFACE=$interface")
        else
            launcher+=("SHMEM_OFI_PROVIDER=${SHMEM_OFI_PROVIDER:-shm}" FI_TCP_IFACE=lo)
        fi
        [[ $mode == crowded ]] || pin=(-p)
        ;;
    lci)
        # Its launcher starts processes on this host only, and they meet in files under HOME.
        local provider='tcp;ofi_rxm'
        [[ $mode != node ]] || provider=shm
        settings+=("LCI_OFI_PROVIDER_HINT=${LCI_OFI_PROVIDER_HINT:-$provider}" FI_TCP_IFACE=lo
            FI_SOCKETS_IFACE=lo FI_NET_IFACE=lo HOME=. "LD_LIBRARY_PATH=$prefix/lib")
        launcher+=("$prefix/bin/lcrun" -n "$pes") pin=(-p)
        ;;
    floor)
        settings+=("BENCH_FLOOR_PES=$pes")
        [[ $mode != hosts ]] || settings+=("BENCH_FLOOR_HOST=${TEST_HOSTS#*,}")
        if [[ $mode == node ]]; then pin=(-p); else pin=(); fi
        ;;
    esac
    ((pes <= $(nproc))) || pin=()
}
