# shellcheck shell=bash
# Spin checks every interleaving of each model. Each BREAK_ variant of a model must then fail.
# shellcheck source=tests/harness.sh
PREFIX=/usr . "$SOURCE/tests/harness.sh"
cd "$SCRATCH" || exit

# verify ERRORS MODEL [DEFINE]
verify() {
    spin ${3:+"-D$3"} -a "$2" && cc -O1 -w -DSAFETY -DCOLLAPSE pan.c -o pan || return
    expect 0 "errors: $1\$" ./pan -m100000 -w24 || return
    ! grep -E 'too small|out of memory' output || return
    (($1 == 0)) || grep -E '^pan:1: (assertion violated|invalid end state)' output
}

for model in "$SOURCE"/tests/stress/models/*.pml; do
    check "${model##*/} holds" verify 0 "$model"
    awk '/states, stored/ { print "# " $1 " states" }' output
    mapfile -t variants < <(grep -o 'BREAK_[A-Z_]*' "$model" | sort -u)
    for variant in "${variants[@]}"; do
        check "${model##*/} fails with $variant" verify 1 "$model" "$variant"
    done
done
finish
