# The files by which other builds find an installation. Each names the folders relative to its own.
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = packaging/pkgconfig/liblci.pc packaging/pkgconfig/photon.pc \
	packaging/pkgconfig/photon-shmem.pc

cmakedir = $(libdir)/cmake
cmake_DATA = packaging/cmake/LCIConfig.cmake
dist_cmake_DATA = packaging/cmake/LCIConfigVersion.cmake
lcicmakedir = $(cmakedir)/LCI
dist_lcicmake_DATA = packaging/cmake/LCI/LCIConfig.cmake packaging/cmake/LCI/LCIConfigVersion.cmake
shmemcmakedir = $(cmakedir)/PhotonSHMEM
shmemcmake_DATA = packaging/cmake/PhotonSHMEMConfig.cmake \
	packaging/cmake/PhotonSHMEMConfigVersion.cmake

modulefiledir = $(datadir)/modulefiles/$(PACKAGE)
modulefile_DATA = packaging/modulefile/$(VERSION)

$(pkgconfig_DATA): installed_in = $(pkgconfigdir)
$(cmake_DATA): installed_in = $(cmakedir)
$(shmemcmake_DATA): installed_in = $(shmemcmakedir)
$(modulefile_DATA): installed_in = $(modulefiledir)
FILL_IN = $(AM_V_GEN)$(MKDIR_P) $(@D) && sed -e 's|@VERSION[@]|$(VERSION)|' \
	-e 's|@INSTALLED_IN[@]|$(installed_in)|' $(foreach name,prefix bindir libdir includedir mandir \
	pkgconfigdir,-e 's|@TO_$(name)[@]|$(call relative_path,$(installed_in),$($(name)))|') $< >$@
FILLED_IN = $(pkgconfig_DATA) $(cmake_DATA) $(shmemcmake_DATA) $(modulefile_DATA)
$(pkgconfig_DATA) $(cmake_DATA) $(shmemcmake_DATA): %: %.in Makefile
	$(FILL_IN)
$(modulefile_DATA): packaging/modulefile.in Makefile
	$(FILL_IN)
CLEANFILES += $(FILLED_IN)
EXTRA_DIST += $(addsuffix .in,$(pkgconfig_DATA) $(cmake_DATA) $(shmemcmake_DATA)) \
	packaging/modulefile.in packaging/spack_repo packaging/spack_stubs \
	$(addprefix debian/,changelog control copyright link-manual links rules source/format)

# libtool's archives hold absolute paths, which break the builds that use a moved installation.
INSTALL_EXEC_HOOKS += remove-libtool-archives
UNINSTALL_HOOKS += uninstall-libraries
remove-libtool-archives:
	cd '$(DESTDIR)$(libdir)' && rm -f $(lib_LTLIBRARIES) $(addprefix $(PACKAGE)/,$(pkglib_LTLIBRARIES))
uninstall-libraries:
	rm -f $(patsubst %.la,'$(DESTDIR)$(libdir)'/%.so*,$(lib_LTLIBRARIES)) \
		$(patsubst %.la,'$(DESTDIR)$(pkglibdir)'/%.so,$(pkglib_LTLIBRARIES))

installcheck-local:
	'$(DESTDIR)$(bindir)/oshcc' -O2 $(srcdir)/examples/histogram.c -o installcheck-job
	'$(DESTDIR)$(bindir)/oshrun' --timeout 120 -n 2 ./installcheck-job
CLEANFILES += installcheck-job
