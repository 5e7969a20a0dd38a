lib_LTLIBRARIES += libshmem.la
libshmem_la_SOURCES = \
	runtime/allocator.c \
	runtime/allocator.h \
	runtime/api/extensions.c \
	runtime/api/open_mpi.c \
	runtime/api/routines.c \
	runtime/atomic.c \
	runtime/atomic.h \
	runtime/backing.c \
	runtime/backing.h \
	runtime/collective.c \
	runtime/collective.h \
	runtime/combiner.c \
	runtime/combiner.h \
	runtime/context.c \
	runtime/context.h \
	runtime/diagnose/agreement.c \
	runtime/diagnose/agreement.h \
	runtime/diagnose/bounds.c \
	runtime/diagnose/bounds.h \
	runtime/diagnose/detours.h \
	runtime/diagnose/observed.h \
	runtime/diagnose/one_sided.c \
	runtime/diagnose/together.c \
	runtime/diagnose/usage.c \
	runtime/diagnose/usage.h \
	runtime/exit.c \
	runtime/exit.h \
	runtime/far.h \
	runtime/globals.c \
	runtime/globals.h \
	runtime/handles.c \
	runtime/handles.h \
	runtime/heap.c \
	runtime/heap.h \
	runtime/image.c \
	runtime/image.h \
	runtime/life.c \
	runtime/life.h \
	runtime/lock.c \
	runtime/lock.h \
	runtime/profiling.c \
	runtime/profiling.h \
	runtime/remap.c \
	runtime/remap.h \
	runtime/rma.c \
	runtime/rma.h \
	runtime/runtime.c \
	runtime/runtime.h \
	runtime/session.c \
	runtime/session.h \
	runtime/strided.c \
	runtime/symmetric.c \
	runtime/symmetric.h \
	runtime/team.c \
	runtime/team.h \
	runtime/wait.c \
	runtime/wait.h \
	runtime/window.c \
	runtime/window.h
libshmem_la_CFLAGS = $(AM_CFLAGS) $(LIBRARY_CFLAGS)
libshmem_la_LDFLAGS = $(LIBRARY_LDFLAGS) -Wl,--version-script=$(srcdir)/runtime/libshmem.map
libshmem_la_LIBADD = libphoton.la -ldl
EXTRA_libshmem_la_DEPENDENCIES = runtime/libshmem.map

include_HEADERS += include/shmem.h include/shmemx.h include/pshmem.h
mppdir = $(includedir)/mpp
mpp_HEADERS = include/mpp/shmem.h include/mpp/shmemx.h include/mpp/pshmem.h
pkginclude_HEADERS = include/photon-shmem/generics.h include/photon-shmem/inline.h \
	include/photon-shmem/layout.h include/photon-shmem/overloads.h include/photon-shmem/types.h

# Every prototype is spelled out in the installed headers, from the list that also defines it.
ROUTINE_LISTS = runtime/api/prototypes.def runtime/api/routines.def runtime/api/setup.def \
	runtime/api/rma.def runtime/api/atomic.def runtime/api/wait.def runtime/api/collective.def
nodist_pkginclude_HEADERS = include/photon-shmem/routines.h include/photon-shmem/twins.h
$(nodist_pkginclude_HEADERS): $(ROUTINE_LISTS) include/photon-shmem/types.h
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	$(CPP) -P $(AM_CPPFLAGS) $(if $(findstring twins,$@),-DTWINS) -x c $< >$@.raw && { \
		echo '/* Generated from runtime/api/routines.def. Part of <shmem.h> or <pshmem.h>. */'; \
		tr '\n@' ' \n' <$@.raw | sed -n -e 's/ *$$//; s/\([a-z0-9]\) (/\1(/; s/\* /*/' \
			-e 's/^.*_Complex/__extension__ &/; /./p'; echo; } >$@ && rm $@.raw
BUILT_SOURCES += $(nodist_pkginclude_HEADERS)
CLEANFILES += $(nodist_pkginclude_HEADERS)
EXTRA_DIST += $(ROUTINE_LISTS) runtime/libshmem.map
