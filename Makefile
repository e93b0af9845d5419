# `make help` lists the targets.

PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O2 -g
PYTHON := /usr/bin/python3
JOBS := $(shell nproc)
VERSION := $(shell sed -n 's/.*MUSTER_VERSION "\(.*\)"/\1/p' src/base/version.h)
SONAME := libmuster.so.0

WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes -Wundef \
    -Wmissing-prototypes -Wvla -Wno-missing-field-initializers
SOURCE_FLAGS := -std=gnu17 -D_GNU_SOURCE -Isrc -Iinclude -Itests -isystem $(BUILD)/gen $(CPPFLAGS)
COMPILE = $(CC) $(SOURCE_FLAGS) -fPIC -fvisibility=hidden -ffunction-sections \
    -fstack-protector-strong -MD -MP $(CFLAGS)
LINK = $(CC) $(CFLAGS) -Wl,--as-needed,--gc-sections,-z,relro,-z,now $(LDFLAGS)
LIBS := -lraft -llmdb -luv -lssl -lcrypto -lprotobuf-c -ljansson -linih -lhwloc -lxxhash
SANITIZE := BUILD=build/sanitize CFLAGS='-O1 -g -Werror -fsanitize=address,undefined \
    -fno-sanitize-recover=all -fno-omit-frame-pointer'

PROTOS := $(wildcard src/wire/*.proto)
GENERATED := $(PROTOS:src/%.proto=$(BUILD)/gen/%.pb-c.c)
PBS_COMMANDS := qsub qstat qdel qhold qrls qmgr pbsnodes
PROGRAMS := musterd muster-node muster muster-pbs
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))

# The objects of the folders named, and those folders' archives.
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard $(1:%=src/%/*.c)))
archives = $(1:%=$(BUILD)/obj/%.a)

.PHONY: all help packages demo test next-head check sanitize lint format bench install clean
.SECONDARY:
.SECONDEXPANSION:
.DELETE_ON_ERROR:
MAKEFLAGS += --no-print-directory

all: $(addprefix $(BUILD)/bin/,$(PROGRAMS) $(PBS_COMMANDS)) $(BUILD)/lib/libmuster.so ## build the programs into build/bin

help: ## list the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 12

packages: ## install the Debian packages that are missing
	@tests/tools/install-packages build test lint

demo: ## install what is missing, build, and show a failover
	@tests/tools/install-packages build
	@$(MAKE) -s -j$(JOBS) all
	@tests/tools/demo $(BUILD)/bin

test: ## install what is missing, build, and run the unit and end-to-end tests
	@tests/tools/install-packages build test
	@$(MAKE) -s -j$(JOBS) check

# A head from a release that knows one more format, for the test of a rolling upgrade.
next-head:
	@$(MAKE) BUILD=$(BUILD)/next CPPFLAGS=-DFORMAT_VERSION=2 $(BUILD)/next/bin/musterd

check: all $(UNIT_TESTS) next-head
	@set -e; for test in $(UNIT_TESTS); do $$test; done
	MUSTER_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest -n 3 $(or $(TESTS),tests)

sanitize: ## run the tests under ASan and UBSan
	@$(MAKE) -s -j$(JOBS) $(SANITIZE) check

lint: ## check format, layering, warnings, Python and shell
	@tests/tools/install-packages build test lint
	@$(MAKE) -s -j$(JOBS) all
	@tests/tools/lint $(BUILD) $(SOURCE_FLAGS) $(WARNINGS)

format: all ## format the C, and write docs/attributes.md afresh
	clang-format -i $$(find src include tests -name '*.[ch]')
	$(BUILD)/bin/musterd --attributes > docs/attributes.md

bench: ## measure failover, and count elections under load (7 minutes)
	@tests/tools/install-packages build test
	@$(MAKE) -s -j$(JOBS) all
	MUSTER_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests/e2e $(PYTHON) tests/bench/failover.py

install: all ## install under DESTDIR and PREFIX
	install -D -t $(DESTDIR)$(PREFIX)/bin $(PROGRAMS:%=$(BUILD)/bin/%)
	for name in $(PBS_COMMANDS); do ln -sf muster-pbs $(DESTDIR)$(PREFIX)/bin/$$name; done
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/include include/muster.h
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/lib $(BUILD)/lib/$(SONAME)
	ln -sf $(SONAME) $(DESTDIR)$(PREFIX)/lib/libmuster.so
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/share/doc/muster README.md docs/*.md conf/*.conf
	install -d $(DESTDIR)$(PREFIX)/lib/systemd/system
	for unit in $(notdir $(wildcard conf/*.service)); do sed 's|/usr/local|$(PREFIX)|' conf/$$unit \
	    > $(DESTDIR)$(PREFIX)/lib/systemd/system/$$unit; done

clean: ## remove what was built
	rm -rf build

$(GENERATED) &: $(PROTOS)
	@mkdir -p $(BUILD)/gen
	protoc-c -Isrc --c_out=$(BUILD)/gen $(PROTOS)

$(BUILD)/gen/%.o: $(BUILD)/gen/%.c
	$(COMPILE) -c -o $@ $<

$(BUILD)/obj/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	$(COMPILE) $(WARNINGS) -c -o $@ $<

$(BUILD)/obj/wire.a: $(GENERATED:.c=.o)
$(BUILD)/obj/%.a: $$(call objects,%)
	@mkdir -p $(@D) && rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/bin/musterd: $(call archives,head replica sched store model net wire base)
$(BUILD)/bin/muster-node: $(call archives,agent net wire base)
$(BUILD)/bin/muster: $(call archives,cli/muster net client wire base)
$(BUILD)/bin/muster-pbs: $(call archives,cli/pbs client wire base)
$(PROGRAMS:%=$(BUILD)/bin/%):
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(LIBS)

$(PBS_COMMANDS:%=$(BUILD)/bin/%): | $(BUILD)/bin/muster-pbs
	ln -sf muster-pbs $@

$(BUILD)/lib/libmuster.so: $(call objects,client) $(call archives,wire base)
	@mkdir -p $(@D)
	$(LINK) -shared -Wl,-soname,$(SONAME) -o $(@D)/$(SONAME) $^ -lprotobuf-c
	ln -sf $(SONAME) $@

$(BUILD)/tests/unit/%: $(BUILD)/obj/tests/unit/%.o $(BUILD)/obj/tests/unit/world.o \
    $(call archives,cli/pbs client sched store model net wire base)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(LIBS) -lcmocka

-include $(shell find $(BUILD)/obj $(BUILD)/gen -name '*.d' 2>/dev/null)
