TESTS += tests/manual/examples.test tests/manual/manual.test
EXTRA_DIST += tests/manual/examples.test tests/manual/manual.test

# Apart from stage.stamp, so that editing a page does not rebuild every test program.
tests/manual/staged.stamp: stage.stamp $(dist_examples_DATA) $(noinst_DATA)
	$(AM_V_GEN)$(MAKE) $(AM_MAKEFLAGS) -s install-dist_examplesDATA install-data-hook \
		DESTDIR=$(abs_top_builddir)/stage
	@$(MKDIR_P) $(@D) && touch $@
check_DATA += tests/manual/staged.stamp
CLEANFILES += tests/manual/staged.stamp
