bin_PROGRAMS += tools/oshcc/oshcc tools/oshinfo/oshinfo tools/oshrun/oshrun

noinst_LTLIBRARIES += tools/libcommon.la
tools_libcommon_la_SOURCES = tools/common/words.c tools/common/words.h

# An installation can be moved, so its parts find each other by relative paths.
relative_path = $(shell realpath -m -s --relative-to='$(1)' '$(2)')

# configure may have added -std to the compilers; the wrappers leave that choice to the user.
tools_oshcc_oshcc_SOURCES = tools/oshcc/oshcc.c
tools_oshcc_oshcc_CPPFLAGS = $(AM_CPPFLAGS) \
	-DDEFAULT_CC='"$(or $(WRAPPER_CC),$(filter-out -std=%,$(CC)))"' \
	-DDEFAULT_CXX='"$(or $(WRAPPER_CXX),$(filter-out -std=%,$(CXX)))"' \
	-DBIN_TO_INCLUDE='"$(call relative_path,$(bindir),$(includedir))"' \
	-DBIN_TO_LIB='"$(call relative_path,$(bindir),$(libdir))"'
tools_oshcc_oshcc_LDADD = tools/libcommon.la

PROGRAM_RPATH = -Wl,-rpath,'$$ORIGIN/$(call relative_path,$(bindir),$(libdir))'

tools_oshinfo_oshinfo_SOURCES = tools/oshinfo/oshinfo.c
tools_oshinfo_oshinfo_CPPFLAGS = $(AM_CPPFLAGS) $(PMIX_CFLAGS) $(HWLOC_CFLAGS)
tools_oshinfo_oshinfo_LDFLAGS = $(PROGRAM_RPATH)
tools_oshinfo_oshinfo_LDADD = tools/libcommon.la libphoton.la $(PMIX_LIBS) $(HWLOC_LIBS)

tools_oshrun_oshrun_SOURCES = tools/oshrun/main.c \
	tools/oshrun/binding.c tools/oshrun/binding.h \
	tools/oshrun/clock.h \
	tools/oshrun/guard.c tools/oshrun/guard.h \
	tools/oshrun/handover.c tools/oshrun/handover.h \
	tools/oshrun/hosts.c tools/oshrun/hosts.h \
	tools/oshrun/job.c tools/oshrun/job.h \
	tools/oshrun/options.c tools/oshrun/options.h \
	tools/oshrun/output.c tools/oshrun/output.h \
	tools/oshrun/process.c tools/oshrun/process.h \
	tools/oshrun/profile.c tools/oshrun/profile.h \
	tools/oshrun/server.c tools/oshrun/server.h
tools_oshrun_oshrun_CPPFLAGS = $(AM_CPPFLAGS) $(PMIX_CFLAGS) $(HWLOC_CFLAGS)
tools_oshrun_oshrun_LDADD = tools/libcommon.la $(PMIX_LIBS) $(HWLOC_LIBS)

OSHCC_ALIASES = oshc++ oshCC oshcxx shmemcc shmemc++ shmemCC shmemcxx
INSTALL_EXEC_HOOKS += install-tool-aliases
UNINSTALL_HOOKS += uninstall-tool-aliases
install-tool-aliases: uninstall-tool-aliases
	cd '$(DESTDIR)$(bindir)' && for name in $(OSHCC_ALIASES); do $(LN_S) oshcc $$name || exit; done
	cd '$(DESTDIR)$(bindir)' && $(LN_S) oshrun shmemrun
uninstall-tool-aliases:
	for name in $(OSHCC_ALIASES) shmemrun; do rm -f '$(DESTDIR)$(bindir)'/$$name; done
