# shellcheck shell=bash
# Cross-builds everything for aarch64, and runs the unit tests under qemu-user.
# The arm64 libraries are unpacked into a folder of their own; the machine's packages do not change.
# shellcheck source=tests/stress/common.sh
. "$SOURCE/tests/stress/common.sh"
root=$STRESS_DIR/arm64-root

unpack_libraries() {
    local apt=$STRESS_DIR/arm64-apt package
    mkdir -p "$apt"/{lists,archives}/partial "$root.part"
    : >"$apt/status"
    local options=(-qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::Cache="$apt"
        -o Dir::State="$apt" -o Dir::State::status="$apt/status" -o Debug::NoLocking=1)
    apt-get "${options[@]}" update &&
        apt-get "${options[@]}" install -y --download-only --no-install-recommends libc6-dev libgcc-12-dev \
            libpmix-dev libhwloc-dev libfabric-dev libibverbs-dev librdmacm-dev libcriterion-dev || return
    for package in "$apt"/archives/*.deb; do dpkg-deb -x "$package" "$root.part" || return; done
    find "$root.part" -type l -lname '/*' -printf '%l\0%p\0' |
        while read -r -d '' target && read -r -d '' link; do ln -sfn "$root$target" "$link"; done
    find "$root.part" -name '*.la' -delete
    mv "$root.part" "$root"
}
[[ -d $root ]] || unpack_libraries || exit

libraries=$root/usr/lib/aarch64-linux-gnu:$root/lib/aarch64-linux-gnu
export PKG_CONFIG_SYSROOT_DIR=$root PKG_CONFIG_LIBDIR=$root/usr/lib/aarch64-linux-gnu/pkgconfig
TARGETS=tests/unit/unit build aarch64 --host=aarch64-linux-gnu --enable-werror CFLAGS=-O2 \
    CC="clang-22 --no-default-config --target=aarch64-linux-gnu --sysroot=$root" LD=ld.lld-22 LDFLAGS=-fuse-ld=lld-22

# Criterion starts itself again for each test, so the kernel must know the emulator. Since Linux 6.7
# a user namespace can have such a table of its own.
emulated() {
    local format=':aarch64:M::\x7fELF\x02\x01\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02\x00\xb7\x00'
    format+=':\xff\xff\xff\xff\xff\xff\xff\x00\xff\xff\xff\xff\xff\xff\xff\xff\xfe\xff\xff\xff'
    mkdir binfmt
    # shellcheck disable=SC2016 # the inner shell expands them
    QEMU_LD_PREFIX=$root QEMU_SET_ENV=LD_LIBRARY_PATH=$BUILD/.libs:$libraries bounded \
        unshare --map-root-user --mount sh -c \
        'mount -t binfmt_misc none binfmt && printf %s "$0" >binfmt/register && exec "$1"' \
        "$format:$(command -v qemu-aarch64):" "$1"
}
check "the unit tests pass on aarch64" expect 0 'Failing: 0 ' emulated "$BUILD/tests/unit/.libs/unit"
grep -o 'Tested:.*' output | sed 's/^/# /'
finish
