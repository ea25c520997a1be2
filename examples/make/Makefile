# The usual shape of PGO in a Makefile. Nothing here knows of pgokit:
#
#   make CC=clang LLVM_PROFDATA="$(pgokit compat-dir)/llvm-profdata"
LLVM_PROFDATA ?= llvm-profdata
CFLAGS ?= -O2
SOURCES = ../cmake/main.c ../cmake/divide/divide.c

primes: $(SOURCES) primes.profdata
	$(CC) $(CFLAGS) -fprofile-use=primes.profdata $(SOURCES) -o $@

primes.profdata: trainer
	rm -rf raw
	LLVM_PROFILE_FILE=raw/%p.profraw ./trainer 1000
	$(LLVM_PROFDATA) merge -output=$@ raw/*.profraw

trainer: $(SOURCES)
	$(CC) $(CFLAGS) -fprofile-generate $(SOURCES) -o $@
