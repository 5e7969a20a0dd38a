TESTS += tests/manual/examples.test tests/manual/manual.test
EXTRA_DIST += tests/manual/examples.test tests/manual/manual.test
