# shellcheck shell=bash
# Users' programs under their own tools, with the library built as usual.
# shellcheck source=tests/stress/common.sh
. "$SOURCE/tests/stress/common.sh"
TARGETS="tests/stress/bin/generator tests/chaos.la" build plain
generator=("$SOURCE"/tests/stress/generator/*.c "$SOURCE/tests/shmem/common/check.c" -llci)

# quietly COMMAND...: succeeds, and prints nothing but the generator's last line. AddressSanitizer
# always warns of the stack switches in nonblocking collectives, although it is told of each.
quietly() { expect 0 ' steps$' "$@" && ! grep -Ev ' steps$|fully support makecontext' output; }

under_valgrind() {
    quietly job "$1" 2 valgrind --quiet --error-exitcode=9 --leak-check=full \
        --suppressions="$PREFIX/share/photon-shmem/valgrind.supp" "$BUILD/tests/stress/bin/generator" 1 0 2
}

# under_sanitizer COMPILER SANITIZER
under_sanitizer() {
    SHMEM_CC=$1 oshcc -std=c23 -g1 -O1 -D_GNU_SOURCE -fsanitize="$2" -I"$SOURCE" "${generator[@]}" -o sanitized &&
        quietly job shm 2 ./sanitized 1 0 2 && quietly job tcp 2 ./sanitized 1 0 2 &&
        quietly job 'fi' 2 ./sanitized 1 0 2
}

# finds_leak COMPILER SANITIZER
finds_leak() {
    SHMEM_CC=$1 oshcc -g1 -fsanitize="$2" "$SOURCE/tests/stress/leak.c" -o leak &&
        expect 1 'SUMMARY: .* (900|1000) byte.s. leaked' job shm 1 ./leak
}

# A breakpoint, a look at a remapped global that a neighbour wrote, and a normal end.
under_gdb() {
    oshcc -g "$SOURCE/tests/tools/ring.c" -o ring &&
        expect 0 '^[$]1 = 1$' job "$1" 2 gdb -nx -batch -return-child-result -ex 'tbreak main' -ex run \
            -ex 'break printf' -ex continue -ex 'print received' -ex delete -ex continue ./ring
}

for backend in shm unmapped tcp 'fi'; do
    check "valgrind finds nothing on $backend" under_valgrind $backend
    check "gdb shows a program's variables on $backend" under_gdb $backend
done
for compiler in gcc clang-22; do
    check "$compiler's AddressSanitizer finds nothing" under_sanitizer $compiler address,undefined
    check "and finds the program's own leak alone" finds_leak $compiler address
done
finish
